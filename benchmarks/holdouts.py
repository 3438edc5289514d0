"""Forecast added profit where appeals cannibalize each other: `python -m benchmarks.holdouts`."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from benchmarks.processes import query_warehouse, run_in_process, write_campaign
from breakeven.datasets.cannibalization import (
    NEXT_APPEAL_DATE,
    HoldoutCharity,
    simulate_cannibalization,
)

COST = 0.9


def build_charity_settings() -> dict[str, Any]:
    """Return the keys for a `HoldoutCharity`'s exports. The run must find the holdouts itself."""
    shared = {"id": "Donor ID", "campaign": "Appeal"}
    return {
        "transactions": {"file": "gifts.csv", "date": "Gift Date", "amount": "Amount", **shared},
        "contacts": {"file": "appeals.csv", "date": "Date Mailed", **shared},
        "as_of": {"audience": NEXT_APPEAL_DATE},
        "cost": COST,
        "models": ["auto"],
    }


def compute_true_profit(
    charity: HoldoutCharity, scores: pl.DataFrame, column: str = "added_gift"
) -> float:
    """Return the sum of the truth's `column`, less the cost, over the list in `scores`."""
    listed_ids = scores.filter("is_selected")["id"].cast(pl.Int64).to_list()
    return float((charity.truth.filter(pl.col("Donor ID").is_in(listed_ids))[column] - COST).sum())


def measure_forecast(seed: int) -> dict[str, float]:
    """Return the forecast and the true profits of the list for the charity of `seed`."""
    charity = simulate_cannibalization(seed=seed)
    with TemporaryDirectory() as name:
        directory = Path(name)
        charity.gifts.write_csv(directory / "gifts.csv")
        charity.appeals.write_csv(directory / "appeals.csv")
        run_in_process(write_campaign(directory, **build_charity_settings()))
        scores = query_warehouse(directory, "from scores")
        forecast = query_warehouse(
            directory, "select profit, profit_low, profit_high from forecast"
        )
    return forecast.row(0, named=True) | {
        "added": compute_true_profit(charity, scores),
        "credited": compute_true_profit(charity, scores, "expected_gift"),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="*", default=[0, 1, 2, 3])
    for seed in parser.parse_args().seeds:
        figures = ", ".join(
            f"{name} {value:,.0f}" for name, value in measure_forecast(seed).items()
        )
        print(f"Seed {seed}: {figures}", flush=True)
