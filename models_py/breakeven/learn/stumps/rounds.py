"""The compiled boosting rounds of real AdaBoost.MH.

Weights are summed by channel: channel 2k holds class k's negatives, and 2k + 1 its positives.

A round multiplies the weights by one factor for each block and channel. The largest block's factors
go into `BoostingWeights.scales`, which implicitly multiplies all stored weights and sums, so only
the rows of the two smaller blocks are visited. Each column's mode (its most frequent bin) is never
accumulated: its sum is the total minus the other bins' sums.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.learn.core.encoding import MISSING_CODE, Codes
from breakeven.learn.core.histogram import RowIndices
from breakeven.learn.core.jit import compile_kernel
from breakeven.learn.stumps.prefetch import prefetch_element

Int64s = NDArray[np.int64]

BLOCK_COUNT = 3
MISSING_BLOCK, LEFT_BLOCK, RIGHT_BLOCK = range(BLOCK_COUNT)
# Incrementally updated sums lose precision, so they are recomputed once the weights may have
# changed by a factor of e^MAX_LOG_CHANGE.
MAX_LOG_CHANGE = 12.0
# Costs within this relative tolerance are tied, so that the first stump wins despite rounding.
TIE_TOLERANCE = 1e-9
PREFETCH_DISTANCE = 12  # In rows.


class StumpData(NamedTuple):
    """Binary features by column, and also by row in a sparse layout that omits each mode."""

    codes: Codes  # (columns, rows)
    bin_offsets: Int64s  # (columns + 1,)
    is_text: BoolArray  # (columns,)
    mode_codes: Int64s  # (columns,)
    bin_row_counts: FloatArray  # (bins,)
    is_supported: BoolArray  # (bins,)
    row_offsets: Int64s  # (rows + 1,): row i has row_bins[row_offsets[i]:row_offsets[i + 1]].
    row_bins: Codes


class BoostingWeights(NamedTuple):
    """A row's weight for class k is `unscaled[k, row]` times the scale of its channel."""

    unscaled: FloatArray  # (classes, rows)
    is_positive: BoolArray  # (classes, rows)
    scales: FloatArray  # (channels,)
    totals: FloatArray  # (channels,): sums of unscaled weights
    histograms: FloatArray  # (channels, bins): sums of unscaled weights


class RoundBuffers(NamedTuple):
    """Scratch arrays for one round."""

    costs: FloatArray  # (codes of one column,)
    block_by_code: NDArray[np.uint8]  # (codes of one column,)
    block_row_counts: FloatArray  # (blocks,)
    block_weights: FloatArray  # (blocks, channels)
    factors: FloatArray  # (blocks, channels)
    relative_changes: FloatArray  # (channels,)
    selected_rows: RowIndices  # (rows + 1,): branchless selection writes one element past the end.


def allocate_round_buffers(data: StumpData, channel_count: int) -> RoundBuffers:
    max_bins = np.diff(data.bin_offsets).max()
    return RoundBuffers(
        costs=np.empty(max_bins),
        block_by_code=np.empty(max_bins, dtype=np.uint8),
        block_row_counts=np.empty(BLOCK_COUNT),
        block_weights=np.empty((BLOCK_COUNT, channel_count)),
        factors=np.empty((BLOCK_COUNT, channel_count)),
        relative_changes=np.empty(channel_count),
        selected_rows=np.empty(len(data.row_offsets), dtype=np.uint32),
    )


@compile_kernel
def fill_row_bins(
    codes: Codes, bin_offsets: Int64s, mode_codes: Int64s, row_offsets: Int64s, row_bins: Codes
) -> None:
    """Fill `row_offsets` and `row_bins` as in `StumpData`. `row_bins` needs one extra element."""
    stored_count = 0
    for row in range(codes.shape[1]):
        for column in range(len(codes)):
            row_bins[stored_count] = bin_offsets[column] + codes[column, row]
            stored_count += codes[column, row] != mode_codes[column]
        row_offsets[row + 1] = stored_count


@compile_kernel
def add_points(data: StumpData, points: FloatArray, scores: FloatArray) -> None:
    """Add to each row's element of `scores` the `points` of its bins in `data.row_bins`."""
    for row in range(len(scores)):
        total = 0.0
        for index in range(np.uint64(data.row_offsets[row]), np.uint64(data.row_offsets[row + 1])):
            total += points[data.row_bins[index]]
        scores[row] += total


@compile_kernel
def _accumulate_weights(
    data: StumpData,
    weights: BoostingWeights,
    rows: RowIndices,
    retained: float,
    relative_changes: FloatArray,
) -> None:
    """Add the unscaled weights of `rows`, times `relative_changes[channel]`, to the sums.

    Each unscaled weight becomes that change plus `retained` times its previous value.
    """
    unscaled, is_positive, _, totals, histograms = weights
    row_offsets, row_bins = data.row_offsets, data.row_bins
    for position, row in enumerate(rows):
        # The rows are not contiguous, so cache misses would otherwise take most of the time.
        prefetch_offset = row_offsets[rows[min(position + PREFETCH_DISTANCE, len(rows) - 1)]]
        prefetch_element(row_bins, prefetch_offset)
        prefetch_element(row_bins, prefetch_offset + 32)
        start, end = np.uint64(row_offsets[row]), np.uint64(row_offsets[row + 1])
        for k in range(len(unscaled)):
            channel = np.uint64(2 * k + is_positive[k, row])
            change = unscaled[k, row] * relative_changes[channel]
            unscaled[k, row] = retained * unscaled[k, row] + change
            totals[channel] += change
            for index in range(start, end):
                histograms[channel, row_bins[index]] += change


@compile_kernel
def _fill_mode_bin(histogram: FloatArray, mode_code: int, total: float) -> None:
    """Set `histogram[mode_code]` to `total` minus the sum of the column's other bins."""
    histogram[mode_code] = 0.0
    for code in range(len(histogram)):
        total -= histogram[code]
    histogram[mode_code] = total


@compile_kernel
def _find_best_stump(
    data: StumpData, weights: BoostingWeights, costs: FloatArray, epsilon: float
) -> tuple[int, int]:
    """Return the column and code that minimize the sum of sqrt(W+ W-) over blocks and classes.

    Both are -1 if no stump is supported. `epsilon` is added to each W, because otherwise a small
    block without positives would have no cost.
    """
    _, _, scales, totals, histograms = weights
    best_cost, best_column, best_code = np.inf, -1, -1
    for column in range(len(data.codes)):
        start, end = data.bin_offsets[column], data.bin_offsets[column + 1]
        # A numeric stump's left block is cumulative, and a categorical stump's is one category.
        retained = 0.0 if data.is_text[column] else 1.0
        costs[: end - start] = 0.0
        for channel in range(0, len(totals), 2):
            negative, positive = histograms[channel, start:end], histograms[channel + 1, start:end]
            _fill_mode_bin(negative, data.mode_codes[column], totals[channel])
            _fill_mode_bin(positive, data.mode_codes[column], totals[channel + 1])
            scale = np.sqrt(scales[channel] * scales[channel + 1])
            epsilon_negative = epsilon / scales[channel]
            epsilon_positive = epsilon / scales[channel + 1]
            missing_cost = np.sqrt(
                abs(
                    (negative[MISSING_CODE] + epsilon_negative)
                    * (positive[MISSING_CODE] + epsilon_positive)
                )
            )
            present_negative = totals[channel] - negative[MISSING_CODE] + epsilon_negative
            present_positive = totals[channel + 1] - positive[MISSING_CODE] + epsilon_positive
            # The code `MISSING` denotes the stump whose left block is empty.
            left_negative = left_positive = 0.0
            for code in range(len(positive)):
                if code != MISSING_CODE:
                    left_negative = retained * left_negative + negative[code]
                    left_positive = retained * left_positive + positive[code]
                left = (left_negative + epsilon_negative) * (left_positive + epsilon_positive)
                right = (present_negative - left_negative) * (present_positive - left_positive)
                costs[code] += scale * (missing_cost + np.sqrt(abs(left)) + np.sqrt(abs(right)))
        for code in range(end - start):
            if costs[code] < best_cost * (1 - TIE_TOLERANCE) and data.is_supported[start + code]:
                best_cost, best_column, best_code = costs[code], column, code
    return best_column, best_code


@compile_kernel
def _sum_blocks(
    data: StumpData, weights: BoostingWeights, buffers: RoundBuffers, column: int, split_code: int
) -> None:
    """Fill the three `block_` arrays of `buffers` for the stump on `column` at `split_code`."""
    start = data.bin_offsets[column]
    buffers.block_row_counts[:] = 0.0
    buffers.block_weights[:] = 0.0
    for code in range(data.bin_offsets[column + 1] - start):
        is_left = code == split_code if data.is_text[column] else code <= split_code
        block = MISSING_BLOCK if code == MISSING_CODE else LEFT_BLOCK if is_left else RIGHT_BLOCK
        buffers.block_by_code[code] = block
        buffers.block_row_counts[block] += data.bin_row_counts[start + code]
        for channel in range(len(weights.scales)):
            weight = weights.scales[channel] * weights.histograms[channel, start + code]
            buffers.block_weights[block, channel] += weight


@compile_kernel
def _add_votes(
    buffers: RoundBuffers, points: FloatArray, learning_rate: float, epsilon: float
) -> float:
    """Add the blocks' votes to one column's `points`, and return the maximum absolute vote.

    This also fills `buffers.factors`.
    """
    max_vote = 0.0
    for block in range(BLOCK_COUNT):
        block_weights, factors = buffers.block_weights[block], buffers.factors[block]
        for k in range(len(points)):
            odds = (abs(block_weights[2 * k + 1]) + epsilon) / (abs(block_weights[2 * k]) + epsilon)
            vote = learning_rate * 0.5 * np.log(odds)
            factors[2 * k], factors[2 * k + 1] = np.exp(vote), np.exp(-vote)
            max_vote = max(max_vote, abs(vote))
            for code in range(points.shape[1]):
                if buffers.block_by_code[code] == block:
                    points[k, code] += vote
    return max_vote


@compile_kernel
def _reweight_rows(
    data: StumpData, weights: BoostingWeights, buffers: RoundBuffers, rows: RowIndices, column: int
) -> None:
    """Multiply each block's `weights` by its factors, visiting only the smaller blocks' `rows`."""
    _, block_by_code, block_row_counts, _, factors, relative_changes, selected_rows = buffers
    largest_block, codes = 0, data.codes[column]
    for block in range(BLOCK_COUNT):
        if block_row_counts[block] > block_row_counts[largest_block]:
            largest_block = block
    for block in range(BLOCK_COUNT):
        if block == largest_block or block_row_counts[block] == 0:
            continue
        selected_count = np.uint64(0)
        for row in rows:
            selected_rows[selected_count] = row
            selected_count += np.uint64(block_by_code[codes[row]] == block)
        for channel in range(len(relative_changes)):
            relative_factor = factors[block, channel] / factors[largest_block, channel]
            relative_changes[channel] = relative_factor - 1
        _accumulate_weights(data, weights, selected_rows[:selected_count], 1.0, relative_changes)
    for channel in range(len(relative_changes)):
        weights.scales[channel] *= factors[largest_block, channel]


@compile_kernel
def run_rounds(
    data: StumpData,
    weights: BoostingWeights,
    buffers: RoundBuffers,
    rows: RowIndices,
    points: FloatArray,
    max_rounds: int,
    learning_rate: float,
    smoothing: float,
) -> int:
    """Add the votes of up to `max_rounds` stumps on `rows` to `points`, of shape (classes, bins).

    `weights` must have scales of 1 and sums of 0, and `smoothing` is a fraction of the total
    weight. Return the number of rounds completed, which is less than `max_rounds` if the caller
    must recompute the weights.
    """
    buffers.relative_changes[:] = 1.0
    _accumulate_weights(data, weights, rows, 0.0, buffers.relative_changes)
    log_change = 0.0
    for completed_rounds in range(max_rounds):
        if log_change > MAX_LOG_CHANGE:
            return completed_rounds
        epsilon = 0.0
        for channel in range(len(weights.scales)):
            epsilon += smoothing * weights.scales[channel] * weights.totals[channel]
        column, split_code = _find_best_stump(data, weights, buffers.costs, epsilon)
        if column < 0:
            break
        _sum_blocks(data, weights, buffers, column, split_code)
        column_points = points[:, data.bin_offsets[column] : data.bin_offsets[column + 1]]
        log_change += 2 * _add_votes(buffers, column_points, learning_rate, epsilon)
        _reweight_rows(data, weights, buffers, rows, column)
    return max_rounds
