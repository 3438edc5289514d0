"""The typed rows of the sources that describe the input files, and the writer of every source."""

import json
from collections.abc import Iterable
from typing import Annotated, Self, TypeVar

import pyarrow as pa
from duckdb import DuckDBPyConnection
from pydantic import BaseModel

from breakeven.config.table_row import BIGINT, TableRow
from breakeven.ingestion.landing import InputFile
from breakeven.ingestion.profiling import FileColumn

RowT = TypeVar("RowT", bound=TableRow)


def build_table(
    session: DuckDBPyConnection, row_class: type[RowT], rows: Iterable[RowT]
) -> pa.Table:
    """Return `rows` as a table with the columns of `row_class`."""
    columns = row_class.build_column_definitions()
    return session.sql(
        f"select unnest(row) from unnest($1::json::struct({columns})[]) as given (row)",
        params=[json.dumps([row.to_row() for row in rows])],
    ).to_arrow_table()


def write_source(
    session: DuckDBPyConnection, table: str, row_class: type[RowT], rows: Iterable[RowT]
) -> None:
    """Create or replace `raw.<table>` with the columns of `row_class`, holding `rows`."""
    session.register("given_rows", build_table(session, row_class, rows)).execute(
        f"create schema if not exists raw; create or replace table raw.{table} as from given_rows"
    ).unregister("given_rows")


class FileDigest(BaseModel):
    """One of the files of an input table."""

    source: str
    file: str
    row_count: Annotated[int | None, BIGINT]
    digest: str


class FileRow(TableRow):
    """An input table, in the source `files`."""

    source: str
    file: str
    row_count: Annotated[int, BIGINT]
    column_names: list[str]
    notes: list[str]
    digests: list[FileDigest]

    @classmethod
    def from_file(cls, file: InputFile) -> Self:
        return cls(
            source=file.source,
            file=file.name,
            row_count=file.row_count,
            column_names=file.header,
            notes=file.notes,
            digests=[
                FileDigest(source=file.source, file=name, row_count=row_count, digest=digest)
                for name, row_count, digest in file.compute_digests()
            ],
        )


class ColumnRow(TableRow):
    """A profiled column, in the source `columns`."""

    position: int
    source: str
    file: str
    column_name: str
    roles: list[str]
    response: str | None
    list_name: str | None
    is_excluded: bool
    is_kept: bool
    kind: str | None
    format: str | None
    present_rows: Annotated[int, BIGINT]
    problem: str | None
    note: str | None
    header_topics: list[str]
    special_category: str | None

    @classmethod
    def from_column(cls, position: int, column: FileColumn, header_topics: list[str]) -> Self:
        return cls(
            position=position,
            source=column.file.source,
            file=column.file.name,
            column_name=column.name,
            roles=column.roles,
            response=column.response,
            list_name=column.list_name,
            is_excluded=column.is_excluded,
            is_kept=column.is_kept,
            kind=column.kind,
            format=column.format,
            present_rows=column.present_rows,
            problem=column.problem.format_message() if column.problem else None,
            note=column.note,
            header_topics=header_topics,
            special_category=column.special_category,
        )


class SuppressionRuleRow(TableRow):
    """A rule that keeps people off the list."""

    position: int
    reason: str
    # `keys` is a query of the values of the audience's `match_column` that meet the rule.
    match_column: str
    keys: str
    # Whether the rule suppresses the other people instead, and whether `keys` are the ids of
    # people who get no score.
    is_negated: bool = False
    is_unscored: bool = False
    # A query of the ids of its people, if the rule says that they have died.
    deceased_ids: str | None = None


class BaselineRow(TableRow):
    """The user's present selection, for the history or for the audience."""

    role: str
    # `keys` is a query of the values of `match_column` that the selection includes.
    match_column: str
    keys: str
    # Whether the rule reads the data as of each contact's date, and not as of the export.
    is_as_of: bool


class FunctionsRow(TableRow):
    """The statements that define the SQL functions which the recipe and the rules call."""

    sql: str


class RecipeRow(TableRow):
    """The recipe as JSON, in the form that the dbt macros take, and the `SuppressionSpec`."""

    recipe: str
    suppression: str
