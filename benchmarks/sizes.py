"""Time each feature through each interface at three row counts: `python -m benchmarks.sizes`."""

import argparse
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import polars as pl
import yaml

import breakeven as package
from benchmarks.decisions import APPEALS
from benchmarks.harness import DONOR_COST, print_table
from benchmarks.processes import (
    ResourceUsage,
    profile_process,
    run_breakeven,
    run_dbt,
    write_campaign,
)
from benchmarks.shapes import (
    DONOR_SETTINGS,
    LOG_SETTINGS,
    simulate_donor_table,
    simulate_gift_log,
    write_donors,
)
from breakeven.datasets import simulate, simulate_programme
from breakeven.datasets.demo import write_programme
from breakeven.learn.impute import TierImputer

ROW_COUNTS = (2_000, 100_000, 1_000_000)
COLUMN_COUNT = 20
ESTIMATORS = {
    name: getattr(package, name)
    for name in (
        *("ProfitModel", "ResponseModel", "TwoStageProfitEstimator", "CartRegressor"),
        *("ConditionalTreeRegressor", "BoostedStumps", "LogisticModelTree", "AucBlend"),
        "TreeVoteSelector",
    )
} | {"TierImputer": TierImputer}

UsageByStep = dict[str, ResourceUsage]


def _profile_function(function_name: str, *arguments: object) -> UsageByStep:
    """Call this module's `function_name` in a subprocess. Each line printed starts a stage."""
    call = f"from benchmarks.sizes import {function_name}; {function_name}(*{arguments!r})"
    return profile_process([sys.executable, "-c", call], str.strip).stages


def benchmark_commands(directory: Path, row_count: int) -> UsageByStep:
    """Profile every command on a history and an audience of `row_count` rows each."""
    write_donors(directory, row_count, row_count, COLUMN_COUNT)
    # The cost is low enough that even the smallest history gives a list to reconcile.
    campaign, model = (
        write_campaign(directory, **DONOR_SETTINGS, cost=0.5),
        directory / "out" / "model.json",
    )
    files = directory / "history.csv", directory / "audience.csv"
    steps = {"init": run_breakeven("init", *files, "--campaign", directory / "guessed.yml").total}
    run_profile = run_breakeven("run", campaign)
    steps |= {f"run: {name}": usage for name, usage in run_profile.stages.items()}
    steps["run, in all"] = run_profile.total
    shutil.copytree(directory / "out/.build/warehouse_cache", directory / "plain_cache")
    steps["dbt build, fits cached"] = run_dbt(campaign, "build").total
    steps["sql"] = run_breakeven("sql", "profit_at_cost", "--campaign", campaign).total
    steps["score"] = run_breakeven("score", model, files[1], "--out", directory / "s.parquet").total
    export_profile = run_breakeven("export", model, "--table", "audience")
    steps["export"] = export_profile.total
    (directory / "score.sql").write_text("".join(export_profile.lines))
    steps["exported SQL in DuckDB"] = _profile_function("run_export", str(directory))["scoring"]
    simulate_donor_table(row_count, COLUMN_COUNT, 1)["id", "gift"].write_csv(
        directory / "results.csv"
    )
    steps["reconcile"] = run_breakeven(
        "reconcile", directory / "results.csv", "--campaign", campaign
    ).total
    return steps


def run_export(directory: str) -> None:
    with duckdb.connect() as connection:
        connection.execute("set enable_progress_bar = false")
        connection.read_csv(f"{directory}/audience.csv").create("audience")
        print("scoring")
        connection.execute("create table scores as " + Path(directory, "score.sql").read_text())


def benchmark_log_and_join(directory: Path, row_count: int) -> UsageByStep:
    """Profile `run` and `score` on a log and a dated join of `row_count` rows each."""
    log, joined = directory / "log.csv", directory / "appeals.csv"
    simulate_gift_log(row_count).write_csv(log)
    simulate_gift_log(row_count, seed=1).write_csv(joined)
    join = {"name": "appeal", "file": joined.name, "key": "id", "date": "date"}
    run_profile = run_breakeven("run", write_campaign(directory, **LOG_SETTINGS, joins=[join]))
    options = ("--as-of", LOG_SETTINGS["as_of"]["audience"], "--with", f"appeal={joined}")
    score_profile = run_breakeven(
        "score", directory / "out/model.json", log, *options, "--out", directory / "s.csv"
    )
    return {
        "run, from a log and a join": run_profile.total,
        "score, from a log and a join": score_profile.total,
    }


def benchmark_control_group(directory: Path, row_count: int) -> UsageByStep:
    """Profile a run whose control group is half of the history, at half the response rate."""
    write_donors(directory, row_count, row_count, COLUMN_COUNT)
    is_control, is_lost = np.random.default_rng(0).random((2, row_count)) < 0.5
    simulate_donor_table(row_count, COLUMN_COUNT, 0).with_columns(
        arm=np.where(is_control, "none", "mail"), gift=pl.col("gift") * ~(is_control & is_lost)
    ).write_csv(directory / "history.csv")
    treatment = {"column": "arm", "control": "none"}
    campaign = write_campaign(directory, **DONOR_SETTINGS, cost=DONOR_COST / 2, treatment=treatment)
    return {"run, with a control group": run_breakeven("run", campaign).total}


def benchmark_programme(directory: Path, row_count: int) -> UsageByStep:
    """Profile a list from about `row_count` past contacts, then a plan with every option."""
    campaign = write_programme(directory, simulate_programme(max(row_count // 12, 400)))
    steps = {"run, from past appeals": run_breakeven("run", campaign).total}
    settings = yaml.load(campaign.read_text(), yaml.BaseLoader)
    settings |= {"plan": {"campaigns": APPEALS}, "budget": row_count / 5, "later_value": "3 years"}
    write_campaign(directory, **settings, propensities=["lapse", "upgrade"])
    steps["plan, later value and two propensities, fits cached"] = run_breakeven(
        "run", campaign
    ).total
    return steps


def benchmark_estimators(directory: Path, row_count: int) -> UsageByStep:
    stages = _profile_function("fit_estimators", row_count)
    # A fit can end between two samples of the process, and then has no stage.
    return {f"Python: {name}": stages.get(name, ResourceUsage()) for name in ESTIMATORS}


def fit_estimators(row_count: int) -> None:
    """Fit each estimator with its defaults on `row_count` rows, and apply it to the same rows."""
    people = simulate(row_count, COLUMN_COUNT)
    for name, estimator_class in ESTIMATORS.items():
        y = people.gift if "Profit" in name or "Regressor" in name else people.gift > 0
        for stage, sample_count in (("loading", 1_000), (name, row_count)):
            print(stage)
            fitted = estimator_class().fit(people.features[:sample_count], y[:sample_count])
            (getattr(fitted, "predict", None) or fitted.transform)(people.features[:sample_count])


def _build_table_row(
    step: str, row_counts: list[int], results: list[UsageByStep]
) -> dict[str, object]:
    usages = [steps.get(step, ResourceUsage()) for steps in results]
    cells = {
        f"{row_count:,} rows": usage for row_count, usage in zip(row_counts, usages, strict=True)
    }
    growth = usages[-1].seconds / max(usages[-2].seconds, 0.01)
    return {"step": step, **cells, "last over last but one": f"{growth:.1f}"}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=ROW_COUNTS, help="two sizes or more")
    row_counts = parser.parse_args().rows
    parts = {
        "donors": benchmark_commands,
        "log_and_join": benchmark_log_and_join,
        "control_group": benchmark_control_group,
        "charity": benchmark_programme,
        "estimators": benchmark_estimators,
    }
    for title, run_benchmark in parts.items():
        results = []
        for row_count in row_counts:
            with TemporaryDirectory() as temporary_directory:
                results.append(run_benchmark(Path(temporary_directory), row_count))
        print_table(title, [_build_table_row(step, row_counts, results) for step in results[-1]])
