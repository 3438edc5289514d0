"""Platt scaling: a logistic regression that maps out-of-fold scores to probabilities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.fitted import Apply, Expression
from breakeven.fitted.arithmetic import build_affine


def compute_log_losses(log_odds: FloatArray, target: NDArray[Any]) -> FloatArray:
    """Return the elementwise log loss of `log_odds` against `target`."""
    # This form is several times faster than `np.logaddexp`.
    return np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds))) - target * log_odds


def fit_platt_scaling(
    scores: FloatArray, is_positive: BoolArray, weight: FloatArray
) -> tuple[float, float]:
    """Return the slope and intercept of the logistic regression of `is_positive` on `scores`.

    Rows are weighted by `weight`. The slope is constrained to be non-negative, so a score that
    ranks no better than random gives a constant.
    """
    normalized_weight = weight / weight.sum()
    mean = float(normalized_weight @ scores)
    sd = float(np.sqrt(normalized_weight @ (scores - mean) ** 2))
    # Label smoothing by half a row keeps the slope finite when the score separates the classes.
    smoothing = 0.5 / (len(is_positive) + 1)
    rate = float(np.clip(normalized_weight @ is_positive, smoothing * 1e-3, 1 - smoothing * 1e-3))
    target = is_positive + 2 * smoothing * (rate - is_positive)
    if sd <= 1e-12 * abs(mean) or is_positive.all() or not is_positive.any():
        return 0.0, float(logit(rate))
    standardized = (scores - mean) / sd

    def compute_loss_and_gradient(parameters: FloatArray) -> tuple[float, FloatArray]:
        log_odds = parameters[0] * standardized + parameters[1]
        residual = normalized_weight * (expit(log_odds) - target)
        gradient = np.array([residual @ standardized, residual.sum()])
        return normalized_weight @ compute_log_losses(log_odds, target), gradient

    slope, intercept = minimize(
        compute_loss_and_gradient,
        np.array([0.0, logit(rate)]),
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, None), (None, None)],
        options={"ftol": 1e-14, "gtol": 1e-10},
    ).x
    return float(slope / sd), float(intercept - slope * mean / sd)


def calibrate_score(score: Expression, slope: float, intercept: float) -> Expression:
    """Return the probability expression `logistic(slope * score + intercept)`."""
    return Apply((build_affine(score, slope, intercept),), "logistic")
