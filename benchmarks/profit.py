"""Compare `auto` with its peers in profit, forecast, AUC and time: `python -m benchmarks.profit`.

Every model has its default settings and the same folds. A peer's expected amount is a classifier's
probability times the prediction of a regressor fitted on the responders.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks import harness
from benchmarks.harness import DONOR_COST, BenchmarkDataset, print_table
from breakeven import ProfitModel, ResponseModel, TwoStageProfitEstimator
from breakeven.common.arrays import FloatArray

# A fitted model, which returns each row's expected amount or response probability.
Scorer = Callable[[pl.DataFrame], FloatArray]


@dataclass(frozen=True)
class BenchmarkCase:
    """A dataset loader, the seeds of its five-fold splits, and whether `y` holds amounts."""

    load_dataset: Callable[[], BenchmarkDataset]
    shuffle_seeds: tuple[int, ...]
    has_amounts: bool


CASES = {
    "kdd98_donors": BenchmarkCase(harness.load_kdd98_donors, (0, 1, 2), has_amounts=True),
    "kdd98_codes": BenchmarkCase(harness.load_kdd98_codes, (0,), has_amounts=True),
    "matching_grant": BenchmarkCase(harness.load_matching_grant, (0,), has_amounts=True),
    "caravan": BenchmarkCase(harness.load_caravan, (0, 1, 2), has_amounts=False),
    "bank_marketing": BenchmarkCase(harness.load_bank_marketing, (0,), has_amounts=False),
    "kdd98_donors_response": BenchmarkCase(
        harness.load_kdd98_donors_response, (0,), has_amounts=False
    ),
}


def _get_string_columns(X: pl.DataFrame) -> list[str]:
    return X.select(pl.col(pl.String)).columns


def _to_filled_pandas(X: pl.DataFrame) -> Any:
    return X.with_columns(pl.col(pl.String).fill_null("")).to_pandas()


def _fit_two_stages(
    task: BenchmarkDataset,
    has_amounts: bool,
    encode_features: Callable[..., Any],
    classifier: Any,
    regressor: Any,
) -> Scorer:
    table, is_responder = encode_features(task.X), task.y > 0
    classifier.fit(table, is_responder.astype(int), sample_weight=task.weight)
    if has_amounts:
        regressor.fit(table[is_responder], task.y[is_responder])

    def predict_values(X: pl.DataFrame) -> FloatArray:
        table = encode_features(X)
        return classifier.predict_proba(table)[:, 1] * (
            regressor.predict(table) if has_amounts else 1
        )

    return predict_values


def fit_auto(task: BenchmarkDataset, has_amounts: bool, seed: int = 0) -> Scorer:
    if has_amounts:
        return ProfitModel(seed).fit(task.X, task.y, task.weight).predict
    model = ResponseModel(seed).fit(task.X, task.y, task.weight)
    return lambda X: model.predict_proba(X)[:, 1]


def fit_two_stage(task: BenchmarkDataset, has_amounts: bool) -> Scorer:
    model = TwoStageProfitEstimator(cost=DONOR_COST).fit(task.X, task.y, task.weight)
    return lambda X: model.predict_parts(X)["prediction" if has_amounts else "p_response"]


def fit_linear(task: BenchmarkDataset, has_amounts: bool) -> Scorer:
    encoder = make_column_transformer(
        (
            OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=50),
            _get_string_columns(task.X),
        ),
        remainder=make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
    ).fit(_to_filled_pandas(task.X))
    stages = LogisticRegression(max_iter=1_000), LinearRegression()
    return _fit_two_stages(
        task, has_amounts, lambda X: encoder.transform(_to_filled_pandas(X)), *stages
    )


def fit_lightgbm(task: BenchmarkDataset, has_amounts: bool) -> Scorer:
    def encode_features(X: pl.DataFrame) -> Any:
        return X.to_pandas().astype(dict.fromkeys(_get_string_columns(X), "category"))

    return _fit_two_stages(
        task, has_amounts, encode_features, LGBMClassifier(verbose=-1), LGBMRegressor(verbose=-1)
    )


def fit_catboost(task: BenchmarkDataset, has_amounts: bool) -> Scorer:
    from catboost import CatBoostClassifier, CatBoostRegressor

    options = {
        "cat_features": _get_string_columns(task.X),
        "verbose": False,
        "allow_writing_files": False,
    }
    stages = CatBoostClassifier(**options), CatBoostRegressor(**options)
    return _fit_two_stages(task, has_amounts, _to_filled_pandas, *stages)


def _fit_tuned_peer(name: str, task: BenchmarkDataset, has_amounts: bool) -> Scorer:
    """Return a scorer that fits the peer `name` on `task` when it is called.

    The peer runs under the Python interpreter that `BREAKEVEN_PEERS` names.
    """

    def predict_values(X: pl.DataFrame) -> FloatArray:
        with TemporaryDirectory() as directory:
            task.X.with_columns(y=task.y, weight=task.weight).write_parquet(
                f"{directory}/train.parquet"
            )
            X.write_parquet(f"{directory}/test.parquet")
            python = os.environ.get("BREAKEVEN_PEERS", sys.executable)
            script = Path(__file__).with_name("tuned_peers.py")
            subprocess.run([python, "-P", script, name, directory], check=True)
            return np.load(f"{directory}/predictions.npy")

    return predict_values


MODELS = {
    "auto": fit_auto,
    "two_stage": fit_two_stage,
    "linear": fit_linear,
    "lightgbm": fit_lightgbm,
    "catboost": fit_catboost,
}
TUNED_PEERS = ("ebm", "autogluon")
MODELS |= {name: partial(_fit_tuned_peer, name) for name in TUNED_PEERS}


def _select_rows(task: BenchmarkDataset, indices: Any) -> BenchmarkDataset:
    return BenchmarkDataset(task.X[indices], task.y[indices], task.weight[indices])


def _cross_validate(
    task: BenchmarkDataset, case: BenchmarkCase, fit: Callable[..., Scorer]
) -> dict[str, Any]:
    """Return the out-of-fold decisions of `fit` on `task`, and its metrics averaged over shuffles.

    The metrics are profit, forecast profit, AUC and processor seconds per fold.
    """
    predictions, aucs = np.empty((len(case.shuffle_seeds), len(task.y))), []
    start = sum(os.times()[:4])
    for shuffle_predictions, shuffle_seed in zip(predictions, case.shuffle_seeds, strict=True):
        folds = StratifiedKFold(5, shuffle=True, random_state=shuffle_seed)
        for train, test in folds.split(task.y, task.y > 0):
            shuffle_predictions[test] = fit(_select_rows(task, train), case.has_amounts)(
                task.X[test]
            )
            aucs.append(roc_auc_score(task.y[test] > 0, shuffle_predictions[test]))
    contact_weights = task.weight * (predictions > DONOR_COST) / len(predictions)
    return {
        "is_contacted": predictions > DONOR_COST,
        "profit": (contact_weights * (task.y - DONOR_COST)).sum(),
        "forecast": (contact_weights * (predictions - DONOR_COST)).sum(),
        "auc": np.mean(aucs),
        "seconds": (sum(os.times()[:4]) - start) / len(aucs),
    }


def _format_mean_and_range(runs: list[dict[str, Any]], key: str, format_spec: str) -> str:
    values = [run[key] for run in runs]
    spread = f" ({min(values):{format_spec}} to {max(values):{format_spec}})" if values[1:] else ""
    return f"{np.mean(values):{format_spec}}{spread}"


def compare_models(name: str, models: list[str], row_count: int | None, seed_count: int) -> None:
    case = CASES[name]
    task, table = case.load_dataset(), []
    if row_count:
        task = _select_rows(task, np.random.default_rng(0).permutation(len(task.y))[:row_count])
    for model in models:
        fits = (
            [partial(fit_auto, seed=seed) for seed in range(seed_count)]
            if model == "auto"
            else [MODELS[model]]
        )
        runs = [_cross_validate(task, case, fit) for fit in fits]
        row: dict[str, object] = {"model": model}
        if case.has_amounts:
            row |= {
                key: _format_mean_and_range(runs, key, ",.0f") for key in ("profit", "forecast")
            }
            if disagreements := [
                first["is_contacted"] != second["is_contacted"]
                for first, second in combinations(runs, 2)
            ]:
                row["flips"] = (
                    f"{np.average(np.mean(disagreements, axis=(0, 1)), weights=task.weight):.1%}"
                )
        else:
            row["AUC"] = _format_mean_and_range(runs, "auc", ".4f")
        table.append(
            row | {"processor seconds": f"{np.mean([run['seconds'] for run in runs]):.1f}"}
        )
    if case.has_amounts:
        contact_all_profit = task.weight @ (task.y - DONOR_COST)
        table.append({"model": "contact all", "profit": f"{contact_all_profit:,.0f}"})
    print_table(
        f"{name}: {task.X.height:,} rows, five folds, shuffles: {len(case.shuffle_seeds)}", table
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="`auto` against its peers on real data.")
    parser.add_argument("--tasks", nargs="+", choices=CASES, default=list(CASES))
    available_models = [
        model for model in MODELS if model not in TUNED_PEERS or "BREAKEVEN_PEERS" in os.environ
    ]
    parser.add_argument("--models", nargs="+", choices=MODELS, default=available_models)
    parser.add_argument("--rows", type=int, help="use only this many rows, for a quick trial")
    parser.add_argument("--seeds", type=int, default=5, help="of auto")
    arguments = parser.parse_args()
    for name in arguments.tasks:
        compare_models(name, arguments.models, arguments.rows, arguments.seeds)


if __name__ == "__main__":
    main()
