"""Surrogate splits: the splits on other columns that agree most with a node's primary split."""

from typing import Any, NamedTuple

from breakeven.common.arrays import FloatArray
from breakeven.learn.core.encoding import MISSING_CODE
from breakeven.learn.core.histogram import accumulate_column
from breakeven.learn.core.jit import compile_kernel
from breakeven.learn.trees.compact_histogram import (
    COUNT,
    WEIGHT,
    CompactHistogram,
    build_compact_histogram,
)
from breakeven.learn.trees.criteria import TIE_RATIO
from breakeven.learn.trees.split_search import NO_SCORE, append_split, pop_best_column
from breakeven.learn.trees.state import (
    LEFT_COUNT,
    LEFT_WEIGHT,
    RIGHT_COUNT,
    RIGHT_WEIGHT,
    GrowerData,
    RowPartition,
    SplitBuffers,
    TreeBuffers,
)

# As in rpart, a numeric surrogate must send this many rows to each side, and a categorical
# surrogate must disagree with the primary split on this many.
MIN_SURROGATE_ROWS = 2


class SplitSides(NamedTuple):
    """A node's rows in the order left, undecided, right. `left_end:right_start` are undecided."""

    left_end: int
    right_start: int
    left_weight: float
    right_weight: float
    # Whether the cache slot after the node's holds the left side's histograms, or the right's.
    is_left_cached: bool


@compile_kernel
def append_surrogates(
    data: GrowerData,
    partition: RowPartition,
    node: Any,
    sides: SplitSides,
    max_surrogates: int,
    buffers: SplitBuffers,
    tree: TreeBuffers,
) -> None:
    """Append to `tree` up to `max_surrogates` surrogates for the primary split of `node`.

    A surrogate's agreement is the weight that it sends to the same side as the primary split, and
    must exceed that of the majority rule.
    """
    columns, histogram, accumulator = data.columns, buffers.histogram, buffers.accumulator
    start, end = node["start"], node["end"]
    left_end, right_start, left_weight, right_weight, is_left_cached = sides
    rows, side_stats = partition.rows[start:end], partition.side_stats[start:end]
    undecided_rows = partition.rows[left_end:right_start]
    undecided_stats = partition.stats[left_end:right_start]
    for i in range(start, end):
        partition.side_stats[i, LEFT_COUNT] = i < left_end
        partition.side_stats[i, LEFT_WEIGHT] = partition.stats[i, WEIGHT] * (i < left_end)
        partition.side_stats[i, RIGHT_WEIGHT] = partition.stats[i, WEIGHT] * (i >= right_start)
        partition.side_stats[i, RIGHT_COUNT] = i >= right_start
    primary = tree.splits[node["first_split"]]
    majority_weight = max(left_weight, right_weight)
    decided_count = len(rows) - len(undecided_rows)

    for iteration in range(len(columns) + max_surrogates):
        is_scoring = iteration < len(columns)
        index = iteration if is_scoring else pop_best_column(columns, majority_weight)
        if index < 0:
            break
        column, codes = columns[index], data.codes[index]
        column["score"] = NO_SCORE
        if index == primary["column"]:
            continue
        bin_count = column["bin_count"]
        if len(rows) >= column["min_cached_rows"]:
            offset = column["cache_offset"] + node["cache_slot"] * bin_count
            accumulate_column(codes, undecided_rows, undecided_stats, accumulator.sums)
            cached_sums = data.histogram_cache[offset : offset + 2 * bin_count]
            entry_count = _build_side_histogram(
                cached_sums, accumulator.sums, is_left_cached, histogram
            )
        else:
            entry_count = build_compact_histogram(
                codes, bin_count, rows, side_stats, accumulator, histogram
            )
        if column["is_text"]:
            prefix_length = low_goes_left = 0
            agreement = _find_categorical_surrogate(
                histogram.sums, entry_count, left_weight >= right_weight, buffers.category_keys
            )
        else:
            agreement, prefix_length, low_goes_left = _find_numeric_surrogate(
                histogram.sums, entry_count, left_weight, right_weight, decided_count
            )
        if is_scoring:
            column["score"] = agreement
        else:
            # The primary split's gain times rpart's adjusted agreement.
            gain = primary["gain"] * (agreement - majority_weight) / min(left_weight, right_weight)
            append_split(
                tree, index, column, buffers, entry_count, prefix_length, low_goes_left, gain
            )


@compile_kernel
def _build_side_histogram(
    cached_sums: FloatArray,
    undecided_sums: FloatArray,
    is_left_cached: bool,
    histogram: CompactHistogram,
) -> int:
    """Fill `histogram` with each side's count and weight, and return the entry count.

    `cached_sums` holds the node's dense histogram and then one side's. `undecided_sums`, the dense
    histogram of the undecided rows, is reset to zero.
    """
    cached_side = LEFT_COUNT if is_left_cached else RIGHT_COUNT
    other_side = RIGHT_COUNT if is_left_cached else LEFT_COUNT
    bin_count, entry_count = len(cached_sums) // 2, 0
    for code in range(bin_count):
        histogram.codes[entry_count] = code
        for stat in range(COUNT, WEIGHT + 1):
            side_sum = cached_sums[bin_count + code, stat]
            decided_sum = cached_sums[code, stat] - undecided_sums[code, stat]
            histogram.sums[entry_count, cached_side + stat] = side_sum
            histogram.sums[entry_count, other_side + stat] = decided_sum - side_sum
        if undecided_sums[code, COUNT] > 0:
            for stat in range(undecided_sums.shape[1]):
                undecided_sums[code, stat] = 0
        entry_count += (cached_sums[code, COUNT] > 0) | (code == MISSING_CODE)
    return entry_count


@compile_kernel
def _find_numeric_surrogate(
    sums: FloatArray, entry_count: int, left_weight: float, right_weight: float, decided_count: int
) -> tuple[float, int, int]:
    """Return the best threshold's agreement, the entry count below it, and 1 if those go left."""
    left, right = left_weight - sums[0, LEFT_WEIGHT], right_weight - sums[0, RIGHT_WEIGHT]
    max_low_rows = decided_count - sums[0, LEFT_COUNT] - sums[0, RIGHT_COUNT] - MIN_SURROGATE_ROWS
    best_agreement, prefix_length, low_goes_left = max(left_weight, right_weight), 0, 0
    low_rows = left_excess = 0.0
    for entry in range(1, entry_count - 1):
        low_rows += sums[entry, LEFT_COUNT] + sums[entry, RIGHT_COUNT]
        left_excess += sums[entry, LEFT_WEIGHT] - sums[entry, RIGHT_WEIGHT]
        agreement = max(right + left_excess, left - left_excess)
        if (
            agreement > best_agreement * TIE_RATIO
            and MIN_SURROGATE_ROWS <= low_rows <= max_low_rows
        ):
            best_agreement, prefix_length = agreement, entry
            low_goes_left = int(right + left_excess >= left - left_excess)
    return best_agreement, prefix_length, low_goes_left


@compile_kernel
def _find_categorical_surrogate(
    sums: FloatArray, entry_count: int, is_majority_left: bool, directions: FloatArray
) -> float:
    """Set `directions` to each category's majority side, and return the resulting agreement."""
    agreement = disagreeing_rows = 0.0
    for entry in range(1, entry_count):
        left, right = sums[entry, LEFT_WEIGHT], sums[entry, RIGHT_WEIGHT]
        directions[entry] = 0
        if sums[entry, LEFT_COUNT] + sums[entry, RIGHT_COUNT] > 0:
            goes_left = left > right * TIE_RATIO or (is_majority_left and right <= left * TIE_RATIO)
            directions[entry] = 1 if goes_left else -1
            agreement += max(left, right)
            disagreeing_rows += sums[entry, RIGHT_COUNT if goes_left else LEFT_COUNT]
    return agreement if disagreeing_rows >= MIN_SURROGATE_ROWS else NO_SCORE
