"""JSON serialization of a model: lossless, deterministic, and fully validated on loading."""

import hashlib
import json
import math
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from importlib.metadata import version
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from breakeven.common.arrays import BoolArray
from breakeven.errors import InputError
from breakeven.fitted import expressions as ex
from breakeven.fitted.categories import Categories
from breakeven.fitted.graph import sort_topologically
from breakeven.fitted.model import Model
from breakeven.fitted.trees import Ints, Trees
from breakeven.fitted.validation import find_violated_invariant

FORMAT_VERSION = 3

_TYPES_BY_TAG: dict[str, type[ex.Expression]] = {
    "apply": ex.Apply,
    "choose": ex.Choose,
    "column": ex.Column,
    "curve": ex.Curve,
    "fill": ex.Fill,
    "layers": ex.Layers,
    "lookup": ex.Lookup,
    "product": ex.Product,
    "steps": ex.Steps,
    "substring": ex.Substring,
    "sum": ex.Sum,
    "trees": Trees,
}
_TAGS_BY_TYPE = {expression_type: tag for tag, expression_type in _TYPES_BY_TAG.items()}

_Index = Annotated[int, Field(ge=0)]
_Int32 = Annotated[int, Field(ge=-(2**31), lt=2**31)]
# JSON has no tokens for non-finite floats: NaN is written as null, and the infinities as strings.
_Float = float | Literal["inf", "-inf"] | None


class _ModelDocument(BaseModel):
    """The top-level keys of `model.json`, except its checksum."""

    model_config = ConfigDict(strict=True, extra="forbid")

    format: Literal[1, 2, 3]
    version: str
    about: dict[str, Any]
    outputs: dict[str, _Index]
    levels: list[list[str]]
    expressions: list[dict[str, Any]]


def to_json(model: Model, about: dict[str, Any]) -> str:
    """Serialize a model in the format of `model.json`.

    Parameters
    ----------
    model : Model
        The fitted model.
    about : dict
        Any JSON-serializable metadata, which `from_json` returns with the model.

    Returns
    -------
    str
        Strict ASCII JSON. The same model and metadata give the same text.

    Raises
    ------
    InputError
        If the model contains a `Foreign` expression.
    ValueError
        If an expression is invalid, so that `from_json` would reject it.
    """
    model.check_serializable("saved as JSON")
    expressions = sort_topologically(model.outputs.values())
    indices = {expression: index for index, expression in enumerate(expressions)}
    category_lists: dict[Categories, int] = {}
    records = [
        _serialize_expression(expression, indices, category_lists) for expression in expressions
    ]
    document = {
        "format": FORMAT_VERSION,
        "version": version("breakeven"),
        # The round trip makes every key a string, so that the checksum covers what a reader sees.
        "about": json.loads(_dump_json(about)),
        "outputs": {name: indices[output] for name, output in model.outputs.items()},
        "levels": list(category_lists),
        "expressions": records,
    }
    return _dump_json(document | {"checksum": _compute_checksum(document)}) + "\n"


def from_json(text: str | bytes) -> tuple[Model, dict[str, Any]]:
    """Load and validate a model that `to_json` wrote. No code from the file is run.

    Parameters
    ----------
    text : str or bytes
        The content of a `model.json`.

    Returns
    -------
    model : Model
        The fitted model.
    about : dict
        The metadata that was saved with it.

    Raises
    ------
    InputError
        If `text` is not a model, is in a newer format, fails its checksum or is invalid.
    """
    document = _parse_document(text)
    expressions: list[ex.Expression] = []
    category_lists = [tuple(categories) for categories in document.levels]
    for index, record in enumerate(document.expressions):
        try:
            expressions.append(_deserialize_expression(record, expressions, category_lists))
        except ValueError as error:
            raise _build_corruption_error(f"expression {index} {error}") from error
    for name, index in document.outputs.items():
        if index >= len(expressions) or expressions[index].is_text:
            cause = f"its output {name!r} is not one of its numeric expressions"
            raise _build_corruption_error(cause)
    outputs = {name: expressions[index] for name, index in document.outputs.items()}
    return Model(outputs), document.about


def _dump_json(data: Any, sort_keys: bool = False) -> str:
    return json.dumps(data, allow_nan=False, separators=(",", ":"), sort_keys=sort_keys)


def _compute_checksum(document: dict[str, Any]) -> str:
    """Return a SHA-256 of `document` that ignores indentation, key order and line endings."""
    return hashlib.sha256(_dump_json(document, sort_keys=True).encode()).hexdigest()


def _build_corruption_error(cause: str) -> InputError:
    return InputError(
        f"The model file is damaged: {cause}. "
        "Copy the original again, or write a new one with `breakeven run`."
    )


def _parse_document(text: str | bytes) -> _ModelDocument:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _build_corruption_error(f"it is cut short or is not JSON ({error})") from error
    if not isinstance(content, dict) or type(content.get("format")) is not int:
        raise InputError(
            "This is not a Breakeven model: it has no format number. "
            "Give the model.json that `breakeven run` wrote."
        )
    if content["format"] > FORMAT_VERSION:
        raise InputError(
            f"The model is in format {content['format']}, from a newer Breakeven "
            f"({content.get('version', 'of unknown version')}). This one, {version('breakeven')}, "
            f"reads up to format {FORMAT_VERSION}. "
            "Upgrade Breakeven, or fit the model again with this one."
        )
    stored_checksum = content.pop("checksum", None)
    try:
        is_intact = stored_checksum == _compute_checksum(content)
    except (ValueError, RecursionError):  # `to_json` never writes NaN tokens or deep nesting.
        is_intact = False
    if not is_intact:
        cause = "its content does not match its checksum, so it was changed after saving"
        raise _build_corruption_error(cause)
    try:
        return _ModelDocument.model_validate(content)
    except ValidationError as error:
        first_error = error.errors()[0]
        cause = f"{first_error['loc'][0]!r} is wrong ({first_error['msg']})"
        raise _build_corruption_error(cause) from error


def _serialize_expression(
    expression: ex.Expression,
    indices: dict[ex.Expression, int],
    category_lists: dict[Categories, int],
) -> dict[str, Any]:
    """Return the JSON record of `expression`, with its inputs as their `indices`.

    Each list of categories is written as its index in `category_lists`, and added there if new.
    """
    tag = _TAGS_BY_TYPE[type(expression)]
    if invariant := find_violated_invariant(expression):
        raise ValueError(f"`model` has an invalid {tag} expression: it needs {invariant}.")

    def intern_categories(categories: Categories) -> int:
        return category_lists.setdefault(tuple(categories), len(category_lists))

    serializers: dict[Any, Callable[[Any], Any]] = {
        ex.Inputs: lambda inputs: [indices[source] for source in inputs],
        Categories: intern_categories,
        tuple[Categories, ...]: lambda lists: list(map(intern_categories, lists)),
        ex.FloatArray: _serialize_floats,
        ex.Matrix: lambda rows: [_serialize_floats(row) for row in rows],
        Ints: lambda values: np.asarray(values, dtype=np.int32).tolist(),
        BoolArray: lambda values: np.asarray(values, dtype=np.int8).tolist(),
        float: lambda value: _serialize_floats([value])[0],
        int: int,
        str: str,
        ex.InputKind: str,
    }
    return {"type": tag} | {
        field.name: serializers[field.type](getattr(expression, field.name))
        for field in fields(expression)
    }


def _serialize_floats(values: Any) -> list[Any]:
    floats = np.asarray(values, dtype=np.float64).tolist()
    return [x if math.isfinite(x) else None if math.isnan(x) else repr(x) for x in floats]


def _deserialize_floats(values: Any) -> ex.FloatArray:
    return np.array(values, dtype=np.float64)


def _deserialize_expression(
    record: dict[str, Any], preceding: list[ex.Expression], category_lists: list[Categories]
) -> ex.Expression:
    """Return the expression in `record`, whose indices refer to `preceding` and `category_lists`.

    An invalid record raises a `ValueError` whose message follows the words "expression <index>".
    """
    tag = record.get("type")
    if not isinstance(tag, str) or tag not in _TYPES_BY_TAG:
        raise ValueError(f"has the unknown type {tag!r}")

    # Each field type maps to its JSON type, and to the function that converts from that.
    deserializers: dict[Any, tuple[Any, Callable[[Any], Any]]] = {
        ex.Inputs: (list[_Index], lambda indices: tuple(preceding[index] for index in indices)),
        Categories: (_Index, category_lists.__getitem__),
        tuple[Categories, ...]: (
            list[_Index],
            lambda indices: tuple(category_lists[index] for index in indices),
        ),
        ex.FloatArray: (list[_Float], _deserialize_floats),
        ex.Matrix: (list[list[_Float]], _deserialize_floats),
        Ints: (list[_Int32], lambda values: np.array(values, dtype=np.int32)),
        BoolArray: (list[Literal[0, 1]], lambda values: np.array(values, dtype=bool)),
        float: (_Float, lambda value: float(_deserialize_floats(value))),
        int: (_Int32, int),
        str: (str, str),
        ex.InputKind: (ex.InputKind, str),
    }
    arguments = {}
    for field in fields(_TYPES_BY_TAG[tag]):
        json_type, convert_value = deserializers[field.type]
        try:
            value = _get_type_adapter(json_type).validate_python(record[field.name], strict=True)
            arguments[field.name] = convert_value(value)
        except KeyError:
            raise ValueError(f"({tag}) has no {field.name!r}") from None
        except IndexError:
            raise ValueError(f"({tag}) has {field.name!r} that do not come before it") from None
        except ValueError as error:
            raise ValueError(f"({tag}) has a {field.name!r} of the wrong type") from error
    expression = _TYPES_BY_TAG[tag](**arguments)
    if invariant := find_violated_invariant(expression):
        raise ValueError(f"({tag}) needs {invariant}")
    return expression


@cache
def _get_type_adapter(json_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(json_type)
