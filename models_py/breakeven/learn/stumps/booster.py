"""The state of one boosting run, which can be scored between rounds and then continued."""

from typing import Any

import numpy as np

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.learn.core.binary_features import BinaryFeatures
from breakeven.learn.stumps.rounds import (
    BoostingWeights,
    StumpData,
    add_points,
    allocate_round_buffers,
    fill_row_bins,
    run_rounds,
)


def build_stump_data(features: BinaryFeatures) -> StumpData:
    """Return `features` in the layouts that the boosting kernels read."""
    encoded, bin_row_counts = features.encoded, features.row_counts
    column_count, row_count = encoded.codes.shape
    mode_codes = np.array(
        [bin_row_counts[encoded.get_bin_slice(column)].argmax() for column in range(column_count)]
    )
    stored_count = encoded.codes.size - int(bin_row_counts[encoded.offsets[:-1] + mode_codes].sum())
    # Nearly all tables get the same dtype, because each dtype compiles the kernels again.
    dtype = np.uint16 if len(bin_row_counts) < 2**16 else np.uint32
    codes: Any = encoded.codes.astype(dtype, copy=False)
    row_offsets = np.zeros(row_count + 1, dtype=np.int64)
    row_bins = np.empty(stored_count + 1, dtype=codes.dtype)
    fill_row_bins(codes, encoded.offsets, mode_codes, row_offsets, row_bins)
    return StumpData(
        codes=codes,
        bin_offsets=encoded.offsets,
        is_text=encoded.is_text,
        mode_codes=mode_codes,
        bin_row_counts=bin_row_counts,
        is_supported=features.is_supported,
        row_offsets=row_offsets,
        row_bins=row_bins,
    )


class StumpBooster:
    """Stumps fitted to the rows that `is_training` marks. `is_positive` is (rows, classes).

    `intercepts`, of shape (classes,), and `points`, of shape (classes, bins), are sums of votes.
    Votes and margins are on AdaBoost's scale, which is half the log-odds.
    """

    def __init__(
        self,
        data: StumpData,
        is_positive: BoolArray,
        weight: FloatArray,
        is_training: BoolArray,
        learning_rate: float,
        smoothing: float,
    ) -> None:
        self._data, self._learning_rate = data, float(learning_rate)
        self._training_rows = np.flatnonzero(is_training).astype(np.uint32)
        self._is_positive = np.ascontiguousarray(is_positive.T)
        self._weight = weight * is_training / weight[is_training].mean()
        self._smoothing = smoothing / self._is_positive[:, is_training].size
        # Starting from the base rates saves the rounds that would otherwise learn them.
        positive_weight = self._is_positive @ self._weight
        negative_weight = len(self._training_rows) - positive_weight
        self.intercepts = 0.5 * np.log((positive_weight + 0.5) / (negative_weight + 0.5))
        self.points = np.zeros((len(self.intercepts), len(data.bin_row_counts)))
        self._margins = np.repeat(self.intercepts[:, None], len(weight), axis=1)
        self._buffers = allocate_round_buffers(data, 2 * len(self.intercepts))
        self._completed_rounds = 0

    def boost_to_round(self, round_count: int) -> FloatArray:
        """Boost until `round_count` rounds are complete, and return the log-odds of all rows.

        The result has shape (rows, classes), and includes the rows outside the training set.
        """
        while self._completed_rounds < round_count:
            self._completed_rounds += run_rounds(
                self._data,
                self._compute_weights(),
                self._buffers,
                self._training_rows,
                self.points,
                round_count - self._completed_rounds,
                self._learning_rate,
                self._smoothing,
            )
            self._update_margins()
        return 2 * self._margins.T

    def _compute_weights(self) -> BoostingWeights:
        exponents = np.where(self._is_positive, -self._margins, self._margins)
        exponents[:, self._weight == 0] = -np.inf
        unscaled = self._weight * np.exp(exponents - exponents.max())
        channel_count = 2 * len(self.intercepts)
        return BoostingWeights(
            unscaled=unscaled,
            is_positive=self._is_positive,
            scales=np.ones(channel_count),
            totals=np.zeros(channel_count),
            histograms=np.zeros((channel_count, self.points.shape[1])),
        )

    def _update_margins(self) -> None:
        offsets = self._data.bin_offsets
        for intercept, points, margins in zip(
            self.intercepts, self.points, self._margins, strict=True
        ):
            mode_points = points[offsets[:-1] + self._data.mode_codes]
            margins[:] = intercept + mode_points.sum()
            add_points(self._data, points - np.repeat(mode_points, np.diff(offsets)), margins)
