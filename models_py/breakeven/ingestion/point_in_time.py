"""Point-in-time tables, which have a row for each key and date: their columns, and their check."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from breakeven.common.formatting import quote_cell
from breakeven.common.macros import quote_identifier
from breakeven.errors import InputError
from breakeven.features.recipe import JoinSpec
from breakeven.ingestion.landing import InputFile, find_column

# The columns that `dbt snapshot` adds to a table.
DBT_VALID_FROM, DBT_VALID_TO = "dbt_valid_from", "dbt_valid_to"
DBT_BOOKKEEPING_COLUMNS = ("dbt_scd_id", "dbt_updated_at")
BOOKKEEPING_ROLE = "snapshot metadata"


def is_dbt_snapshot(header: Sequence[str]) -> bool:
    """Return whether `header` has the two validity columns of a dbt snapshot."""
    return all(find_column(name, header) for name in (DBT_VALID_FROM, DBT_VALID_TO))


def check_point_in_time_rows(
    session: DuckDBPyConnection, file: InputFile, join: JoinSpec, typed_rows: str
) -> None:
    """Raise `InputError` if a row of `file` has no date, or two of one key and date differ.

    `typed_rows` is a subquery of `__row` and the parsed columns to compare, which include those of
    `join`. A row that expires on the day that it starts conflicts with no other.
    """
    assert join.date_column
    key, valid_from = quote_identifier(join.key_column), quote_identifier(join.date_column)
    valid_to = quote_identifier(join.valid_to_column) if join.valid_to_column else "null"
    errors = session.sql(f"""
        select {key}, {valid_from}::varchar, max(__row)
        from (select *, hash(*columns(* exclude (__row))) as __hash from {typed_rows})
        where {key} is not null and coalesce({valid_to} > {valid_from}, true)
        group by {key}, {valid_from}
        having {valid_from} is null or min(__hash) <> max(__hash)
        order by 3 limit 1
    """).fetchall()
    if not errors:
        return
    [(key_cell, day, row)] = errors
    location = file.format_cell_location(join.date_column, row)
    if day is None:
        raise InputError(f"{location}: valid_from has no date. Fill it in, or remove the row.")
    raise InputError(
        f"{location}: {quote_cell(key_cell)} has two rows that are valid from {day}, with "
        "different values. Keep one row for each key and day or, if the rows are events, join the "
        "table with date instead of valid_from."
    )
