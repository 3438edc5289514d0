"""A transaction on a PostgreSQL schema that receives the published tables."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import polars as pl
import psycopg

from breakeven.errors import InputError
from breakeven.files.address import Address
from breakeven.files.names import resolve_name
from breakeven.files.postgres import (
    connect_postgres,
    extract_cause,
    identify_database,
    identify_table,
)
from breakeven.pipeline.publication import transaction
from breakeven.pipeline.publication.transaction import (
    MARKER_CONSTRAINT,
    PUBLISHED_TABLES,
    CommitUnknownError,
    Transaction,
    build_lock_error,
)

# Under `read committed`, a delete sees the rows of a publication that this one waited for. With
# `row_security` off, a delete that a policy would filter fails instead of leaving rows.
_TRANSACTION_SETTINGS_SQL = """
    set transaction isolation level read committed;
    set local row_security = off;
    set local standard_conforming_strings = on
"""
_LIST_SCHEMAS_SQL = """
    select nspname from pg_namespace where nspname !~ '^(pg_|information_schema$)' order by 1
"""
# The second column is a table whose rows a foreign key would change on a delete from this one.
_DESCRIBE_TABLE_SQL = """
    select
        exists (select from pg_constraint where conrelid = pg_class.oid and conname = %s),
        (
            select min(conrelid::regclass::text) from pg_constraint
            where confrelid = pg_class.oid and confdeltype in ('c', 'n', 'd')
        )
    from pg_class join pg_namespace on pg_namespace.oid = relnamespace
    where nspname = %s and relname = %s
"""


class _PostgresTransaction(Transaction):
    def __init__(self, connection: psycopg.Connection, schema: str) -> None:
        super().__init__(schema)
        self._connection = connection

    def commit(self) -> None:
        try:
            self._connection.commit()
        except psycopg.OperationalError as error:
            if not self._connection.broken:
                raise
            raise CommitUnknownError(
                f"the connection was lost during the commit ({extract_cause(error)})."
            ) from error

    def is_input(self, location: Path | Address, table: str | None) -> bool:
        if not isinstance(location, Address):
            return False
        if table and table.rpartition(".")[2].casefold() not in PUBLISHED_TABLES:
            return False
        # Ingestion reports an input that cannot be read.
        with suppress(InputError):
            database, schema, _ = identify_table(location, table)
            is_same_database = database == identify_database(self._connection)
            return is_same_database and (not table or schema == self.schema)
        return False

    def _execute(self, statement: str) -> psycopg.Cursor:
        return self._connection.execute(statement)

    def _read_marker(self, table: str) -> bool | None:
        parameters = MARKER_CONSTRAINT, self.schema, table
        row = self._connection.execute(_DESCRIBE_TABLE_SQL, parameters).fetchone()
        has_marker, referencing_table = row or (None, None)
        if has_marker and referencing_table:
            raise InputError(
                f"deleting rows of {table} would change {referencing_table}, through its foreign "
                "key. Drop that key."
            )
        return has_marker

    def _insert_rows(self, target: str, rows: pl.DataFrame) -> None:
        with self._connection.cursor().copy(f"copy {target} from stdin (format csv)") as copy:
            copy.write(rows.write_csv(include_header=False))


@contextmanager
def begin_postgres_transaction(address: Address, schema: str | None) -> Iterator[Transaction]:
    """Yield a transaction on `schema` at `address`, and raise the driver's errors as InputError.

    An advisory lock serializes Breakeven's transactions on one schema, and blocks no reader.
    """
    try:
        with closing(connect_postgres(address)) as connection:
            connection.execute(_TRANSACTION_SETTINGS_SQL)
            connection.execute(f"set local lock_timeout = '{transaction.LOCK_TIMEOUT_SECONDS}s'")
            schemas = [name for (name,) in connection.execute(_LIST_SCHEMAS_SQL)]
            schema = resolve_name("schema", schemas, schema, str(address))
            connection.execute(
                "select pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"breakeven.{schema}"]
            )
            yield _PostgresTransaction(connection, schema)
    except (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected) as error:
        raise build_lock_error() from error
    except psycopg.errors.InsufficientPrivilege as error:
        raise InputError(
            f"it cannot be written ({extract_cause(error)}). Connect as a user who has USAGE and "
            "CREATE on the schema, and who owns the published tables."
        ) from error
    except psycopg.Error as error:
        raise InputError(f"it cannot be written ({extract_cause(error)}).") from error
