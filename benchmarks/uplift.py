"""Compare the uplift learner with its peers: `python -m benchmarks.uplift {retailers,x5}`.

Each result is printed when it is known. The peers' results and the features of X5 are cached in
`CACHE_DIRECTORY`, so a second run fits only `auto`. Delete it after changing a peer or the data.
"""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

import duckdb
import numpy as np
import polars as pl
from lightgbm import LGBMRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from benchmarks.harness import get_data_directory, print_table
from benchmarks.processes import write_campaign
from benchmarks.retailers import RetailerTask, draw_task
from breakeven.common.arrays import FloatArray
from breakeven.common.paths import PROJECT_ROOT
from breakeven.datasets import Retailer
from breakeven.features.frames import read_contacts
from breakeven.learn.registry import LEARNERS
from breakeven.metrics.estimates import Z90
from breakeven.training.data import TrainingData
from breakeven.training.learners import Fit, PreprocessedData, fit_learner
from breakeven.training.randomization import average_by_campaign

CUSTOMER_COUNT, MAILING_COUNT = 3_000, 8
CACHE_DIRECTORY = Path(gettempdir()) / "breakeven_uplift"
OURS, FOREST = "auto", "causal forest"
# With more threads, the processor time would include their busy waiting.
LIGHTGBM: dict[str, Any] = {"n_jobs": 1, "verbose": -1}

Predictor = Callable[[TrainingData, pl.DataFrame], FloatArray]


def fit_auto(data: TrainingData) -> Fit:
    return fit_learner(LEARNERS["auto"], [{}], PreprocessedData(data), 0)[0]


def predict_uplift(fit: Fit, audience: pl.DataFrame) -> FloatArray:
    return fit.model.predict(audience)["0/expected_value:1"]


def encode_features(history: pl.DataFrame, audience: pl.DataFrame) -> list[FloatArray]:
    """Return both tables as matrices, with indicators for text and -1 for a missing value."""
    table = pl.concat([history, audience]).to_dummies(pl.selectors.string())
    matrix = table.cast(pl.Float64).fill_nan(None).fill_null(-1).to_numpy()
    return np.split(matrix, [history.height])


def compute_residuals(data: TrainingData, X: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the outcome less a cross-fitted LightGBM of `X`, and the arm less its propensity."""
    assert data.arm is not None
    if data.campaign_index is not None:
        X = np.column_stack([X, data.campaign_index])
    groups = np.arange(len(X)) if data.person_index is None else data.person_index
    baseline = LGBMRegressor(num_leaves=8, learning_rate=0.05, min_child_samples=100, **LIGHTGBM)
    expected = cross_val_predict(baseline, X, data.outcome, groups=groups, cv=GroupKFold(3))
    propensity = average_by_campaign(data.arm == 1, data.weight, data.campaign_index)
    return data.outcome - expected, data.arm - propensity


def predict_r_learner(data: TrainingData, audience: pl.DataFrame) -> FloatArray:
    """Return the uplift of `audience` from an R-learner whose effect is a small LightGBM."""
    X, audience_X = encode_features(data.X, audience)
    outcome, treatment = compute_residuals(data, X)
    rows = treatment != 0
    model = LGBMRegressor(num_leaves=4, learning_rate=0.03, min_child_samples=500, **LIGHTGBM)
    model.fit(X[rows], outcome[rows] / treatment[rows], treatment[rows] ** 2)
    return np.asarray(model.predict(audience_X))


def predict_causal_forest(data: TrainingData, audience: pl.DataFrame) -> FloatArray:
    """Return the uplift of `audience` from econml's forest, on the R-learner's residuals."""
    from econml.grf import CausalForest

    X, audience_X = encode_features(data.X, audience)
    outcome, treatment = compute_residuals(data, X)
    rows = treatment != 0
    forest = CausalForest(min_samples_leaf=200, n_jobs=1, random_state=0)
    return forest.fit(X[rows], treatment[rows], outcome[rows]).predict(audience_X).ravel()


def predict_t_learner(data: TrainingData, audience: pl.DataFrame) -> FloatArray:
    """Return the difference of two logistic regressions on quantile-scaled features."""
    X, audience_X = encode_features(data.X, audience)
    control, treated = (
        make_pipeline(QuantileTransformer(random_state=0), LogisticRegression(max_iter=300))
        .fit(X[data.arm == arm], data.outcome[data.arm == arm])
        .predict_proba(audience_X)[:, 1]
        for arm in (0, 1)
    )
    return treated - control


def measure_processor_seconds(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Return the result of `function` on `arguments`, and its processor time."""
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def compute_cached(key: str, compute: Callable[[], dict[str, float]]) -> dict[str, float]:
    """Return the result that is cached under `key`, calling `compute` if there is none."""
    path = CACHE_DIRECTORY / f"{key}.json"
    if not path.exists():
        path.write_text(json.dumps(compute()))
    return dict(json.loads(path.read_text()))


def compute_true_profit(retailer: Retailer, uplift: FloatArray) -> float:
    """Return what mailing adds for the customers whose estimated `uplift` exceeds the cost."""
    is_listed = retailer.margin * uplift > retailer.cost
    return float(retailer.truth["added_profit"].to_numpy()[is_listed].sum())


def evaluate_peer(name: str, predict: Predictor, task: RetailerTask) -> dict[str, float]:
    """Return the true added profit and the time of `predict` on `task`, under `name`."""
    uplift, seconds = measure_processor_seconds(predict, task.data, task.audience)
    return {name: compute_true_profit(task.retailer, uplift), f"{name}, seconds": seconds}


def evaluate_auto(task: RetailerTask) -> dict[str, float | None]:
    """Return the true added profit, time and forecast of `auto`, and whether its range held."""
    fit, fit_seconds = measure_processor_seconds(fit_auto, task.data)
    uplift, predict_seconds = measure_processor_seconds(predict_uplift, fit, task.audience)
    retailer, profit = task.retailer, compute_true_profit(task.retailer, uplift)
    listed = uplift[retailer.margin * uplift > retailer.cost]
    forecast = float((retailer.margin * listed - retailer.cost).sum())
    assert fit.uplift_error is not None
    half_width = Z90 * retailer.margin * fit.uplift_error.compute_total_sd(listed)
    return {
        OURS: profit,
        f"{OURS}, seconds": fit_seconds + predict_seconds,
        "forecast": forecast,
        "range held": float(abs(forecast - profit) <= half_width) if len(listed) else None,
    }


def benchmark_retailers(count: int = 50, forest_count: int = 50, peers_only: bool = False) -> None:
    """Compare the learners on `count` retailers, with a forest on the first `forest_count`."""
    fit_auto(draw_task(0, 500, 3)[1].data)  # Loads the compiled kernels, which is not timed.
    peers, rows = [("R-learner", predict_r_learner), (FOREST, predict_causal_forest)], []
    for seed in range(count):
        shape, task = draw_task(seed, CUSTOMER_COUNT, MAILING_COUNT)
        row = {"best possible": task.retailer.truth["added_profit"].clip(0).sum()}
        for name, predict in peers[: 1 + (seed < forest_count)]:
            key = f"retailer {CUSTOMER_COUNT} {MAILING_COUNT} {seed} {name}"
            row |= compute_cached(key, partial(evaluate_peer, name, predict, task))
        if not peers_only:
            row |= evaluate_auto(task)
        figures = [f"{name} {value:,.1f}" for name, value in row.items() if value is not None]
        print(f"Seed {seed}, {shape}: {'; '.join(figures)}", flush=True)
        rows.append({"effect": shape} | row)
    if not peers_only:
        print_retailer_means(pl.DataFrame(rows, infer_schema_length=None))


def print_retailer_means(table: pl.DataFrame) -> None:
    """Print the means of `table` by effect, and the paired difference from each peer."""
    both = pl.concat([table, table.with_columns(effect=pl.lit("all"))])
    means = both.group_by("effect", maintain_order=True).agg(
        pl.all().mean().round(2), retailers=pl.len(), lists=pl.col("range held").count()
    )
    print_table("Simulated retailers: mean added profit", means.to_dicts())
    for peer in [name for name in ("R-learner", FOREST) if name in table]:
        lead = (table[OURS] - table[peer]).drop_nulls().to_numpy()
        error = lead.std(ddof=1) / len(lead) ** 0.5
        print(f"Lead over the {peer} on {len(lead)}: {lead.mean():.0f}, standard error {error:.0f}")


def build_x5_table(directory: Path) -> pl.DataFrame:
    """Return the product's features of X5, with `arm` and `response_bits`, built in `directory`."""
    source = get_data_directory() / "x5_retailhero"
    log = {"id": "client_id", "date": "date", "amount": "purchase_sum"}
    campaign = write_campaign(
        directory,
        history=str(source / "clients.parquet"),
        id="client_id",
        response="target",
        treatment={"column": "treatment_flg", "control": "0"},
        transactions={"file": str(source / "receipts.parquet"), **log},
        as_of={"history": "2019-03-19"},
        exclude=["first_redeem_date"],
    )
    warehouse = directory / "warehouse.duckdb"
    variables = {"BREAKEVEN_CAMPAIGN": str(campaign), "BREAKEVEN_WAREHOUSE": str(warehouse)}
    command = ["dbt", "run", "--quiet", "--project-dir", str(PROJECT_ROOT / "dbt_project")]
    command += ["--profiles-dir", str(PROJECT_ROOT), "--select", "+int_model_features"]
    command += ["--target-path", str(directory / "target"), "--log-path", str(directory / "logs")]
    subprocess.run(command, env=os.environ | variables, check=True)
    with duckdb.connect(warehouse, read_only=True) as session:
        history = read_contacts("history", session.table("int_contacts"))
        features = session.sql("from int_model_features order by __key").pl().drop("__key")
    return features.with_columns(history["is_control_arm", "response_bits"])


def compute_qini_area(uplift: FloatArray, data: TrainingData) -> float:
    """Return the mean, over depths, of the cumulative effect above random, for each person."""
    order = np.argsort(-uplift, kind="stable")
    is_treated, outcome = np.asarray(data.arm)[order] == 1, data.outcome[order]
    contrast = is_treated / is_treated.mean() - ~is_treated / (~is_treated).mean()
    gain = np.cumsum(contrast * (outcome - outcome.mean())) / len(order)
    return float(np.mean(gain - gain[-1] * np.arange(1, len(order) + 1) / len(order)))


def evaluate_x5_split(predict: Predictor, data: TrainingData, seed: int) -> dict[str, float]:
    """Return the Qini area and the time of `predict`, cross-fitted on halves drawn with `seed`."""
    is_first = np.random.default_rng(seed).random(data.X.height) < 0.5
    uplift, start = np.empty(data.X.height), time.process_time()
    for is_test in (is_first, ~is_first):
        uplift[is_test] = predict(data.select_rows(~is_test), data.X.filter(is_test))
    return {"area": compute_qini_area(uplift, data), "seconds": time.process_time() - start}


def benchmark_x5(count: int = 5, forest_count: int = 5, peers_only: bool = False) -> None:
    """Compare the learners on `count` splits of X5, with a forest on the first `forest_count`."""
    features_path = CACHE_DIRECTORY / "x5_features.parquet"
    if not features_path.exists():
        with TemporaryDirectory() as directory:
            build_x5_table(Path(directory)).write_parquet(features_path)
    table = pl.read_parquet(features_path)
    data = TrainingData(
        X=table.drop("is_control_arm", "response_bits"),
        has_responded=table["response_bits"].to_numpy()[:, None] > 0,
        weight=np.ones(table.height),
        arm=1 - table["is_control_arm"].to_numpy().astype(np.intp),
    )
    peers = [("logistic T-learner", predict_t_learner), (FOREST, predict_causal_forest)]
    for seed in range(count):
        results = {
            name: compute_cached(
                f"x5 {seed} {name}", partial(evaluate_x5_split, predict, data, seed)
            )
            for name, predict in peers[: 1 + (seed < forest_count)]
        }
        if not peers_only:
            results[OURS] = evaluate_x5_split(
                lambda train, audience: predict_uplift(fit_auto(train), audience), data, seed
            )
        for name, result in results.items():
            figures = f"Qini area {result['area']:.5f} in {result['seconds']:.0f} s"
            print(f"Split {seed}, {name}: {figures}", flush=True)


if __name__ == "__main__":
    parts = {"retailers": benchmark_retailers, "x5": benchmark_x5}
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--count", type=int, help="the number of retailers or of splits")
    parser.add_argument("--forest-count", type=int, help="how many of those get a causal forest")
    parser.add_argument("--peers-only", action="store_true", help="only fill the cache")
    options = vars(parser.parse_args())
    CACHE_DIRECTORY.mkdir(exist_ok=True)
    parts[options.pop("part")](**options)
