import numpy as np
import pytest

from breakeven.forecasting.effect_types import CampaignEffects
from breakeven.forecasting.seasonality import (
    compute_seasonal_distance,
    extrapolate_campaign_effects,
    forecast_from_single_campaign,
)
from breakeven.metrics.estimates import Z90
from tests.unit.training.builders import make_effects

DAYS = np.arange(19) * 365.25 / 6


def forecast_last_campaign(logit_offsets, days=DAYS, is_like=None):
    """Forecast the effect on the last of `days`, from the `logit_offsets` of the earlier ones."""
    effects = make_effects(logit_offsets[:-1])
    return extrapolate_campaign_effects(effects, days[:-1], days[-1:], is_like)[0]


@pytest.mark.long
def test_interval_covers_nine_times_in_ten_for_any_peak_and_trend():
    rng, results = np.random.default_rng(0), []
    for _ in range(150):
        peak = np.exp(2 * np.cos(2 * np.pi * (DAYS / 365.25 - rng.random())) - 2)
        offsets = rng.uniform(0, 1.5) * peak + rng.uniform(-0.3, 0.2) * DAYS / 365.25
        offsets += rng.normal(0, rng.uniform(0.04, 0.2), len(DAYS))
        forecast = forecast_last_campaign(offsets)
        results.append((forecast.logit_intercept - offsets[-1], forecast.log_revenue_sd))
    residual, sd = np.array(results).T
    assert 0.84 < np.mean(abs(residual) < Z90 * sd) < 0.97
    assert abs(residual.mean()) < 0.04
    assert np.median(sd) < 0.22


def test_season_and_trend_are_extrapolated_and_an_unseen_season_widens_the_interval():
    offsets = 1.4 * (np.arange(19) % 6 == 0) - 0.2 * DAYS / 365.25
    seen, unseen = forecast_last_campaign(offsets), forecast_last_campaign(offsets[15:], DAYS[15:])
    assert seen.logit_intercept == pytest.approx(offsets[-1], abs=0.08)
    assert (seen.is_season_seen, unseen.is_season_seen) == (True, False)
    assert unseen.log_revenue_sd > 0.6 > 4 * seen.log_revenue_sd


def test_like_campaigns_replace_the_calendar_season():
    is_like = np.isin(np.arange(19), [2, 7, 15])
    offsets = 1.5 * is_like
    forecast = forecast_last_campaign(offsets, is_like=is_like[:-1])
    assert forecast.logit_intercept == pytest.approx(1.5, abs=0.15)


@pytest.mark.parametrize("is_like", [None, np.arange(19) % 6 == 0])
def test_joint_forecast_of_several_days_equals_separate_forecasts(is_like):
    rng = np.random.default_rng(2)
    effects = CampaignEffects(*rng.uniform(0.01, 1, (len(CampaignEffects._fields), len(DAYS))))
    days = DAYS[-1] + np.array([-100, 0, 45, 45, 300])
    separate = [extrapolate_campaign_effects(effects, DAYS, [day], is_like)[0] for day in days]
    joint = extrapolate_campaign_effects(effects, DAYS, days, is_like)
    assert np.array(joint) == pytest.approx(np.array(separate))


def test_seasonal_distance_wraps_around_the_year():
    distances = compute_seasonal_distance(np.array([10, -10, 360.25, 1461]))
    assert distances == pytest.approx([10, 10, 5, 0])


@pytest.mark.parametrize(
    ("future_day", "is_window_revenue", "is_season_seen", "sd"),
    [(365, False, True, 0), (365, True, True, 0.24), (180, False, False, 0.6 * np.sqrt(2))],
)
def test_single_campaign_gives_no_effect_and_an_error_for_what_it_cannot_show(
    future_day, is_window_revenue, is_season_seen, sd
):
    forecast = forecast_from_single_campaign(np.zeros(5), future_day, is_window_revenue)
    assert forecast.coefficients == (0, 0)
    assert (forecast.is_season_seen, forecast.log_revenue_sd) == (is_season_seen, pytest.approx(sd))
