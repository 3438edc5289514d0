"""Format the rows of the mart `forecast_warnings` as the sentence that opens the summary."""

import json

import polars as pl
from duckdb import DuckDBPyRelation

TEMPLATES = {
    "response_collapsed": (
        "the response rate has collapsed from {reference_rate:.1%} to {response_rate:.1%}"
    ),
    "forecasts_missed": "{miss_count} of the last {test_count} tests on the past missed badly",
    "latest_forecast_missed": "the latest test on the past missed badly",
    "log_outdated": "the log ends on {log_end}, {lag_days:,} days before the campaign",
}


def format_warning(warnings: DuckDBPyRelation) -> str | None:
    """Return one sentence that gives each row of `warnings`, or None if it has no row."""
    clauses = [
        TEMPLATES[code].format_map(json.loads(parameters))
        for code, parameters in warnings.order("priority").select("code, parameters").fetchall()
    ]
    return f"The forecast cannot be relied on: {'; '.join(clauses)}." if clauses else None


def add_warning(forecast: pl.DataFrame, warnings: DuckDBPyRelation) -> pl.DataFrame:
    """Return `forecast` with the column `warning`, which is null if `warnings` has no row."""
    return forecast.with_columns(warning=pl.lit(format_warning(warnings), pl.String))
