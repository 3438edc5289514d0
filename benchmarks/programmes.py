"""Run simulated appeal programmes through `breakeven run`: `python -m benchmarks.programmes`."""

import argparse
import sys
from dataclasses import replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from joblib import Parallel, delayed

from benchmarks.campaigns import draw_effect_parameters
from benchmarks.harness import print_table
from benchmarks.processes import profile_process, query_warehouse, run_breakeven, run_in_process
from breakeven.datasets import Programme, simulate_programme
from breakeven.datasets.demo import DEMO_COST, write_programme

# Each list's outcome is simulated this many times, with a new campaign shock and new responses.
REPLICATION_COUNT = 200


def _evaluate_programme(seed: int) -> dict[str, Any]:
    """Return the forecast's accuracy and the list's profit on the programme simulated from `seed`.

    An even `seed` mails in the peak month, and an odd one four or six months from it.
    """
    rng, is_peak_season = np.random.default_rng(seed), seed % 2 == 0
    peak_month = int(rng.integers(1, 13))
    month = peak_month if is_peak_season else (peak_month - 1 + int(rng.choice([4, 6, 8]))) % 12 + 1
    programme = simulate_programme(
        int(rng.choice([4_000, 8_000, 12_000])),
        int(rng.integers(2, 5)),
        seed=seed,
        on=date(2026, month, 10),
        peak_month=peak_month,
        **draw_effect_parameters(rng),
    )
    with TemporaryDirectory() as temporary_directory:
        run_in_process(write_programme(Path(temporary_directory), programme))
        forecast = query_warehouse(Path(temporary_directory), "from forecast").row(0, named=True)
        scores = query_warehouse(Path(temporary_directory), "from scores").join(
            programme.truth, left_on="id", right_on="Donor ID"
        )
    selected = scores.filter("is_selected")
    is_selected = pl.col("Donor ID").is_in(selected["id"].implode())
    revenues = [
        programme.answers(replication).filter(is_selected)["Amount"].sum()
        for replication in range(REPLICATION_COUNT)
    ]
    actual_profit, expected_profit = (
        np.array(revenues) - forecast["cost"],
        pl.col("expected_gift") - DEMO_COST,
    )
    out_of_support = scores.filter("is_outside", is_suppressed=False)
    return {
        "season": "strong" if is_peak_season else "weak",
        "held": np.mean(
            (forecast["profit_low"] <= actual_profit) & (actual_profit <= forecast["profit_high"])
        ),
        "below": np.mean(actual_profit < forecast["profit_low"]),
        "width": (forecast["profit_high"] - forecast["profit_low"]) / np.mean(revenues),
        "forecast": forecast["profit"],
        "earned": selected.select(expected_profit.sum()).item(),
        "rule": scores.filter("is_in_rule").select(expected_profit.sum()).item(),
        "best": scores.select(expected_profit.clip(0).sum()).item(),
        "outside_forecast": out_of_support["expected_value"].sum(),
        "outside_truth": out_of_support["expected_gift"].sum(),
    }


def benchmark_coverage(seeds: range) -> None:
    results = pl.DataFrame(Parallel(-1)(delayed(_evaluate_programme)(seed) for seed in seeds))
    summary = results.group_by("season").agg(
        pl.len().alias("programmes"),
        pl.col("held", "below").mean().round(3),
        pl.col("width").median().round(2).alias("width / takings"),
        (pl.col("earned") > pl.col("rule")).sum().alias("beat the rule"),
        pl.col("forecast", "earned", "rule", "best", "^outside_.*$").sum().round(),
    )
    print_table("90% ranges, and the list against the rule", summary.sort("season").to_dicts())


def write_large_programme(directory: Path, millions: float) -> Programme:
    """Write to `directory`, and return, a programme of about `millions` million contacts.

    It has about half as many gifts as contacts.
    """
    programme = simulate_programme(int(180_000 * millions), 2)
    contact_dates = programme.appeals["Date Mailed"].tail(int(1e6 * millions))
    programme = replace(
        programme, appeals=programme.appeals.filter(pl.col("Date Mailed") >= contact_dates[0])
    )
    write_programme(directory, programme)
    return programme


def benchmark_speed(millions: float, peers: list[str]) -> None:
    with TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        programme = write_large_programme(directory, millions)
        usage = {"Breakeven": run_breakeven("run", directory / "campaign.yml").total}
        values = {
            "Breakeven": query_warehouse(
                directory, "select id, expected_value as value from scores"
            )
        }
        split_dates = query_warehouse(
            directory,
            "select min(as_of_date) from scoring_backtest join int_contacts using (contact_key) "
            "group by split order by split",
        ).to_series()
        for peer in peers:
            job = [
                "-m",
                "benchmarks.pandas_peers",
                "programme",
                directory,
                peer,
                programme.on,
                *split_dates,
            ]
            usage[peer] = profile_process([sys.executable, *job]).total
            values[peer] = pl.read_csv(
                directory / f"{peer}.csv", schema_overrides={"id": pl.String}
            )
    rows = []
    for library, scores in values.items():
        selected = scores.filter(pl.col("value") > DEMO_COST).join(
            programme.truth, left_on="id", right_on="Donor ID"
        )
        forecast, actual_profit = (selected["value", "expected_gift"] - DEMO_COST).sum().row(0)
        ratio = usage[library].seconds / usage["Breakeven"].seconds
        rows.append(
            {
                "": library,
                "run": usage[library],
                "ratio": f"{ratio:.1f}",
                "forecast": f"{forecast:,.0f}",
                "earned": f"{actual_profit:,.0f}",
            }
        )
    print_table(f"{programme.appeals.height:,} contacts and {programme.gifts.height:,} gifts", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programmes", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--millions", type=float, help="time a run on so many contacts instead")
    parser.add_argument("--peers", nargs="*", default=["lightgbm", "catboost"])
    arguments = parser.parse_args()
    if arguments.millions:
        benchmark_speed(arguments.millions, arguments.peers)
    else:
        benchmark_coverage(range(arguments.first_seed, arguments.first_seed + arguments.programmes))
