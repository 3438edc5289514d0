"""The estimation error of an uplift model, in the form that a forecast of any list can read."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from breakeven.common.arrays import FloatArray

BIN_COUNT = 20


class UpliftError(BaseModel):
    """Posterior draws of the mean error of `expected_value`, in each of its quantile bins."""

    # The upper bound of each bin but the last.
    thresholds: list[float]
    # Shape (draws, bins).
    mean_errors: list[list[float]]

    @classmethod
    def from_draws(cls, estimate: FloatArray, draws: FloatArray) -> Self:
        """Summarize `draws`, of shape (draws, rows), about each row's `estimate`."""
        quantiles = np.quantile(estimate, np.arange(1, BIN_COUNT + 1) / BIN_COUNT, method="lower")
        thresholds = np.unique(quantiles)[:-1]
        bins = np.searchsorted(thresholds, estimate)
        errors = [np.bincount(bins, draw - estimate) / np.bincount(bins) for draw in draws]
        return cls(thresholds=thresholds.tolist(), mean_errors=np.array(errors).tolist())

    def compute_total_sd(self, expected_values: ArrayLike, response_values: ArrayLike = 1) -> float:
        """Return the posterior standard deviation of the sum of a list's `expected_values`.

        If the model has no amounts, `response_values` are the factors that converted it to money.
        """
        values, factors = np.broadcast_arrays(expected_values, response_values)
        bins = np.searchsorted(self.thresholds, values / np.where(factors == 0, 1, factors))
        totals = np.array(self.mean_errors) @ np.bincount(bins, factors, len(self.thresholds) + 1)
        return float(np.sqrt(np.mean(totals**2)))
