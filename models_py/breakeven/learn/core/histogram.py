"""Histograms: sums of per-row statistics in each bin of an encoded table."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from breakeven.common.arrays import FloatArray
from breakeven.learn.core.encoding import Codes, EncodedTable
from breakeven.learn.core.jit import compile_kernel

RowIndices = NDArray[np.uint32]


def build_histogram(encoded: EncodedTable, stats: FloatArray) -> FloatArray:
    """Return the sums of `stats` (rows, width) in each bin of `encoded`, as (bins, width)."""
    rows = np.arange(len(stats), dtype=np.uint32)
    sums = np.zeros((encoded.offsets[-1], stats.shape[1]))
    contiguous_stats = np.ascontiguousarray(stats, np.float64)
    accumulate_table(encoded.codes, encoded.offsets, rows, contiguous_stats, sums)
    return sums


def _define_vector_add(_: Any, sums: Any, code: Any, stats: Any, row: Any, width: Any) -> Any:
    """Define the intrinsic `sums[code, :width] += stats[row, :width]` as one SIMD addition."""
    if not all(array.dtype == types.float64 and array.layout == "C" for array in (sums, stats)):
        return None

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), width.literal_value)
        pointers = []
        for i in (0, 2):  # `sums` and `stats` are each followed by their row index.
            array = context.make_array(signature.args[i])(context, builder, arguments[i])
            index = context.cast(builder, arguments[i + 1], signature.args[i + 1], types.intp)
            start = builder.gep(
                array.data, [builder.mul(index, builder.extract_value(array.shape, 1))]
            )
            pointers.append(builder.bitcast(start, vector.as_pointer()))
        total = builder.fadd(*(builder.load(pointer, align=8) for pointer in pointers))
        builder.store(total, pointers[0], align=8)

    return types.void(sums, code, stats, row, width), generate_code


_add_row: Any = intrinsic(prefer_literal=True)(_define_vector_add)


@compile_kernel
def accumulate_row_major(
    codes: Codes,
    columns: RowIndices,
    first_bins: RowIndices,
    rows: RowIndices,
    stats: FloatArray,
    sums: FloatArray,
) -> None:
    """Apply `accumulate_column` to `columns` of `codes`, which has shape (rows, columns).

    The bins of `columns[j]` start at `sums[first_bins[j]]`, and `stats` is ordered like `rows`. For
    scattered rows this reads one or two cache lines per row; `accumulate_column` reads one per
    cell.
    """
    width = stats.shape[1]
    for i in range(len(rows)):
        row_codes = codes[rows[i]]
        if width == 3:
            for j in range(len(columns)):
                _add_row(sums, first_bins[j] + row_codes[columns[j]], stats, i, 3)
        elif width == 4:
            for j in range(len(columns)):
                _add_row(sums, first_bins[j] + row_codes[columns[j]], stats, i, 4)
        else:
            for j in range(len(columns)):
                bin_index = first_bins[j] + row_codes[columns[j]]
                for k in range(width):
                    sums[bin_index, k] += stats[i, k]


@compile_kernel
def accumulate_table(
    codes: Codes, offsets: NDArray[np.int64], rows: RowIndices, stats: FloatArray, sums: FloatArray
) -> None:
    """Apply `accumulate_column` with `rows` and `stats` to every column of `codes`.

    `sums` has shape (bins, width), and the bins of column j start at `offsets[j]`.
    """
    for column in range(len(codes)):
        accumulate_column(codes[column], rows, stats, sums[offsets[column] : offsets[column + 1]])


@compile_kernel
def accumulate_column(codes: Codes, rows: RowIndices, stats: FloatArray, sums: FloatArray) -> None:
    """Add `stats[i]` to `sums[codes[rows[i]]]` for each i: `stats` is ordered like `rows`."""
    # The common widths use one SIMD addition per row, which needs a compile-time constant width.
    width = stats.shape[1]
    if width == 2:
        for i in range(len(rows)):
            _add_row(sums, codes[rows[i]], stats, i, 2)
    elif width == 3:
        for i in range(len(rows)):
            _add_row(sums, codes[rows[i]], stats, i, 3)
    elif width == 4:
        for i in range(len(rows)):
            _add_row(sums, codes[rows[i]], stats, i, 4)
    else:
        for i in range(len(rows)):
            code = codes[rows[i]]
            for k in range(width):
                sums[code, k] += stats[i, k]
