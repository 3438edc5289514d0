"""A table's standardized design matrix, with the expression that computes each of its columns."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from breakeven.common.arrays import Float32Array, FloatArray
from breakeven.fitted import Apply, Curve, Expression, Lookup, Steps
from breakeven.fitted.arithmetic import build_affine
from breakeven.fitted.expressions import encode_categories, to_float_array
from breakeven.learn.core.base import is_text, to_column_expression

# Numbers are winsorized at this quantile in each tail, so no outlier dominates a linear model.
WINSORIZATION_QUANTILE = 0.001


@dataclass(frozen=True)
class DesignMatrix:
    """A design matrix. `matrix[:, j]` holds `terms[j]`, which reads the column `columns[j]`."""

    matrix: Float32Array  # (rows, terms), with no missing values; there may be no terms
    terms: tuple[Expression, ...]
    columns: tuple[str, ...]


def build_design_matrix(
    frame: pl.DataFrame, max_categories: int = 30, min_category_rows: int = 5
) -> DesignMatrix:
    """Return the design matrix of `frame`: terms of mean 0 for every non-constant column.

    A numeric column gives its asinh transform, with variance 1 and missing values at the mean, and
    a missing-value indicator. A text column gives a missing-value indicator, and an indicator for
    each of its `max_categories` most frequent categories that has `min_category_rows` rows; the
    others are pooled with unseen categories. Indicators are centered but not scaled, so a penalty
    shrinks a rare category more than a frequent one.
    """
    terms, columns, values = [], [], []
    for column in frame:
        column_terms = (
            _generate_category_terms(column, max_categories, min_category_rows)
            if is_text(column)
            else _generate_numeric_terms(column)
        )
        for term, term_values in column_terms:
            terms.append(term)
            columns.append(column.name)
            values.append(term_values.astype(np.float32))
    matrix = np.stack(values, axis=1) if values else np.empty((frame.height, 0), dtype=np.float32)
    return DesignMatrix(matrix, tuple(terms), tuple(columns))


def compute_asinh_scale(values: FloatArray) -> float:
    """Return the first decile of the non-zero magnitudes of `values`, or 1 if there are none.

    Above this scale, `asinh(x / scale)` is approximately logarithmic.
    """
    magnitudes = np.abs(values[values != 0])
    return float(np.quantile(magnitudes, 0.1)) if len(magnitudes) else 1.0


def build_asinh_expression(source: Expression, scale: float) -> Expression:
    """Return the expression `asinh(source / scale)`."""
    return Apply((build_affine(source, 1 / scale),), "asinh")


def _generate_numeric_terms(column: pl.Series) -> Iterator[tuple[Expression, FloatArray]]:
    source, numbers = to_column_expression(column), to_float_array(column)
    is_missing = np.isnan(numbers)
    if is_missing.all():
        return
    scale = compute_asinh_scale(numbers[~is_missing])
    transformed = np.arcsinh(numbers[~is_missing] / scale)
    bounds = np.quantile(transformed, [WINSORIZATION_QUANTILE, 1 - WINSORIZATION_QUANTILE])
    if bounds[0] == bounds[1]:
        bounds = np.array([transformed.min(), transformed.max()])
    if bounds[0] < bounds[1]:
        clipped = np.clip(transformed, *bounds)
        mean, sd = clipped.mean(), clipped.std()
        values = np.zeros(len(numbers))
        values[~is_missing] = (clipped - mean) / sd
        asinh = build_asinh_expression(source, scale)
        yield Curve((asinh,), bounds, (bounds - mean) / sd, 0.0), values
    if is_missing.any():
        fraction = float(is_missing.mean())
        indicator = Steps((source,), np.empty(0), np.array([-fraction]), 1 - fraction)
        yield indicator, is_missing - fraction


def find_frequent_categories(
    text: pl.Series, max_categories: int, min_row_count: int
) -> tuple[str, ...]:
    """Return up to `max_categories` of `text` with `min_row_count` rows, most frequent first."""
    counts = text.drop_nulls().alias("category").value_counts()
    frequent = counts.filter(pl.col("count") >= min_row_count)
    ranked = frequent.sort("count", "category", descending=[True, False])
    return tuple(ranked["category"].head(max_categories))


def keep_frequent_categories(
    frame: pl.DataFrame, max_categories: int, min_row_count: int
) -> pl.DataFrame:
    """Return `frame` with nulls for rare categories, which a tree routes like unseen ones.

    Each text column keeps at most `max_categories` categories, of at least `min_row_count` rows.
    """

    def mask_rare_categories(column: pl.Series) -> pl.Series:
        text = column.cast(pl.String)
        categories = find_frequent_categories(text, max_categories, min_row_count)
        return text.cast(pl.Enum(categories), strict=False)

    return frame.with_columns(mask_rare_categories(column) for column in frame if is_text(column))


def _generate_category_terms(
    column: pl.Series, max_categories: int, min_category_rows: int
) -> Iterator[tuple[Expression, FloatArray]]:
    source, text = to_column_expression(column), column.cast(pl.String)
    categories = find_frequent_categories(text, max_categories, min_category_rows)
    codes = encode_categories(text, categories)
    for code in range(-1, len(categories)):  # The code -1 is a missing value.
        indicator = codes == code
        fraction = float(indicator.mean())
        if 0 < fraction < 1:
            true_value, false_value = 1 - fraction, -fraction
            keys, missing_value = (
                ((), true_value) if code < 0 else ((categories[code],), false_value)
            )
            key_values = np.full(len(keys), true_value)
            term = Lookup((source,), keys, key_values, false_value, missing_value)
            yield term, indicator - fraction
