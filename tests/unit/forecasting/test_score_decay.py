import numpy as np
import polars as pl
import pytest

from breakeven.forecasting.score_decay import estimate_score_decay


def make_declining_scores(person_count):
    """Return four quarterly scores of each person, whose log-odds fall by 0.8 a year."""
    person, years = np.tile(np.arange(person_count), 4), np.repeat(np.arange(4) / 4, person_count)
    log_odds = np.random.default_rng(0).normal(-2, 1, person_count)[person] - 0.8 * years
    return pl.DataFrame({"id": person, "day": 365.25 * years, "log_odds": log_odds})


def test_linear_decline_is_recovered_and_not_extrapolated():
    intercept, slope = estimate_score_decay(make_declining_scores(2000), np.array([0.25, 0.75, 3]))
    assert intercept == pytest.approx([-0.2, -0.6, -0.6], abs=0.01)
    assert slope == pytest.approx(1, abs=0.01)


def test_too_few_pairs_give_no_decay():
    intercept, slope = estimate_score_decay(make_declining_scores(20), np.array([0.5]))
    assert (intercept.tolist(), slope.tolist()) == ([0], [1])
