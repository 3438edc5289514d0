"""The reader of a PostgreSQL table or view, which uses read-only transactions."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import psycopg
from psycopg.conninfo import conninfo_to_dict

from breakeven.errors import InputError
from breakeven.files.address import Address
from breakeven.files.cursors import read_cursor
from breakeven.files.names import quote_qualified_name, resolve_name
from breakeven.files.notes import ReaderNotes
from breakeven.files.text_table import TextTable

_CONNECT_TIMEOUT_SECONDS = "10"
# With `row_security` off, a query that a policy would filter fails instead of omitting rows.
_TRANSACTION_SETTINGS_SQL = (
    "set local DateStyle = ISO; set local extra_float_digits = 3; set local row_security = off"
)
_LIST_TABLES_SQL = """
    select nspname, relname, pg_table_is_visible(pg_class.oid)
    from pg_class join pg_namespace on pg_namespace.oid = relnamespace
    where relkind in ('r', 'p', 'v', 'm', 'f') and nspname !~ '^(pg_|information_schema$)'
    order by 1, 2
"""
# The server casts every other type to text, because Python cannot represent the date `infinity`.
_NATIVE_TYPES = ("int2", "int4", "int8", "float4", "float8")
_TEXT_CASTS = {
    "money": "{0}::numeric::text",
    "timestamp": "case when {0}::time = '00:00' then {0}::date::text else {0}::text end",
}


def read_postgres(
    address: Address, table: str | None, notes: ReaderNotes, resources: ExitStack
) -> TextTable:
    """Return `table` of the database at `address`, readable until `resources` is closed.

    The rows are sorted by every column, because the server guarantees no order. Repairs are
    recorded in `notes`.
    """
    with _open_connection(address) as connection:
        column_names, query = _build_query(connection, address, table)
    ordinals = ", ".join(str(ordinal) for ordinal, _ in enumerate(column_names, 1))
    cursor_context = _open_cursor(address, f"{query} order by {ordinals}")
    return read_cursor(column_names, cursor_context, notes, resources)


def compute_postgres_digests(address: Address, table: str | None) -> list[str]:
    """Return strings that change with any column name or cell of `table` at `address`.

    The server sums the row hashes, so no row is sorted or transferred.
    """
    with _open_connection(address) as connection:
        _, query = _build_query(connection, address, table)
        checksum_query = f"select sum(hashtextextended(row(t.*)::text, 0)) from ({query}) as t"
        return [query, str(connection.execute(checksum_query).fetchall()[0][0])]


def identify_table(address: Address, table: str | None) -> tuple[str, str, str]:
    """Return the database's identity, and the schema and name of `table` at `address`."""
    with _open_connection(address) as connection:
        return identify_database(connection), *_resolve_table(connection, address, table)


def identify_database(connection: psycopg.Connection) -> str:
    """Return a value that is equal for two connections to one database, by any host name."""
    query = "select extract(epoch from pg_postmaster_start_time()) || current_database()::text"
    return connection.execute(query).fetchall()[0][0]


def _resolve_table(
    connection: psycopg.Connection, address: Address, table: str | None
) -> tuple[str, str]:
    """Return the schema and the name of `table`, as the server spells them."""
    tables = connection.execute(_LIST_TABLES_SQL).fetchall()
    tables_by_name = {f"{schema}.{name}": (schema, name) for schema, name, _ in tables}
    tables_by_name |= {
        name: (schema, name)
        for schema, name, is_on_search_path in tables
        if is_on_search_path and table and name.casefold() == table.casefold()
    }
    return tables_by_name[resolve_name("table", list(tables_by_name), table, str(address))]


def _build_query(
    connection: psycopg.Connection, address: Address, table: str | None
) -> tuple[list[str], str]:
    """Return the column names of `table`, and a query that selects its values."""
    quoted_name = quote_qualified_name(*_resolve_table(connection, address, table))
    columns = connection.execute(f"select * from {quoted_name} limit 0").description or []
    select_list = ", ".join(map(_build_column_sql, columns))
    return [column.name for column in columns], f"select {select_list} from {quoted_name}"


def _build_column_sql(column: psycopg.Column) -> str:
    """Return the SQL expression that selects `column`, as text unless its type is native."""
    quoted_name, type_name = quote_qualified_name(column.name), column.type_display
    if type_name in _NATIVE_TYPES:
        return quoted_name
    is_array = "[" in type_name
    template = _TEXT_CASTS.get(type_name if is_array else type_name.partition("(")[0], "{0}::text")
    # Bytewise collation is fast, and gives the same order on every server.
    return f'({template.format(quoted_name)}) collate "C"'


@contextmanager
def _open_cursor(address: Address, query: str) -> Iterator[psycopg.ServerCursor]:
    # A named cursor keeps the rows on the server until they are fetched.
    with _open_connection(address) as connection, connection.cursor("breakeven") as cursor:
        yield cursor.execute(query)


def connect_postgres(address: Address) -> psycopg.Connection:
    """Return a connection to `address`, or raise InputError with the cause of the failure."""
    default_timeout = os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_TIMEOUT_SECONDS)
    try:
        timeout = conninfo_to_dict(address.url).get("connect_timeout", default_timeout)
        return psycopg.connect(address.url, connect_timeout=timeout, client_encoding="utf8")
    except (psycopg.Error, UnicodeError) as error:
        cause = extract_cause(error)
        hint = "Check the host, the port and the database, and that the server is running."
        if "password" in cause:
            hint = "Check the user, and the password in PGPASSWORD or the password file."
        raise InputError(f"no connection could be made ({cause}). {hint}") from error


@contextmanager
def _open_connection(address: Address) -> Iterator[psycopg.Connection]:
    """Yield a read-only connection to `address`, and raise the driver's errors as InputError."""
    try:
        with connect_postgres(address) as connection:
            connection.read_only = True
            connection.execute(_TRANSACTION_SETTINGS_SQL)
            yield connection
    except psycopg.Error as error:
        cause = extract_cause(error)
        hint = "Check that this user can select all of it."
        # The server's message may be translated, but the name of its function is not.
        if error.diag.source_function == "check_enable_rls":
            hint = (
                "A row-level security policy could hide some of its rows. Connect as a user with "
                "BYPASSRLS, or name a view whose owner is exempt from the policy."
            )
        raise InputError(f"it cannot be read ({cause}). {hint}") from error


def extract_cause(error: Exception) -> str:
    """Return the first line of the driver's `error`, without its address and severity prefixes."""
    line = str(error).partition("\n")[0].rpartition("failed: ")[2]
    return line.removeprefix("FATAL:").removeprefix("fe_sendauth:").strip(" .")
