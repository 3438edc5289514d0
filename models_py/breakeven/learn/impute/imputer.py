"""The transformer that imputes each column with the method of its tier."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from breakeven.common.arrays import FloatArray
from breakeven.fitted import Choose, Expression, Fill, Lookup, Model, Steps, build_constant
from breakeven.fitted.arithmetic import build_greater_than
from breakeven.fitted.expressions import encode_categories, to_float_array
from breakeven.learn.core.base import TableEstimator, is_text, to_column_expression, to_frame
from breakeven.learn.impute.normal import NormalImputer
from breakeven.learn.impute.supervised import SupervisedImputer
from breakeven.learn.impute.tiers import imputation_tiers, is_present

# The imputation models are fitted on a sample of this many rows. Tiers, means and modes use all.
MAX_SAMPLE_ROWS = 20_000
# Missing text is imputed as one of this many most frequent categories.
MAX_CATEGORIES = 8
SUPERVISED_TIERS = ("svm", "tree")


def _find_top_categories(column: pl.Series, weight: FloatArray) -> tuple[str, ...]:
    """Return up to `MAX_CATEGORIES` categories of `column`, in descending order of `weight`."""
    table = pl.DataFrame({"category": column.cast(pl.String), "weight": weight}).drop_nulls()
    totals = table.group_by("category").agg(pl.col("weight").sum().round_sig_figs(12))
    ranked = totals.sort("weight", "category", descending=[True, False])
    return tuple(ranked["category"].head(MAX_CATEGORIES))


def _build_argmax(scores: dict[int, Expression]) -> Expression:
    """Return an expression for the key of the highest of `scores`. A tie gives the first key."""
    (first_key, maximum), *others = scores.items()
    argmax: Expression = build_constant(first_key)
    for key, score in others:
        is_higher = build_greater_than(score, maximum)
        argmax = Choose((is_higher, argmax, build_constant(key)))
        maximum = Choose((is_higher, maximum, score))
    return argmax


class _ColumnImputer:
    """Builds the expressions that impute the columns of one table."""

    def __init__(self, frame: pl.DataFrame, weight: FloatArray, seed: Any) -> None:
        self._weight = weight
        rows = np.random.default_rng(seed).permutation(frame.height)[:MAX_SAMPLE_ROWS]
        self._sample = frame[rows]
        self._supervised = SupervisedImputer(self._sample, weight[rows])
        self._normal = NormalImputer(self._sample, weight[rows])

    def impute_numbers(self, column: pl.Series, tier: str | None) -> Expression:
        """Return `column` imputed by the method of `tier`, or by its mean as a fallback."""
        estimate = None
        if tier == "fiml":
            estimate = self._normal.fit_conditional_mean(column.name)
        elif tier in SUPERVISED_TIERS:
            target = to_float_array(self._sample[column.name])
            estimate = self._supervised.fit_column(column.name, target, tier).get(0)
        if estimate is None:
            values = to_float_array(column)
            is_observed = ~np.isnan(values)
            estimate = build_constant(
                np.average(values[is_observed], weights=self._weight[is_observed])
            )
        return Fill((to_column_expression(column), estimate))

    def impute_categories(self, column: pl.Series, tier: str) -> Iterator[tuple[str, Expression]]:
        """Yield a name and an indicator for each category that `tier` may impute in `column`."""
        categories, scores = _find_top_categories(column, self._weight), {}
        if tier in SUPERVISED_TIERS:
            codes = encode_categories(self._sample[column.name].cast(pl.String), categories)
            target = np.where((codes >= 0) & (codes < len(categories)), codes, np.nan)
            scores = self._supervised.fit_column(column.name, target, tier)
        scores = scores or {0: build_constant(0)}  # The fallback is the mode, whose code is 0.
        argmax, source = _build_argmax(scores), to_column_expression(column)
        is_missing = Lookup((source,), (), np.empty(0), 0.0, 1.0)
        for code in scores:
            observed = Lookup((source,), (categories[code],), np.ones(1), 0.0, 0.0)
            imputed = Steps((argmax,), code + np.array([-0.5, 0.5]), np.array([0.0, 1, 0]), 0.0)
            yield f"{column.name}={categories[code]}", Choose((is_missing, observed, imputed))


@dataclass(eq=False, repr=False)
class TierImputer(TransformerMixin, TableEstimator):
    """An imputer that chooses a method for each column by its missing value ratio.

    The methods are the mean or mode, a linear SVM, a CART tree and a multivariate normal model; see
    `imputation_tiers`. Numeric columns are imputed in place. A text column is left unchanged; if it
    has missing values, each category that may be imputed gets an indicator column, named
    `column=category`.

    Parameters
    ----------
    random_state : int or RandomState, default=0
        The seed of the sample of rows on which the imputation models are fitted.

    Attributes
    ----------
    tiers_ : polars.DataFrame
        The result of `imputation_tiers` on the training table.
    sources_ : dict of str to Expression
        Each imputed or added column. Pass it to `Model.substitute` of a model that was fitted on
        the imputed table, to get a model of the raw table.
    model_ : breakeven.fitted.Model
        The model whose outputs are `sources_`.

    References
    ----------
    .. [1] Doetsch et al., the RWTH Aachen entry to KDD Cup 2009.
    """

    random_state: Any = 0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit an imputation model for each column.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The training table.
        y : ignored
            Accepted for compatibility with pipelines.
        sample_weight : array-like of shape (n_samples,), optional
            Sampling weights. Rows of zero weight are dropped.

        Returns
        -------
        self
            The fitted imputer.
        """
        frame, _, weight = self._validate_fit_inputs(X, np.zeros(to_frame(X).height), sample_weight)
        self.tiers_ = imputation_tiers(frame)
        imputer = _ColumnImputer(frame, weight, self.random_state)
        self.sources_: dict[str, Expression] = {}
        for column, tier in zip(frame, self.tiers_["tier"], strict=True):
            if not is_present(column).any():
                continue
            if not is_text(column):
                self.sources_[column.name] = imputer.impute_numbers(column, tier)
            elif column.has_nulls():
                for name, indicator in imputer.impute_categories(column, tier):
                    if name in frame.columns or name in self.sources_:
                        raise ValueError(
                            f"Filling {column.name!r} adds a column {name!r}, "
                            "but there already is one. Rename it."
                        )
                    self.sources_[name] = indicator
        self.model_ = Model(self.sources_)
        return self

    def transform(self, X: Any) -> pl.DataFrame:
        """Impute the missing values of `X`.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            A table with the columns of the training table.

        Returns
        -------
        polars.DataFrame
            `X` with its numeric columns imputed, followed by the indicator columns.
        """
        frame = self._validate_predict_inputs(X)
        imputed = self.model_.predict(frame) if self.sources_ else {}
        return frame.with_columns(pl.Series(name, values) for name, values in imputed.items())

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Return the names of the columns that `transform` returns. `input_features` is ignored."""
        check_is_fitted(self)
        return np.array(list(dict.fromkeys([*self._columns, *self.sources_])), dtype=object)
