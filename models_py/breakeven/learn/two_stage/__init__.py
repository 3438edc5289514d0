"""The `two_stage` learner: a response classifier times a regressor of the responders' amounts."""

from breakeven.learn.two_stage.estimator import TwoStageProfitEstimator

__all__ = ["TwoStageProfitEstimator"]
