"""Full-information maximum likelihood: a multivariate normal fitted to rows with missing values."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.fitted import Column, Expression, Fill, Product, Steps, Sum, build_constant
from breakeven.fitted.expressions import to_float_array
from breakeven.learn.core.base import is_text
from breakeven.learn.impute.tiers import is_present

# A conditional mean has coefficients for each missingness pattern: 2 ** MAX_PREDICTORS sets.
MAX_PREDICTORS = 4
# This is added to variances of about 1, so that duplicate columns leave the covariance invertible.
RIDGE = 1e-6
MAX_ITER = 300


def _enumerate_patterns(column_count: int) -> BoolArray:
    """Return which of `column_count` columns each pattern has. Bit j of its index is column j."""
    return (np.arange(2**column_count)[:, None] >> np.arange(column_count)) & 1 == 1


def _invert_observed_covariances(covariance: FloatArray, patterns: BoolArray) -> FloatArray:
    """Return, for each of `patterns`, the zero-padded inverse of the observed `covariance`."""
    is_observed = patterns[:, :, None] & patterns[:, None, :]
    identity = np.eye(len(covariance))
    padded = np.where(is_observed, covariance + RIDGE * identity, identity)
    return np.linalg.inv(padded) * is_observed


def fit_normal(
    values: FloatArray, weight: FloatArray, tolerance: float = 1e-4
) -> tuple[FloatArray, FloatArray]:
    """Return the maximum-likelihood mean and covariance of `values`, by the EM algorithm.

    `values` has a few standardized columns, with NaN where missing, and `weight` has one entry per
    row. Iteration stops when no parameter changes by `tolerance`. The rows are reduced to moments
    per missingness pattern once, so an iteration's cost does not depend on their number.
    """
    column_count = values.shape[1]
    row_pattern = ~np.isnan(values) @ (1 << np.arange(column_count))
    # A row with no observed value adds nothing to the likelihood, and would slow convergence.
    pattern_indices = np.unique(row_pattern[row_pattern > 0])
    padded = np.column_stack([np.nan_to_num(values), np.ones(len(values))])
    pattern_rows = (np.flatnonzero(row_pattern == index) for index in pattern_indices)
    moments = np.stack([(padded[rows].T * weight[rows]) @ padded[rows] for rows in pattern_rows])
    moments /= moments[:, -1, -1].sum()
    patterns, fractions = _enumerate_patterns(column_count)[pattern_indices], moments[:, -1, -1]

    mean, covariance = np.zeros(column_count), np.eye(column_count)
    for _ in range(MAX_ITER):
        slopes = covariance @ _invert_observed_covariances(covariance, patterns)
        # Each pattern has an affine map from a padded row to the expected complete row.
        affine_maps = np.concatenate([slopes, (mean - slopes @ mean)[:, :, None]], axis=2)
        cross_moments = affine_maps @ moments
        residual_covariance = covariance - np.tensordot(fractions, slopes, 1) @ covariance
        explained_moment = (cross_moments @ affine_maps.transpose(0, 2, 1)).sum(axis=0)
        second_moment = explained_moment + residual_covariance
        new_mean = cross_moments[:, :, -1].sum(axis=0)
        new_covariance = (second_moment + second_moment.T) / 2 - np.outer(new_mean, new_mean)
        change = max(np.abs(new_mean - mean).max(), np.abs(new_covariance - covariance).max())
        mean, covariance = new_mean, new_covariance
        if change < tolerance:
            break
    return mean, covariance


class NormalImputer:
    """Conditional means of a table's numeric columns, each given up to `MAX_PREDICTORS` others."""

    def __init__(self, frame: pl.DataFrame, weight: FloatArray) -> None:
        names = [
            column.name for column in frame if not is_text(column) and is_present(column).any()
        ]
        values = np.empty((frame.height, len(names)), order="F")
        for index, name in enumerate(names):
            values[:, index] = to_float_array(frame[name])
        self._names, self._weight = names, weight
        self._observed = (~np.isnan(values)).astype(np.float64)
        self._means = np.nanmean(values, axis=0)
        sds = np.nanstd(values, axis=0)
        self._sds = np.where(sds > 0, sds, 1.0)
        self._standardized = (values - self._means) / self._sds
        self._zero_filled = np.nan_to_num(self._standardized)
        self._squares = self._zero_filled**2
        sources = [Column((), name, "number") for name in names]
        self._observed_indicators = [
            Steps((source,), np.empty(0), np.ones(1), 0.0) for source in sources
        ]
        self._mean_imputed = [
            Fill((source, build_constant(mean)))
            for source, mean in zip(sources, self._means, strict=True)
        ]

    def _select_predictors(self, target: int) -> NDArray[np.intp]:
        """Return the columns that correlate with column `target` and are observed in its gaps."""
        observed, values = self._observed[:, target], self._zero_filled[:, target]
        pair_counts, sums, square_sums = np.stack([observed, values, values**2]) @ self._observed
        other_sums, product_sums = np.stack([observed, values]) @ self._zero_filled
        row_counts = np.maximum(pair_counts, 1)
        target_variation = square_sums - sums**2 / row_counts
        other_variation = observed @ self._squares - other_sums**2 / row_counts
        covariation = product_sums - sums * other_sums / row_counts
        r_squared = covariation**2 / np.maximum(target_variation * other_variation, RIDGE)
        # This is the approximate maximum R-squared among as many independent columns.
        null_r_squared = 2 * np.log(len(self._names) + 1) / row_counts
        scores = (r_squared - null_r_squared) * (self._observed.sum(axis=0) - pair_counts)
        best = np.argsort(-scores, kind="stable")[:MAX_PREDICTORS]
        return best[scores[best] > 0]

    def fit_conditional_mean(self, name: str) -> Expression | None:
        """Return the mean of column `name` given the predictors that a row has observed.

        Return None if the column has no observed value or no significant predictor.
        """
        if name not in self._names:
            return None
        target = self._names.index(name)
        predictors = self._select_predictors(target)
        if not len(predictors):
            return None
        columns = np.append(predictors, target)
        mean, covariance = fit_normal(self._standardized[:, columns], self._weight)
        sds = self._sds[columns]
        mean = self._means[columns] + sds * mean
        patterns = _enumerate_patterns(len(predictors))
        inverses = _invert_observed_covariances(covariance[:-1, :-1], patterns)
        slopes = inverses @ covariance[:-1, -1] * sds[-1] / sds[:-1]
        indicators = tuple(self._observed_indicators[predictor] for predictor in predictors)
        pattern_index = Sum(indicators, np.exp2(np.arange(len(predictors))), 0.0)

        def build_pattern_lookup(values: FloatArray) -> Steps:
            return Steps((pattern_index,), np.arange(0.5, len(values) - 1), values.copy(), 0.0)

        terms = [
            Product((build_pattern_lookup(slope), self._mean_imputed[predictor]))
            for slope, predictor in zip(slopes.T, predictors, strict=True)
        ]
        intercept = build_pattern_lookup(mean[-1] - slopes @ mean[:-1])
        return Sum((intercept, *terms), np.ones(len(columns)), 0.0)
