"""The two-stage estimator's decision rules, and the tuning of their multiplier, alpha.

The functions take stored scores, so a different cost needs no refit.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.interpolate import make_smoothing_spline
from scipy.special import boxcox, inv_boxcox

from breakeven.common.arrays import FloatArray
from breakeven.errors import HyperparameterError

DecisionRule = Literal["expected", "thesis"]

ALPHA_RANGES = {"expected": (0.25, 4.0), "thesis": (0.001, 1.0)}
GRID_POINTS = 121
# The smoothing spline's bandwidth, in log alpha. It is fixed because the noise along a cumulative
# curve is autocorrelated, so cross-validation would choose a spline that interpolates every point.
BANDWIDTH = 0.15


@dataclass(frozen=True)
class BoxCox:
    """A standardised Box-Cox transform: z = (boxcox(amount / unit, power) - mean) / spread.

    Attributes
    ----------
    power : float
        The Box-Cox exponent, lambda.
    unit : float
        The amount by which amounts are divided before the transform.
    mean, spread : float
        The mean and the standard deviation of the transformed training amounts.

    References
    ----------
    Box, G. E. P. and Cox, D. R. (1964). An analysis of transformations. Journal of the Royal
    Statistical Society, Series B, 26(2), 211-252.
    """

    power: float
    unit: float
    mean: float
    spread: float

    def transform(self, amount: FloatArray | float) -> FloatArray:
        """Return the standardised value z of each `amount`."""
        return (boxcox(np.divide(amount, self.unit), self.power) - self.mean) / self.spread

    def inverse_transform(self, z: FloatArray) -> FloatArray:
        """Return the amount of each standardised value in `z`."""
        return self.unit * inv_boxcox(z * self.spread + self.mean, self.power)


@dataclass(frozen=True)
class AlphaCurve:
    """Profit as a function of alpha.

    Attributes
    ----------
    alpha : ndarray of shape (121,)
        A geometric grid over the rule's range.
    profit : ndarray of shape (121,)
        The observed profit at each alpha.
    smoothed : ndarray of shape (121,)
        A smoothing spline of `profit` over log alpha.
    best : float
        The alpha that maximizes `smoothed`, or the middle of the grid if `profit` is constant.
    """

    alpha: FloatArray
    profit: FloatArray
    smoothed: FloatArray
    best: float


def check_rule(rule: str) -> None:
    """Raise `HyperparameterError` unless `rule` is the name of a decision rule."""
    if rule not in ALPHA_RANGES:
        raise HyperparameterError(f"rule must be 'expected' or 'thesis', not {rule!r}.")


def _compute_rule_terms(
    scores: Mapping[str, FloatArray], cost: FloatArray | float, rule: DecisionRule, box_cox: BoxCox
) -> tuple[FloatArray, FloatArray]:
    """Return each row's value and threshold. `rule` selects it if alpha * value > threshold."""
    check_rule(rule)
    probability = scores["p_response"]
    if rule == "expected":
        return probability * scores["expected_amount"], np.broadcast_to(cost, probability.shape)
    # The cap of 500 is far below overflow, and far above any z that a model predicts.
    threshold = np.exp(np.minimum(box_cox.transform(cost), 500))
    return probability * np.exp(scores["z"]), np.broadcast_to(threshold, probability.shape)


def priority(
    scores: Mapping[str, FloatArray],
    cost: FloatArray | float,
    rule: DecisionRule,
    box_cox: BoxCox,
    alpha: float,
) -> FloatArray:
    """Return the decision function of `rule`, which is positive for the rows to contact.

    Parameters
    ----------
    scores : mapping of str to ndarray of shape (n_rows,)
        The model's outputs `p_response`, `expected_amount` and `z`, as `predict_parts` returns
        them.
    cost : float or ndarray of shape (n_rows,)
        The cost of one contact.
    rule : {"expected", "thesis"}
        "expected" gives alpha * p_response * expected_amount - cost. "thesis" gives
        alpha * p_response * exp(z) - exp(u), where u is the cost on the scale of z.
    box_cox : BoxCox
        The transform from an amount to z: the estimator's `box_cox_`.
    alpha : float
        The multiplier.

    Returns
    -------
    ndarray of shape (n_rows,)
        A number that is above 0 exactly where `rule` selects the row.
    """
    value, threshold = _compute_rule_terms(scores, cost, rule, box_cox)
    return alpha * value - threshold


def alpha_curve(
    scores: Mapping[str, FloatArray],
    amount: FloatArray,
    weight: FloatArray | float,
    cost: FloatArray | float,
    rule: DecisionRule,
    box_cox: BoxCox,
) -> AlphaCurve:
    """Return the profit that `rule` would have earned at each alpha of a grid.

    Parameters
    ----------
    scores : mapping of str to ndarray of shape (n_rows,)
        Out-of-fold `p_response`, `expected_amount` and `z`, such as the estimator's `held_out_`.
    amount : ndarray of shape (n_rows,)
        The observed amount of each row, which is 0 for no response.
    weight : float or ndarray of shape (n_rows,)
        The sampling weight.
    cost : float or ndarray of shape (n_rows,)
        The cost of one contact.
    rule : {"expected", "thesis"}
        The decision rule: see `priority`.
    box_cox : BoxCox
        The transform from an amount to z: the estimator's `box_cox_`.

    Returns
    -------
    AlphaCurve
        The grid, the observed and the smoothed profit, and the best alpha.
    """
    value, threshold = _compute_rule_terms(scores, cost, rule, box_cox)
    grid = np.geomspace(*ALPHA_RANGES[rule], GRID_POINTS)
    min_alpha = np.divide(threshold, value, out=np.full(len(value), np.inf), where=value > 0)
    first_index = np.searchsorted(grid, min_alpha, side="right")
    profit = np.bincount(first_index, weight * (amount - cost), GRID_POINTS + 1)[:-1].cumsum()
    if np.ptp(profit) == 0:
        return AlphaCurve(grid, profit, profit, float(grid[GRID_POINTS // 2]))
    log_alpha = np.log(grid)
    roughness_penalty = BANDWIDTH**4 / (log_alpha[1] - log_alpha[0])
    smoothed = make_smoothing_spline(log_alpha, profit, lam=roughness_penalty)(log_alpha)
    return AlphaCurve(grid, profit, smoothed, float(grid[smoothed.argmax()]))
