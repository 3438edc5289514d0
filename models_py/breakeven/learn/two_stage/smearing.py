"""The Box-Cox transform of amounts, and retransformation by Duan's smearing estimate."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import boxcox

from breakeven.common.arrays import FloatArray
from breakeven.fitted import Curve, Expression
from breakeven.profit.alpha import BoxCox

POWER_BOUNDS = (-2.0, 2.0)
KNOT_COUNT = 25
RESIDUAL_QUANTILE_COUNT = 2_000


def fit_box_cox(amount: FloatArray, weight: FloatArray) -> BoxCox:
    """Return the maximum-likelihood Box-Cox transform of the positive `amount`, given `weight`."""
    if len(amount) == 0 or np.ptp(amount) == 0:
        unit = float(amount[0]) if len(amount) else 1.0
        return BoxCox(power=0.0, unit=unit, mean=0.0, spread=1.0)
    # In units of the geometric mean the Jacobian is 1, so the likelihood is maximal at the power
    # with the lowest standard deviation.
    unit = float(np.exp(np.average(np.log(amount), weights=weight)))

    def build_transform(power: float) -> BoxCox:
        values = boxcox(amount / unit, power)
        mean = np.average(values, weights=weight)
        sd = np.sqrt(np.average((values - mean) ** 2, weights=weight))
        return BoxCox(float(power), unit, float(mean), float(sd))

    result = minimize_scalar(lambda power: build_transform(power).spread, bounds=POWER_BOUNDS)
    return build_transform(result.x)


def fit_smearing_curve(
    z: Expression, held_out_z: FloatArray, amount: FloatArray, weight: FloatArray, box_cox: BoxCox
) -> Curve:
    """Return the mean amount as a function of `z`, a prediction on the scale of `box_cox`.

    `held_out_z`, `amount` and `weight` are the responders' out-of-fold predictions, amounts and
    weights. The inverse transform of `z` is approximately a median. Duan's smearing estimate
    averages the inverse transform of `z` plus each residual.
    """
    actual_z = box_cox.transform(amount)
    predicted_mean = np.average(held_out_z, weights=weight)
    actual_mean = np.average(actual_z, weights=weight)
    centered = held_out_z - predicted_mean
    sum_of_squares = float(weight @ centered**2)
    has_variance = sum_of_squares > 1e-12 * weight.sum()
    slope = max(float(weight @ (centered * actual_z)) / sum_of_squares, 0.0) if has_variance else 0
    residuals = np.quantile(
        actual_z - actual_mean - slope * centered,
        (np.arange(RESIDUAL_QUANTILE_COUNT) + 0.5) / RESIDUAL_QUANTILE_COUNT,
        weights=weight,
        method="inverted_cdf",
    )
    knots = np.unique(np.linspace(held_out_z.min(), held_out_z.max(), KNOT_COUNT))
    smeared = (actual_mean + slope * (knots - predicted_mean))[:, None] + residuals
    means = box_cox.inverse_transform(np.clip(smeared, actual_z.min(), actual_z.max())).mean(axis=1)
    means *= (weight @ amount) / (weight @ np.interp(held_out_z, knots, means))
    return Curve((z,), knots, means, float(np.average(amount, weights=weight)))
