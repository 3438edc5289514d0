"""Imputation models that predict a column from the others: a linear SVM and a CART tree."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.svm import LinearSVC, LinearSVR

from breakeven.common.arrays import FloatArray
from breakeven.fitted import Curve, Expression, Sum, build_constant
from breakeven.learn.core.base import is_text
from breakeven.learn.core.design_matrix import DesignMatrix, build_design_matrix
from breakeven.learn.impute.tiers import is_present
from breakeven.learn.trees import CartClassifier, CartRegressor

MAX_TRAINING_ROWS = 3_000
MIN_TRAINING_ROWS = 20
MAX_SVM_TERMS = 24
# A predictor must be observed in over this fraction of the rows where the target is missing.
MIN_OBSERVED_FRACTION = 0.1
TREE_PARAMETERS: dict[str, Any] = {
    "max_depth": 5,
    "min_samples_leaf": 10,
    "max_surrogates": 2,
    "cp": 0.005,
}


class SupervisedImputer:
    """Fits imputation models for the columns of `frame`, whose rows must be in random order."""

    def __init__(self, frame: pl.DataFrame, weight: FloatArray) -> None:
        self._frame, self._weight = frame, weight
        self._is_observed = np.stack([is_present(column) for column in frame])

    @cached_property
    def _design(self) -> DesignMatrix:
        return build_design_matrix(self._frame, max_categories=10)

    def _select_predictors(self, name: str) -> list[str]:
        is_missing = ~self._is_observed[self._frame.get_column_index(name)]
        observed_counts = (self._is_observed & is_missing).sum(axis=1)
        is_usable = observed_counts > MIN_OBSERVED_FRACTION * is_missing.sum()
        return [self._frame.columns[index] for index in np.flatnonzero(is_usable)]

    def fit_column(self, name: str, target: FloatArray, tier: str) -> dict[int, Expression]:
        """Fit the model of `tier` to `target`: column `name` as numbers, with NaN where unknown.

        For a numeric column, return the prediction under the key 0. For text, `target` holds
        category codes: return a score for each code in the training rows, where the highest score
        is the prediction. Return an empty dict if no model can be fitted.
        """
        rows = np.flatnonzero(~np.isnan(target))[:MAX_TRAINING_ROWS]
        y, predictors = target[rows], self._select_predictors(name)
        if len(rows) < MIN_TRAINING_ROWS or not predictors or y.min() == y.max():
            return {}
        fit_model = self._fit_svm if tier == "svm" else self._fit_tree
        is_categorical = is_text(self._frame[name])
        codes = np.unique(y).astype(int).tolist() if is_categorical else [0]
        return dict(zip(codes, fit_model(rows, predictors, y, is_categorical), strict=False))

    def _fit_tree(
        self, rows: NDArray[np.intp], predictors: list[str], y: FloatArray, is_categorical: bool
    ) -> list[Expression]:
        tree = (CartClassifier if is_categorical else CartRegressor)(**TREE_PARAMETERS)
        tree.fit(self._frame.select(predictors)[rows], y, sample_weight=self._weight[rows])
        return list(tree.model_.outputs.values())

    def _fit_svm(
        self, rows: NDArray[np.intp], predictors: list[str], y: FloatArray, is_categorical: bool
    ) -> list[Expression]:
        targets = y[:, None] == np.unique(y) if is_categorical else y[:, None]
        terms = self._select_correlated_terms(rows, predictors, targets.astype(np.float64))
        if not len(terms):
            return []
        inputs = tuple(self._design.terms[term] for term in terms)
        matrix = self._design.matrix[np.ix_(rows, terms)].astype(np.float64)
        weight = self._weight[rows] / self._weight[rows].mean()
        if is_categorical:
            svm = LinearSVC(dual=False, random_state=0).fit(matrix, y, weight)
            scores: list[Expression] = [
                Sum(inputs, coefficients.copy(), intercept)
                for coefficients, intercept in zip(svm.coef_, svm.intercept_.tolist(), strict=True)
            ]
            return scores if len(scores) > 1 else [build_constant(0), *scores]
        mean, sd = y.mean(), y.std()
        svm = LinearSVR(epsilon=0.1, loss="squared_epsilon_insensitive", dual=False, random_state=0)
        svm.fit(matrix, (y - mean) / sd, weight)
        prediction = Sum(inputs, sd * svm.coef_, float(mean + sd * svm.intercept_[0]))
        bounds = np.array([y.min(), y.max()])
        return [Curve((prediction,), bounds, bounds, float(mean))]

    def _select_correlated_terms(
        self, rows: NDArray[np.intp], predictors: list[str], targets: FloatArray
    ) -> NDArray[np.intp]:
        """Return the terms of `predictors` most correlated with a column of `targets` on `rows`."""
        matrix = self._design.matrix[rows]
        standardized = (targets - targets.mean(axis=0)) / targets.std(axis=0)
        sds = matrix.std(axis=0, dtype=np.float64)
        candidates = np.flatnonzero(np.isin(self._design.columns, predictors) & (sds > 1e-6))
        scores = np.abs(standardized.T @ matrix[:, candidates]).max(axis=0) / sds[candidates]
        return np.sort(candidates[np.argsort(-scores, kind="stable")[:MAX_SVM_TERMS]])
