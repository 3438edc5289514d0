"""Compact histograms: one column's histogram in one node, without the empty bins."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from breakeven.common.arrays import FloatArray
from breakeven.learn.core.encoding import MISSING_CODE, Codes
from breakeven.learn.core.histogram import RowIndices, accumulate_column
from breakeven.learn.core.jit import compile_kernel

# The statistics of a row: 1, its weight, then its weighted outcome or weighted class indicators.
COUNT, WEIGHT, OUTCOME = 0, 1, 2

_count_trailing_zeros: Any = trailing_zeros


class CompactHistogram(NamedTuple):
    """An entry for each non-empty bin, in ascending order of code. Entry 0 is always `MISSING`.

    The arrays are reused, so the function that fills them returns the number of valid entries.
    """

    codes: Codes
    sums: FloatArray


class HistogramAccumulator(NamedTuple):
    """A dense histogram with a two-level bitmap of its non-empty bins. All zero between uses."""

    sums: FloatArray
    bin_bitmap: NDArray[np.uint64]  # A bit for each bin.
    word_bitmap: NDArray[np.uint64]  # A bit for each word of `bin_bitmap`.


@compile_kernel
def compress_histogram(sums: FloatArray, histogram: CompactHistogram) -> int:
    """Copy the non-empty bins of the dense `sums` to `histogram`, and return the entry count."""
    entry_count = 0
    for code in range(len(sums)):
        histogram.codes[entry_count] = code
        for stat in range(sums.shape[1]):
            histogram.sums[entry_count, stat] = sums[code, stat]
        entry_count += (sums[code, COUNT] > 0) | (code == MISSING_CODE)
    return entry_count


@compile_kernel
def build_compact_histogram(
    codes: Codes,
    bin_count: int,
    rows: RowIndices,
    stats: FloatArray,
    accumulator: HistogramAccumulator,
    histogram: CompactHistogram,
) -> int:
    """Sum the `stats` of `rows` by their `codes` into `histogram`, and return the entry count.

    The time is proportional to the number of rows, however large `bin_count` is.
    """
    sums, bin_bitmap, word_bitmap = accumulator
    one = np.uint64(1)
    accumulate_column(codes, rows, stats, sums)
    bin_bitmap[0] = word_bitmap[0] = one
    for i in range(len(rows)):
        code = codes[rows[i]]
        bin_bitmap[code >> 6] |= one << np.uint64(code & 63)
        word_bitmap[code >> 12] |= one << np.uint64((code >> 6) & 63)
    entry_count = 0
    for block in range(((bin_count - 1) >> 12) + 1):
        word_bits, word_bitmap[block] = word_bitmap[block], 0
        while word_bits:
            word = (block << 6) + np.int64(_count_trailing_zeros(word_bits))
            word_bits &= word_bits - one
            bin_bits, bin_bitmap[word] = bin_bitmap[word], 0
            while bin_bits:
                bin_code = np.uint32((word << 6) + np.int64(_count_trailing_zeros(bin_bits)))
                bin_bits &= bin_bits - one
                histogram.codes[entry_count] = bin_code
                for stat in range(stats.shape[1]):
                    histogram.sums[entry_count, stat] = sums[bin_code, stat]
                    sums[bin_code, stat] = 0
                entry_count += 1
    return entry_count
