"""The best binary split of one column, from the `sums` of its compact histogram."""

import numpy as np
from numpy.typing import NDArray

from breakeven.common.arrays import FloatArray
from breakeven.learn.core.jit import compile_kernel
from breakeven.learn.trees.compact_histogram import COUNT, OUTCOME, WEIGHT
from breakeven.learn.trees.criteria import (
    LEFT,
    MEAN,
    PRESENT,
    TIE_RATIO,
    TWO_SAMPLE,
    compute_split_gain,
)

EntryIndices = NDArray[np.uint32]

# The maximum number of categories for an exhaustive search of subsets. A conditional tree's limit
# is higher, because it searches only the column that it has selected.
MAX_EXHAUSTIVE_CATEGORIES = 12
MAX_EXHAUSTIVE_CATEGORIES_CONDITIONAL = 20


@compile_kernel
def find_ordered_split(
    criterion: int,
    min_samples_leaf: int,
    sums: FloatArray,
    order: EntryIndices,
    moments: FloatArray,
) -> tuple[float, int]:
    """Return the maximum gain from sending a prefix of `order` left, and that prefix's length.

    The length is 0 if no split with `min_samples_leaf` rows on each side has a positive gain.
    """
    for stat in range(moments.shape[1]):
        moments[LEFT, stat] = 0
    best_gain, prefix_length = 0.0, 0
    max_left_rows = moments[PRESENT, COUNT] - min_samples_leaf
    for position in range(len(order) - 1):
        entry = order[position]
        for stat in range(moments.shape[1]):
            moments[LEFT, stat] += sums[entry, stat]
        if moments[LEFT, COUNT] > max_left_rows:
            break
        if moments[LEFT, COUNT] >= min_samples_leaf:
            gain = compute_split_gain(criterion, moments)
            if gain > best_gain * TIE_RATIO:
                best_gain, prefix_length = gain, position + 1
    return best_gain, prefix_length


@compile_kernel
def find_categorical_split(
    criterion: int,
    min_samples_leaf: int,
    sums: FloatArray,
    order: EntryIndices,
    moments: FloatArray,
    keys: FloatArray,
    sort_buffer: EntryIndices,
) -> tuple[float, int]:
    """Return the maximum gain from sending a subset of categories left, and that subset's size.

    `order` is overwritten so that the subset is its prefix. Sorting by the mean outcome finds the
    best subset for regression or two classes, unless `min_samples_leaf` excludes that subset: then
    a conditional tree searches exhaustively. For more classes every tree searches exhaustively, or
    with too many categories sorts by each class's proportion in turn.
    """
    stat_count = moments.shape[1]
    is_multiclass = stat_count - OUTCOME > 2
    is_conditional = criterion == TWO_SAMPLE
    is_enumerable = len(order) <= (
        MAX_EXHAUSTIVE_CATEGORIES_CONDITIONAL if is_conditional else MAX_EXHAUSTIVE_CATEGORIES
    )
    if is_multiclass and is_enumerable:
        return _enumerate_subsets(criterion, min_samples_leaf, sums, order, moments)
    size_stat = COUNT if is_conditional else WEIGHT
    best_gain, best_length, best_stat = 0.0, 0, stat_count - 1
    # The last iteration repeats the best earlier one, so that `order` ends in that one's order.
    for iteration in range(OUTCOME if is_multiclass else stat_count, stat_count + 1):
        stat = iteration if iteration < stat_count else best_stat
        for entry in range(1, len(order) + 1):
            order[entry - 1] = entry
            scale = sums[entry, WEIGHT] / sums[entry, size_stat]
            keys[entry] = (sums[entry, stat] / sums[entry, WEIGHT] - moments[MEAN, stat]) * scale
        _sort_by_key(order, keys, sort_buffer)
        gain, prefix_length = find_ordered_split(criterion, min_samples_leaf, sums, order, moments)
        if gain > best_gain * TIE_RATIO:
            best_gain, best_length, best_stat = gain, prefix_length, stat
    one_row = min(min_samples_leaf, 1)  # A literal 1 would compile `find_ordered_split` again.
    if is_conditional and is_enumerable:
        unconstrained_gain = find_ordered_split(criterion, one_row, sums, order, moments)[0]
        if unconstrained_gain > best_gain:
            return _enumerate_subsets(criterion, min_samples_leaf, sums, order, moments)
    return best_gain, best_length


@compile_kernel
def _enumerate_subsets(
    criterion: int,
    min_samples_leaf: int,
    sums: FloatArray,
    order: EntryIndices,
    moments: FloatArray,
) -> tuple[float, int]:
    """Search every subset of categories, with the results of `find_categorical_split`."""
    for stat in range(moments.shape[1]):
        moments[LEFT, stat] = 0
    category_count = len(order)
    best_gain, best_mask, mask = 0.0, 0, 0
    # In Gray code order, consecutive subsets differ by one category. The last category stays right.
    for step in range(1, 1 << (category_count - 1)):
        category = 0
        while not (step >> category) & 1:
            category += 1
        mask ^= 1 << category
        sign = 1.0 if (mask >> category) & 1 else -1.0
        for stat in range(moments.shape[1]):
            moments[LEFT, stat] += sign * sums[category + 1, stat]
        if min_samples_leaf <= moments[LEFT, COUNT] <= moments[PRESENT, COUNT] - min_samples_leaf:
            gain = compute_split_gain(criterion, moments)
            if gain > best_gain * TIE_RATIO:
                best_gain, best_mask = gain, mask
    prefix_length = 0
    for category in range(category_count):
        if (best_mask >> category) & 1:
            order[prefix_length] = category + 1
            prefix_length += 1
        else:
            order[category_count - 1 - (category - prefix_length)] = category + 1
    return best_gain, prefix_length


@compile_kernel
def _sort_by_key(order: EntryIndices, keys: FloatArray, buffer: EntryIndices) -> None:
    """Sort `order` by `keys[order]` with a stable merge sort. NumPy's sorts would allocate."""
    length, run_length = len(order), 1
    while run_length < length:
        for start in range(0, length, 2 * run_length):
            middle, end = min(start + run_length, length), min(start + 2 * run_length, length)
            left, right = start, middle
            for i in range(start, end):
                if right == end or (left < middle and keys[order[left]] <= keys[order[right]]):
                    buffer[i] = order[left]
                    left += 1
                else:
                    buffer[i] = order[right]
                    right += 1
        for i in range(length):
            order[i] = buffer[i]
        run_length *= 2
