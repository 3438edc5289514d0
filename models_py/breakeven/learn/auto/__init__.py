"""The `auto` learner: estimators with built-in tuning, blending and calibration."""

from breakeven.learn.auto.estimators import ProfitModel, ResponseModel

__all__ = ["ProfitModel", "ResponseModel"]
