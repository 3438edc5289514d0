"""The arrays that the grower's kernels use. Kernels cannot allocate, so all are allocated here."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from breakeven.common.arrays import FloatArray
from breakeven.learn.core.encoding import Codes, EncodedTable
from breakeven.learn.core.histogram import RowIndices
from breakeven.learn.trees.compact_histogram import (
    COUNT,
    OUTCOME,
    WEIGHT,
    CompactHistogram,
    HistogramAccumulator,
)
from breakeven.learn.trees.criteria import FORM_DIAGONAL, MOMENT_COUNT

Records = NDArray[Any]

GOES_LEFT, UNDECIDED, GOES_RIGHT = 0, 1, 2
# The statistics of a surrogate's histogram: the row count and the weight that the primary split
# sends to each side.
SIDE_STAT_COUNT = 4
LEFT_COUNT, LEFT_WEIGHT, RIGHT_COUNT, RIGHT_WEIGHT = range(SIDE_STAT_COUNT)

COLUMN_DTYPE = np.dtype(
    [
        ("first_bin", "i8"),
        ("bin_count", "i8"),
        ("is_text", "i8"),
        ("needs_surrogates", "i8"),
        # Nodes with at least this many rows cache the column's histogram, for sibling subtraction.
        ("min_cached_rows", "i8"),
        ("cache_offset", "i8"),
        ("score", "f8"),
    ]
)
NODE_DTYPE = np.dtype(
    [
        # The node's rows are `start:end` of the `RowPartition`.
        ("start", "i8"),
        ("end", "i8"),
        ("depth", "i8"),
        ("cache_slot", "i8"),
        ("left", "i8"),  # The left child, or -1 in a leaf. The right child is `left + 1`.
        ("default_left", "i8"),
        # The primary split comes first, and its surrogates follow.
        ("first_split", "i8"),
        ("split_count", "i8"),
        ("weight", "f8"),
        ("risk", "f8"),
    ]
)
SPLIT_DTYPE = np.dtype(
    [
        ("column", "i8"),
        # A numeric split's threshold lies between these two bins.
        ("low_bin", "i8"),
        ("high_bin", "i8"),
        ("low_goes_left", "i8"),
        # A categorical split's range of `TreeBuffers.categories`.
        ("first_category", "i8"),
        ("category_count", "i8"),
        ("gain", "f8"),
    ]
)
LENGTHS_DTYPE = np.dtype([("nodes", "i8"), ("splits", "i8"), ("categories", "i8"), ("stack", "i8")])


class GrowerData(NamedTuple):
    """The encoded training data, with each column's metadata and cached histograms."""

    codes: Codes  # (columns, rows)
    codes_by_row: Codes  # (rows, columns)
    bin_values: FloatArray
    columns: Records
    y: FloatArray
    histogram_cache: FloatArray  # For each column, one histogram for each cache slot.
    cached_columns: RowIndices  # (2, columns): a buffer for column indices and their cache offsets.


class RowPartition(NamedTuple):
    """Row indices and their statistics, ordered so that each node's rows are contiguous."""

    rows: RowIndices
    stats: FloatArray
    sides: NDArray[np.uint8]
    row_buffer: RowIndices
    stats_buffer: FloatArray
    side_stats: FloatArray


class SplitBuffers(NamedTuple):
    """Scratch arrays for the search for one node's splits."""

    accumulator: HistogramAccumulator
    histogram: CompactHistogram
    moments: FloatArray
    numeric_order: NDArray[np.uint32]  # 1, 2, 3, ...: the histogram's entries in ascending order.
    category_order: NDArray[np.uint32]
    sort_buffer: NDArray[np.uint32]
    category_keys: (
        FloatArray  # By histogram entry: sort keys, and afterwards the split's directions.
    )
    category_sides: NDArray[np.uint8]  # By code.


class TreeBuffers(NamedTuple):
    """The partly grown tree. `lengths` holds the length in use of each array."""

    lengths: Records
    nodes: Records
    means: FloatArray  # (nodes, outcomes)
    splits: Records
    categories: NDArray[np.int32]  # +code goes left, and -code goes right.
    stack: NDArray[np.int64]  # The nodes that are still to be processed.


def allocate_grower_data(
    encoded: EncodedTable,
    y: FloatArray,
    row_count: int,
    stat_count: int,
    skips_surrogates: NDArray[Any],
) -> GrowerData:
    """Return the data for a tree on `row_count` rows of `encoded`, with an empty cache.

    `stat_count` is the number of statistics of a row. `skips_surrogates` marks the columns whose
    splits need no surrogates.
    """
    columns = np.zeros(len(encoded.sources), COLUMN_DTYPE)
    bin_counts = np.diff(encoded.offsets)
    columns["first_bin"], columns["bin_count"] = encoded.offsets[:-1], bin_counts
    columns["is_text"], columns["needs_surrogates"] = encoded.is_text, ~skips_surrogates
    # Below `min_cached_rows`, a pass over a node's rows costs less than a pass over the bins.
    # Columns with many bins are never cached, which limits memory to a few bytes for each cell.
    is_cacheable = (bin_counts * stat_count <= row_count // 2) & (bin_counts <= 2**16)
    min_cached_rows = np.where(is_cacheable, (bin_counts + 1) // 2, row_count + 1)
    # The smaller child takes the next slot, so a node in slot s has at most row_count / 2^s rows.
    slot_counts = np.where(
        min_cached_rows <= row_count, np.log2(row_count / min_cached_rows).astype(np.int64) + 2, 0
    )
    cache_ends = np.cumsum(slot_counts * bin_counts)
    columns["min_cached_rows"] = min_cached_rows
    columns["cache_offset"] = cache_ends - slot_counts * bin_counts
    return GrowerData(
        codes=encoded.codes,
        codes_by_row=encoded.row_major_codes,
        bin_values=encoded.values,
        columns=columns,
        y=y,
        histogram_cache=np.zeros((cache_ends[-1], stat_count)),
        cached_columns=np.empty((2, len(columns)), np.uint32),
    )


def allocate_row_partition(
    rows: NDArray[Any], y: FloatArray, weight: FloatArray, class_count: int
) -> RowPartition:
    """Return the root's partition of `rows`. `class_count` is 0 for regression."""
    y, weight = y[rows], weight[rows]
    stats = np.zeros((len(rows), OUTCOME + max(class_count, 1)))
    stats[:, COUNT], stats[:, WEIGHT] = 1, weight
    if class_count:
        stats[np.arange(len(rows)), OUTCOME + y.astype(np.intp)] = weight
    else:
        # Centring keeps the sums accurate, and centring on an observed value keeps integers exact.
        stats[:, OUTCOME] = weight * (y - y[np.abs(y - y.mean()).argmin()])
    return RowPartition(
        rows=rows.astype(np.uint32),
        stats=stats,
        sides=np.empty(len(rows), np.uint8),
        row_buffer=np.empty(len(rows), np.uint32),
        stats_buffer=np.empty_like(stats),
        side_stats=np.empty((len(rows), SIDE_STAT_COUNT)),
    )


def allocate_split_buffers(columns: Records, stat_count: int) -> SplitBuffers:
    """Return buffers large enough for any of `columns`, with `stat_count` statistics a bin."""
    max_bins, max_categories = columns["bin_count"].max(), get_max_categorical_bins(columns)
    shape = (max_bins + 1, max(stat_count, SIDE_STAT_COUNT))
    bin_bitmap, word_bitmap = (np.zeros((max_bins >> shift) + 1, np.uint64) for shift in (6, 12))
    moments = np.zeros((MOMENT_COUNT, stat_count))
    moments[FORM_DIAGONAL] = 1
    return SplitBuffers(
        accumulator=HistogramAccumulator(np.zeros(shape), bin_bitmap, word_bitmap),
        histogram=CompactHistogram(np.empty(max_bins + 1, np.uint32), np.empty(shape)),
        moments=moments,
        numeric_order=np.arange(1, max_bins, dtype=np.uint32),
        category_order=np.empty(max_categories, np.uint32),
        sort_buffer=np.empty(max_categories, np.uint32),
        category_keys=np.empty(max_categories),
        category_sides=np.full(max_categories, UNDECIDED, np.uint8),
    )


def get_max_categorical_bins(columns: Records) -> int:
    """Return the largest bin count among the categorical `columns`, or 0 if there are none."""
    return int((columns["bin_count"] * columns["is_text"]).max())


def allocate_tree_buffers(row_count: int, outcome_count: int) -> TreeBuffers:
    """Return a tree whose only node, the root, holds `row_count` rows and is on the stack."""
    lengths, nodes = np.zeros(1, LENGTHS_DTYPE), np.zeros(1, NODE_DTYPE)
    lengths["nodes"], lengths["stack"], nodes["end"] = 1, 1, row_count
    return TreeBuffers(
        lengths=lengths,
        nodes=nodes,
        means=np.zeros((1, outcome_count)),
        splits=np.zeros(0, SPLIT_DTYPE),
        categories=np.zeros(0, np.int32),
        stack=np.zeros(row_count.bit_length() + 1, np.int64),
    )


def reserve_capacity(tree: TreeBuffers, split_count: int, category_count: int) -> TreeBuffers:
    """Return `tree` with capacity for two more nodes, and for this many splits and categories."""

    def enlarge_array(array: NDArray[Any], min_length: int) -> NDArray[Any]:
        if 3 * min_length <= 2 * len(array):
            return array
        enlarged = np.zeros((2 * min_length + 256, *array.shape[1:]), array.dtype)
        enlarged[: len(array)] = array
        return enlarged

    lengths = tree.lengths[0]
    return tree._replace(
        nodes=enlarge_array(tree.nodes, lengths["nodes"] + 2),
        means=enlarge_array(tree.means, lengths["nodes"] + 2),
        splits=enlarge_array(tree.splits, lengths["splits"] + split_count),
        categories=enlarge_array(tree.categories, lengths["categories"] + category_count),
    )
