"""Base classes that implement scikit-learn's API on tables with text and missing values."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from breakeven.common.arrays import FloatArray
from breakeven.fitted import Apply, Column, Expression, Model, Product, Sum
from breakeven.fitted.arithmetic import build_affine


def is_text(column: pl.Series) -> bool:
    """Return whether `column` is categorical: neither numeric, boolean nor of the null type."""
    return not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null))


def to_column_expression(column: pl.Series) -> Column:
    """Return the expression that reads `column`."""
    return Column((), column.name, "text" if is_text(column) else "number")


def _from_objects(values: NDArray[Any]) -> pl.Series:
    """Convert the object array `values` to strings if it contains any, and otherwise to floats."""
    cells = [None if cell is None or cell != cell else cell for cell in values.tolist()]
    if any(isinstance(cell, str) for cell in cells):
        return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    return pl.Series(np.array(cells, dtype=np.float64))


def _format_category(category: Any) -> str:
    """Return `category` as a string. 3.0 gives "3": a missing value makes pandas cast to float."""
    return str(int(category) if isinstance(category, float) and category.is_integer() else category)


def _from_pandas(column: Any) -> pl.Series:
    if column.dtype.name.startswith(("category", "interval", "period")):
        codes, categories = column.factorize()
        # A missing value has the code -1, which selects the trailing None.
        return pl.Series([*map(_format_category, categories), None], dtype=pl.String).gather(codes)
    if column.dtype == object:
        return _from_objects(column.to_numpy(na_value=None))
    return cast(pl.Series, pl.from_pandas(column))


def to_frame(X: Any) -> pl.DataFrame:
    """Convert `X` (Polars, pandas or array-like) to a Polars frame.

    Unnamed columns are named x0, x1 and so on. An empty table, or a temporal or nested column,
    raises `ValueError`.
    """
    if isinstance(X, pl.DataFrame):
        frame = X
    elif hasattr(X, "iloc") and X.ndim == 2:
        has_names = all(isinstance(name, str) for name in X.columns)
        frame = pl.DataFrame(
            _from_pandas(X.iloc[:, i]).alias(name if has_names else f"x{i}")
            for i, name in enumerate(X.columns)
        )
    else:
        cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
        matrix = check_array(cells, dtype=None, ensure_all_finite=False)
        to_series = _from_objects if matrix.dtype == object else pl.Series
        frame = pl.DataFrame({f"x{i}": to_series(column) for i, column in enumerate(matrix.T)})
    if frame.is_empty():
        raise ValueError(f"X has {frame.height} rows and {frame.width} columns: it needs both.")
    for name, dtype in frame.schema.items():
        if dtype.is_temporal() or dtype.is_nested():
            raise ValueError(
                f"Column {name!r} holds {dtype}. Give numbers or text: "
                "for a date, the days from it to the campaign."
            )
    return frame


def drop_zero_weight_groups(groups: Any, y: Any, sample_weight: Any) -> NDArray[Any] | None:
    """Check `groups` against the length of `y`, and return those of positive `sample_weight`.

    These are the rows that `TableEstimator._validate_fit_inputs` keeps.
    """
    if groups is None:
        return None
    check_consistent_length(groups, y)
    groups = np.asarray(groups)
    return groups if sample_weight is None else groups[np.asarray(sample_weight) > 0]


class TableEstimator(BaseEstimator):
    """An estimator whose `fit` sets `model_`.

    A subclass declares its parameters as the fields of a dataclass with `eq=False, repr=False`, so
    that it inherits scikit-learn's `==` and `repr`.
    """

    model_: Model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _validate_fit_inputs(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[pl.DataFrame, NDArray[Any], FloatArray]:
        """Validate and return `X`, `y` and `sample_weight`, without the rows of zero weight."""
        frame = to_frame(X)
        validate_data(self, X, y, skip_check_array=True)
        outcome = column_or_1d(y, warn=True)
        outcome = check_array(outcome, ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(frame, outcome)
        weight = _check_sample_weight(
            sample_weight, outcome, dtype=np.float64, ensure_non_negative=True
        )
        self._columns = frame.columns
        if weight.all():
            return frame, outcome, weight
        has_weight = weight > 0
        return frame.filter(has_weight), outcome[has_weight], weight[has_weight]

    def _validate_predict_inputs(self, X: Any) -> pl.DataFrame:
        """Validate `X`, and return it as a frame with the column names of the training data."""
        check_is_fitted(self)
        frame = to_frame(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return frame.rename(dict(zip(frame.columns, self._columns, strict=True)))

    def _predict_outputs(self, X: Any, *names: str) -> dict[str, FloatArray]:
        """Return the outputs `names` of `model_` on `X`, or every output if none is named."""
        frame = self._validate_predict_inputs(X)
        return self.model_.predict(frame, *names)


class TableRegressor(RegressorMixin, TableEstimator):
    """A regressor whose model has the output `prediction`."""

    def predict(self, X: Any) -> FloatArray:
        """Predict the expected outcome of each row.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows to predict.

        Returns
        -------
        ndarray of shape (n_samples,)
            The expected outcomes.
        """
        return self._predict_outputs(X, "prediction")["prediction"]


def build_class_outputs(probabilities: Sequence[Expression]) -> dict[str, Expression]:
    """Return `probabilities`, in the order of `classes_`, as the outputs `p_0`, `p_1` and so on."""
    return {f"p_{index}": probability for index, probability in enumerate(probabilities)}


def normalize_probabilities(probabilities: Sequence[Expression]) -> list[Expression]:
    """Return one probability per class, summing to 1, from the one-vs-rest `probabilities`.

    A single expression is the probability of the second of two classes.
    """
    if len(probabilities) == 1:
        return [build_affine(probabilities[0], -1, 1.0), probabilities[0]]
    # Far outside the training data, every class's probability can underflow to 0.
    floored = tuple(build_affine(probability, 1, 1e-100) for probability in probabilities)
    normalizer = Apply((Sum(floored, np.ones(len(floored)), 0.0),), "reciprocal")
    return [Product((probability, normalizer)) for probability in floored]


class TableClassifier(ClassifierMixin, TableEstimator):
    """A classifier whose model has the outputs of `build_class_outputs`."""

    def _encode_classes(self, outcome: NDArray[Any]) -> NDArray[np.intp]:
        """Set `classes_` from the labels `outcome`, and return each row's index in it."""
        check_classification_targets(outcome)
        self.classes_, codes = np.unique(outcome, return_inverse=True)
        return codes

    def predict_proba(self, X: Any) -> FloatArray:
        """Predict the probability of each class.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows to predict.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probabilities, in the order of `classes_`.
        """
        check_is_fitted(self)
        names = [f"p_{index}" for index in range(len(self.classes_))]
        return np.column_stack(list(self._predict_outputs(X, *names).values()))

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the most probable class of each row.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows to predict.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels, from `classes_`.
        """
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]
