"""Measure the coverage of the forecast's intervals: `python -m benchmarks.forecasts`.

Simulated campaigns go through `breakeven run` with the default models.
"""

import argparse
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from joblib import Parallel, delayed

from benchmarks.harness import print_table
from benchmarks.processes import query_warehouse, run_in_process, write_campaign
from breakeven.datasets import SimulatedPeople, simulate

ROW_COUNTS, SIGNALS, COSTS = (
    (1_000, 2_000, 5_000, 12_000),
    (0.0, 0.5, 1.0, 2.0, 3.0),
    (0.5, 0.7, 0.9),
)
COLUMN_COUNT = 14
ALL_MODELS = ["auto", "cart", "ctree", "two_stage", "stumps", "model_tree", "mlp", "blend"]


def run_campaign(
    history: SimulatedPeople,
    gift: Any,
    cost: float,
    audience: SimulatedPeople | None,
    **settings: Any,
) -> tuple[pl.DataFrame, dict[str, Any]]:
    """Run a campaign on `history`, with `gift` as its amounts.

    Return the model comparison and a dictionary of the forecast and the list's actual, expected and
    optimal profits. The dictionary is empty if `audience` is None.
    """
    with TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        history.features.with_columns(gift=gift).write_parquet(directory / "history")
        if audience:
            audience.features.write_parquet(directory / "audience")
            settings["audience"] = "audience"
        run_in_process(
            write_campaign(directory, history="history", amount="gift", cost=cost, **settings)
        )
        comparison, forecast = (
            query_warehouse(directory, "from model_comparison"),
            query_warehouse(directory, "from forecast"),
        )
        scores = query_warehouse(directory, "select is_selected from scores order by contact_key")
    if audience is None:
        return comparison, {}
    is_selected = scores["is_selected"].to_numpy()
    expected_profit = audience.p_response * audience.expected_gift - cost
    outcome = {
        "earned": (audience.gift - cost)[is_selected].sum(),
        "true": expected_profit[is_selected].sum(),
    }
    return comparison, forecast.row(0, named=True) | outcome | {
        "best": expected_profit.clip(0).sum()
    }


def _evaluate_campaign(seed: int, row_counts: list[int]) -> dict[str, Any]:
    scenarios = list(product(row_counts, SIGNALS, COSTS))
    row_count, signal, cost = scenarios[seed * 7 % len(scenarios)]
    history, audience = (
        simulate(row_count, COLUMN_COUNT, seed=2 * seed + offset, signal=signal)
        for offset in (0, 1)
    )
    return run_campaign(history, history.gift, cost, audience)[1] | {
        "rows": row_count,
        "signal": signal,
    }


def benchmark_coverage(campaign_count: int, row_counts: list[int]) -> None:
    """Print the 90% intervals' coverage over `campaign_count` simulated campaigns."""
    rows = Parallel(-1)(
        delayed(_evaluate_campaign)(seed, row_counts) for seed in range(campaign_count)
    )
    # An empty list earns exactly its forecast of 0, which says nothing about the interval.
    results = pl.DataFrame(rows).with_columns(all=pl.lit("all"))
    has_contacts = pl.col("contacts") > 0
    for key in ("all", "rows", "signal", "model"):
        summary = results.group_by(key).agg(
            campaigns=pl.len(),
            with_a_list=has_contacts.sum(),
            held=pl.col("earned")
            .is_between("profit_low", "profit_high")
            .filter(has_contacts)
            .mean()
            .round(3),
            below=(pl.col("earned") < pl.col("profit_low")).filter(has_contacts).mean().round(3),
            forecast=pl.col("profit").sum().round(),
            earned=pl.col("earned").sum().round(),
            true_expected=pl.col("true").sum().round(),
            best_possible=pl.col("best").sum().round(),
        )
        print_table(f"90% intervals, by {key}", summary.sort(key).to_dicts())


def _evaluate_permutation(seed: int, models: list[str]) -> pl.DataFrame:
    history = simulate(4_000, COLUMN_COUNT, seed=seed)
    gift = np.random.default_rng(seed).permutation(history.gift)
    comparison = run_campaign(history, gift, COSTS[seed % len(COSTS)], None, models=models)[0]
    metric = "gain" if comparison.filter(model="contact_all")["profit"].item() > 0 else "profit"
    is_significant = pl.col(f"{metric}_low") > 0
    return comparison.select("model", "is_chosen", lead=metric, is_significant=is_significant)


def benchmark_permutations(permutation_count: int, models: list[str]) -> None:
    """Print each model's false positives on `permutation_count` histories with permuted labels."""
    rows = Parallel(-1)(
        delayed(_evaluate_permutation)(seed, models) for seed in range(permutation_count)
    )
    summary = (
        pl.concat(rows)
        .group_by("model", maintain_order=True)
        .agg(
            pl.col("lead").mean().round().alias("mean gain over the better baseline"),
            pl.col("is_significant").sum().alias("times its interval was above 0"),
            pl.col("is_chosen").sum().alias("times chosen"),
        )
    )
    print_table(f"{permutation_count} histories with shuffled outcomes", summary.to_dicts())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--campaigns", type=int, default=200)
    parser.add_argument("--rows", type=int, nargs="+", default=list(ROW_COUNTS))
    parser.add_argument("--shuffles", type=int, default=40)
    parser.add_argument("--models", nargs="+", default=["auto", "cart"], choices=ALL_MODELS)
    arguments = parser.parse_args()
    if arguments.campaigns:
        benchmark_coverage(arguments.campaigns, arguments.rows)
    if arguments.shuffles:
        benchmark_permutations(arguments.shuffles, arguments.models)
