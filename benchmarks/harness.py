"""Shared benchmark utilities: loaders of the real data, timing and Markdown tables."""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

DONOR_COST = 0.68
NON_DONOR_COUNT = 90_569
TREE_TABLE_ROW_COUNT = 66_788


def get_data_directory() -> Path:
    """Return the directory that `BREAKEVEN_DATA` names, or exit if the variable is unset."""
    if not os.environ.get("BREAKEVEN_DATA"):
        sys.exit("Set BREAKEVEN_DATA to the folder of real data: see docs/benchmarks.md.")
    return Path(os.environ["BREAKEVEN_DATA"]).resolve()


@dataclass(frozen=True)
class BenchmarkDataset:
    """A dataset: features `X`, amounts or 0/1 responses `y`, and sampling weights `weight`."""

    X: pl.DataFrame
    y: NDArray[Any]
    weight: NDArray[np.float64]


def _build_donor_task(table: pl.DataFrame, id_column: str) -> BenchmarkDataset:
    """Return `table` as a dataset whose non-donors' weights sum to `NON_DONOR_COUNT`."""
    amount = table["TARGET_D"].cast(pl.Float64).fill_null(0).to_numpy()
    weight = np.where(amount > 0, 1.0, NON_DONOR_COUNT / (amount == 0).sum())
    return BenchmarkDataset(table.drop("TARGET_B", "TARGET_D", id_column), amount, weight)


def _build_response_task(
    table: pl.DataFrame, response: str, positive_label: str
) -> BenchmarkDataset:
    y = (table[response] == positive_label).cast(pl.Int64).to_numpy()
    return BenchmarkDataset(table.drop(response), y, np.ones(len(y)))


def load_kdd98_donors() -> BenchmarkDataset:
    path = get_data_directory() / "kdd98_donors.csv"
    table = pl.read_csv(path, null_values=["", "?", "."], infer_schema_length=None)
    return _build_donor_task(table, "CONTROL_NUMBER")


def load_kdd98_donors_response() -> BenchmarkDataset:
    donors = load_kdd98_donors()
    return BenchmarkDataset(donors.X, (donors.y > 0).astype(np.int64), np.ones(len(donors.y)))


def load_kdd98_codes() -> BenchmarkDataset:
    return _build_donor_task(
        pl.read_parquet(get_data_directory() / "kdd98_codes.parquet"), "ROW_NUMBER"
    )


def load_caravan() -> BenchmarkDataset:
    return _build_response_task(
        pl.read_csv(get_data_directory() / "caravan.csv"), "Purchase", "Yes"
    )


def load_bank_marketing() -> BenchmarkDataset:
    table = pl.read_csv(get_data_directory() / "bank_marketing.csv", separator=";")
    return _build_response_task(table.drop("duration"), "y", "yes")


def load_matching_grant() -> BenchmarkDataset:
    table = pl.read_csv(
        get_data_directory() / "matching_grant.csv",
        null_values=["", "-999"],
        infer_schema_length=None,
    )
    return BenchmarkDataset(
        table.drop("gift"), table["gift"].fill_null(0).to_numpy(), np.ones(table.height)
    )


def build_tree_table(row_count: int | None = TREE_TABLE_ROW_COUNT) -> BenchmarkDataset:
    """Return the first `row_count` rows of a shuffle of all donors and 90,569 resampled non-donors.

    Rows repeat, so use the table only for timing and parity checks.
    """
    donors, rng = load_kdd98_donors(), np.random.default_rng(0)
    non_donor_indices = rng.choice(np.flatnonzero(donors.y == 0), NON_DONOR_COUNT)
    order = rng.permutation(np.concatenate([np.flatnonzero(donors.y > 0), non_donor_indices]))[
        :row_count
    ]
    return BenchmarkDataset(donors.X[order], donors.y[order], np.ones(len(order)))


def measure_seconds(function: Callable[[], object], repeats: int = 1) -> float:
    """Return the minimum wall-clock time, in seconds, of `repeats` calls of `function`."""
    durations = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return min(durations)


def print_table(title: str, rows: list[dict[str, object]]) -> None:
    """Print `title`, and then `rows` as a Markdown table."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [
        names,
        ["---"] * len(names),
        *([str(row.get(name, "")) for name in names] for row in rows),
    ]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
