"""Ordinal encoding of a table, computed once and reused for many histograms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.fitted import Column
from breakeven.fitted.expressions import to_float_array
from breakeven.fitted.kernels import to_read_only_array
from breakeven.learn.core.base import is_text, to_column_expression
from breakeven.learn.core.jit import compile_kernel
from breakeven.learn.core.threads import use_thread_pool

Codes = NDArray[np.unsignedinteger[Any]]

MISSING_CODE = 0
# A hash table of 2 ** 16 slots fits in the CPU cache. For more distinct values, sorting is faster.
_MAX_HASH_BITS = 16
_MIN_ROWS_FOR_THREADS = 10_000
# Most text columns contain every category in this many leading rows, which saves a full scan.
_HEAD_ROW_COUNT = 4096


@dataclass(frozen=True)
class EncodedTable:
    """A table's columns as codes: `MISSING_CODE` (0), then 1, 2, ... in ascending order of value.

    Code c of column j is bin `offsets[j] + c`, in `values` and in a histogram.
    """

    sources: tuple[Column, ...]
    codes: Codes  # (columns, rows)
    offsets: NDArray[np.int64]  # (columns + 1,)
    values: FloatArray  # (bins,): each bin's maximum; NaN for missing values and categories
    categories: tuple[tuple[str, ...], ...]  # code c is categories[j][c - 1]; empty if j is numeric

    @property
    def is_text(self) -> BoolArray:
        return np.array([source.is_text for source in self.sources])

    @cached_property
    def has_missing(self) -> BoolArray:
        return np.asarray(self.codes.min(axis=1) == MISSING_CODE)

    @cached_property
    def row_major_codes(self) -> NDArray[np.uint16]:
        """`codes` with shape (rows, columns), valid only for columns of at most 65,536 bins."""
        return np.ascontiguousarray(self.codes.T, dtype=np.uint16)

    def get_bin_slice(self, column: int) -> slice:
        """Return the slice of the bins of `column`. Its first bin holds the missing values."""
        return slice(self.offsets[column], self.offsets[column + 1])


def encode_table(frame: pl.DataFrame, max_bins: int | None = None) -> EncodedTable:
    """Return `frame` with a code for each distinct value. NaN and infinities count as missing.

    Codes are uint32. With `max_bins`, a numeric column is merged into at most that many bins of
    about equal frequency (plus its bin of missing values), and codes take the smallest unsigned
    dtype that holds them. Categories are never merged.
    """
    codes = np.empty((frame.width, frame.height), dtype=np.uint32)
    columns = frame.get_columns()

    def encode_column(column: pl.Series, out: Codes) -> tuple[FloatArray, tuple[str, ...]]:
        if is_text(column):
            column_categories = encode_text(column, out)
            return np.full(len(column_categories), np.nan), column_categories
        distinct = encode_numbers(column, out)
        return (distinct if max_bins is None else _merge_bins(distinct, out, max_bins)), ()

    # `values` is filled in place and then shrunk, because concatenation would double the memory.
    values = np.empty(codes.size + frame.width)
    offsets, categories = [0], []
    with use_thread_pool() as pool:
        map_columns = pool.map if frame.height >= _MIN_ROWS_FOR_THREADS else map
        for bin_values, column_categories in map_columns(encode_column, columns, codes):
            start = offsets[-1]
            offsets.append(start + 1 + len(bin_values))
            values[start] = np.nan
            values[start + 1 : offsets[-1]] = bin_values
            categories.append(column_categories)
    values.resize(offsets[-1], refcheck=False)
    if max_bins is not None:
        codes = codes.astype(np.min_scalar_type(np.diff(offsets).max() - 1), copy=False)
    sources = tuple(to_column_expression(column) for column in columns)
    return EncodedTable(
        sources, codes, np.array(offsets, dtype=np.int64), values, tuple(categories)
    )


def encode_text(column: pl.Series, out: Codes) -> tuple[str, ...]:
    """Write the codes of `column` to `out`, and return its categories in ascending order."""
    text = column.cast(pl.String)
    if len(text) <= _HEAD_ROW_COUNT:  # On few rows, Polars' overhead per query dominates.
        cells = text.to_list()
        names = tuple(sorted(set(cells) - {None}))
        code_by_category = {category: code for code, category in enumerate((None, *names))}
        out[:] = [code_by_category[cell] for cell in cells]
        return names
    for sample in (text.head(_HEAD_ROW_COUNT), text):
        categories = sample.unique().drop_nulls().sort()
        enum_column = text.cast(pl.Enum(categories), strict=False)
        if enum_column.null_count() == text.null_count():
            break
    out[:] = (enum_column.to_physical().cast(pl.UInt32) + 1).fill_null(MISSING_CODE).to_numpy()
    return tuple(categories.to_list())


def encode_numbers(column: pl.Series, out: Codes) -> FloatArray:
    """Write the codes of `column` to `out`, and return its distinct values in ascending order."""
    numbers = to_read_only_array(to_float_array(column))
    hash_bits = min(_MAX_HASH_BITS, len(numbers).bit_length() + 2)
    slots, uniques = np.zeros(1 << hash_bits, dtype=np.uint16), np.empty(1 << (hash_bits - 1))
    unique_count = _factorize_numbers(
        numbers, numbers.view(np.uint64), 64 - hash_bits, slots, uniques, out
    )
    if unique_count < 0:
        is_present = ~np.isnan(numbers)
        distinct, inverse = np.unique(numbers[is_present], return_inverse=True)
        out[:] = MISSING_CODE
        out[is_present] = inverse + 1
        return distinct + 0.0  # Adding 0.0 converts -0.0 to 0.0.
    order = np.argsort(uniques[1 : unique_count + 1]) + 1
    sorted_codes = np.zeros(unique_count + 1, dtype=np.uint32)
    sorted_codes[order] = np.arange(1, unique_count + 1)
    _remap_codes(out, sorted_codes)
    return uniques[order] + 0.0


def _merge_bins(distinct: FloatArray, codes: Codes, max_bins: int) -> FloatArray:
    """Merge adjacent `codes` in place into `max_bins` bins or fewer, and return the bins' maxima.

    `distinct` holds the value of each code from 1.
    """
    if len(distinct) <= max_bins:
        return distinct
    row_counts = np.bincount(codes, minlength=len(distinct) + 1)[1:]
    # Counts are capped so that one frequent value, such as zero, does not consume many bins.
    max_count = -(-(row_counts.sum() - row_counts.max()) // max_bins)
    cumulative = np.minimum(row_counts, max_count).cumsum()
    last_indices = np.unique(
        np.searchsorted(cumulative * max_bins, cumulative[-1] * np.arange(1, max_bins + 1))
    )
    merged_codes = np.searchsorted(last_indices, np.arange(len(distinct))) + 1
    _remap_codes(codes, np.append(MISSING_CODE, merged_codes).astype(np.uint32))
    return distinct[last_indices]


@compile_kernel
def _factorize_numbers(
    numbers: FloatArray, bits: Codes, shift: int, slots: Codes, uniques: FloatArray, out: Codes
) -> int:
    """Write codes for `numbers` to `out`, from 1 in order of first appearance.

    `bits` is `numbers` viewed as uint64, and `slots` is a zeroed hash table of 2 ** (64 - `shift`)
    entries (Fibonacci hashing with linear probing). `uniques[code]` receives each code's value.
    Return the number of distinct values, or -1 if `uniques` is full.
    """
    count, mask = 0, np.uint64(len(slots) - 1)
    for row in range(len(numbers)):
        number = numbers[row]
        if np.isnan(number):
            out[row] = MISSING_CODE
            continue
        magnitude = bits[row] << np.uint64(1)  # The sign is dropped because -0.0 equals 0.0.
        mixed = magnitude ^ (magnitude >> np.uint64(32))
        slot = (mixed * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(shift)
        while slots[slot] != 0 and uniques[slots[slot]] != number:
            slot = (slot + np.uint64(1)) & mask
        if slots[slot] == 0:
            count += 1
            if count == len(uniques):
                return -1
            slots[slot], uniques[count] = count, number
        out[row] = slots[slot]
    return count


@compile_kernel
def _remap_codes(codes: Codes, mapping: Codes) -> None:
    for row in range(len(codes)):
        codes[row] = mapping[codes[row]]
