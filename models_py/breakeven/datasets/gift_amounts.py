"""The distribution of gift amounts that all simulators share.

A gift is drawn from a mixture of two log-normals around the donor's typical gift, and rounded to a
standard amount.
"""

import numpy as np
from scipy.special import ndtr

from breakeven.common.arrays import FloatArray

STANDARD_AMOUNTS = np.array(
    [2, 3, 5, 7, 10, 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 250, 500, 1000.0]
)
_LOG_BIN_EDGES = (np.log(STANDARD_AMOUNTS[1:]) + np.log(STANDARD_AMOUNTS[:-1])) / 2
# Each component is (weight, standard deviation of the log amount). The second gives heavy tails.
_MIXTURE_COMPONENTS = ((0.95, 0.3), (0.05, 0.9))


def round_gifts(log_amount: FloatArray) -> FloatArray:
    """Return the standard amount that is nearest to each `log_amount` on the log scale."""
    return STANDARD_AMOUNTS[np.searchsorted(_LOG_BIN_EDGES, log_amount)]


def sample_gifts(log_typical_gift: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Return one gift amount for each donor's `log_typical_gift`, drawn from `rng`."""
    weights, scales = zip(*_MIXTURE_COMPONENTS, strict=True)
    donor_count = len(log_typical_gift)
    noise = rng.choice(scales, donor_count, p=weights) * rng.normal(size=donor_count)
    return round_gifts(log_typical_gift + noise)


def compute_expected_gift(log_typical_gift: FloatArray) -> FloatArray:
    """Return the exact mean of `sample_gifts` for each donor's `log_typical_gift`."""
    expected_gift = np.full(len(log_typical_gift), STANDARD_AMOUNTS[0])
    for edge, step in zip(_LOG_BIN_EDGES, np.diff(STANDARD_AMOUNTS), strict=True):
        for weight, scale in _MIXTURE_COMPONENTS:
            expected_gift += step * weight * ndtr((log_typical_gift - edge) / scale)
    return expected_gift
