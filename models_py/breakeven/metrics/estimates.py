"""Estimates with influence functions, so that two models can be compared on the same people."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from breakeven.common.arrays import FloatArray

# The half-width of a 90% normal interval, in standard errors.
Z90 = NormalDist().inv_cdf(0.95)


def sum_squared_cluster_totals(
    terms: FloatArray, cluster_index: NDArray[np.integer] | None
) -> float:
    """Return the cluster-robust variance of the sum of `terms`, whose expected values are 0.

    With no `cluster_index`, each term is a cluster.
    """
    totals = terms if cluster_index is None else np.bincount(cluster_index, terms)
    return float(totals @ totals)


@dataclass(frozen=True)
class Estimate:
    """A statistic and each person's influence on it. A difference of two has a paired error."""

    value: float
    influence: FloatArray
    # Each person's standard deviation under the null hypothesis that their contact breaks even.
    # Without this floor, a sample with no responder or no large gift would show a certain loss.
    # It is signed, so that in a difference the people whom both policies contact cancel.
    null_sd: FloatArray | float = 0.0

    @classmethod
    def from_terms(
        cls, terms: FloatArray, person_index: NDArray[np.integer], null_sd: FloatArray | None = None
    ) -> "Estimate":
        """Estimate the sum of `terms`, clustering them and each row's `null_sd` by person."""
        totals = np.bincount(person_index, terms)
        floor = 0.0 if null_sd is None else np.bincount(person_index, null_sd).astype(np.float64)
        return cls(float(totals.sum()), totals - totals.mean(), floor)

    @property
    def standard_error(self) -> float:
        """The limit of a bootstrap over people, or the error under the null if that is larger."""
        return float(max(np.linalg.norm(self.influence), np.linalg.norm(self.null_sd)))

    @property
    def interval(self) -> tuple[float, float, float]:
        """The value, and the lower and upper bounds of its 90% interval."""
        half_width = Z90 * self.standard_error
        return self.value, self.value - half_width, self.value + half_width

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value + other.value, self.influence + other.influence, self.null_sd + other.null_sd
        )

    def __mul__(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.influence * factor, self.null_sd * factor)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    def is_within_one_error(self, best: "Estimate") -> bool:
        """Return whether this is at most one paired standard error below `best`."""
        shortfall = best - self
        return shortfall.value <= shortfall.standard_error + 1e-9 * abs(best.value)
