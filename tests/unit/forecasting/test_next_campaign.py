from datetime import date

import numpy as np
import polars as pl
import pytest

from breakeven.config.settings import PlannedAppeal
from breakeven.forecasting.next_campaign import CampaignEffectForecaster
from tests.unit.training.builders import (
    CONTACT_LOG_KEYS,
    make_effects,
    make_settings,
    make_timeline,
    to_relation,
)

# Every sixth campaign is in January, with a logit offset of 1.
TIMELINE = make_timeline(np.arange(18) * 365.25 / 6, 30)
EFFECTS = make_effects(1.0 * (np.arange(18) % 6 == 0))
JANUARY, JULY = date(1973, 1, 1), date(1973, 7, 1)
KEY = np.arange(1, 1001)


def make_forecaster(timeline=TIMELINE, arm=None, **settings_fields):
    """Return the forecaster of an audience in January, whose recency runs from 1 to 1000 days."""
    audience = {"contact_key": KEY, "role": "audience", "as_of_date": JANUARY, "source_row": KEY}
    history = {"id": "0", "campaigns_ago": 0, "as_of_date": [date(1972, 7, 1)], "arm": [arm]}
    return CampaignEffectForecaster(
        make_settings(CONTACT_LOG_KEYS, **settings_fields),
        pl.DataFrame(history),
        timeline,
        to_relation(audience | {"id": KEY.astype(str)}),
        to_relation({"log_recency_days": 1.0 * KEY, "__key": KEY}),
    )


def test_each_appeal_and_the_season_curve_follow_the_time_of_year():
    appeals = [PlannedAppeal(name=str(day), date=day, cost=None) for day in (JANUARY, JULY)]
    forecasts, season = make_forecaster(appeals=appeals).forecast_appeals(None, EFFECTS)
    assert [forecast.logit_intercept for forecast in forecasts] == pytest.approx([1, 0], abs=0.1)
    curve = dict(zip(season.day_offsets, season.coefficients, strict=True))
    assert curve[0] == pytest.approx(forecasts[0].coefficients)
    assert curve[182] == pytest.approx([0, 0], abs=0.1)


def test_single_campaign_in_another_season_gives_no_effect_and_no_curve():
    [forecast], season = make_forecaster(timeline=None).forecast_appeals(None, None)
    assert (forecast.coefficients, forecast.is_season_seen, season) == ((0, 0), False, None)


def test_overlap_is_modelled_with_or_without_arms():
    contacted = pl.DataFrame({"log_recency_days": KEY / 4})
    assert list(make_forecaster().fit_overlap(contacted).columns) == ["log_recency_days"]
    assert make_forecaster(arm="letter").fit_overlap(contacted) is not None
