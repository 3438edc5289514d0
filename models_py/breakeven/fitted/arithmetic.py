"""Builders of the small arithmetic graphs that many models share."""

import numpy as np

from breakeven.fitted.expressions import Apply, Curve, Expression, Steps, Sum

# A probability is clipped to this distance from 0 and 1, so that its logit is finite.
MIN_PROBABILITY = 1e-9


def build_affine(x: Expression, slope: float, intercept: float = 0.0) -> Sum:
    """Return the expression `slope * x + intercept`."""
    return Sum((x,), np.array([slope], dtype=np.float64), intercept)


def build_difference(first: Expression, second: Expression) -> Sum:
    """Return the expression `first - second`."""
    return Sum((first, second), np.array([1.0, -1.0]), 0.0)


def build_greater_than(first: Expression, second: Expression) -> Steps:
    """Return the indicator of `first > second`, which is 0 where either is missing."""
    return Steps((build_difference(first, second),), np.zeros(1), np.array([0.0, 1.0]), 0.0)


def build_logit(probability: Expression) -> Sum:
    """Return the logit of `probability`, clipped by `MIN_PROBABILITY`, and 0 if it is missing."""
    bounds = np.array([MIN_PROBABILITY, 1 - MIN_PROBABILITY])
    log_probability, log_complement = (
        Apply((Curve((probability,), bounds, values, 0.5),), "log")
        for values in (bounds, bounds[::-1])
    )
    return build_difference(log_probability, log_complement)
