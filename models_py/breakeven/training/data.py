"""The training set of a campaign's model."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from breakeven.common.arrays import BoolArray, FloatArray

# The number of gifts of similar amounts that share a stratum.
GIFTS_PER_STRATUM = 10


@dataclass(frozen=True)
class TrainingData:
    """Past contacts: their features, their outcomes, and the groups that they belong to."""

    X: pl.DataFrame
    # Shape (rows, responses).
    has_responded: BoolArray
    weight: FloatArray
    # 0 for no response. None if responses have no amounts.
    amount: FloatArray | None = None
    # None if every person has exactly one row.
    person_index: NDArray[Any] | None = None
    # 0 is the control group, and treated arms count from 1. None with no randomized treatment.
    arm: NDArray[np.intp] | None = None
    # 0 is the oldest. None for a single campaign.
    campaign_index: NDArray[np.intp] | None = None
    # None unless several campaigns sent several offers.
    offer_index: NDArray[np.intp] | None = None

    def select_rows(self, mask: BoolArray) -> Self:
        """Return the rows for which `mask` is true."""
        if mask.all():
            return self
        arrays = {
            name: values[mask]
            for name, values in vars(self).items()
            if isinstance(values, np.ndarray)
        }
        return replace(self, X=self.X.filter(mask), **arrays)

    def split_by_response(self) -> list[Self]:
        """Return one training set for each response, with that response as its only label."""
        return [
            replace(self, has_responded=self.has_responded[:, [index]])
            for index in range(self.response_count)
        ]

    def fit_estimator(self, estimator: Any, y: Any) -> Any:
        """Fit `estimator` to `y`, passing `sample_weight` and `groups` if it accepts them."""
        from sklearn.utils.validation import has_fit_parameter

        optional = {"sample_weight": self.weight, "groups": self.person_index}
        accepted = {
            name: values for name, values in optional.items() if has_fit_parameter(estimator, name)
        }
        return estimator.fit(self.X, y, **accepted)

    @property
    def response_count(self) -> int:
        return int(self.has_responded.shape[1])

    @property
    def has_control(self) -> bool:
        return self.arm is not None and not self.arm.all()

    @property
    def outcome(self) -> FloatArray:
        """Each row's amount or, with no amounts, 1 if it has the first response."""
        return self.has_responded[:, 0].astype(np.float64) if self.amount is None else self.amount

    @property
    def response_pattern(self) -> NDArray[np.int64]:
        """Each row's responses as a bit mask, which is 0 for no response."""
        return self.has_responded @ (1 << np.arange(self.response_count))

    @property
    def strata(self) -> NDArray[np.int64]:
        """Strata by response, arm and rank of amount, so that every fold gets large gifts."""
        stratum = self.response_pattern
        if self.arm is not None:
            stratum = stratum * (self.arm.max() + 1) + self.arm
        if self.amount is None:
            return stratum
        amount_rank = pl.Series(-self.amount).rank("min").to_numpy().astype(np.int64)
        return stratum * (len(stratum) + 1) + amount_rank // GIFTS_PER_STRATUM
