"""Measure the ranking models' out-of-fold AUC, and compare boosted stumps with LightGBM's.

python -m benchmarks.ranking [stumps_time] [stumps_auc] [auc] [--rows N]
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from benchmarks import harness
from benchmarks.harness import BenchmarkDataset, measure_seconds, print_table
from breakeven.common.arrays import FloatArray
from breakeven.learn.blend import AucBlend
from breakeven.learn.impute import TierImputer
from breakeven.learn.stacking import StackedModelTree
from breakeven.learn.stumps import BoostedStumps

RowIndices = NDArray[np.intp]

THREAD_COUNT = 2
ROUND_COUNT = 500
# Each dataset's loader, and the seeds of its five-fold splits.
DATASETS: dict[str, tuple[Callable[[], BenchmarkDataset], tuple[int, ...]]] = {
    "caravan": (harness.load_caravan, (0, 1, 2)),
    "bank_marketing": (harness.load_bank_marketing, (0,)),
    "kdd98_donors": (harness.load_kdd98_donors_response, (0,)),
}
MEMBERS = ("stumps", "model tree", "perceptron")
BLENDS = ("blend of scores", "blend of votes")


def _load_datasets(
    row_count: int | None,
) -> Iterator[tuple[str, BenchmarkDataset, tuple[int, ...]]]:
    for name, (load, seeds) in DATASETS.items():
        task = load()
        if row_count is not None:
            indices = np.random.default_rng(0).permutation(len(task.y))[:row_count]
            task, seeds = (
                BenchmarkDataset(task.X[indices], task.y[indices], task.weight[indices]),
                seeds[:1],
            )
        yield name, task, seeds


def _build_splits(
    task: BenchmarkDataset, seeds: tuple[int, ...]
) -> list[tuple[RowIndices, RowIndices]]:
    splitters = (StratifiedKFold(5, shuffle=True, random_state=seed) for seed in seeds)
    return [split for splitter in splitters for split in splitter.split(task.y, task.y)]


def _compute_mean_auc(y: NDArray[Any], proba: FloatArray) -> float:
    """Return the mean one-vs-rest AUC of `proba` over all classes of `y` but 0 (no response)."""
    return float(
        np.mean([roc_auc_score(y == label, proba[:, label]) for label in range(1, proba.shape[1])])
    )


def _compute_fold_aucs(
    task: BenchmarkDataset, train: RowIndices, test: RowIndices, impute: bool
) -> dict[str, float]:
    X, X_test, y = task.X[train], task.X[test], task.y[train]
    if impute:
        imputer = TierImputer().fit(X)
        X, X_test = imputer.transform(X), imputer.transform(X_test)
    blend = AucBlend().fit(X, y)
    models = dict(zip(MEMBERS, blend.estimators_, strict=True))
    models["stacked tree"] = StackedModelTree().fit(X, y)
    models |= zip(BLENDS, (blend, AucBlend(method="votes").fit(X, y)), strict=True)
    return {
        name: _compute_mean_auc(task.y[test], model.predict_proba(X_test))
        for name, model in models.items()
    }


def benchmark_auc(row_count: int | None) -> None:
    """Print each model's mean AUC over the held-out folds, with and without imputation."""
    for name, task, seeds in _load_datasets(row_count):
        has_missing = any(column.has_nulls() for column in task.X)
        table: list[dict[str, Any]] = []
        for impute in (False, True) if has_missing else (False,):
            fold_aucs = [
                _compute_fold_aucs(task, *split, impute) for split in _build_splits(task, seeds)
            ]
            means = pl.DataFrame(fold_aucs).mean().row(0, named=True)
            margin = min(means[model] for model in BLENDS) - max(means[model] for model in MEMBERS)
            table.append(
                {"imputation": "tiers" if impute else "none" if has_missing else "nothing missing"}
                | {model: f"{value:.4f}" for model, value in means.items()}
                | {"worse blend less best member": f"{margin:+.4f}"}
            )
        print_table(f"Out-of-fold AUC on {name}, {5 * len(seeds)} folds", table)


def _to_lightgbm_frame(X: pl.DataFrame) -> Any:
    return X.to_pandas().astype(
        {column.name: "category" for column in X if column.dtype == pl.String}
    )


def _build_lightgbm_stumps() -> LGBMClassifier:
    return LGBMClassifier(n_estimators=ROUND_COUNT, num_leaves=2, n_jobs=THREAD_COUNT, verbose=-1)


def benchmark_stumps_auc(row_count: int | None) -> None:
    """Print the held-out AUC of 500 stumps, for `BoostedStumps` and LightGBM."""
    table: list[dict[str, object]] = []
    for name, task, seeds in _load_datasets(row_count):
        lightgbm_X, aucs = _to_lightgbm_frame(task.X), []
        for train, test in _build_splits(task, seeds):
            stumps = BoostedStumps(ROUND_COUNT).fit(task.X[train], task.y[train])
            lightgbm = _build_lightgbm_stumps().fit(lightgbm_X.iloc[train], task.y[train])
            probas = (
                stumps.predict_proba(task.X[test]),
                lightgbm.predict_proba(lightgbm_X.iloc[test]),
            )
            aucs.append([_compute_mean_auc(task.y[test], np.asarray(proba)) for proba in probas])
        stumps_mean_auc, lightgbm_mean_auc = np.mean(aucs, axis=0)
        table.append(
            {
                "file": name,
                "BoostedStumps": f"{stumps_mean_auc:.4f}",
                "LightGBM": f"{lightgbm_mean_auc:.4f}",
                "difference": f"{stumps_mean_auc - lightgbm_mean_auc:+.4f}",
            }
        )
    print_table(f"Out-of-fold AUC of {ROUND_COUNT} stumps", table)


def benchmark_stumps_time(row_count: int | None) -> None:
    """Time 500 stumps on the tree benchmark's table.

    Only the time of `BoostedStumps` includes three folds for calibration.
    """
    task = harness.build_tree_table(row_count or harness.TREE_TABLE_ROW_COUNT)
    y = task.y > 0
    stumps_seconds = measure_seconds(partial(BoostedStumps(ROUND_COUNT).fit, task.X, y), repeats=5)
    lightgbm_seconds = measure_seconds(
        partial(_build_lightgbm_stumps().fit, _to_lightgbm_frame(task.X), y), repeats=5
    )
    times = {"BoostedStumps": f"{stumps_seconds:.2f} s", "LightGBM": f"{lightgbm_seconds:.2f} s"}
    print_table(
        f"{ROUND_COUNT} stumps on {task.X.height:,} x {task.X.width}",
        [{**times, "LightGBM / ours": f"{lightgbm_seconds / stumps_seconds:.1f}x"}],
    )


def main() -> None:
    parts = {
        "stumps_time": benchmark_stumps_time,
        "stumps_auc": benchmark_stumps_auc,
        "auc": benchmark_auc,
    }
    parser = argparse.ArgumentParser(description="Benchmarks of the ranking models.")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--rows", type=int, help="use only this many rows, for a quick trial")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for name in arguments.parts or parts:
        parts[name](arguments.rows)


if __name__ == "__main__":
    main()
