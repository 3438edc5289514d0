"""Copy a warehouse without some people's rows.

DuckDB leaves deleted rows in a file's free blocks, so the copy is a new file. It has only the
marts. The other layers hold people's cells under no key, and the next run rebuilds them.
"""

import re
from pathlib import Path

import duckdb
import polars as pl

from breakeven.common.macros import quote_identifier, quote_literal
from breakeven.features.database import CONNECTION_OPTIONS
from breakeven.ingestion.merges import MERGES_SCHEMA
from breakeven.pipeline.erasure.subjects import ERASED_ID, map_redacted_texts, redact_shared_ids

# This table is kept too, so that a later erasure still finds a person's merged records.
_MERGES_TABLE = "stg_merges"
# These tables start with the id, under the name that the user's files give it.
_EXPORTED_TABLES = ("mailing_file", "crm_scores")
_RELATIONS_QUERY = """
    select table_schema, table_name, table_type = 'VIEW' from information_schema.tables
    where table_catalog = 'erased'
"""
_COMMENTS_QUERY = """
    select table_name, relations.comment, column_name, columns.comment
    from duckdb_columns() as columns
    inner join (
        select table_oid, comment from duckdb_tables()
        union all select view_oid, comment from duckdb_views()
    ) as relations using (table_oid)
    where database_name = 'published' and relations.comment is not null
"""


class WarehouseEraser:
    """The marts of the warehouse at `path`, which stays unchanged. Call `close` after use."""

    def __init__(self, path: Path, temporary_directory: Path) -> None:
        options = CONNECTION_OPTIONS | {"temp_directory": str(temporary_directory)}
        self._session = duckdb.connect(config=options)
        self._session.execute(
            f"attach {quote_literal(path)} as published (read_only); use published; "
            "set enable_progress_bar = false"
        )
        self._column_types = {
            name: {row[0]: row[1] for row in self._fetch_rows(f"describe {quote_identifier(name)}")}
            for (name,) in self._fetch_rows("show tables")
            if name == _MERGES_TABLE or not name.startswith(("stg_", "int_", "ml_"))
        }
        self._id_columns = {
            name: quote_identifier("id" if name not in _EXPORTED_TABLES else next(iter(columns)))
            for name, columns in self._column_types.items()
            if name in _EXPORTED_TABLES or "id" in columns
        }

    def close(self) -> None:
        self._session.close()

    def _fetch_rows(self, query: str) -> list[tuple]:
        return self._session.execute(query).fetchall()

    def read_ids(self) -> list[pl.Series]:
        """Return the distinct ids of each mart that has any."""
        queries = [
            f"select distinct {column}::varchar from {quote_identifier(name)}"
            for name, column in self._id_columns.items()
        ]
        return [self._session.sql(query).pl().to_series() for query in queries]

    def read_merges(self) -> pl.DataFrame:
        """Return the merged records that the last run knew."""
        if _MERGES_TABLE not in self._column_types:
            return pl.DataFrame(schema=MERGES_SCHEMA)
        return self._session.table(_MERGES_TABLE).pl()

    def select_people(self, ids: list[str], id_pattern: re.Pattern[str]) -> int:
        """Set the `ids` to erase, which `id_pattern` finds in text. Return their number of rows."""
        self._id_pattern = id_pattern
        self._session.execute(
            "create temp table erased_ids as select unnest(?::text[]) as id", [ids]
        )
        queries = [
            f"select count(*) from {quote_identifier(name)} where {self._build_condition(name)}"
            for name in self._column_types
        ]
        return sum(self._fetch_rows(query)[0][0] for query in queries)

    def _build_condition(self, table_name: str) -> str:
        """Return a predicate that is true of the rows of `table_name` to erase, and never null."""
        if id_column := self._id_columns.get(table_name):
            return f"coalesce({id_column}::varchar in (from erased_ids), false)"
        if "contact_key" in self._column_types[table_name]:
            return (
                "contact_key in (select contact_key from contacts semi join erased_ids using (id))"
            )
        if table_name == "notes":
            notes = [note for (note,) in self._fetch_rows("select note from notes")]
            literals = [quote_literal(note) for note in notes if self._id_pattern.search(note)]
            return f"note in ({', '.join(literals)})" if literals else "false"
        return "false"

    def _build_query(self, table_name: str) -> str:
        """Return a query of `table_name` without the people's rows, or their ids in other rows."""
        values = []
        for name, column_type in self._column_types[table_name].items():
            value = column = quote_identifier(name)
            if name in ("our_example", "their_example"):
                value = f"if({column} in (from erased_ids), '{ERASED_ID}', {column})"
            elif re.fullmatch(r"STRUCT\((.*, )?id VARCHAR.*\[\]", column_type):
                ids = ", ".join(
                    quote_literal(row[0]) for row in self._fetch_rows("from erased_ids")
                )
                value = f"list_filter({column}, lambda item: not list_contains([{ids}], item.id))"
            elif name in ("reason", "suppression_reason") and table_name in self._id_columns:
                # A suppression rule is shown by its condition, which may list several ids.
                reasons = self._session.table(table_name).select(column).distinct().pl()[name]
                for reason, redacted in map_redacted_texts(reasons, self._id_pattern).items():
                    is_match = f"{column} = {quote_literal(reason)}"
                    value = f"if({is_match}, {quote_literal(redacted)}, {value})"
            elif (table_name, name) == ("saved_model", "model_json"):
                [(text,)] = self._fetch_rows("select model_json from saved_model")
                value = quote_literal(redact_shared_ids(text, self._id_pattern))
            values.append(f"{value} as {column}")
        return (
            f"select {', '.join(values)} from {quote_identifier(table_name)} "
            f"where not ({self._build_condition(table_name)})"
        )

    def read_mailing_file(self) -> pl.DataFrame | None:
        """Return the table `mailing_file` without the people, or None if there is no such table."""
        if "mailing_file" not in self._column_types:
            return None
        return self._session.sql(self._build_query("mailing_file")).pl()

    def write_copy(self, path: Path) -> None:
        """Write the marts without the people, their comments and the SQL functions to `path`."""
        session = self._session
        session.execute(
            f"attach {quote_literal(path)} as erased; "
            "copy from database published to erased (schema)"
        )
        for schema, name, is_view in self._fetch_rows(_RELATIONS_QUERY):
            relation = f"erased.{quote_identifier(schema)}.{quote_identifier(name)}"
            session.execute(f"drop {'view' if is_view else 'table'} {relation}")
        session.begin()
        for name in self._column_types:
            relation = f"erased.main.{quote_identifier(name)}"
            session.execute(f"create table {relation} as {self._build_query(name)}")
        for name, relation_comment, column, comment in self._fetch_rows(_COMMENTS_QUERY):
            if name in self._column_types:
                relation = f"erased.main.{quote_identifier(name)}"
                session.execute(
                    f"comment on table {relation} is {quote_literal(relation_comment)}; "
                    f"comment on column {relation}.{quote_identifier(column)} "
                    f"is {quote_literal(comment)}"
                )
        session.execute("commit; detach erased")
