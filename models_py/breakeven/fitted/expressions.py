"""The node types of the model graph.

An expression evaluates to one value for each row: numbers as a float64 array with NaN if missing,
or text as a Polars series with null if missing. Expressions are compared by identity, so one that
is an input of several others is computed and stored once.

The dataclass fields are also the fields of `model.json`, so their names and order are fixed. There,
`levels` are categories and `cuts` are thresholds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit

from breakeven.common.arrays import FloatArray
from breakeven.fitted import kernels
from breakeven.fitted.categories import map_categories
from breakeven.fitted.kernels import to_read_only_array

Matrix = Annotated[FloatArray, "two dimensions"]
Inputs = tuple["Expression", ...]
InputKind = Literal["number", "text"]

FUNCTIONS: dict[str, Callable[[FloatArray], FloatArray]] = {
    "asinh": np.arcsinh,
    "exp": np.exp,
    "log": np.log,
    "logistic": expit,
    "reciprocal": np.reciprocal,
}


def to_float_array(column: pl.Series) -> FloatArray:
    """Return `column` as float64, with NaN for nulls and infinities. It may be a read-only view."""
    values = column.cast(pl.Float64).to_numpy()
    is_infinite = np.isinf(values)
    return np.where(is_infinite, np.nan, values) if is_infinite.any() else values


def encode_categories(text: pl.Series, categories: Sequence[str]) -> NDArray[np.int32]:
    """Return the index in `categories` of each value of `text`.

    A missing value gives -1, and an unseen category gives `len(categories)`.
    """
    category_count = len(categories)
    codes = map_categories(text, tuple(categories), np.arange(category_count), category_count, -1)
    return codes.astype(np.int32)


@dataclass(frozen=True, eq=False)
class Expression:
    """A node of the model graph: a row-wise function of other expressions.

    Parameters
    ----------
    inputs : tuple of Expression
        The function's arguments.
    """

    inputs: Inputs

    @property
    def is_text(self) -> bool:
        """Whether the expression evaluates to text rather than to numbers."""
        return False

    def compute_values(self, input_values: list[Any], frame: pl.DataFrame) -> Any:
        """Return the value for each row of `frame`, given `input_values`, one for each input."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Column(Expression):
    """An input column.

    Parameters
    ----------
    inputs : tuple
        Always empty.
    name : str
        The column's exact name.
    kind : {"number", "text"}
        The type that the column is cast to. As a number, null, NaN and the infinities are missing.
    """

    name: str
    kind: InputKind

    @property
    def is_text(self) -> bool:
        return self.kind == "text"

    def compute_values(
        self, input_values: list[Any], frame: pl.DataFrame
    ) -> FloatArray | pl.Series:
        column = frame.get_column(self.name)
        return column.cast(pl.String) if self.is_text else to_float_array(column)


@dataclass(frozen=True, eq=False)
class Substring(Expression):
    """A substring of a text.

    Parameters
    ----------
    inputs : tuple of Expression
        One text expression.
    start : int
        The zero-based index of the first character.
    length : int
        The maximum number of characters.
    """

    start: int
    length: int

    @property
    def is_text(self) -> bool:
        return True

    def compute_values(self, input_values: list[Any], frame: pl.DataFrame) -> pl.Series:
        return input_values[0].str.slice(self.start, self.length)


@dataclass(frozen=True, eq=False)
class Lookup(Expression):
    """A lookup table from categories to numbers.

    Parameters
    ----------
    inputs : tuple of Expression
        One text expression.
    levels : tuple of str
        The distinct categories, which are matched exactly.
    values : ndarray of shape (n_categories,)
        The result for each category.
    unseen : float
        The result for a category that is not in `levels`.
    missing : float
        The result for a missing value.
    """

    levels: tuple[str, ...]
    values: FloatArray
    unseen: float
    missing: float

    def compute_values(self, input_values: list[Any], frame: pl.DataFrame) -> FloatArray:
        return map_categories(input_values[0], self.levels, self.values, self.unseen, self.missing)


@dataclass(frozen=True, eq=False)
class Curve(Expression):
    """A piecewise-linear function, which is constant beyond its first and last knots.

    Parameters
    ----------
    inputs : tuple of Expression
        One numeric expression.
    knots : ndarray of shape (n_knots,)
        The breakpoints, in ascending order.
    values : ndarray of shape (n_knots,)
        The result at each knot.
    missing : float
        The result for a missing value.
    """

    knots: FloatArray
    values: FloatArray
    missing: float

    def compute_values(self, input_values: list[Any], frame: pl.DataFrame) -> FloatArray:
        x = input_values[0]
        if len(self.knots) <= kernels.MAX_LINEAR_SCAN_BREAKPOINTS:
            x, knots, values = map(to_read_only_array, (x, self.knots, self.values))
            return kernels.evaluate_piecewise_linear(x, knots, values, float(self.missing))
        result = np.interp(x, self.knots, self.values)
        return np.where(np.isnan(x), self.missing, result)


@dataclass(frozen=True, eq=False)
class Steps(Expression):
    """A step function: `values[i]` for the first `i` with `x <= cuts[i]`.

    Parameters
    ----------
    inputs : tuple of Expression
        One numeric expression, `x`.
    cuts : ndarray of shape (n_thresholds,)
        The thresholds, in ascending order.
    values : ndarray of shape (n_thresholds + 1,)
        The result for each interval. The last applies above every threshold.
    missing : float
        The result for a missing value.
    """

    cuts: FloatArray
    values: FloatArray
    missing: float

    def compute_values(self, input_values: list[Any], frame: pl.DataFrame) -> FloatArray:
        x = input_values[0]
        if len(self.cuts) <= kernels.MAX_LINEAR_SCAN_BREAKPOINTS:
            x, thresholds, values = map(to_read_only_array, (x, self.cuts, self.values))
            return kernels.evaluate_step_function(x, thresholds, values, float(self.missing))
        result = self.values[np.searchsorted(self.cuts, x, side="left")]
        return np.where(np.isnan(x), self.missing, result)


@dataclass(frozen=True, eq=False)
class Apply(Expression):
    """An element-wise function.

    Parameters
    ----------
    inputs : tuple of Expression
        One numeric expression, which the caller must keep inside the function's domain.
    function : {"asinh", "exp", "log", "logistic", "reciprocal"}
        The function's key in `FUNCTIONS`.
    """

    function: str

    def compute_values(self, input_values: list[Any], frame: pl.DataFrame) -> FloatArray:
        return FUNCTIONS[self.function](input_values[0])


@dataclass(frozen=True, eq=False)
class Fill(Expression):
    """The first input, or the second where the first is missing, like SQL's COALESCE.

    Parameters
    ----------
    inputs : tuple of Expression
        Two numeric expressions, or two text expressions.
    """

    @property
    def is_text(self) -> bool:
        return self.inputs[0].is_text

    def compute_values(
        self, input_values: list[Any], frame: pl.DataFrame
    ) -> FloatArray | pl.Series:
        value, fallback = input_values
        if self.is_text:
            return value.fill_null(fallback)
        return np.where(np.isnan(value), fallback, value)


@dataclass(frozen=True, eq=False)
class Sum(Expression):
    """A weighted sum. With no inputs, it is a constant.

    Parameters
    ----------
    inputs : tuple of Expression
        The numeric terms.
    weights : ndarray of shape (n_inputs,)
        The coefficient of each term.
    intercept : float
        The constant term.
    """

    weights: FloatArray
    intercept: float

    def compute_values(self, input_values: list[Any], frame: pl.DataFrame) -> FloatArray:
        total = np.full(frame.height, self.intercept, dtype=np.float64)
        for weight, term in zip(self.weights, input_values, strict=True):
            kernels.add_weighted_term(total, float(weight), to_read_only_array(term))
        return total


def build_constant(value: float) -> Sum:
    """Return an expression that equals `value` on every row."""
    return Sum((), np.empty(0), float(value))


@dataclass(frozen=True, eq=False)
class Product(Expression):
    """The product of the inputs.

    Parameters
    ----------
    inputs : tuple of Expression
        One or more numeric factors.
    """

    def compute_values(self, input_values: list[Any], frame: pl.DataFrame) -> FloatArray:
        return reduce(np.multiply, input_values)


@dataclass(frozen=True, eq=False)
class Choose(Expression):
    """For each row, one of several options, selected by index.

    Parameters
    ----------
    inputs : tuple of Expression
        The selector, which evaluates to a zero-based index, and then the numeric options.
    """

    def compute_values(self, input_values: list[Any], frame: pl.DataFrame) -> FloatArray:
        selector, *options = input_values
        return np.stack(options)[selector.astype(np.intp), np.arange(frame.height)]


@dataclass(frozen=True, eq=False)
class Layers(Expression):
    """A perceptron with one hidden layer of ReLU units: `relu(inputs @ hidden + bias) @ output`.

    Parameters
    ----------
    inputs : tuple of Expression
        One or more numeric expressions.
    hidden : ndarray of shape (n_inputs, n_units)
        The hidden layer's weights.
    bias : ndarray of shape (n_units,)
        The hidden layer's biases.
    output : ndarray of shape (n_units,)
        The output layer's weights.
    """

    hidden: Matrix
    bias: FloatArray
    output: FloatArray

    def compute_values(self, input_values: list[Any], frame: pl.DataFrame) -> FloatArray:
        return np.maximum(np.stack(input_values).T @ self.hidden + self.bias, 0) @ self.output


@dataclass(frozen=True, eq=False)
class Foreign(Expression):
    """A user-supplied estimator. It can be scored and attributed, but has no JSON or SQL form.

    Parameters
    ----------
    inputs : tuple of Expression
        The numeric features.
    name : str
        The estimator's name, for error messages.
    predict : callable
        Maps an array of shape (n_rows, n_inputs) to one of shape (n_rows,).
    """

    name: str
    predict: Callable[[FloatArray], FloatArray]

    def compute_values(self, input_values: list[Any], frame: pl.DataFrame) -> FloatArray:
        return self.predict(np.column_stack(input_values))
