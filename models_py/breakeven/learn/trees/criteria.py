"""Split criteria: the gain from dividing a node's rows in two.

Each criterion is one branch of `compute_split_gain`. All share the search in `splitter`.
"""

import numpy as np

from breakeven.common.arrays import FloatArray
from breakeven.learn.core.jit import compile_kernel
from breakeven.learn.trees.compact_histogram import COUNT, OUTCOME, WEIGHT

# The squared error of class indicators equals the Gini impurity.
SQUARED_ERROR, TWO_SAMPLE, ENTROPY, AUC = range(4)

# The rows of the `moments` array, which has a column for each row statistic:
#   NODE           sums over the node
#   PRESENT, MEAN  sums and means over the node's rows where the column is not missing
#   LEFT           sums over the left side of the candidate split
#   FORM_DIAGONAL, FORM_VECTOR  d and v in the quadratic form's matrix, diag(d) - v v'
MOMENT_COUNT = 6
NODE, PRESENT, MEAN, LEFT, FORM_DIAGONAL, FORM_VECTOR = range(MOMENT_COUNT)

# Scores within this ratio differ only by rounding error, and the earlier candidate is kept.
TIE_RATIO = 1 + 1e-10
# Sibling subtraction leaves a rounding error as the weight of an absent class.
_MIN_CLASS_FRACTION = 1e-9


@compile_kernel
def compute_quadratic_form(moments: FloatArray) -> float:
    """Return the quadratic form of the sum of h = weight * (outcome - mean) in `moments[LEFT]`."""
    diagonal_term = projection = 0.0
    for stat in range(OUTCOME, moments.shape[1]):
        deviation = moments[LEFT, stat] - moments[LEFT, WEIGHT] * moments[MEAN, stat]
        diagonal_term += moments[FORM_DIAGONAL, stat] * deviation * deviation
        projection += moments[FORM_VECTOR, stat] * deviation
    return diagonal_term - projection * projection


@compile_kernel
def _compute_information_gain(moments: FloatArray) -> float:
    gain = 0.0
    for stat in range(WEIGHT, moments.shape[1]):
        sign = -1.0 if stat == WEIGHT else 1.0
        total, left = moments[PRESENT, stat], moments[LEFT, stat]
        for side_weight in (left, total - left):
            if side_weight > _MIN_CLASS_FRACTION * total > 0:
                gain += sign * side_weight * np.log(side_weight / total)
    return gain


@compile_kernel
def _compute_excess_auc(moments: FloatArray) -> float:
    """Return the split's AUC minus 0.5, averaged over the pairs of classes in the node."""
    total, pair_count = 0.0, 0
    for class_a in range(OUTCOME, moments.shape[1]):
        for class_b in range(OUTCOME, class_a):
            if min(moments[MEAN, class_a], moments[MEAN, class_b]) > _MIN_CLASS_FRACTION:
                pair_count += 1
                fraction_a = moments[LEFT, class_a] / moments[PRESENT, class_a]
                fraction_b = moments[LEFT, class_b] / moments[PRESENT, class_b]
                total += abs(fraction_a - fraction_b) / 2
    return total / max(pair_count, 1)


@compile_kernel
def compute_split_gain(criterion: int, moments: FloatArray) -> float:
    """Return the gain, under `criterion`, of the split whose left sums are `moments[LEFT]`.

    The gain increases with the number of rows in which the column is not missing.
    """
    if criterion == ENTROPY:
        return _compute_information_gain(moments)
    if criterion == AUC:
        return moments[PRESENT, WEIGHT] * _compute_excess_auc(moments)
    size_stat = COUNT if criterion == TWO_SAMPLE else WEIGHT
    total, left = moments[PRESENT, size_stat], moments[LEFT, size_stat]
    if not 0 < left < total:
        return 0.0
    return compute_quadratic_form(moments) * total / (left * (total - left))


@compile_kernel
def set_present_moments(sums: FloatArray, moments: FloatArray) -> None:
    """Set `moments[PRESENT]` and `moments[MEAN]` from the `sums` of a compact histogram."""
    weight = moments[NODE, WEIGHT] - sums[0, WEIGHT]
    for stat in range(moments.shape[1]):
        moments[PRESENT, stat] = moments[NODE, stat] - sums[0, stat]
        moments[MEAN, stat] = moments[PRESENT, stat] / weight
