"""The input of the macro `compute_selection_bias_factor`, which corrects the winner's curse."""

import numpy as np

from breakeven.common.arrays import BoolArray
from breakeven.config.settings import Settings
from breakeven.training.data import TrainingData


def compute_relative_errors(
    settings: Settings, data: TrainingData, is_trained: BoolArray
) -> list[float]:
    """Return the relative standard error of each response's total in the rows `is_trained`.

    It is 0 with offers or a control group: a relative error is undefined for a treatment effect,
    and offers must be compared without shrinkage.
    """
    if settings.mode.has_offers or settings.mode.has_control:
        return [0.0] * data.response_count
    totals = [(subset.weight * subset.outcome)[is_trained] for subset in data.split_by_response()]
    return [
        round(float(np.sqrt(terms.var() * len(terms)) / terms.sum()), 4) if terms.any() else 0.0
        for terms in totals
    ]
