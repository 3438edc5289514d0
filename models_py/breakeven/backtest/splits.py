"""Split the history into training and test sets: forward in time if possible, or else at random."""

from typing import NamedTuple

import numpy as np
import polars as pl

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.config.schema import ModelingConfig
from breakeven.forecasting.overlap import fit_overlap
from breakeven.forecasting.timeline import Timeline
from breakeven.learn.core.folds import assign_folds
from breakeven.training.data import TrainingData
from breakeven.training.randomization import find_comparable_rows

# Forward tests share this many fits. Each campaign's effect is still forecast from all before it.
MAX_FORWARD_FITS = 3


class Split(NamedTuple):
    train: BoolArray
    test: BoolArray
    # Whether every training outcome was known before the first test campaign was sent.
    is_forward: bool = False
    # The overlap model's addition to the log-odds of each row, which is 0 outside `test`.
    log_odds_penalty: FloatArray | None = None


def _draw_test_masks(data: TrainingData, method: ModelingConfig) -> list[BoolArray]:
    """Return stratified folds or repeated test sets of `data`, keeping a person's rows together."""
    evaluation = method.evaluation
    if evaluation.repeats is None:
        folds = assign_folds(data.strata, evaluation.folds, method.seed, data.person_index)
        return [folds == fold for fold in range(evaluation.folds)]
    # Of a hundred folds, an evenly spaced `test_share` is the test set.
    is_test_fold = np.diff(np.floor(np.arange(101) * evaluation.test_share + 1e-9)) > 0
    return [
        is_test_fold[assign_folds(data.strata, 100, [method.seed, repeat], data.person_index)]
        for repeat in range(evaluation.repeats)
    ]


def plan_splits(
    data: TrainingData, timeline: Timeline | None, method: ModelingConfig
) -> list[Split]:
    """Return the final fit's split, which trains on all of `data`, and then the test splits.

    They run forward in time if `timeline` has campaigns that can be tested. With arms, only the
    campaigns that compared them are tested, and a forward test needs an earlier one to train on.
    """
    all_rows = np.ones(data.X.height, dtype=np.bool_)
    final = Split(all_rows, ~all_rows)
    campaigns = timeline.select_test_campaigns() if timeline else np.arange(0)
    is_comparable = find_comparable_rows(data)
    if timeline and data.arm is not None:
        compared = np.unique(np.asarray(data.campaign_index)[is_comparable])
        campaigns = np.intersect1d(campaigns, compared)
        has_training = [timeline.find_completed_before(test)[compared].any() for test in campaigns]
        campaigns = campaigns[np.flatnonzero(has_training)]
    if not (timeline and len(campaigns)):
        tests = _draw_test_masks(data, method)
        return [final, *(Split(~test, test & is_comparable) for test in tests)]
    if method.evaluation.repeats:
        blocks = [(campaigns[-1:], test) for test in _draw_test_masks(data, method)]
    else:
        fit_count = min(method.evaluation.folds, MAX_FORWARD_FITS, len(campaigns))
        blocks = [(block, all_rows) for block in np.array_split(campaigns, fit_count)]
    return [final] + [
        Split(
            timeline.find_completed_before(block[0])[data.campaign_index],
            np.isin(np.asarray(data.campaign_index), block) & test,
            is_forward=True,
        )
        for block, test in blocks
    ]


def add_overlap_penalty(split: Split, history: pl.DataFrame, X: pl.DataFrame) -> Split:
    """Return `split` with the penalty on its test rows that are unlike all of its training rows.

    `X` has the features of the contacts in `history`. A random split has one distribution on both
    sides, and so is returned as it is.
    """
    if not (split.is_forward and split.test.any()):
        return split
    contacts, test_X = history["id", "as_of_date", "campaigns_ago"], X.filter(split.test)
    overlap = fit_overlap(
        contacts.filter(split.train), X.filter(split.train), contacts.filter(split.test), test_X
    )
    if overlap is None:
        return split
    penalty = np.zeros(X.height)
    penalty[split.test] = overlap.predict(test_X)["log_odds_penalty"]
    return split._replace(log_odds_penalty=penalty)
