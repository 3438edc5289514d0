"""Load `campaign.yml`, and report all of its errors together."""

import io
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import ValidationError

from breakeven.config import schema
from breakeven.config.parsers import is_duration, to_list
from breakeven.errors import InputError, raise_input_errors, suggest_name
from breakeven.files.address import check_no_password
from breakeven.learn.registry import LEARNERS

# The requirement that each type of pydantic error states. The fields come from its context.
_REQUIREMENTS = {
    "greater_than": "greater than {gt:.15g}",
    "greater_than_equal": "greater than or equal to {ge:.15g}",
    "less_than": "less than {lt:.15g}",
    "less_than_equal": "less than or equal to {le:.15g}",
    "finite_number": "a finite number",
    "float_type": "a valid number",
    "float_parsing": "a valid number, unable to parse string as a number",
    "int_type": "a valid integer",
    "int_parsing": "a valid integer, unable to parse string as an integer",
    "string_type": "a valid string",
    "string_unicode": "a valid string, unable to parse raw data as a unicode string",
    "list_type": "a valid list",
    "dict_type": "a valid dictionary",
    "date_from_datetime_parsing": "a valid date or datetime, {error}",
    "literal_error": "{expected}",
}


class _TextLoader(yaml.BaseLoader):
    """A YAML loader that leaves every value as text, so that `no` and `007` can name columns."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                problem = f"the key {key.value!r} is given twice; keep one"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        return {key: value for key, value in mapping.items() if value not in ("", "~", "null")}


def _check_no_passwords(path: Path, content: bytes) -> None:
    """Raise `InputError` if an address in `content`, the YAML of `path`, holds a password.

    Comments are checked too, because each run's record keeps a copy of the text.
    """
    text = content.replace(b"\0", b"").decode("latin-1")  # The file may be UTF-16.
    for line_number, line in enumerate(text.split("\n"), 1):
        for word in line.split():
            check_no_password(word, f"{path}: the address on line {line_number}")


def _parse_keys(path: Path, content: bytes) -> tuple[dict[str, Any], str]:
    """Return the keys in `content`, the YAML of `path`, and `content` as text."""
    _check_no_passwords(path, content)
    stream = io.BytesIO(content)
    stream.name = str(path)
    try:
        loader = _TextLoader(stream)
        keys = loader.get_single_data()
    except yaml.YAMLError as error:
        raise InputError(
            f"{path} is not valid YAML: {error}\n"
            "Save it as UTF-8, and put quotes around values that hold any of % { } : # or '."
        ) from None
    if not isinstance(keys, dict):
        raise InputError(f"{path} must hold lines of `key: value`, such as `history: gifts.csv`.")
    return keys, content.decode(loader.encoding or "utf-8").removeprefix("\ufeff")


def _merge_keys(keys: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return `keys` with `overrides` applied. Two mappings at one key are merged likewise."""
    merged = dict(keys)
    for key, value in overrides.items():
        is_nested = isinstance(value, Mapping) and isinstance(keys.get(key), Mapping)
        merged[key] = _merge_keys(keys[key], value) if is_nested else value
    return {key: value for key, value in merged.items() if value is not None}


def load_campaign(path: Path, overrides: Sequence[Mapping[str, Any]] = ()) -> schema.Campaign:
    """Return the campaign in the file at `path`, as `parse_campaign` does."""
    if not path.is_file():
        raise InputError(
            f"There is no campaign file at {path}. Name one, or write one with `breakeven init`."
        )
    return parse_campaign(path, path.read_bytes(), overrides)


def parse_campaign(
    path: Path, content: bytes = b"{}", overrides: Sequence[Mapping[str, Any]] = ()
) -> schema.Campaign:
    """Return the validated campaign in the YAML `content`, without opening its input files.

    `path` names the campaign, and its directory is the base of relative paths. Each of `overrides`
    replaces some keys in turn, where None removes a key. Raise one `InputError` that lists every
    problem.
    """
    keys, text = _parse_keys(path, content)
    if any(overrides):
        merged = json.loads(json.dumps(reduce(_merge_keys, overrides, keys), default=str))
        merged_text = yaml.safe_dump(merged, sort_keys=False, allow_unicode=True)
        keys, text = _parse_keys(path, merged_text.encode())

    problems = [f"unknown key {key!r}." for key in schema.LOADER_FIELDS if key in keys]
    loader_fields = {"path": path.absolute(), "text": text, "table_paths": {}}
    try:
        campaign = schema.Campaign.model_validate(keys | loader_fields)
    except ValidationError as error:
        problems += [_format_validation_error(detail) for detail in error.errors()]
    raise_input_errors([f"{path}: {problem}" for problem in [*problems, *_find_conflicts(keys)]])
    return campaign.apply_first_appeal()


def check_models(campaign: schema.Campaign) -> None:
    """Raise `InputError` if an estimator of `campaign` lacks a setting or the amounts it needs.

    This imports scikit-learn if any estimator has settings, so it is separate from loading.
    """
    problems = []
    for choice in (*campaign.models, campaign.impute, campaign.select):
        learner = LEARNERS.get(choice.name)
        valid_settings = learner.list_setting_names() if learner and choice.settings else set()
        for key in sorted(set(choice.settings) - valid_settings):
            hint = (
                suggest_name(key, valid_settings)
                or f" It has {', '.join(sorted(valid_settings)) or 'none'}."
            )
            problems.append(f"{choice.name} has no setting {key!r}.{hint}")
        if learner and learner.needs_amounts and not campaign.mode.has_amounts:
            problems.append(f"{choice.name} needs an amount. Name one, or remove it.")
    raise_input_errors(f"{campaign.path}: {problem}" for problem in problems)


def _find_nested_section(annotation: Any) -> type[schema.StrictModel] | None:
    """Return the section class in the type `annotation`, looking inside lists, dicts and unions."""
    if arguments := get_args(annotation):
        return next(filter(None, map(_find_nested_section, arguments)), None)
    is_section = isinstance(annotation, type) and issubclass(annotation, schema.StrictModel)
    return annotation if is_section else None


def _get_section_keys(location: tuple[str | int, ...]) -> list[str]:
    """Return the keys of the section at the `location` of a pydantic error."""
    section: type[schema.StrictModel] = schema.Campaign
    for part in location:
        # The other parts are list indices, dict keys and the tags of union members.
        if field := section.model_fields.get(str(part)):
            section = _find_nested_section(field.annotation) or section
    return [key for key in section.model_fields if key not in schema.LOADER_FIELDS]


def _format_validation_error(error: Any) -> str:
    """Return the user's message for one item of `ValidationError.errors()`."""
    location, error_type = error["loc"], error["type"]
    key_path = ".".join(
        str(part + 1 if isinstance(part, int) else part) for part in location if part != ""
    )
    if error_type == "extra_forbidden":
        hint = suggest_name(location[-1], _get_section_keys(location[:-1])) or " Remove it."
        return f"unknown key {key_path!r}.{hint}"
    if error_type == "missing":
        return f"{key_path} is missing. Add it."
    if error_type == "value_error":
        return f"{key_path}: {str(error['ctx']['error']).rstrip('.')}."
    if error_type == "model_type":
        return f"{key_path} must be a mapping of {', '.join(_get_section_keys(location))}."
    if error_type in _REQUIREMENTS:
        requirement = _REQUIREMENTS[error_type].format_map(error.get("ctx", {}))
        return f"{key_path} is {error['input']!r}. It should be {requirement}."
    return f"{key_path} is {error['input']!r}. {error['msg']}."


def _find_conflicts(keys: dict[str, Any]) -> Iterator[str]:
    """Yield a message for each conflict among `keys`.

    The keys are read before validation, so that no error in a single key hides a conflict.
    """

    def get_section(key: str) -> dict[str, Any]:
        return keys[key] if isinstance(keys.get(key), dict) else {}

    has_key = keys.__contains__
    has_amounts = has_key("amount") or (has_key("transactions") and not has_key("response"))
    joins = [join for join in to_list(keys.get("joins")) if isinstance(join, dict)]
    join_names = [str(join.get("name")).lower() for join in joins]
    has_several_responses = len(to_list(keys.get("response"))) > 1

    if not has_key("history") and not has_key("transactions"):
        yield "history is missing. Name the file of a past campaign, or a log under transactions."
    if not has_amounts and not has_key("response"):
        yield "the outcome is missing. Name its column as amount or, if yes or no, as response."
    if (has_amounts or has_key("value") or has_key("budget")) and not (
        has_key("cost") or has_key("plan")
    ):
        yield "cost is missing. Give the cost of one contact: a number or a column."
    if has_key("value") and has_amounts:
        yield "value is for a response with no amounts. Remove it, or keep only the response."
    if has_key("margin") and not (has_amounts or has_key("value")):
        yield "margin needs an amount or a value to be a share of. Add one, or remove margin."
    if has_key("incrementality") and not (has_amounts or has_key("value")):
        yield "incrementality needs an amount or a value to be a share of. Add one, or remove it."
    if has_key("population_rate") and has_key("weight"):
        yield "population_rate and weight do the same job. Keep one."
    if has_key("positive") and not has_key("response"):
        yield "positive names the yes label of a response. Add response, or remove positive."
    if has_several_responses and (has_key("amount") or has_key("treatment")):
        yield "amount and treatment each take one response. Make a campaign for each response."
    if "folds" in get_section("evaluation") and len(get_section("evaluation")) > 1:
        yield "evaluation takes folds, or repeats with test_share. Keep one."
    elif "test_share" in get_section("evaluation") and "repeats" not in get_section("evaluation"):
        yield "evaluation.test_share needs repeats. Add it."
    is_dated = has_key("as_of") or has_key("plan")
    has_dated_join = any("date" in join or "valid_from" in join for join in joins)
    if not is_dated and (has_key("transactions") or has_dated_join):
        example = "history" if has_key("history") else "audience"
        yield f"as_of is missing. A log or a dated join needs it, as in {{{example}: 2026-01-01}}."
    if has_key("history") and get_section("as_of") and "history" not in get_section("as_of"):
        yield "as_of.history is missing. Give the date of the past campaign, or its column."
    if has_key("contacts"):
        yield from _find_contact_conflicts(
            keys, get_section("contacts"), get_section("as_of"), join_names
        )
    yield from _find_decision_conflicts(
        keys, get_section("contacts"), has_amounts or has_key("value")
    )
    if has_key("plan"):
        yield from _find_plan_conflicts(keys, get_section("plan"), get_section("as_of"))
    elif has_key("audience") and get_section("as_of") and "audience" not in get_section("as_of"):
        yield "as_of.audience is missing. Give the date of the coming campaign."
    if has_key("transactions") and not has_key("history"):
        for key in filter(
            has_key, ("amount", "response", "weight", "population_rate", "treatment")
        ):
            yield f"{key} describes a history file, and there is none. Add one, or remove {key}."
    has_ids_file = any(
        isinstance(entry, str) or (isinstance(entry, dict) and "file" in entry)
        for entry in to_list(keys.get("suppress"))
    )
    if has_ids_file and not (has_key("id") or has_key("transactions")):
        yield "suppress is a file of ids, so it needs id. Name the id column."
    if len(set(join_names)) < len(join_names):
        yield "two joins have the same name. Give each its own."
    for name, join in zip(join_names, joins, strict=True):
        if join.get("date") and join.get("valid_from"):
            yield f"joins.{name} takes date, for events, or valid_from, for snapshots. Keep one."
        elif join.get("valid_to") and not join.get("valid_from"):
            yield f"joins.{name}.valid_to needs valid_from. Add it."


def _find_decision_conflicts(
    keys: dict[str, Any], contacts: dict[str, Any], is_money: bool
) -> Iterator[str]:
    if isinstance(keys.get("cost"), dict) and not ("treatment" in keys or "offer" in contacts):
        yield "cost prices each offer, so name their column as treatment or as contacts.offer."
    if "later_value" in keys and not is_money:
        yield "later_value is added to an amount or a value. Add one, or remove later_value."
    later = keys.get("later_value")
    if (isinstance(later, dict) or is_duration(later)) and "transactions" not in keys:
        yield "later_value is learned from a log of gifts. Name one under transactions."
    if later and not {"history", "contacts"} & keys.keys():
        yield "later_value needs a history or contacts, as a log alone shows no responses."
    if later and len(to_list(keys.get("response"))) > 1:
        yield "later_value takes one response. Make a campaign for each response."
    if keys.get("baseline_share") is not None and not keys.get("baseline"):
        yield "baseline_share needs baseline. Write your present selection there."
    if keys.get("baseline_share") is not None and len(to_list(keys.get("response"))) > 1:
        yield "baseline_share takes one response. Make a campaign for each response."
    if keys.get("baseline_share") is not None and not {"id", "transactions"} & keys.keys():
        yield "baseline_share follows people across campaigns, so it needs id. Name the id column."
    if "propensities" in keys and "transactions" not in keys:
        yield "propensities are learned from a log of gifts. Name one under transactions."


def _find_plan_conflicts(
    keys: dict[str, Any], plan: dict[str, Any], as_of: dict[str, Any]
) -> Iterator[str]:
    if "contacts" not in keys:
        yield "plan needs contacts, which show each season and how often people can be asked."
    appeals = plan.get("campaigns")
    if not isinstance(appeals, list):
        return
    for appeal in (entry for entry in appeals if isinstance(entry, dict)):
        location = f"plan: {appeal.get('name')}"
        if "cost" not in appeal and "cost" not in keys:
            yield f"{location} has no cost. Give it one, or give a cost for them all."
        if "cost" in appeal and isinstance(keys.get("cost"), dict):
            yield f"{location} has a cost, but each offer has its own. Remove one or the other."
        # ISO dates sort as text. The outer bounds exclude column names and absent dates.
        if "0" < str(appeal.get("date")) < str(as_of.get("audience")) < "9":
            yield f"{location} goes out before as_of.audience. Remove one or the other."


def _find_contact_conflicts(
    keys: dict[str, Any], contacts: dict[str, Any], as_of: dict[str, Any], join_names: list[str]
) -> Iterator[str]:
    if "history" in keys:
        yield "history and contacts both say who was contacted. Keep one."
    elif "history" in as_of:
        yield "as_of.history is not needed, as each contact has its own date. Remove it."
    if "transactions" not in keys:
        yield "contacts needs transactions: the log of the gifts that they brought."
    if "calendar" in contacts and "campaign" not in contacts:
        yield "contacts.calendar is matched on contacts.campaign. Name that column."
    for name in sorted(set(join_names) & set(schema.CONTACT_TABLES)):
        yield f"beside contacts, no join can be called {name}. Rename it."
