"""Ranking of columns by their best binary feature: information gain, or the G-test."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import entr
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.learn.core.arguments import check_choice, check_integer
from breakeven.learn.core.binary_features import (
    BinaryFeatures,
    build_binary_features,
    sum_where_true,
)
from breakeven.learn.core.histogram import build_histogram
from breakeven.learn.core.selector import TableSelector
from breakeven.learn.trees.independence import compute_log_p_value

MAX_THRESHOLDS = 32
# Without `n_columns`, a column is selected if its p-value is at most this.
SIGNIFICANCE_LEVEL = 0.05


def _compute_mutual_information(
    true_sums: FloatArray, class_totals: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return each feature's mutual information with the class, and its entropy, in nats.

    `true_sums`, of shape (features, classes), is the part of `class_totals` where a feature holds.
    """
    joint = np.stack([true_sums, np.maximum(class_totals - true_sums, 0)]) / class_totals.sum()
    feature_entropy = entr(joint.sum(axis=2)).sum(axis=0)
    class_entropy = entr(class_totals / class_totals.sum()).sum()
    information = feature_entropy + class_entropy - entr(joint).sum(axis=(0, 2))
    return np.maximum(information, 0), feature_entropy


def _compute_column_statistics(features: BinaryFeatures, class_weight: FloatArray) -> pl.DataFrame:
    """Return each column's best information gain among `features`, gain ratio and log p-value.

    `class_weight` has shape (rows, classes): a row's weight in its class, and 0 in the others.
    """
    encoded, class_totals = features.encoded, class_weight.sum(axis=0)
    true_sums = sum_where_true(encoded, build_histogram(encoded, class_weight))
    gain, entropy = _compute_mutual_information(true_sums, class_totals)
    # Sampling weights are not counts, so the test rescales each class to its effective sample size.
    effective_counts = class_totals**2 / (class_weight**2).sum(axis=0)
    effective_gain, _ = _compute_mutual_information(
        true_sums * effective_counts / class_totals, effective_counts
    )
    g_statistic = 2 * effective_counts.sum() * effective_gain

    records = []
    for column, source in enumerate(encoded.sources):
        bins = encoded.get_bin_slice(column)
        candidates = np.flatnonzero(features.is_supported[bins]) + bins.start
        if not len(candidates) or len(class_totals) < 2:
            records.append((source.name, 0.0, 0.0, 0.0))
            continue
        best = candidates[gain[candidates].argmax()]
        log_p = compute_log_p_value(g_statistic[candidates].max(), len(class_totals) - 1)
        log_p += np.log(len(candidates))  # This is the Bonferroni correction.
        records.append((source.name, gain[best] / np.log(2), gain[best] / entropy[best], log_p))
    return pl.DataFrame(records, ["column_name", "gain", "gain_ratio", "log_p"], orient="row")


@dataclass(eq=False, repr=False)
class RankedSelector(TableSelector):
    """A selector that ranks each column by its most informative binary feature.

    A column's binary features are its missing-value indicator, and its categories or thresholds.

    Parameters
    ----------
    method : {"information_gain", "likelihood_ratio"}, default="information_gain"
        Whether to rank by the information gain in bits, or by -log10 of the p-value of the
        likelihood-ratio test, Bonferroni-corrected for the column's number of features.
    n_columns : int, optional
        The number of columns to select. By default, the number with a p-value of at most 0.05,
        and at least one.
    min_support : int, default=100
        The minimum number of rows on each side of a feature. It is capped at 5% of the rows.

    Attributes
    ----------
    ranking_ : polars.DataFrame
        `column_name`, `score`, `rank` (from 1), `is_selected`, `gain_ratio` and `p_value`, sorted
        by rank.

    References
    ----------
    .. [1] Doetsch et al., the RWTH Aachen entry to KDD Cup 2009.
    """

    method: Literal["information_gain", "likelihood_ratio"] = "information_gain"
    n_columns: int | None = None
    min_support: int = 100

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Rank the columns of `X`.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The training table. It may contain text and missing values.
        y : array-like of shape (n_samples,)
            The class labels.
        sample_weight : array-like of shape (n_samples,), optional
            Sampling weights. Rows of zero weight are dropped.

        Returns
        -------
        self
            The fitted selector.
        """
        check_choice("method", self.method, ("information_gain", "likelihood_ratio"))
        check_integer("min_support", self.min_support)
        if self.n_columns is not None:
            check_integer("n_columns", self.n_columns)
        frame, outcome, weight = self._validate_fit_inputs(X, y, sample_weight)
        check_classification_targets(outcome)
        class_weight = (outcome[:, None] == np.unique(outcome)) * (weight / weight.mean())[:, None]
        features = build_binary_features(frame, self.min_support, MAX_THRESHOLDS)
        statistics = _compute_column_statistics(features, class_weight)

        log_p = pl.col("log_p").clip(upper_bound=0)
        score = pl.col("gain") if self.method == "information_gain" else log_p.abs() / np.log(10)
        significant_count = int((statistics["log_p"] <= np.log(SIGNIFICANCE_LEVEL)).sum())
        rank = pl.int_range(1, pl.len() + 1)
        self.ranking_ = (
            statistics.with_columns(score=score)
            .sort("score", "gain", "column_name", descending=[True, True, False])
            .select(
                "column_name",
                "score",
                rank=rank,
                is_selected=rank <= (self.n_columns or max(significant_count, 1)),
                gain_ratio="gain_ratio",
                p_value=log_p.exp(),
            )
        )
        return self

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self)
        return np.isin(self._columns, self.ranking_.filter("is_selected")["column_name"].to_list())

    def get_column_scores(self) -> NDArray[Any]:
        scores = dict(self.ranking_.select("column_name", "score").iter_rows())
        return np.array([scores[name] for name in self._columns])
