"""The reader of a SQLite table or view."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path, PurePath
from urllib.parse import quote

from breakeven.errors import InputError, LockError, is_database_locked
from breakeven.files.cursors import read_cursor
from breakeven.files.names import quote_qualified_name, resolve_name
from breakeven.files.notes import ReaderNotes
from breakeven.files.text_table import TextTable

_LIST_TABLES_SQL = """
    select name from sqlite_master
    where type in ('table', 'view') and name not glob 'sqlite_*' order by name
"""
_LIST_COLUMNS_SQL = "select name, type from pragma_table_xinfo(?) where hidden <> 1"


def read_sqlite(
    path: Path, table: str | None, source_name: str, notes: ReaderNotes, resources: ExitStack
) -> TextTable:
    """Return `table` of the file at `path` in stored order, readable until `resources` is closed.

    Error messages call the file `source_name`. Repairs are recorded in `notes`.
    """
    with _open_cursor(path, _LIST_TABLES_SQL) as cursor:
        table_name = resolve_name("table", [name for (name,) in cursor], table, source_name)
    with _open_cursor(path, _LIST_COLUMNS_SQL, table_name) as cursor:
        declared_types = dict(cursor.fetchall())
    select_list = ", ".join(
        _build_column_sql(quote_qualified_name(name), declared_type)
        for name, declared_type in declared_types.items()
    )
    query = f"select {select_list} from {quote_qualified_name(table_name)} not indexed"
    return read_cursor(list(declared_types), _open_cursor(path, query), notes, resources)


def _build_column_sql(quoted_name: str, declared_type: str) -> str:
    if declared_type.upper() in ("BOOL", "BOOLEAN"):
        return f"case {quoted_name} when 1 then 'true' when 0 then 'false' else {quoted_name} end"
    return quoted_name


def build_read_only_uri(path: PurePath) -> str:
    """Return the URI that opens the absolute `path` read-only.

    The authority is empty: SQLite rejects the server of a Windows share there.
    """
    encoded_path = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{'' if encoded_path.startswith('/') else '/'}{encoded_path}?mode=ro"


@contextmanager
def _open_cursor(path: Path, query: str, *parameters: str) -> Iterator[sqlite3.Cursor]:
    """Yield a cursor that has executed `query` with `parameters`, read-only, on `path`."""
    uri = build_read_only_uri(path.resolve())
    try:
        # Polars requests the batches from its worker threads, one at a time.
        with (
            closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as connection,
            closing(connection.cursor()) as cursor,  # A failed cursor keeps its lock until closed.
        ):
            yield cursor.execute(query, parameters)
    except sqlite3.OperationalError as error:
        error_type = LockError if is_database_locked(error) else InputError
        raise error_type(
            f"it cannot be read ({str(error).partition(' with text ')[0]}). Close any program "
            "that is writing to it, or export the table."
        ) from error
