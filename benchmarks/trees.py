"""Time the trees against other libraries: `python -m benchmarks.trees [PART ...] [--scale SCALE]`.

Breakeven's times start from a Polars frame and include encoding. A peer library's time starts from
data in its native format, except Weka's, which is the model build time that Weka reports.
"""

import argparse
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
import psutil
from lightgbm import LGBMRegressor
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeRegressor

from benchmarks.harness import (
    DONOR_COST,
    TREE_TABLE_ROW_COUNT,
    BenchmarkDataset,
    build_tree_table,
    measure_seconds,
    print_table,
)
from breakeven.learn.model_tree import LogisticModelTree
from breakeven.learn.trees import CartRegressor, ConditionalTreeRegressor

WEKA_JAR = "/usr/share/java/weka.jar"
SIZE_LIMITS: dict[str, Any] = {"min_samples_split": 1000, "min_samples_leaf": 400, "max_depth": 10}
STUDY_SIZE_LIMITS = [
    *((1000, 400, depth) for depth in (5, 6, 8, 10)),
    (700, 200, 10),
    (200, 50, 10),
]
SHAPE_NAMES = [
    "1,000 rows",
    "1,000,000 rows",
    "480 columns",
    "all continuous",
    "20,000 levels",
    "fully grown",
]


def _to_numeric_matrix(X: pl.DataFrame) -> NDArray[np.float32]:
    return X.with_columns(cs.string().rank("dense") - 1).cast(pl.Float32).to_numpy()


def _time_r_task(task: str, table: BenchmarkDataset, **extra_frames: pl.DataFrame) -> float:
    """Return the seconds that `task` in trees.R takes. `extra_frames` become its CSV inputs."""
    with tempfile.TemporaryDirectory() as directory:
        for name, frame in {"table": table.X.with_columns(y=table.y), **extra_frames}.items():
            frame.write_csv(Path(directory, f"{name}.csv"))
        command = ["Rscript", str(Path(__file__).with_suffix(".R")), directory, task]
        return float(subprocess.check_output(command))


def _format_comparison(
    task_name: str, breakeven_seconds: float, peer: str, peer_seconds: float, target_speedup: int
) -> dict[str, object]:
    return {
        "Task": task_name,
        "Breakeven (s)": f"{breakeven_seconds:.3f}",
        "Peer": peer,
        "Peer (s)": f"{peer_seconds:.3f}",
        "Ratio": f"{peer_seconds / breakeven_seconds:.1f}x",
        "Target": f"{target_speedup}x",
    }


def benchmark_single_tree(scale: float) -> None:
    table = build_tree_table(round(TREE_TABLE_ROW_COUNT * scale))
    conditional_seconds, cart_seconds, cart_cv_seconds = (
        measure_seconds(partial(tree.fit, table.X, table.y), repeats=5)
        for tree in (
            ConditionalTreeRegressor(max_surrogates=4, **SIZE_LIMITS),
            CartRegressor(cp=0, max_surrogates=4, **SIZE_LIMITS),
            CartRegressor(cp="cv", max_surrogates=4, **SIZE_LIMITS),
        )
    )
    matrix = _to_numeric_matrix(table.X)
    categorical_indices = [
        index for index, dtype in enumerate(table.X.dtypes) if dtype == pl.String
    ]
    booster = LGBMRegressor(
        n_estimators=1, num_leaves=1024, max_depth=10, min_child_samples=400, n_jobs=2, verbose=-1
    )
    lightgbm_seconds = measure_seconds(
        lambda: booster.fit(matrix, table.y, categorical_feature=categorical_indices), repeats=5
    )
    sklearn_seconds = measure_seconds(
        lambda: DecisionTreeRegressor(**SIZE_LIMITS).fit(matrix, table.y), repeats=3
    )
    comparisons = [
        ("Conditional tree", conditional_seconds, "partykit", _time_r_task("partykit", table), 20),
        ("Conditional tree", conditional_seconds, "LightGBM, one tree", lightgbm_seconds, 2),
        ("CART", cart_seconds, "rpart", _time_r_task("rpart", table), 5),
        ("CART", cart_seconds, "scikit-learn", sklearn_seconds, 5),
        ("CART, ten-fold pruning", cart_cv_seconds, "rpart", _time_r_task("rpart_cv", table), 10),
    ]
    print_table(
        f"One tree on {table.X.height:,} x {table.X.width}, at 1000-400-4-10",
        [_format_comparison(*comparison) for comparison in comparisons],
    )


def _compute_profit_curve(
    predicted: NDArray[np.float64], amount: NDArray[Any]
) -> NDArray[np.float64]:
    """Return the cumulative profit at each percentile of `predicted`, interpolated across ties."""
    group = np.unique(-predicted, return_inverse=True)[1]
    contacts = np.append(0, np.bincount(group).cumsum())
    profit = np.append(0, np.bincount(group, amount - DONOR_COST).cumsum())
    return np.interp(np.linspace(0, len(amount), 101), contacts, profit)


def benchmark_study(scale: float) -> None:
    full_table = build_tree_table(None)
    table = build_tree_table(round(full_table.X.height * scale))
    rng = np.random.default_rng(0)
    test_masks = [rng.permutation(len(table.y)) < 0.3 * len(table.y) for _ in range(9)]

    grid = [dict(zip(SIZE_LIMITS, limits, strict=True)) for limits in STUDY_SIZE_LIMITS]

    def run_study() -> NDArray[np.float64]:
        def compute_curves(is_test: NDArray[np.bool_]) -> list[NDArray[np.float64]]:
            train, test = table.X.filter(~is_test), table.X.filter(is_test)
            trees = ConditionalTreeRegressor(max_surrogates=4).fit_grid(
                grid, train, table.y[~is_test]
            )
            return [_compute_profit_curve(tree.predict(test), table.y[is_test]) for tree in trees]

        with ThreadPoolExecutor(2) as pool:
            return np.mean(list(pool.map(compute_curves, test_masks)), axis=0)

    peer_seconds = _time_r_task(
        "study",
        table,
        grid=pl.DataFrame(grid),
        test_masks=pl.DataFrame(np.column_stack(test_masks).astype(int)),
    )
    row = _format_comparison(
        "Six settings, nine splits, curves",
        measure_seconds(run_study, 3),
        "party",
        peer_seconds,
        100,
    )
    print_table(f"The tree study on {table.X.height:,} rows", [row])


def _build_shape_case(name: str, scale: float) -> tuple[pl.DataFrame, NDArray[Any], dict[str, Any]]:
    table, rng = build_tree_table(round(TREE_TABLE_ROW_COUNT * scale)), np.random.default_rng(0)
    X, y, row_count = table.X, table.y, table.X.height
    if name == "1,000 rows":
        return X[:1000], y[:1000], {"min_samples_split": 20, "min_samples_leaf": 7}
    if name == "1,000,000 rows":
        sampled_rows = rng.integers(row_count, size=round(1_000_000 * scale))
        return X[sampled_rows], y[sampled_rows], SIZE_LIMITS
    if name == "480 columns":
        shuffled = (X[:, i % X.width].shuffle(i).alias(f"x{i}") for i in range(X.width, 480))
        return X.with_columns(shuffled), y, SIZE_LIMITS
    if name == "all continuous":
        matrix = np.nan_to_num(_to_numeric_matrix(X)) + rng.random(X.shape)
        return pl.DataFrame(matrix), y, SIZE_LIMITS
    if name == "20,000 levels":
        codes = (rng.permutation(row_count) % 20_000).astype(str)
        return X.with_columns(code=codes), y, SIZE_LIMITS
    return X, y, {"min_samples_split": 2, "min_samples_leaf": 1}


def _measure_peak_memory(function: Callable[[], object]) -> int:
    """Return the peak increase in resident bytes during `function`, sampled every millisecond."""
    process, worker = psutil.Process(), threading.Thread(target=function)
    baseline = peak = process.memory_info().rss
    worker.start()
    while worker.is_alive():
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.001)
    return int(peak - baseline)


def _time_shape(name: str, scale: float) -> dict[str, object]:
    X, y, size_limits = _build_shape_case(name, scale)
    cart, conditional = CartRegressor(cp=-1, **size_limits), ConditionalTreeRegressor(**size_limits)
    cart.fit(X[:100], y[:100])  # Load the kernels before measuring.
    peak = _measure_peak_memory(lambda: cart.fit(X, y))
    repeats = 20 if X.height <= 1000 else 1
    cart_seconds, conditional_seconds = (
        measure_seconds(partial(tree.fit, X, y), repeats) for tree in (cart, conditional)
    )
    matrix = _to_numeric_matrix(X)
    peer_seconds = measure_seconds(
        lambda: DecisionTreeRegressor(**size_limits).fit(matrix, y), repeats
    )
    return {
        "Table": name,
        "CART leaves": f"{cart.get_n_leaves():,}",
        "CART (s)": f"{cart_seconds:.3f}",
        "Conditional (s)": f"{conditional_seconds:.3f}",
        "scikit-learn (s)": f"{peer_seconds:.3f}",
        "Ratio to the slower": f"{peer_seconds / max(cart_seconds, conditional_seconds):.1f}x",
        "Frame (MB)": f"{X.estimated_size() / 1e6:.1f}",
        "CART's added peak / frame": f"{peak / X.estimated_size():.2f}",
    }


def benchmark_shapes(scale: float) -> None:
    # Each shape gets a new process, so that reused memory does not reduce the measured peak.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        rows = list(pool.map(partial(_time_shape, scale=scale), SHAPE_NAMES))
    print_table("Other shapes, with five surrogates and no pruning", rows)


def benchmark_compilation(_: float) -> None:
    script = (
        "import time; from breakeven import CartRegressor; start = time.perf_counter();"
        "CartRegressor().fit([[i] for i in range(50)], list(range(50))).predict([[1]]);"
        "print(time.perf_counter() - start)"
    )
    rows: list[dict[str, object]] = []
    with tempfile.TemporaryDirectory() as cache_directory:
        for process in ("First", "Second"):
            result = subprocess.run(
                [sys.executable, "-c", script],
                env=os.environ | {"NUMBA_CACHE_DIR": cache_directory},
                capture_output=True,
                text=True,
                check=True,
            )
            elapsed, notice_count = f"{float(result.stdout):.1f}", result.stderr.count("Compiling")
            rows.append(
                {"Process": process, "Fit and predict (s)": elapsed, "Notices": notice_count}
            )
    print_table("Starting from an empty kernel cache", rows)


def benchmark_model_tree(scale: float) -> None:
    table = build_tree_table(round(10_000 * scale))
    round_count, min_samples_split = 50, round(2_000 * scale)
    labels = np.where(table.y > 0, "yes", "no")
    # Weka prunes by five folds too.
    tree = LogisticModelTree(
        round_count, "entropy", min_samples_split=min_samples_split, min_samples_leaf=2, cv=5
    )
    breakeven_seconds = measure_seconds(lambda: tree.fit(table.X, labels), repeats=3)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        table.X.with_columns(y=labels).write_csv(path, null_value="?")
        options = ["-t", str(path), "-I", str(round_count), "-M", str(min_samples_split), "-no-cv"]
        report = subprocess.check_output(
            ["java", "-cp", WEKA_JAR, "weka.classifiers.trees.LMT", *options], text=True
        )
    peer_seconds = float(re.findall(r"Time taken to build model: ([\d.]+)", report)[0])
    task_name = f"{table.X.height:,} rows, {round_count} rounds, nodes of {min_samples_split:,}"
    print_table(
        "Logistic model tree",
        [_format_comparison(task_name, breakeven_seconds, "Weka's LMT", peer_seconds, 30)],
    )


PARTS = {
    "one_tree": benchmark_single_tree,
    "study": benchmark_study,
    "shapes": benchmark_shapes,
    "compiling": benchmark_compilation,
    "model_tree": benchmark_model_tree,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--scale", type=float, default=1.0, help="the fraction of the rows to use")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.scale)
