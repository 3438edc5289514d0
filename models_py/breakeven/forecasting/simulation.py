"""The predictive simulation, from which every interval of a forecast is read.

A draw of a group's total has three errors: its campaign's effect, the model's estimation error, and
the outcome (who responds, and with how much). People enter only through the moments in
`TotalForecast`, so a draw costs the same for any number of them. The random numbers are fixed by
`SEED` and transformed continuously, so an interval moves smoothly with its inputs.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from breakeven.common.arrays import FloatArray

SEED = 0
DRAW_COUNT = 40_000
# The correlation of the effects' errors of two appeals in one year, which share the trend.
APPEAL_CORRELATION = 0.15


class TotalForecast(NamedTuple):
    """The expected total of one group of people, and the size of each of its errors."""

    mean: float
    # The standard error of the log of `mean` that is due to the campaign's effect.
    log_effect_sd: float = 0.0
    # The standard error of `mean` that is due to the model, in the unit of `mean`.
    model_sd: float = 0.0
    # The moments of the total about `mean`, if the effect and every prediction are right.
    outcome_sd: float = 0.0
    outcome_skewness: float = 0.0
    # Groups with the same index, such as a list's segments, have the same campaign effect.
    appeal_index: int = 0
    # Whether the total is what a contact adds, which can be negative.
    is_incremental: bool = False
    # The standard error of the log of the share that contacts cause. All appeals have one share.
    log_share_sd: float = 0.0

    def scale_to(self, mean: float) -> "TotalForecast":
        """Return the forecast of a proportional total whose expected value is `mean`."""
        factor = abs(mean / self.mean) if self.mean else 1.0
        return self._replace(
            mean=mean, model_sd=factor * self.model_sd, outcome_sd=factor * self.outcome_sd
        )


@cache
def _draw_normals(*stream: int) -> FloatArray:
    """Return `DRAW_COUNT` equally spaced normal quantiles, in an order that `stream` determines.

    Different streams together form a Latin hypercube sample.
    """
    ranks = np.random.default_rng([SEED, *stream]).permutation(DRAW_COUNT)
    return np.asarray(ndtri((ranks + 0.5) / DRAW_COUNT))


def _apply_skewness(normals: FloatArray, skewness: float) -> FloatArray:
    """Map `normals` to a shifted lognormal with a mean of 0, a variance of 1 and `skewness`."""
    # The real root of v**3 + 3 v = skewness, where v is the lognormal's coefficient of variation.
    variation = 2 * np.sinh(np.arcsinh(skewness / 2) / 3)
    log_sd = np.sign(variation) * np.sqrt(np.log1p(variation**2))
    if not log_sd:
        return normals
    return np.asarray(np.expm1(log_sd * normals - log_sd**2 / 2) / variation)


def simulate_totals(totals: Sequence[TotalForecast]) -> FloatArray:
    """Return joint draws of `totals`, with shape (len(`totals`), `DRAW_COUNT`).

    The groups share the model's error, and their outcomes are independent. The sum of any rows is a
    draw of those groups together.
    """
    model_normals, trend_normals, share_normals = (_draw_normals(0, index) for index in range(3))
    draws = np.empty((len(totals), DRAW_COUNT))
    for index, total in enumerate(totals):
        effect_normals = np.sqrt(1 - APPEAL_CORRELATION) * _draw_normals(1, total.appeal_index)
        effect_normals += np.sqrt(APPEAL_CORRELATION) * trend_normals
        effect = np.exp(total.log_effect_sd * effect_normals + total.log_share_sd * share_normals)
        outcome = total.outcome_sd * _apply_skewness(
            _draw_normals(2, index), total.outcome_skewness
        )
        # The outcome's variance is proportional to the number of responses, and so to the effect.
        draws[index] = effect * (total.mean + total.model_sd * model_normals)
        draws[index] += np.sqrt(effect) * outcome
        if not total.is_incremental:
            draws[index] = np.maximum(draws[index], min(total.mean, 0))
    return draws


def compute_interval(draws: FloatArray, forecast: float) -> tuple[float, float]:
    """Return the central 90% interval of `draws`, extended if necessary to include `forecast`."""
    low, high = np.quantile(draws, [0.05, 0.95])
    return float(min(low, forecast)), float(max(high, forecast))


def simulate_interval(*totals: TotalForecast) -> tuple[float, float]:
    """Return the 90% interval of the sum of `totals`."""
    draws = simulate_totals(totals).sum(axis=0)
    return compute_interval(draws, sum(total.mean for total in totals))
