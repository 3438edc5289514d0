"""Run EBM or AutoGluon, which need their own library versions: `tuned_peers.py PEER DIRECTORY`.

The peer is fitted on `train.parquet`, and its predictions for `test.parquet` are saved as
`predictions.npy`. It is fitted without weights, and its probabilities are then corrected to the
population's response rate.
"""

import sys
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
import pandas as pd


def predict_with_ebm(X: pd.DataFrame, y: pd.Series, X_test: pd.DataFrame, directory: Path) -> Any:
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    options = {"outer_bags": 4, "n_jobs": -1}
    if y.dtype == bool:
        return ExplainableBoostingClassifier(**options).fit(X, y).predict_proba(X_test)[:, 1]
    return ExplainableBoostingRegressor(**options).fit(X, y).predict(X_test)


def predict_with_autogluon(
    X: pd.DataFrame, y: pd.Series, X_test: pd.DataFrame, directory: Path
) -> Any:
    from autogluon.tabular import TabularPredictor

    problem_type, metric = ("binary", "log_loss") if y.dtype == bool else ("regression", None)
    model = TabularPredictor("y", problem_type, metric, mkdtemp(dir=directory), verbosity=0)
    model.fit(X.assign(y=y), excluded_model_types=["NN_TORCH", "FASTAI"])
    return model.predict_proba(X_test)[True] if problem_type == "binary" else model.predict(X_test)


def main(peer: str, directory: Path) -> None:
    fit_predict = {"ebm": predict_with_ebm, "autogluon": predict_with_autogluon}[peer]
    X, X_test = (pd.read_parquet(directory / f"{name}.parquet") for name in ("train", "test"))
    y, weight = X.pop("y"), X.pop("weight")
    probability = np.asarray(fit_predict(X, y > 0, X_test, directory))
    predictions = probability / (
        probability + (1 - probability) * weight[y == 0].mean() / weight[y > 0].mean()
    )
    if y.nunique() > 2:
        predictions = predictions * np.asarray(fit_predict(X[y > 0], y[y > 0], X_test, directory))
    np.save(directory / "predictions.npy", predictions)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
