"""Numba kernels for scoring. Their loops over rows are branch-free, so that they vectorize."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from breakeven.common.arrays import FloatArray
from breakeven.common.compilation import compile_function

# A block of this many rows of every input fits in the CPU cache.
BLOCK_ROWS = 512
# Up to this count, a pass over the rows for each breakpoint is faster than a search for each row.
MAX_LINEAR_SCAN_BREAKPOINTS = 32


def to_read_only_array(values: Any) -> FloatArray:
    """Return `values` as a read-only, contiguous float64 array.

    Every array then has one Numba type, so that each kernel is compiled once.
    """
    view = np.ascontiguousarray(values, dtype=np.float64).view()
    view.flags.writeable = False
    return view


@compile_function()
def add_weighted_term(total: FloatArray, weight: float, term: FloatArray) -> None:
    """Add `weight * term` to `total` in place."""
    if len(term) != len(total):
        raise ValueError("`term` must have the same length as `total`.")
    for row in range(len(total)):
        total[row] += weight * term[row]


@compile_function(error_model="numpy")
def evaluate_piecewise_linear(
    x: FloatArray, knots: FloatArray, values: FloatArray, missing: float
) -> FloatArray:
    """Return `np.interp(x, knots, values)`, with `missing` where `x` is NaN."""
    result = np.empty(len(x))
    first, last, last_knot = values[0], values[-1], knots[-1]
    for row in range(len(x)):
        result[row] = missing if np.isnan(x[row]) else last if x[row] >= last_knot else first
    for segment in range(len(knots) - 1):
        low, high, low_value = knots[segment], knots[segment + 1], values[segment]
        slope = (values[segment + 1] - low_value) / (high - low)
        for row in range(len(x)):
            is_inside = (x[row] >= low) & (x[row] < high)
            result[row] = low_value + slope * (x[row] - low) if is_inside else result[row]
    return result


@compile_function()
def evaluate_step_function(
    x: FloatArray, thresholds: FloatArray, values: FloatArray, missing: float
) -> FloatArray:
    """Return `values[np.searchsorted(thresholds, x)]`, with `missing` where `x` is NaN."""
    result = np.empty(len(x))
    first = values[0]
    for row in range(len(x)):
        result[row] = missing if np.isnan(x[row]) else first
    for index in range(len(thresholds)):
        threshold, value_above = thresholds[index], values[index + 1]
        for row in range(len(x)):
            result[row] = value_above if x[row] > threshold else result[row]
    return result


@compile_function()
def traverse_trees(
    features: FloatArray, tree_arrays: Any, total: FloatArray, contributions: FloatArray
) -> None:
    """Add each row's leaf values to `total`, and its path contributions to `contributions`.

    `features` has shape (n_inputs, n_rows), with category codes for text. `contributions` has the
    same shape, or is empty to skip attribution. `tree_arrays` holds the arrays of `Trees` and its
    direction table.

    A block of rows descends a tree together. Each test routes those rows at its node to which it
    applies, and a node that no row reaches is skipped.
    """
    roots, left, right, value, default_left, test_start = tree_arrays[:6]
    test_input, thresholds, low_goes_left, direction_offsets, direction_table = tree_arrays[6:]
    row_nodes = np.empty(BLOCK_ROWS, dtype=np.int32)
    directions = np.empty(BLOCK_ROWS)
    stack_nodes = np.empty(len(left) + 1, dtype=np.int32)
    stack_row_counts = np.empty(len(left) + 1, dtype=np.int32)
    for start in range(0, features.shape[1], BLOCK_ROWS):
        row_count = min(BLOCK_ROWS, features.shape[1] - start)
        stop = start + row_count
        first_row = np.uintp(start)  # An unsigned index needs no check for negative values.
        for root in roots:
            for row in range(row_count):
                row_nodes[row] = root
            stack_nodes[0], stack_row_counts[0], stack_size = root, row_count, 1
            while stack_size:
                stack_size -= 1
                node, unrouted_count = stack_nodes[stack_size], stack_row_counts[stack_size]
                if left[node] < 0:
                    continue
                left_count, node_row_count = 0, unrouted_count
                # The index one past the node's last test stands for its default direction.
                default_test = test_start[node + 1]
                for test in range(test_start[node], default_test + 1):
                    if unrouted_count == 0:
                        break
                    feature = test_input[test if test < default_test else test_start[node]]
                    # A categorical test and the default are encoded as 0 for left and 1 for right.
                    is_numeric = test < default_test and not np.isnan(thresholds[test])
                    if test == default_test:
                        for row in range(row_count):
                            directions[row] = 0.0 if default_left[node] else 1.0
                    elif not is_numeric:
                        offset = direction_offsets[test]
                        max_code = direction_offsets[test + 1] - offset - 1
                        for row in range(row_count):
                            code = np.int64(features[feature, first_row + np.uintp(row)])
                            code = min(code, max_code)
                            directions[row] = direction_table[np.uintp(offset + code)]
                    x = features[feature, start:stop] if is_numeric else directions[:row_count]
                    threshold = thresholds[test] if is_numeric else 0.5
                    is_swapped = is_numeric and not low_goes_left[test]
                    low_child, high_child = (
                        (right[node], left[node]) if is_swapped else (left[node], right[node])
                    )
                    if len(contributions):
                        deltas = value[low_child] - value[node], value[high_child] - value[node]
                        block = contributions[feature, start:stop]
                        _add_edge_contributions(block, row_nodes, node, x, threshold, deltas)
                    low_count, high_count = _route_rows(
                        row_nodes, node, x, threshold, low_child, high_child
                    )
                    left_count += high_count if is_swapped else low_count
                    unrouted_count -= low_count + high_count
                right_count = node_row_count - left_count
                for child, count in ((left[node], left_count), (right[node], right_count)):
                    if count:
                        stack_nodes[stack_size], stack_row_counts[stack_size] = child, count
                        stack_size += 1
            for row in range(row_count):
                total[first_row + np.uintp(row)] += value[np.uint32(row_nodes[row])]


@compile_function(inline="always")
def _route_rows(
    row_nodes: NDArray[np.int32],
    node: int,
    x: FloatArray,
    threshold: float,
    low_child: int,
    high_child: int,
) -> tuple[Any, Any]:
    """Move the rows at `node` to a child, unless `x` is NaN, and return each child's row count."""
    low_count = high_count = np.int32(0)
    for row in range(len(x)):
        current_node = row_nodes[row]
        is_low = (current_node == node) & (x[row] <= threshold)
        is_high = (current_node == node) & (x[row] > threshold)
        row_nodes[row] = low_child if is_low else high_child if is_high else current_node
        low_count, high_count = np.int32(low_count + is_low), np.int32(high_count + is_high)
    return low_count, high_count


@compile_function(inline="always")
def _add_edge_contributions(
    contributions: FloatArray,
    row_nodes: NDArray[np.int32],
    node: int,
    x: FloatArray,
    threshold: float,
    deltas: tuple[float, float],
) -> None:
    low_delta, high_delta = deltas
    for row in range(len(x)):
        delta = low_delta if x[row] <= threshold else high_delta if x[row] > threshold else 0.0
        contributions[row] += delta if row_nodes[row] == node else 0.0
