"""A pydantic model as a row of a DuckDB table, whose column types derive from its annotations."""

from datetime import date, datetime
from enum import Enum
from types import NoneType
from typing import Any, ClassVar, Self, get_args, get_origin

from duckdb import DuckDBPyRelation
from pydantic import BaseModel, ConfigDict, Json

from breakeven.common.relations import fetch_single_row

_SQL_TYPES = {
    str: "varchar",
    bool: "boolean",
    int: "integer",
    float: "double",
    date: "date",
    datetime: "timestamp",
}
# Annotates an `int` field whose values may exceed 32 bits.
BIGINT = "bigint"


def _to_sql_type(annotation: Any) -> str:
    """Return the DuckDB type of a scalar, an enum, a model, a list or an optional one of these."""
    if get_origin(annotation) is list:
        return f"{_to_sql_type(get_args(annotation)[0])}[]"
    if arguments := get_args(annotation):
        return _to_sql_type(next(argument for argument in arguments if argument is not NoneType))
    if issubclass(annotation, BaseModel):
        return f"struct({', '.join(_list_columns(annotation))})"
    return "varchar" if issubclass(annotation, Enum) else _SQL_TYPES[annotation]


def _list_columns(model: type[BaseModel], flattened: tuple[str, ...] = ()) -> list[str]:
    """Return `name type` for each field of `model`, or for each subfield of a `flattened` one."""
    columns = []
    for name, field in model.model_fields.items():
        annotation: Any = field.annotation
        if name in flattened:
            columns += _list_columns(annotation)
        elif any(isinstance(marker, Json) for marker in field.metadata):  # type: ignore[misc]
            columns.append(f"{name} varchar")
        else:
            sql_type = BIGINT if BIGINT in field.metadata else _to_sql_type(annotation)
            columns.append(f"{name} {sql_type}")
    computed = model.model_computed_fields.items()
    return columns + [f"{name} {_to_sql_type(field.return_type)}" for name, field in computed]


class TableRow(BaseModel):
    """One row of a source table. Each field is a column of the same name."""

    model_config = ConfigDict(frozen=True)

    # The fields that hold a model whose own fields are the columns.
    FLATTENED_FIELDS: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def build_column_definitions(cls) -> str:
        """Return the table's columns as DDL, such as `budget double, max_contacts bigint`."""
        return ", ".join(_list_columns(cls, cls.FLATTENED_FIELDS))

    def to_row(self) -> dict[str, Any]:
        """Return each column's value as JSON-compatible data."""
        row = self.model_dump(mode="json", round_trip=True)
        for name in self.FLATTENED_FIELDS:
            del row[name]
            row |= getattr(self, name).model_dump(mode="json")
        return row

    @classmethod
    def from_relation(cls, relation: DuckDBPyRelation) -> Self:
        """Read the first row of `relation`, ignoring any column that is not a field."""
        row = vars(fetch_single_row(relation))
        return cls.model_validate(row | dict.fromkeys(cls.FLATTENED_FIELDS, row))
