"""Case-control subsampling."""

import numpy as np

from breakeven.common.arrays import FloatArray
from breakeven.training.data import TrainingData

# A small campaign keeps about this many rows of each class, to estimate its own campaign effect.
MIN_STRATUM_ROWS = 200


def compute_subsample_weights(
    data: TrainingData, max_responders: int, max_non_responders: int, seed: int
) -> FloatArray:
    """Return weights that keep about `max_responders` and `max_non_responders` rows of `data`.

    A row that is left out has weight 0. The total weight of each class in each campaign is kept.
    """
    has_responded = data.has_responded[:, 0]
    stratum = 2 * (0 if data.campaign_index is None else data.campaign_index) + has_responded
    counts = np.bincount(stratum, minlength=2)
    class_counts = np.maximum([counts[::2].sum(), counts[1::2].sum()], 1)
    class_rates = np.array([max_non_responders, max_responders]) / class_counts
    rate = np.maximum(
        class_rates[has_responded.astype(np.intp)], MIN_STRATUM_ROWS / counts[stratum]
    )
    weight = data.weight * (np.random.default_rng(seed).random(len(stratum)) < rate)
    return (
        weight * np.bincount(stratum, data.weight)[stratum] / np.bincount(stratum, weight)[stratum]
    )
