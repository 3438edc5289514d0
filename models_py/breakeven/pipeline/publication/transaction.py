"""The changes to the published tables, in SQL that PostgreSQL and SQLite share."""

from abc import ABC, abstractmethod
from typing import Any

import polars as pl

from breakeven.common.macros import quote_identifier, quote_literal
from breakeven.errors import InputError, LockError
from breakeven.files.names import quote_qualified_name

SCORES_TABLE = "crm_scores"
PUBLISHED_TABLES = (SCORES_TABLE, "forecast")
# This constraint marks the tables that Breakeven created. Users' tools overwrite comments.
MARKER_CONSTRAINT = "made_by_breakeven"
LOCK_TIMEOUT_SECONDS = 10
BATCH_ROW_COUNT = 50_000


class CommitUnknownError(InputError):
    """The connection was lost during the commit, which may or may not have taken effect."""


def build_lock_error() -> LockError:
    """Return the error for a lock that was not granted within `LOCK_TIMEOUT_SECONDS`."""
    return LockError(
        f"it was still locked by another program after {LOCK_TIMEOUT_SECONDS} seconds. "
        "End that program's transaction, and try again."
    )


def _get_sql_type(dtype: pl.DataType) -> str:
    """Return the PostgreSQL type for `dtype`. SQLite derives a suitable affinity from its name."""
    if dtype.is_numeric():
        return "bigint" if dtype.is_integer() else "double precision"
    names = {pl.Boolean: "boolean", pl.Date: "date", pl.Datetime: "timestamptz"}
    return next((name for base_type, name in names.items() if dtype == base_type), "text")


class Transaction(ABC):
    """An open transaction on `schema` of a destination, which is rolled back unless committed.

    The first column of `crm_scores` is the id, under the name that the user's files give it.
    """

    def __init__(self, schema: str) -> None:
        self.schema = schema

    @abstractmethod
    def commit(self) -> None:
        """Make the changes visible to readers, all at once."""

    @abstractmethod
    def is_input(self, location: Any, table: str | None) -> bool:
        """Return whether publishing would overwrite, or make ambiguous, `table` at `location`."""

    @abstractmethod
    def _execute(self, statement: str) -> Any:
        """Execute `statement`, which has no parameters, and return its cursor."""

    @abstractmethod
    def _read_marker(self, table: str) -> bool | None:
        """Return whether `table` has `MARKER_CONSTRAINT`, or None if the name is unused."""

    @abstractmethod
    def _insert_rows(self, target: str, rows: pl.DataFrame) -> None:
        """Append `rows` to `target`, which is a quoted table name and its list of columns."""

    def _quote_table(self, table: str) -> str:
        return quote_qualified_name(self.schema, table)

    def _read_column_names(self, table: str) -> list[str]:
        cursor = self._execute(f"select * from {self._quote_table(table)} limit 0")
        return [column[0] for column in cursor.description]

    def _ensure_table(self, table: str, sql_types: dict[str, str]) -> None:
        """Create `table` with `sql_types` if it is absent. Raise InputError if it is not ours."""
        has_marker = self._read_marker(table)
        if has_marker is None:
            columns = ", ".join(f"{quote_identifier(name)} {sql_types[name]}" for name in sql_types)
            self._execute(
                f"create table {self._quote_table(table)} "
                f"({columns}, constraint {MARKER_CONSTRAINT} check (1 = 1))"
            )
        elif not has_marker:
            raise InputError(
                f"it has a table or view {table} that Breakeven did not create. Rename that, or "
                "publish elsewhere."
            )

    def check_writable(self, table: str) -> None:
        """Try each kind of statement that `replace_rows` needs, on no rows. Do not commit after."""
        self._ensure_table(table, {"id": "text"})
        quoted_name = self._quote_table(table)
        self._execute(f"delete from {quoted_name} where 1 = 0")
        self._execute(f"insert into {quoted_name} select * from {quoted_name} where 1 = 0")

    def replace_rows(self, table: str, rows: pl.DataFrame) -> None:
        """Make `rows` the contents of `table`. A column that `rows` lacks stays, and is null.

        The table is never dropped, so its views, grants and indexes survive. It is not truncated,
        because a PostgreSQL reader with an earlier snapshot would then see no rows.
        """
        sql_types = {name: _get_sql_type(dtype) for name, dtype in rows.schema.items()}
        self._ensure_table(table, sql_types)
        quoted_name, stored_names = self._quote_table(table), self._read_column_names(table)
        if table == SCORES_TABLE and stored_names[0] != rows.columns[0]:
            if stored_names[0] in sql_types:
                raise InputError(f"the first column of {table} is not the id. Drop the table.")
            old_name, new_name = map(quote_identifier, (stored_names[0], rows.columns[0]))
            self._execute(f"alter table {quoted_name} rename column {old_name} to {new_name}")
            stored_names[0] = rows.columns[0]
        for name, sql_type in sql_types.items():
            if name not in stored_names:
                self._execute(
                    f"alter table {quoted_name} add column {quote_identifier(name)} {sql_type}"
                )
        self._execute(f"delete from {quoted_name}")
        target = f"{quoted_name} ({', '.join(map(quote_identifier, rows.columns))})"
        for batch in rows.iter_slices(BATCH_ROW_COUNT):
            self._insert_rows(target, batch)

    def _quote_id_column(self) -> str:
        return quote_identifier(self._read_column_names(SCORES_TABLE)[0])

    def read_ids(self) -> list[str]:
        """Return the id of each row of `crm_scores`, or [] unless Breakeven created that table."""
        if not self._read_marker(SCORES_TABLE):
            return []
        table = self._quote_table(SCORES_TABLE)
        query = f"select cast({self._quote_id_column()} as text) from {table}"
        return [person_id for (person_id,) in self._execute(query)]

    def delete_people(self, ids: list[str]) -> None:
        """Delete the rows of `ids` from `crm_scores`, if Breakeven created that table."""
        if self._read_marker(SCORES_TABLE):
            self._execute(
                f"delete from {self._quote_table(SCORES_TABLE)} where "
                f"cast({self._quote_id_column()} as text) in ({', '.join(map(quote_literal, ids))})"
            )
