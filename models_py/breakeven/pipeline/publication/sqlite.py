"""A transaction on a SQLite file that receives the published tables."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import polars as pl

from breakeven.errors import InputError
from breakeven.files.address import Address
from breakeven.pipeline.publication import transaction
from breakeven.pipeline.publication.transaction import (
    MARKER_CONSTRAINT,
    PUBLISHED_TABLES,
    Transaction,
    build_lock_error,
)

SQLITE_SCHEMA = "main"
# Without `cache_spill`, the file is unchanged and readable until the commit. `secure_delete`
# overwrites deleted rows. Without `foreign_keys`, no delete cascades into a user's table.
_BEGIN_SQL = """
    pragma cache_spill = off; pragma secure_delete = on; pragma foreign_keys = off; begin immediate
"""
_READ_MARKER_SQL = """
    select type = 'table' and instr(sql, ?) > 0 from sqlite_master
    where name = ? collate nocase and type <> 'trigger'
"""


class _SqliteTransaction(Transaction):
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        super().__init__(SQLITE_SCHEMA)
        self._connection, self._path = connection, path

    def commit(self) -> None:
        self._connection.commit()

    def is_input(self, location: Path | Address, table: str | None) -> bool:
        is_same_file = (
            isinstance(location, Path) and location.exists() and location.samefile(self._path)
        )
        return is_same_file and (not table or table.casefold() in PUBLISHED_TABLES)

    def _execute(self, statement: str) -> sqlite3.Cursor:
        return self._connection.execute(statement)

    def _read_marker(self, table: str) -> bool | None:
        rows = self._connection.execute(_READ_MARKER_SQL, (MARKER_CONSTRAINT, table)).fetchall()
        return bool(rows[0][0]) if rows else None

    def _insert_rows(self, target: str, rows: pl.DataFrame) -> None:
        values = rows.with_columns(
            pl.col(pl.Date).cast(pl.String),
            pl.col(pl.Datetime("us", "UTC")).dt.to_string("%Y-%m-%d %H:%M:%S%:z"),
            pl.col(pl.Decimal).cast(pl.Float64),
        )
        placeholders = ", ".join("?" * rows.width)
        self._connection.executemany(f"insert into {target} values ({placeholders})", values.rows())


@contextmanager
def begin_sqlite_transaction(path: Path) -> Iterator[Transaction]:
    """Yield a transaction on the file at `path`, and raise the driver's errors as InputError.

    The file is created if it is absent.
    """
    timeout = transaction.LOCK_TIMEOUT_SECONDS
    try:
        with closing(sqlite3.connect(path, timeout, isolation_level=None)) as connection:
            connection.executescript(_BEGIN_SQL)
            try:
                yield _SqliteTransaction(connection, path)
            finally:
                connection.rollback()  # Closing defers the rollback while a cursor is alive.
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            raise build_lock_error() from error
        raise InputError(f"it cannot be written ({error}).") from error
