"""The conditional inference test of independence of a column and the outcome.

See Hothorn, Hornik and Zeileis (2006). The influence function is h = weight * (outcome - mean), and
n is the number of rows in which the column is not missing.
"""

import math

import numpy as np

from breakeven.common.arrays import FloatArray
from breakeven.learn.core.encoding import MISSING_CODE, Codes
from breakeven.learn.core.histogram import RowIndices
from breakeven.learn.core.jit import compile_kernel
from breakeven.learn.trees.compact_histogram import COUNT, OUTCOME, WEIGHT, CompactHistogram
from breakeven.learn.trees.criteria import (
    FORM_DIAGONAL,
    FORM_VECTOR,
    LEFT,
    MEAN,
    PRESENT,
    compute_quadratic_form,
)


@compile_kernel
def _has_varying_outcome(codes: Codes, rows: RowIndices, y: FloatArray) -> bool:
    previous = np.nan
    for i in range(len(rows)):
        if codes[rows[i]] != MISSING_CODE:
            if abs(y[rows[i]] - previous) > 0:
                return True
            previous = y[rows[i]]
    return False


@compile_kernel
def set_quadratic_form(
    codes: Codes, rows: RowIndices, stats: FloatArray, y: FloatArray, moments: FloatArray
) -> int:
    """Set the quadratic form in `moments` to the inverse of the sum of h h', and return its rank.

    The sum is over the `rows` whose `codes` are not missing. The rank is 0 for a constant `y`.
    """
    if not _has_varying_outcome(codes, rows, y):
        return 0
    stat_count = moments.shape[1]
    is_regression = stat_count == OUTCOME + 1
    for stat in range(OUTCOME, stat_count):
        centre, sum_of_squares = moments[MEAN, stat] * is_regression, 0.0
        for i in range(len(rows)):
            influence = stats[i, stat] - stats[i, WEIGHT] * centre
            sum_of_squares += influence * influence * (codes[rows[i]] != MISSING_CODE)
        moments[FORM_DIAGONAL, stat] = sum_of_squares
    if is_regression:
        moments[FORM_DIAGONAL, OUTCOME] = 1 / moments[FORM_DIAGONAL, OUTCOME]
        return 1
    # For classes the matrix is P diag(q) P', with P = I - mean 1' and q the squared weights of each
    # class. On vectors that sum to 0, its inverse is diag(1 / q) minus one outer product.
    class_count, squared_norm = 0, 0.0
    for stat in range(OUTCOME, stat_count):
        if moments[FORM_DIAGONAL, stat] > 0:
            class_count += 1
            moments[FORM_DIAGONAL, stat] = 1 / moments[FORM_DIAGONAL, stat]
            squared_norm += moments[MEAN, stat] * moments[MEAN, stat] * moments[FORM_DIAGONAL, stat]
    norm = math.sqrt(squared_norm)
    for stat in range(OUTCOME, stat_count):
        moments[FORM_VECTOR, stat] = moments[MEAN, stat] * moments[FORM_DIAGONAL, stat] / norm
    return class_count - 1


@compile_kernel
def compute_categorical_statistic(
    histogram: CompactHistogram, entry_count: int, moments: FloatArray
) -> float:
    """Return (n - 1) times the between-category fraction of the sum of squares in `histogram`."""
    between_fraction = 0.0
    for entry in range(1, entry_count):
        for stat in range(moments.shape[1]):
            moments[LEFT, stat] = histogram.sums[entry, stat]
        between_fraction += compute_quadratic_form(moments) / histogram.sums[entry, COUNT]
    return (moments[PRESENT, COUNT] - 1) * between_fraction


@compile_kernel
def compute_numeric_statistic(
    histogram: CompactHistogram, entry_count: int, values: FloatArray, moments: FloatArray
) -> float:
    """Return (n - 1) times the squared correlation of h with a column. `values` is by code."""
    minimum = values[histogram.codes[1]]
    scale = 1 / (values[histogram.codes[entry_count - 1]] - minimum)
    mean = sum_of_squares = 0.0
    for entry in range(1, entry_count):
        mean += histogram.sums[entry, COUNT] * (values[histogram.codes[entry]] - minimum) * scale
    mean /= moments[PRESENT, COUNT]
    for stat in range(moments.shape[1]):
        moments[LEFT, stat] = 0
    for entry in range(1, entry_count):
        deviation = (values[histogram.codes[entry]] - minimum) * scale - mean
        sum_of_squares += histogram.sums[entry, COUNT] * deviation * deviation
        for stat in range(WEIGHT, moments.shape[1]):
            moments[LEFT, stat] += deviation * histogram.sums[entry, stat]
    return (moments[PRESENT, COUNT] - 1) * compute_quadratic_form(moments) / sum_of_squares


@compile_kernel
def compute_log_p_value(statistic: float, degrees_of_freedom: int) -> float:
    """Return the log of the chi-squared survival function at `statistic`.

    The result is accurate even where the survival function itself underflows.
    """
    if not statistic > 0:
        return 0.0
    # The survival function is the regularized upper incomplete gamma function, Q(a, x).
    a, x = degrees_of_freedom / 2, statistic / 2
    log_prefactor = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:  # Sum the power series of the lower tail.
        term = total = 1 / a
        while term > total * 1e-16:
            a += 1
            term *= x / a
            total += term
        return math.log1p(-total * math.exp(log_prefactor))
    b = x + 1 - a  # Evaluate the continued fraction of the upper tail by Lentz's method.
    c, d = np.inf, 1 / b
    fraction, factor, step = d, 0.0, 0
    while abs(factor - 1) > 1e-14:
        step += 1
        numerator = step * (a - step)
        b += 2
        c, d = b + numerator / c, 1 / (b + numerator * d)
        factor = c * d
        fraction *= factor
    return log_prefactor + math.log(fraction)
