import numpy as np
import pytest
from scipy.stats import skew

from breakeven.forecasting.simulation import (
    APPEAL_CORRELATION,
    TotalForecast,
    simulate_interval,
    simulate_totals,
)


@pytest.mark.parametrize(("model_sd", "log_effect_sd"), [(500, 0), (0, 0.4), (1000, 0.15)])
def test_interval_has_five_percent_in_each_tail(model_sd, log_effect_sd):
    rng = np.random.default_rng(0)
    total = 10_000 * rng.lognormal(0, log_effect_sd, 50_000) + rng.normal(0, model_sd, 50_000)
    low, high = simulate_interval(TotalForecast(10_000, log_effect_sd, model_sd))
    assert [np.mean(total < low), np.mean(total > high)] == pytest.approx([0.05, 0.05], abs=0.01)


@pytest.mark.parametrize("skewness", [-1, 0, 1e-12, 1.5])
def test_draws_have_the_moments_of_the_outcome(skewness):
    [draws] = simulate_totals([TotalForecast(1000, outcome_sd=20, outcome_skewness=skewness)])
    assert [draws.mean(), draws.std()] == pytest.approx([1000, 20], rel=0.002)
    assert skew(draws) == pytest.approx(skewness, abs=0.03)


@pytest.mark.parametrize(
    ("errors", "appeal_index", "expected"),
    [
        ({"log_effect_sd": 0.05}, 0, 1),
        ({"log_effect_sd": 0.05}, 1, APPEAL_CORRELATION),
        ({"model_sd": 5}, 1, 1),
        ({"log_share_sd": 0.05}, 1, 1),
        ({"outcome_sd": 5}, 0, 0),
    ],
)
def test_two_groups_are_correlated_through_their_shared_errors(errors, appeal_index, expected):
    totals = [TotalForecast(100, **errors), TotalForecast(50, **errors, appeal_index=appeal_index)]
    assert np.corrcoef(simulate_totals(totals))[0, 1] == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(
    ("mean", "is_incremental", "expected"), [(20, False, 0), (-30, False, -30), (20, True, -144.5)]
)
def test_total_is_negative_only_through_refunds_or_as_an_uplift(mean, is_incremental, expected):
    low, _ = simulate_interval(TotalForecast(mean, model_sd=100, is_incremental=is_incremental))
    assert low == pytest.approx(expected, abs=0.1)


def test_interval_includes_the_forecast_of_a_very_skewed_total():
    assert simulate_interval(TotalForecast(1, outcome_sd=1e3, outcome_skewness=1e9))[1] >= 1


def test_scaled_forecast_has_a_proportional_interval():
    total = TotalForecast(100, 0.1, 5, 10, 1)
    expected = 2 * np.array(simulate_interval(total))
    assert simulate_interval(total.scale_to(200)) == pytest.approx(expected)
