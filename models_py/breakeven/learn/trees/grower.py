"""The tree grower that all tree estimators share.

It grows depth first, smaller child first. Only the smaller child's histograms are built from rows;
the larger child's come from sibling subtraction.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from breakeven.common.arrays import FloatArray
from breakeven.learn.core.encoding import MISSING_CODE, EncodedTable
from breakeven.learn.core.histogram import RowIndices, accumulate_row_major
from breakeven.learn.core.jit import compile_kernel
from breakeven.learn.trees.compact_histogram import OUTCOME, WEIGHT
from breakeven.learn.trees.criteria import NODE, SQUARED_ERROR
from breakeven.learn.trees.grown_tree import GrownTree
from breakeven.learn.trees.settings import GrowerSettings
from breakeven.learn.trees.split_search import find_primary_split
from breakeven.learn.trees.state import (
    GOES_LEFT,
    GOES_RIGHT,
    UNDECIDED,
    GrowerData,
    RowPartition,
    SplitBuffers,
    TreeBuffers,
    allocate_grower_data,
    allocate_row_partition,
    allocate_split_buffers,
    allocate_tree_buffers,
    get_max_categorical_bins,
    reserve_capacity,
)
from breakeven.learn.trees.surrogates import SplitSides, append_surrogates

# A gain below this fraction of its node's squared error or weight is rounding error.
_MIN_RELATIVE_GAIN = 1e-11


def grow_tree(
    encoded: EncodedTable,
    y: FloatArray,
    weight: FloatArray,
    class_count: int,
    settings: GrowerSettings,
    rows: NDArray[np.integer] | None = None,
) -> GrownTree:
    """Grow a tree that predicts `y` from `encoded`, under the sampling weights `weight`.

    `y` holds numbers if `class_count` is 0, and otherwise class codes from 0. A tree grown on a
    subset of `rows` is only for scoring the other rows of `encoded`, so its splits on numeric
    columns without missing values get no surrogates.
    """
    skips_surrogates = np.zeros(len(encoded.sources), dtype=bool)
    if rows is None:
        rows = np.arange(len(y))
    elif settings.max_surrogates:
        skips_surrogates = ~encoded.is_text & ~encoded.has_missing
    y = np.array(y, dtype=np.float64)
    partition = allocate_row_partition(rows, y, weight, class_count)
    stat_count = partition.stats.shape[1]
    data = allocate_grower_data(encoded, y, len(rows), stat_count, skips_surrogates)
    buffers = allocate_split_buffers(data.columns, stat_count)
    tree = allocate_tree_buffers(len(rows), stat_count - OUTCOME)
    splits_per_node = 1 + min(settings.max_surrogates, len(data.columns) - 1)
    categories_per_node = splits_per_node * get_max_categorical_bins(data.columns)
    _accumulate_histograms(data, partition.rows, partition.stats, len(rows), 0, np.True_)
    while tree.lengths[0]["stack"]:
        tree = reserve_capacity(tree, splits_per_node, categories_per_node)
        _split_nodes(data, partition, settings, buffers, tree, splits_per_node, categories_per_node)
    return GrownTree.from_buffers(encoded, partition.rows, tree)


@compile_kernel
def _split_nodes(
    data: GrowerData,
    partition: RowPartition,
    settings: GrowerSettings,
    buffers: SplitBuffers,
    tree: TreeBuffers,
    splits_per_node: int,
    categories_per_node: int,
) -> None:
    """Process nodes from the stack of `tree`, until it is empty or `tree` lacks capacity."""
    lengths, nodes, category_sides = tree.lengths[0], tree.nodes, buffers.category_sides
    while (
        lengths["stack"] > 0
        and lengths["nodes"] + 2 <= len(nodes)
        and lengths["splits"] + splits_per_node <= len(tree.splits)
        and lengths["categories"] + categories_per_node <= len(tree.categories)
    ):
        lengths["stack"] -= 1
        node_index = tree.stack[lengths["stack"]]
        node = nodes[node_index]
        start, end, slot = node["start"], node["end"], node["cache_slot"]
        rows, stats = partition.rows[start:end], partition.stats[start:end]
        mean, sums = tree.means[node_index], buffers.moments[NODE]
        squared_error = _set_node_statistics(
            rows, stats, data.y, settings.uses_misclassification, node, mean, sums
        )
        node["left"], node["first_split"] = -1, lengths["splits"]
        if (
            len(rows) < max(settings.min_samples_split, 2 * settings.min_samples_leaf)
            or node["depth"] >= settings.max_depth
            or node["risk"] <= max(settings.min_risk, 0.0)
        ):
            continue
        gain_scale = squared_error if settings.criterion == SQUARED_ERROR else node["weight"]
        min_gain = _MIN_RELATIVE_GAIN * gain_scale
        if not find_primary_split(data, rows, stats, slot, min_gain, settings, buffers, tree):
            continue

        # Apply the primary split, and build the histograms of its smaller side.
        primary = tree.splits[node["first_split"]]
        row_sides = partition.sides[start:end]
        for i in range(start, end):
            partition.sides[i] = UNDECIDED
        _apply_split(data, primary, tree.categories, rows, row_sides, category_sides)
        sides = _partition_rows(partition, start, end)
        left_end, right_start = sides.left_end, sides.right_start
        first, last = (start, left_end) if sides.is_left_cached else (right_start, end)
        child_rows, child_stats = partition.rows[first:last], partition.stats[first:last]
        _accumulate_histograms(data, child_rows, child_stats, len(rows), slot + 1, np.bool_(True))

        # Route the undecided rows by the surrogates, and then by the majority rule.
        if splits_per_node > 1 and data.columns[primary["column"]]["needs_surrogates"]:
            append_surrogates(data, partition, node, sides, splits_per_node - 1, buffers, tree)
        node["split_count"] = lengths["splits"] - node["first_split"]
        node["default_left"] = sides.left_weight >= sides.right_weight
        undecided_rows = partition.rows[left_end:right_start]
        row_sides = partition.sides[left_end:right_start]
        for i in range(len(row_sides)):
            row_sides[i] = UNDECIDED
        for split_index in range(node["first_split"] + 1, lengths["splits"]):
            surrogate = tree.splits[split_index]
            _apply_split(
                data, surrogate, tree.categories, undecided_rows, row_sides, category_sides
            )
        # Keep this outside the loop: LLVM 22 miscompiles a conditional read of the record there,
        # on processors with AVX-512.
        majority_side = GOES_LEFT if node["default_left"] else GOES_RIGHT
        for i in range(len(row_sides)):
            if row_sides[i] == UNDECIDED:
                row_sides[i] = majority_side
        boundary = _partition_rows(partition, left_end, right_start).left_end
        first, last = (left_end, boundary) if sides.is_left_cached else (boundary, right_start)
        child_rows, child_stats = partition.rows[first:last], partition.stats[first:last]
        _accumulate_histograms(data, child_rows, child_stats, len(rows), slot + 1, np.bool_(False))

        is_left_smaller = boundary - start <= end - boundary
        _subtract_histograms(data, len(rows), slot, is_left_smaller != sides.is_left_cached)
        _push_children(tree, node, boundary, is_left_smaller)


@compile_kernel
def _set_node_statistics(
    rows: RowIndices,
    stats: FloatArray,
    y: FloatArray,
    uses_misclassification: bool,
    node: Any,
    mean: FloatArray,
    sums: FloatArray,
) -> float:
    """Set `mean`, `sums` and the weight and risk of `node`, and return its squared error."""
    for stat in range(len(sums)):
        total = 0.0
        for i in range(len(rows)):
            total += stats[i, stat]
        sums[stat] = total
    node["weight"] = weight = sums[WEIGHT]
    squared_error = max_class_weight = 0.0
    if len(mean) == 1:
        # Summing deviations from one row's value gives a constant node an exact mean and no error.
        origin, deviation_sum = y[rows[0]], 0.0
        for i in range(len(rows)):
            deviation_sum += stats[i, WEIGHT] * (y[rows[i]] - origin)
        mean[0] = centre = origin + deviation_sum / weight
        for i in range(len(rows)):
            residual = y[rows[i]] - centre
            squared_error += stats[i, WEIGHT] * residual * residual
        node["risk"] = squared_error
        return squared_error
    for k in range(len(mean)):
        mean[k] = sums[OUTCOME + k] / weight
        squared_error += sums[OUTCOME + k] * (1 - mean[k])
        max_class_weight = max(max_class_weight, sums[OUTCOME + k])
    node["risk"] = weight - max_class_weight if uses_misclassification else squared_error
    return squared_error


@compile_kernel
def _apply_split(
    data: GrowerData,
    split: Any,
    categories: NDArray[np.int32],
    rows: RowIndices,
    row_sides: NDArray[np.uint8],
    category_sides: NDArray[np.uint8],
) -> None:
    """Set `row_sides` for each of the undecided `rows` whose value `split` can route."""
    codes, column = data.codes[split["column"]], data.columns[split["column"]]
    first_category = split["first_category"]
    signed_codes = categories[first_category : first_category + split["category_count"]]
    for i in range(len(signed_codes)):
        category_sides[abs(signed_codes[i])] = GOES_LEFT if signed_codes[i] > 0 else GOES_RIGHT
    max_low_code = split["low_bin"] - column["first_bin"]
    low_goes_left = split["low_goes_left"] != 0
    for i in range(len(rows)):
        code = codes[rows[i]]
        if row_sides[i] == UNDECIDED and code != MISSING_CODE:
            if len(signed_codes):
                row_sides[i] = category_sides[code]
            else:
                row_sides[i] = GOES_LEFT if (code <= max_low_code) == low_goes_left else GOES_RIGHT
    for i in range(len(signed_codes)):
        category_sides[abs(signed_codes[i])] = UNDECIDED


@compile_kernel
def _partition_rows(partition: RowPartition, start: int, end: int) -> SplitSides:
    """Stably reorder rows `start:end` of `partition` by side, and return the sides' bounds."""
    rows, stats, row_sides, row_buffer, stats_buffer, _ = partition
    left_end, right_start = start, end
    left_weight = right_weight = 0.0
    for i in range(start, end):
        is_left, is_right = row_sides[i] == GOES_LEFT, row_sides[i] == GOES_RIGHT
        left_end += is_left
        right_start -= is_right
        left_weight += is_left * stats[i, WEIGHT]
        right_weight += is_right * stats[i, WEIGHT]
    next_left, next_undecided, next_right = start, left_end, right_start
    for i in range(start, end):
        is_left, is_right = row_sides[i] == GOES_LEFT, row_sides[i] == GOES_RIGHT
        destination = np.uint64(
            next_left if is_left else next_right if is_right else next_undecided
        )
        next_left += is_left
        next_right += is_right
        next_undecided += is_left == is_right
        row_buffer[destination] = rows[i]
        for stat in range(stats.shape[1]):
            stats_buffer[destination, stat] = stats[i, stat]
    for i in range(start, end):
        rows[i] = row_buffer[i]
        for stat in range(stats.shape[1]):
            stats[i, stat] = stats_buffer[i, stat]
    is_left_cached = left_end - start <= end - right_start
    return SplitSides(left_end, right_start, left_weight, right_weight, is_left_cached)


@compile_kernel
def _accumulate_histograms(
    data: GrowerData,
    rows: RowIndices,
    stats: FloatArray,
    node_row_count: int,
    slot: int,
    reset: np.bool_,
) -> None:
    """Add the `stats` of `rows` to the histograms in cache `slot`, after zeroing them if `reset`.

    Only the columns that a node of `node_row_count` rows caches are updated.
    """
    indices, offsets, cached_count = data.cached_columns[0], data.cached_columns[1], 0
    for index in range(len(data.columns) if len(rows) else 0):
        column = data.columns[index]
        if node_row_count >= column["min_cached_rows"]:
            offset = column["cache_offset"] + slot * column["bin_count"]
            indices[cached_count], offsets[cached_count] = index, offset
            cached_count += 1
            sums = data.histogram_cache[offset : offset + column["bin_count"]]
            if reset:
                for code in range(len(sums)):
                    for stat in range(sums.shape[1]):
                        sums[code, stat] = 0
    accumulate_row_major(
        data.codes_by_row, indices[:cached_count], offsets, rows, stats, data.histogram_cache
    )


@compile_kernel
def _subtract_histograms(data: GrowerData, node_row_count: int, slot: int, swap: bool) -> None:
    """Subtract the histograms in `slot + 1` from those in `slot`, and exchange them if `swap`."""
    for index in range(len(data.columns)):
        column = data.columns[index]
        if node_row_count >= column["min_cached_rows"]:
            offset = column["cache_offset"] + slot * column["bin_count"]
            parent = data.histogram_cache[offset:]
            child = data.histogram_cache[offset + column["bin_count"] :]
            for code in range(column["bin_count"]):
                for stat in range(parent.shape[1]):
                    parent[code, stat] -= child[code, stat]
                    if swap:
                        difference = parent[code, stat]
                        parent[code, stat], child[code, stat] = child[code, stat], difference


@compile_kernel
def _push_children(tree: TreeBuffers, node: Any, boundary: int, is_left_smaller: bool) -> None:
    """Add the children of `node`, divided at row `boundary`, and push the smaller one last."""
    lengths = tree.lengths[0]
    node["left"] = lengths["nodes"]
    for is_right in range(2):
        child = tree.nodes[node["left"] + is_right]
        is_smaller = is_left_smaller != is_right
        child["start"] = boundary if is_right else node["start"]
        child["end"] = node["end"] if is_right else boundary
        child["depth"], child["cache_slot"] = node["depth"] + 1, node["cache_slot"] + is_smaller
        tree.stack[lengths["stack"] + is_smaller] = node["left"] + is_right
    lengths["nodes"] += 2
    lengths["stack"] += 2
