"""Time large simulated jobs against other libraries: `python -m benchmarks.pipeline [PART...]`."""

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
import polars as pl

from benchmarks.harness import DONOR_COST, measure_seconds, print_table
from benchmarks.processes import (
    BIN_DIRECTORY,
    ProcessProfile,
    profile_process,
    query_warehouse,
    run_breakeven,
    run_dbt,
    write_campaign,
)
from benchmarks.shapes import (
    DONOR_SETTINGS,
    LOG_SETTINGS,
    simulate_donor_table,
    simulate_gift_log,
    simulate_kdd09_table,
    write_donors,
)
from breakeven.datasets import simulate
from breakeven.datasets.kdd_cups import CAMPAIGN_TEMPLATE_DIRECTORY


def _run_peer_job(*arguments: Any) -> ProcessProfile:
    return profile_process([sys.executable, "-m", "benchmarks.pandas_peers", *arguments])


def _tabulate_stages(profile: ProcessProfile) -> dict[str, object]:
    return {**profile.stages, "in all": profile.total}


def benchmark_startup(directory: Path, scale: float) -> None:
    """Time `--help`, and the demo's first and second runs."""
    times = {"--help": f"{measure_seconds(lambda: run_breakeven('--help'), 3):.2f} s"}
    times |= {name: str(run_breakeven("demo", directory).total) for name in ("demo", "demo again")}
    print_table("Starting", [dict(times)])


def benchmark_overhead(directory: Path, scale: float) -> None:
    """Time a small campaign against `dbt run` on 30 trivial models, as medians of five rounds."""
    baseline_project = directory / "bare"
    (baseline_project / "models").mkdir(parents=True)
    for index in range(30):
        (baseline_project / "models" / f"m{index}.sql").write_text(f"select {index} as x")
    project = {"name": "bare", "profile": "bare", "models": {"+materialized": "table"}}
    project["flags"] = {"send_anonymous_usage_stats": False}
    output = {"type": "duckdb", "path": str(baseline_project / "bare.duckdb")}
    (baseline_project / "dbt_project.yml").write_text(json.dumps(project))
    (baseline_project / "profiles.yml").write_text(
        json.dumps({"bare": {"outputs": {"default": output}}})
    )
    row_count = round(2_000 * scale)
    write_donors(directory, row_count, row_count, 20)

    def run_campaign(expected_status: int = 0, **settings: Any) -> None:
        campaign = write_campaign(directory, **DONOR_SETTINGS | {"cost": DONOR_COST} | settings)
        assert (
            subprocess.run(
                [BIN_DIRECTORY / "breakeven", "run", campaign], capture_output=True
            ).returncode
            == expected_status
        )

    steps: dict[str, Callable[[], object]] = {
        "bare dbt": lambda: subprocess.run(
            [BIN_DIRECTORY / "dbt", "run", "-q"], cwd=baseline_project, check=True
        ),
        "a new campaign": lambda: (
            shutil.rmtree(directory / "out", ignore_errors=True),
            run_campaign(),
        ),
        "a changed budget": lambda: run_campaign(budget=row_count / 10),
        "a changed cost": lambda: run_campaign(budget=row_count / 10, cost=0.7),
        "a mistyped column": lambda: run_campaign(2, amount="gfit"),
        "a mistyped file": lambda: run_campaign(2, history="histroy.csv"),
    }
    # The first round warms every cache that outlives a campaign.
    rounds = [[measure_seconds(step, 1) for step in steps.values()] for _ in range(6)][1:]
    times = np.median(rounds, axis=0)
    ratios = np.median([np.divide(durations, durations[0]) for durations in rounds], axis=0)
    table_rows: list[dict[str, object]] = [
        {"step": name, "seconds": f"{time:.2f}", "ratio": f"{ratio:.2f}"}
        for name, time, ratio in zip(steps, times, ratios, strict=True)
    ]
    print_table(f"Fixed costs, at {row_count:,} rows", table_rows)


def benchmark_kdd98_shape(directory: Path, scale: float) -> None:
    """Time a run on 481 columns against one CatBoost fit, scaled to five folds and a final fit."""
    row_count, audience_row_count = round(95_412 * scale), round(96_367 * scale)
    run_profile = run_breakeven("run", write_donors(directory, row_count, audience_row_count, 479))
    print_table("Run", [_tabulate_stages(run_profile)])
    fit_profile, scoring_profile = (
        _run_peer_job("fit", directory),
        _run_peer_job("score", directory, directory / "audience.csv", DONOR_COST),
    )
    # Five fits on four fifths of the rows, and one on all, come to five whole fits.
    peer_seconds = (
        fit_profile.total.seconds + 4 * float(fit_profile.lines[-1]) + scoring_profile.total.seconds
    )
    truth = simulate(audience_row_count, 479, seed=1)
    expected_profit = truth.p_response * truth.expected_gift - DONOR_COST
    selections = {
        "Breakeven": query_warehouse(
            directory, "select is_selected from scores order by contact_key"
        ).to_series(),
        "CatBoost": pl.read_csv(directory / "catboost.csv")["expected_profit"] > 0,
    }
    times = {"Breakeven": run_profile.total.seconds, "CatBoost": peer_seconds}
    print_table(
        f"KDD Cup 1998's shape (one CatBoost fit took {fit_profile.total})",
        [
            {
                "by": name,
                "seconds": round(times[name]),
                "ratio": f"{times[name] / times['Breakeven']:.1f}",
                "true expected profit of the list": (
                    f"{expected_profit[is_selected.to_numpy()].sum():,.0f}"
                ),
            }
            for name, is_selected in selections.items()
        ],
    )


def benchmark_kdd09_shape(directory: Path, scale: float) -> None:
    """Time the campaign of `breakeven fetch kdd09` on a simulated table of the same shape."""
    simulate_kdd09_table(round(50_000 * scale)).write_parquet(directory / "orange_small.parquet")
    run_profile = run_breakeven(
        "run", shutil.copy(CAMPAIGN_TEMPLATE_DIRECTORY / "kdd09" / "campaign.yml", directory)
    )
    print_table("KDD Cup 2009's shape", [_tabulate_stages(run_profile)])
    auc_query = (
        "select distinct model, round(mean_auc, 4) as mean_auc from model_comparison order by 2"
    )
    print_table("Its models", query_warehouse(directory, auc_query).to_dicts())


def benchmark_scoring(directory: Path, scale: float) -> None:
    """Time the scoring of 2 million and 20 million rows of 50 columns, multiplied by `scale`."""
    run_breakeven("run", write_donors(directory, 20_000, 1_000, 49))
    _run_peer_job("fit", directory)
    chunk = simulate_donor_table(round(500_000 * scale), 49, 1).drop("gift")
    rows: list[dict[str, object]] = []
    for copy_count in (4, 40):
        with (directory / "many.csv").open("wb") as file:
            for copy_index in range(copy_count):
                chunk.with_columns(pl.col("id") + copy_index * chunk.height).write_csv(
                    file, include_header=not copy_index
                )
        breakeven_usage = run_breakeven(
            "score",
            directory / "out/model.json",
            directory / "many.csv",
            "--out",
            directory / "s.csv",
        ).total
        peer_usage = _run_peer_job("score", directory, directory / "many.csv", DONOR_COST).total
        ratio = f"{peer_usage.seconds / breakeven_usage.seconds:.1f}"
        rows.append(
            {
                "rows": f"{copy_count * chunk.height:,}",
                "Breakeven": breakeven_usage,
                "pandas and CatBoost": peer_usage,
                "ratio": ratio,
            }
        )
        print_table("Scoring a CSV", rows)


def benchmark_log_features(directory: Path, scale: float) -> None:
    """Time plain dbt against pandas, from a CSV log to `int_log_features` at five dates."""
    campaign = write_campaign(directory, **LOG_SETTINGS)
    rows: list[dict[str, object]] = []
    for row_count in (round(1_000_000 * scale), round(10_000_000 * scale)):
        simulate_gift_log(row_count).write_csv(directory / "log.csv")
        dbt_profile = run_dbt(campaign, "run", "--select", "+int_log_features")
        with duckdb.connect(directory / "plain.duckdb") as connection:
            dates = [
                day
                for (day,) in connection.sql(
                    "select distinct as_of_date from int_contact_spine"
                ).fetchall()
            ]
            peer_usage = _run_peer_job("log_features", directory / "log.csv", *dates).total
            expected = (
                pl.read_parquet(directory / "pandas.parquet").drop("id", "log_as_of_date").sum()
            )
            np.testing.assert_allclose(
                connection.sql("from int_log_features").pl()[expected.columns].sum(),
                expected,
                rtol=1e-5,
            )
        slowest = sorted(dbt_profile.stages.items(), key=lambda stage: -stage[1].seconds)[:8]
        ratio = f"{peer_usage.seconds / dbt_profile.total.seconds:.1f}"
        rows.append(
            {
                "rows": f"{row_count:,}",
                "Breakeven": dbt_profile.total,
                "pandas": peer_usage,
                "ratio": ratio,
            }
        )
        print_table("Slowest stages", [dict(slowest)])
    print_table("A log's features", rows)


PARTS: dict[str, Callable[[Path, float], None]] = {
    "startup": benchmark_startup,
    "overhead": benchmark_overhead,
    "kdd98_shape": benchmark_kdd98_shape,
    "kdd09_shape": benchmark_kdd09_shape,
    "scoring": benchmark_scoring,
    "log": benchmark_log_features,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--scale", type=float, default=1.0, help="a factor on the rows")
    arguments = parser.parse_args()
    for part_name in arguments.parts or PARTS:
        with TemporaryDirectory() as temporary_directory:
            PARTS[part_name](Path(temporary_directory), arguments.scale)
