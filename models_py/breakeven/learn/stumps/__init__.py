"""Boosted decision stumps: real AdaBoost.MH, whose fitted model is a points scorecard."""

from breakeven.learn.stumps.estimator import BoostedStumps

__all__ = ["BoostedStumps"]
