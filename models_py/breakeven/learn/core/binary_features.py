"""A table's binary features: missing-value indicators, category indicators and thresholds.

Each bin of an encoded column defines one feature. The bin of missing values and a category's bin
define their indicators, and a numeric bin defines the test `value <= the bin's maximum`.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.learn.core.encoding import MISSING_CODE, EncodedTable, encode_table
from breakeven.learn.core.histogram import build_histogram

# `min_support` is capped at this fraction of the rows, or a small table would have no features.
MAX_SUPPORT_FRACTION = 0.05


@dataclass(frozen=True)
class BinaryFeatures:
    """The binary features of a table, one per bin of `encoded`.

    Each text column of `encoded` has an extra last bin, which pools its rare categories.
    """

    encoded: EncodedTable
    row_counts: FloatArray  # (bins,): the number of rows in each bin
    is_supported: BoolArray  # (bins,)


def sum_where_true(encoded: EncodedTable, bin_sums: FloatArray) -> FloatArray:
    """Convert `bin_sums`, a histogram of `encoded`, to sums over the rows where a feature holds."""
    true_sums = bin_sums.copy()
    for column in np.flatnonzero(~encoded.is_text).tolist():
        non_missing_sums = true_sums[encoded.get_bin_slice(column)][1:]
        np.cumsum(non_missing_sums, axis=0, out=non_missing_sums)
    return true_sums


def _pool_rare_categories(encoded: EncodedTable, min_row_count: int) -> EncodedTable:
    """Return `encoded` with one bin per text column for categories below `min_row_count` rows."""
    values, categories = [], list(encoded.categories)
    # The pooled bin's code can exceed the maximum of the current dtype by 1.
    codes = encoded.codes.astype(np.min_scalar_type(np.diff(encoded.offsets).max()), copy=False)
    for column, source in enumerate(encoded.sources):
        if not source.is_text:
            values.append(encoded.values[encoded.get_bin_slice(column)])
            continue
        row_counts = np.bincount(codes[column], minlength=len(categories[column]) + 1)
        frequent = np.flatnonzero(row_counts[1:] >= min_row_count)
        new_codes = np.full(len(row_counts), len(frequent) + 1, dtype=codes.dtype)
        new_codes[MISSING_CODE], new_codes[frequent + 1] = (
            MISSING_CODE,
            np.arange(len(frequent)) + 1,
        )
        codes[column] = new_codes[codes[column]]
        categories[column] = tuple(categories[column][index] for index in frequent)
        values.append(np.full(len(frequent) + 2, np.nan))
    offsets = np.cumsum([0, *map(len, values)])
    return EncodedTable(encoded.sources, codes, offsets, np.concatenate(values), tuple(categories))


def build_binary_features(frame: pl.DataFrame, min_support: int, max_bins: int) -> BinaryFeatures:
    """Return the binary features of `frame`, with at most `max_bins` thresholds per column.

    A feature is supported if it is true for at least `min_support` rows and false for as many. For
    a category or a threshold, only the rows where the column is not missing count.
    """
    min_row_count = max(1, min(min_support, int(frame.height * MAX_SUPPORT_FRACTION)))
    encoded = _pool_rare_categories(encode_table(frame, max_bins), min_row_count)
    bin_counts = build_histogram(encoded, np.ones((frame.height, 1)))[:, 0]
    true_counts, missing_bins = sum_where_true(encoded, bin_counts), encoded.offsets[:-1]
    non_missing_counts = frame.height - bin_counts[missing_bins]
    false_counts = np.repeat(non_missing_counts, np.diff(encoded.offsets)) - true_counts
    false_counts[missing_bins] = non_missing_counts
    is_supported = np.minimum(true_counts, false_counts) >= min_row_count
    pooled_bins = encoded.offsets[1:][encoded.is_text] - 1
    is_supported[pooled_bins] = False
    return BinaryFeatures(encoded, bin_counts, is_supported)
