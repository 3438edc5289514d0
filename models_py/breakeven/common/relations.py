"""Read small DuckDB relations."""

from types import SimpleNamespace

from duckdb import DuckDBPyRelation


def fetch_single_row(relation: DuckDBPyRelation) -> SimpleNamespace:
    """Return the first row of `relation`, with an attribute for each column."""
    return SimpleNamespace(**dict(zip(relation.columns, relation.fetchall()[0], strict=True)))
