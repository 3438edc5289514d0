"""AUC and proper scoring rules."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.metrics.estimates import Estimate


def compute_auc(
    score: FloatArray,
    is_positive: BoolArray,
    weight: FloatArray,
    person_index: NDArray[np.integer] | None = None,
) -> Estimate:
    """Return the AUC of `score` for `is_positive` under `weight`, with DeLong's standard error.

    The error is clustered by `person_index`. Without it, each row is a person.
    """
    rank = np.unique(score, return_inverse=True)[1]
    class_share = weight / np.where(is_positive, weight @ is_positive, weight @ ~is_positive)
    positives = np.bincount(rank, class_share * is_positive)
    negatives = np.bincount(rank, class_share * ~is_positive)
    negatives_below = np.cumsum(negatives) - negatives / 2
    positives_above = 1 - np.cumsum(positives) + positives / 2
    auc = float(positives @ negatives_below)
    placement = np.where(is_positive, negatives_below[rank], positives_above[rank])
    influence = class_share * (placement - auc)
    if person_index is not None:
        influence = np.bincount(person_index, influence).astype(np.float64)
    return Estimate(auc, influence)


def compute_calibration_ratios(
    actual: FloatArray, expected: FloatArray, weight: FloatArray
) -> FloatArray:
    """Return the factors that recalibrate `expected` to `actual` in total and in slope.

    The result is the Poisson regression `c * expected ** slope` under `weight`, divided by
    `expected`. The slope is between 0 and 1, so predictions are never reversed or spread out.
    """
    outcome = weight * np.maximum(actual, 0)
    if not (outcome.any() and expected.max() > 0):
        return np.zeros(len(actual))
    log_expected = np.log(np.maximum(expected / expected.max(), 1e-9))

    def compute_gradient(slope: float) -> float:
        fitted_mean = np.average(log_expected, weights=weight * np.exp(slope * log_expected))
        return float(np.average(log_expected, weights=outcome) - fitted_mean)

    if compute_gradient(1) >= 0:
        slope = 1.0
    else:
        slope = brentq(compute_gradient, 0, 1) if compute_gradient(0) > 0 else 0.0
    scale = outcome.sum() / (weight @ np.exp(slope * log_expected))
    return scale * np.exp((slope - 1) * log_expected) / expected.max()


def compute_log_likelihood_terms(
    actual: FloatArray, expected: FloatArray, is_uplift: bool
) -> FloatArray:
    """Return each row's quasi-log-likelihood of `actual` given its mean `expected`.

    This is a proper score for the mean. The Poisson form gives a few large gifts far less influence
    than squared error does. If `is_uplift`, values can be negative, so the Gaussian form is used.
    """
    if is_uplift:
        return -((actual - expected) ** 2)
    outcome = np.maximum(actual, 0)
    mean = np.maximum(expected, 1e-3 * outcome.mean() + 1e-300)
    return outcome * np.log(mean) - mean
