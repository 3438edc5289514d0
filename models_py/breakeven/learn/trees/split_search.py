"""The search for a node's primary split: score every column, then split the best one."""

import math
from typing import Any

import numpy as np

from breakeven.common.arrays import FloatArray
from breakeven.learn.core.histogram import RowIndices
from breakeven.learn.core.jit import compile_kernel
from breakeven.learn.trees.compact_histogram import (
    COUNT,
    build_compact_histogram,
    compress_histogram,
)
from breakeven.learn.trees.criteria import PRESENT, TIE_RATIO, TWO_SAMPLE, set_present_moments
from breakeven.learn.trees.independence import (
    compute_categorical_statistic,
    compute_log_p_value,
    compute_numeric_statistic,
    set_quadratic_form,
)
from breakeven.learn.trees.settings import GrowerSettings
from breakeven.learn.trees.splitter import find_categorical_split, find_ordered_split
from breakeven.learn.trees.state import GrowerData, Records, SplitBuffers, TreeBuffers

NO_SCORE = -1.0


@compile_kernel
def pop_best_column(columns: Records, min_score: float) -> int:
    """Return the index of the first of `columns` with the maximum score, and clear that score.

    Return -1 if no score exceeds `min_score`.
    """
    best_index = -1
    for index in range(len(columns)):
        if columns[index]["score"] > min_score * TIE_RATIO:
            best_index, min_score = index, columns[index]["score"]
    if best_index >= 0:
        columns[best_index]["score"] = NO_SCORE
    return best_index


@compile_kernel
def find_primary_split(
    data: GrowerData,
    rows: RowIndices,
    stats: FloatArray,
    cache_slot: int,
    min_gain: float,
    settings: GrowerSettings,
    buffers: SplitBuffers,
    tree: TreeBuffers,
) -> bool:
    """Append the best split of a node's `rows` to `tree`, and return whether there is one.

    Under the `TWO_SAMPLE` criterion a column's score is the -log p of its independence test, which
    must be significant. Under the others it is the column's best gain, which must exceed
    `min_gain`.
    """
    columns, histogram, moments = data.columns, buffers.histogram, buffers.moments
    criterion, min_samples_leaf = settings.criterion, settings.min_samples_leaf
    is_conditional = criterion == TWO_SAMPLE
    min_score = min_gain
    test_count = rank = 0
    form_covers_all_rows = False
    # One loop both scores the columns and revisits the best, so that its body is compiled once.
    for iteration in range(len(columns) + settings.max_tries):
        is_scoring, index = iteration < len(columns), iteration
        if is_scoring:
            columns[index]["score"] = NO_SCORE
        else:
            if is_conditional:  # The Sidak correction: 1 - (1 - p)^test_count <= alpha.
                max_p_value = -math.expm1(math.log1p(-settings.alpha) / max(test_count, 1))
                min_score = -math.log(max_p_value)
            index = pop_best_column(columns, min_score)
            if index < 0:
                break
        column = columns[index]
        bin_count, first_bin = column["bin_count"], column["first_bin"]
        if len(rows) >= column["min_cached_rows"]:
            offset = column["cache_offset"] + cache_slot * bin_count
            cached_sums = data.histogram_cache[offset : offset + bin_count]
            entry_count = compress_histogram(cached_sums, histogram)
        else:
            entry_count = build_compact_histogram(
                data.codes[index], bin_count, rows, stats, buffers.accumulator, histogram
            )
        if entry_count < 3:  # A split needs two entries besides `MISSING`.
            continue
        set_present_moments(histogram.sums, moments)

        if is_conditional:
            is_complete = moments[PRESENT, COUNT] == len(rows)
            if not (is_complete and form_covers_all_rows):
                rank = set_quadratic_form(data.codes[index], rows, stats, data.y, moments)
            form_covers_all_rows = is_complete
            if rank == 0:
                continue
            if is_scoring:
                if column["is_text"]:
                    statistic = compute_categorical_statistic(histogram, entry_count, moments)
                    degrees_of_freedom = rank * (entry_count - 2)
                else:
                    values = data.bin_values[first_bin:]
                    statistic = compute_numeric_statistic(histogram, entry_count, values, moments)
                    degrees_of_freedom = rank
                column["score"] = -compute_log_p_value(statistic, degrees_of_freedom)
                test_count += 1
                continue

        if column["is_text"]:
            order = buffers.category_order[: entry_count - 1]
            keys, sort_buffer = buffers.category_keys, buffers.sort_buffer
            gain, prefix_length = find_categorical_split(
                criterion, min_samples_leaf, histogram.sums, order, moments, keys, sort_buffer
            )
        else:
            order = buffers.numeric_order[: entry_count - 1]
            gain, prefix_length = find_ordered_split(
                criterion, min_samples_leaf, histogram.sums, order, moments
            )
        if is_scoring:
            column["score"] = gain
        elif prefix_length > 0:
            if column["is_text"]:
                for position in range(entry_count - 1):
                    buffers.category_keys[order[position]] = 1 if position < prefix_length else -1
            append_split(
                tree, index, column, buffers, entry_count, prefix_length, np.int64(1), gain
            )
            return True
    return False


@compile_kernel
def append_split(
    tree: TreeBuffers,
    column_index: int,
    column: Any,
    buffers: SplitBuffers,
    entry_count: int,
    prefix_length: int,
    low_goes_left: int | np.int64,
    gain: float,
) -> None:
    """Append to `tree` a split on `column`, whose histogram is in `buffers`.

    A numeric column is split after `prefix_length` entries. A category goes left if its entry in
    `buffers.category_keys` is 1, goes right if it is -1, and is omitted if it is 0.
    """
    lengths, codes, directions = tree.lengths[0], buffers.histogram.codes, buffers.category_keys
    split = tree.splits[lengths["splits"]]
    lengths["splits"] += 1
    split["column"], split["gain"], split["low_goes_left"] = column_index, gain, low_goes_left
    split["first_category"] = lengths["categories"]
    if column["is_text"]:
        for entry in range(1, entry_count):
            if directions[entry] != 0:
                tree.categories[lengths["categories"]] = directions[entry] * codes[entry]
                lengths["categories"] += 1
        split["low_bin"] = split["high_bin"] = column["first_bin"]
    else:
        split["low_bin"] = column["first_bin"] + codes[prefix_length]
        split["high_bin"] = column["first_bin"] + codes[prefix_length + 1]
    split["category_count"] = lengths["categories"] - split["first_category"]
