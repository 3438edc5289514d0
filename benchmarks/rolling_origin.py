"""Forecast logs from rolling origins: `python -m benchmarks.rolling_origin [LOG...]`.

Each origin is a whole `breakeven run` on the log before that day. The seasonal naive rule repeats
the revenue of the same window a year before or, in a log's first year, of the latest window.
"""

import sys
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from benchmarks.harness import print_table
from benchmarks.logs import SCENARIOS, load_real_log, simulate_log
from benchmarks.processes import query_warehouse, run_in_process, write_campaign

WINDOW_DAYS, MAX_PEOPLE, SEED = 90, 2_500, 1_000
REAL_ORIGINS = {
    "cdnow": [date(1998, 1, 1), date(1998, 4, 1)],
    "donation_dates": [date(2004, 1, 1), date(2005, 10, 1)],
    "online_retail": [date(2011, 9, 1)],
    "complete_journey": [date(2017, 10, 1)],
}
# The months of history of each of `SCENARIOS`.
SIMULATED_MONTHS = (13, 16, 19, 22, 24, 15)


def select_window(log: pl.DataFrame, origin: date, window_days: int) -> pl.DataFrame:
    """Return the rows of `log` in the `window_days` from `origin`."""
    return log.filter(pl.col("date").is_between(origin, origin + timedelta(window_days), "left"))


def sum_known_revenue(log: pl.DataFrame, origin: date, window_days: int) -> float:
    """Return the revenue in the window from `origin`, of the people who were in `log` before it."""
    known = log.filter(pl.col("date") < origin)
    return float(
        select_window(log, origin, window_days).join(known, on="id", how="semi")["amount"].sum()
    )


def forecast_naively(log: pl.DataFrame, origin: date, window_days: int) -> tuple[float, float]:
    """Return the seasonal naive forecast from everybody's revenue, and from known people's."""
    earlier = origin - timedelta(365)
    if earlier < log.select(pl.col("date").min()).item():
        earlier = origin - timedelta(window_days)
    total = float(select_window(log, earlier, window_days)["amount"].sum())
    return total, sum_known_revenue(log, earlier, window_days)


def compute_interval_score(low: float, high: float, actual: float) -> float:
    """Return the interval score of the 90% interval from `low` to `high`, relative to `actual`."""
    return (high - low + 20 * max(low - actual, actual - high, 0)) / actual


def list_origins() -> Iterator[tuple[str, pl.DataFrame, date]]:
    """Yield the name, the log and the day of each origin."""
    for scenario, months in zip(SCENARIOS, SIMULATED_MONTHS, strict=True):
        day_count = round(months * 365.25 / 12)
        log = simulate_log(scenario, SEED, day_count + WINDOW_DAYS + 1, MAX_PEOPLE)
        yield scenario, log, log.select(pl.col("date").min()).item() + timedelta(day_count)
    for name, origins in REAL_ORIGINS.items():
        log = load_real_log(name)
        ids = np.random.default_rng(SEED).permutation(log["id"].unique().sort())[:MAX_PEOPLE]
        for origin in origins:
            yield name, log.filter(pl.col("id").is_in(ids)), origin


def evaluate_origin(log: pl.DataFrame, origin: date) -> dict[str, Any]:
    """Return the errors of the forecast of the list's revenue, and of the naive rules' totals."""
    past = log.filter(pl.col("date") < origin)
    with TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        past.write_csv(directory / "log.csv")
        run_in_process(
            write_campaign(
                directory,
                transactions={"file": "log.csv", "id": "id", "date": "date", "amount": "amount"},
                as_of={"audience": str(origin), "window": f"{WINDOW_DAYS} days"},
                cost=0.5,
                models=["auto"],
            )
        )
        forecast = query_warehouse(directory, "from forecast").row(0, named=True)
        listed = query_warehouse(directory, "select id::bigint as id from scores where is_selected")
    actual = (
        select_window(log, origin, WINDOW_DAYS).join(listed, on="id", how="semi")["amount"].sum()
    )
    expected, low, high = (
        forecast[name] + forecast["cost"] for name in ("profit", "profit_low", "profit_high")
    )
    known_revenue = sum_known_revenue(log, origin, WINDOW_DAYS)
    naive, naive_known = forecast_naively(past, origin, WINDOW_DAYS)
    return {
        "error": expected / actual - 1,
        "naive": naive / known_revenue - 1,
        "naive, known people": naive_known / known_revenue - 1,
        "interval score": compute_interval_score(low, high, float(actual)),
        "held": low <= actual <= high,
    }


if __name__ == "__main__":
    rows = []
    for log_name, transactions, day in list_origins():
        if log_name in sys.argv[1:] or not sys.argv[1:]:
            rows.append({"log": log_name, "origin": day} | evaluate_origin(transactions, day))
            print(rows[-1], file=sys.stderr, flush=True)
    results = pl.DataFrame(rows)
    print_table("Each origin", results.with_columns(pl.selectors.float().round(3)).to_dicts())
    summary = results.select(
        pl.col("error", "^naive.*$").abs().median(), pl.col("interval score", "held").mean()
    )
    print_table("Median errors, and means", summary.select(pl.all().round(3)).to_dicts())
