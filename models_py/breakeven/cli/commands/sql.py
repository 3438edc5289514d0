"""`breakeven sql`."""

import re
import sys
from pathlib import Path

import duckdb
import polars as pl

from breakeven.common.macros import quote_identifier
from breakeven.common.paths import QUERY_DIRECTORY, WAREHOUSE_FILE
from breakeven.config.overrides import DICT_CAMPAIGN_NAME
from breakeven.errors import InputError, suggest_name
from breakeven.pipeline.workspace import find_other_campaign, open_warehouse
from breakeven.runs.record import load_recorded_campaign

_TYPES_UNSUPPORTED_IN_CSV = ("list", "array", "struct", "map", "blob", "interval")


def run_query(query: str, campaign_file: Path, variables: dict[str, str], as_csv: bool) -> None:
    """Print the result of `query` on the warehouse of `campaign_file`, with `variables` set.

    `query` is SQL, the name of a file in the directory `sql`, or the name of a table.
    """
    query_files = {path.stem: path for path in QUERY_DIRECTORY.glob("*.sql")}
    name = query.removesuffix(".sql")
    if name in query_files:
        query = query_files[name].read_text("utf-8")
    _check_variables(query, variables)

    campaign = load_recorded_campaign(campaign_file)
    if not campaign_file.is_dir() and (other_campaign := find_other_campaign(campaign)):
        if other_campaign == DICT_CAMPAIGN_NAME:
            raise InputError(
                "The warehouse holds the last run of a dict, from Python. Name "
                f"{campaign.output_directory} with --campaign, or give the dict another output."
            )
        raise InputError(
            f"The warehouse holds the last run of {other_campaign}. Name that with --campaign, or "
            "give each campaign an output of its own."
        )
    with open_warehouse(campaign.output_directory / WAREHOUSE_FILE) as warehouse:
        if re.fullmatch(r"[\w.-]+", query):
            table_names = [table_name for (table_name,) in warehouse.sql("show tables").fetchall()]
            if query not in table_names:
                raise InputError(
                    f"There is no query or table called {query!r}."
                    f"{suggest_name(name, [*query_files, *table_names])} "
                    f"Give a select, a table's name, or one of {', '.join(sorted(query_files))}."
                )
            query = f"from {query}"
        table = _execute_query(warehouse, query, variables, as_csv)
    if as_csv:
        sys.stdout.write(table.write_csv())
    else:
        _print_markdown_table(table)


def _check_variables(query: str, variables: dict[str, str]) -> None:
    known_names = sorted(set(re.findall(r"getvariable\('(\w+)'\)", query)))
    if unknown_names := sorted(variables.keys() - known_names):
        raise InputError(
            f"The query has no variable {unknown_names[0]!r}. "
            f"It has: {', '.join(known_names) or 'none'}."
        )


def _execute_query(
    warehouse: duckdb.DuckDBPyConnection, query: str, variables: dict[str, str], as_csv: bool
) -> pl.DataFrame:
    try:
        for name, value in variables.items():
            warehouse.execute(f"set variable {name} = ?", [value])
        relation = warehouse.sql(query)
        if relation is None:  # The statement returns no rows.
            return pl.DataFrame()
        return (_cast_unsupported_columns(relation) if as_csv else relation).pl()
    except duckdb.Error as error:
        if re.search(r"Table with name (int|ml)_\w+ does not exist", str(error)):
            raise InputError(
                "The query reads a working table that this warehouse lacks, as it does after "
                f"`forget` or an upgrade. Run `breakeven run` first. {error}"
            ) from None
        raise InputError(f"The query failed; the warehouse is opened read-only. {error}") from None


def _cast_unsupported_columns(relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Return `relation` with each column whose type CSV cannot represent cast to text."""
    expressions = []
    for position, (name, dtype) in enumerate(zip(relation.columns, relation.types, strict=True), 1):
        cast = "::varchar" if dtype.id in _TYPES_UNSUPPORTED_IN_CSV else ""
        expressions.append(f"#{position}{cast} as {quote_identifier(name)}")
    return relation.project(", ".join(expressions))


def _print_markdown_table(table: pl.DataFrame) -> None:
    with pl.Config(
        tbl_formatting="ASCII_MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=-1,
        fmt_str_lengths=1000,
        fmt_float="full",
    ):
        print(table)
