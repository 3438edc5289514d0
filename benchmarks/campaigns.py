"""Run whole campaigns on the real data: `python -m benchmarks.campaigns [PART...]`."""

import sys
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from benchmarks.harness import DONOR_COST, get_data_directory, print_table
from benchmarks.processes import query_warehouse, run_breakeven, write_campaign
from breakeven.metrics.estimates import Estimate


def build_donors_settings(data_directory: Path) -> dict[str, Any]:
    return {
        "history": str(data_directory / "kdd98_donors.csv"),
        "id": "CONTROL_NUMBER",
        "amount": "TARGET_D",
        "response": "TARGET_B",
        "cost": DONOR_COST,
        "population_rate": 0.0507588,
    }


def build_cdnow_settings(data_directory: Path) -> dict[str, Any]:
    log = {
        "file": str(data_directory / "cdnow.txt"),
        "id": "customer_id",
        "date": "date",
        "amount": "dollar_value",
    }
    as_of = {"history": "1998-01-01", "audience": "1998-04-01", "window": "90 days"}
    return {"transactions": log, "as_of": as_of, "cost": 5}


def compute_cdnow_profit(data_directory: Path, ids: pl.Series) -> float:
    """Return the 90-day profit of contacting `ids` on 1998-04-01, computed from the raw file."""
    last_date, selected_ids = f"{date(1998, 4, 1) + timedelta(89):%Y%m%d}", set(ids)
    rows = [line.split() for line in (data_directory / "cdnow.txt").read_text().splitlines()[1:]]
    revenue = sum(
        float(row[3])
        for row in rows
        if row[0] in selected_ids and "19980401" <= row[1] <= last_date
    )
    return revenue - 5 * len(ids)


def build_hillstrom_settings(data_directory: Path, cost: float) -> dict[str, Any]:
    treatment = {"column": "segment", "control": "No E-Mail"}
    return {
        "history": str(data_directory / "hillstrom.csv"),
        "amount": "spend",
        "cost": cost,
        "treatment": treatment,
    }


def _format_interval(value: float, low: float, high: float) -> str:
    return f"{value:,.0f} ({low:,.0f} to {high:,.0f})"


def _read_model_profits(directory: Path) -> dict[str, object]:
    rows = query_warehouse(
        directory, "select model, is_chosen, profit, profit_low, profit_high from model_comparison"
    )
    profits: dict[str, object] = {}
    for model, is_chosen, *estimate in rows.rows():
        profits[model] = _format_interval(*estimate)
        if is_chosen:
            profits[model] = f"{profits[model]} chosen"
    return profits


def benchmark_donors(directory: Path) -> None:
    run_breakeven("run", write_campaign(directory, **build_donors_settings(get_data_directory())))
    print_table("kdd98_donors through the command", [_read_model_profits(directory)])


def benchmark_cdnow(directory: Path) -> None:
    run_breakeven("run", write_campaign(directory, **build_cdnow_settings(get_data_directory())))
    forecast = query_warehouse(directory, "from forecast").row(0, named=True)
    actual_profit = compute_cdnow_profit(
        get_data_directory(),
        query_warehouse(directory, "select id from scores where is_selected")["id"],
    )
    forecast_text = _format_interval(
        forecast["profit"], forecast["profit_low"], forecast["profit_high"]
    )
    row = {"model": forecast["model"], "contacts": forecast["contacts"], "forecast": forecast_text}
    print_table(
        "cdnow",
        [
            row
            | {
                "earned": f"{actual_profit:,.0f}",
                "forecast / earned": f"{forecast['profit'] / actual_profit:.3f}",
            }
        ],
    )


def benchmark_hillstrom(directory: Path) -> None:
    """Compare with scikit-uplift's `TwoModels`, using the same folds and profit estimator."""
    from lightgbm import LGBMRegressor
    from sklearn.linear_model import LinearRegression
    from sklift.models import TwoModels

    customers = pl.read_csv(get_data_directory() / "hillstrom.csv", infer_schema_length=None)
    X = customers.drop("segment", "visit", "conversion", "spend")
    X = X.to_dummies(pl.selectors.string()).to_numpy().astype(np.float64)
    arm, spend = customers["segment"].to_numpy(), customers["spend"].to_numpy()
    arms, is_control = np.array(["Mens E-Mail", "Womens E-Mail"]), arm == "No E-Mail"
    rows = []
    for cost in (0.10, 0.50, 0.75):
        run_breakeven(
            "run", write_campaign(directory, **build_hillstrom_settings(get_data_directory(), cost))
        )
        fold = query_warehouse(
            directory, "select split from scoring_backtest order by contact_key"
        )["split"].to_numpy()
        row = {"cost": cost} | _read_model_profits(directory)
        for name, learner in (
            ("linear", LinearRegression),
            ("LightGBM", lambda: LGBMRegressor(verbose=-1)),
        ):
            uplift = np.empty((len(spend), len(arms)))
            for test_fold in np.unique(fold):
                for index, arm_name in enumerate(arms):
                    is_training = (fold != test_fold) & (is_control | (arm == arm_name))
                    model = TwoModels(learner(), learner()).fit(
                        X[is_training], spend[is_training], 1 - is_control[is_training]
                    )
                    uplift[fold == test_fold, index] = model.predict(X[fold == test_fold])
            arm_shares = sum((arm == arm_name) * (arm == arm_name).mean() for arm_name in arms)
            is_match = arm == arms[uplift.argmax(axis=1)]
            incremental_spend = spend * (
                is_match / np.maximum(arm_shares, 1e-9) - is_control / is_control.mean()
            )
            profit = Estimate.of_total(
                (uplift.max(axis=1) > cost) * (incremental_spend - cost), np.arange(len(spend))
            )
            row[f"scikit-uplift, {name}"] = _format_interval(*profit.interval)
        rows.append(row)
    print_table("hillstrom: what contacting adds, out of fold", rows)
    print_table(
        "Mean spend",
        query_warehouse(
            directory, "select arm, round(mean_amount, 4) as mean from treatment_effects"
        ).to_dicts(),
    )


if __name__ == "__main__":
    parts = {"donors": benchmark_donors, "cdnow": benchmark_cdnow, "hillstrom": benchmark_hillstrom}
    for part_name in sys.argv[1:] or parts:
        with TemporaryDirectory() as temporary_directory:
            parts[part_name](Path(temporary_directory))


def draw_effect_parameters(rng: np.random.Generator) -> dict[str, Any]:
    """Return random values of `season`, `trend` and `shock` for `simulate_programme`."""
    return {
        "season": rng.uniform(0.4, 1.4),
        "trend": rng.uniform(-0.2, 0.1),
        "shock": rng.uniform(0.03, 0.2),
    }
