from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

from breakeven.config.settings import PlannedAppeal
from breakeven.forecasting.effect_types import CampaignEffectForecast
from breakeven.forecasting.plan import (
    forecast_appeal_effects,
    forecast_plan,
    predict_later_appeals,
)
from breakeven.forecasting.stored_fits import PastOffer
from tests.unit.training.builders import (
    make_comparison_relation,
    make_fit,
    make_prices_relation,
    make_scores,
    store_fits,
    to_relation,
)

APPEALS = [
    PlannedAppeal(name="spring", date=date(2026, 3, 1), cost=0.5),
    PlannedAppeal(name="autumn", date=date(2026, 9, 1), cost=2),
]
EFFECTS = [CampaignEffectForecast(0.3, 0.1, 0.1), CampaignEffectForecast(-0.4, 0.3, 0.2)]
OFFERS = [
    PastOffer(offer="card", cost=0.5, row_count=1, effect=[-0.1, -0.05]),
    PastOffer(offer="pack", cost=2, row_count=1, effect=[0.2, 0.15]),
]
LOG_ODDS = np.array([-4.0, -2, 1])


def build_appeals(directory, appeals=APPEALS, contacts=None, tables=None):
    """Return `ml_appeals`. With `tables`, the fit was tested forward on `contacts`."""
    effects = [effect._asdict() for effect in EFFECTS]
    fit = make_fit(appeal_effects=effects, offers=OFFERS, is_forward=bool(tables))
    stored = store_fits(directory, [fit], appeals=appeals)
    stored.cache.save_fit("auto", "{}", tables or {})
    return to_relation(forecast_appeal_effects(stored, make_comparison_relation(), contacts))


def predict_second_appeal(appeals):
    """Return the later predictions for people whose uncalibrated log-odds are `LOG_ODDS`."""
    first = {"p_response": expit(0.3 - 0.1 + LOG_ODDS), "expected_amount": np.exp(0.1 - 0.05)}
    return predict_later_appeals(appeals, to_relation(first | {"reasons": ""}))


def test_later_appeal_equals_the_model_under_its_own_campaign_and_offer_effects(tmp_path):
    later = predict_second_appeal(build_appeals(tmp_path))
    assert later["appeal"].to_list() == [1, 1, 1]
    assert later["p_response"].to_numpy() == pytest.approx(expit(-0.4 + 0.2 + LOG_ODDS))
    assert later["expected_amount"].to_numpy() == pytest.approx(np.exp(0.3 + 0.15))


def test_later_appeal_includes_the_score_decay_net_of_past_campaign_effects(tmp_path):
    row, is_later = np.arange(4000), np.arange(4000) >= 2000
    contacts = {"contact_key": row + 1, "role": "history", "id": row % 2000}
    contacts |= {"campaign": 1 * is_later, "as_of_date": pl.Series(184 * is_later).cast(pl.Date)}
    # Between two campaigns the log-odds x become 0.8 x - 0.5. The later has an intercept of 1.
    earlier = np.random.default_rng(0).normal(-2, 1, 2000)
    log_odds = np.append(earlier, 0.8 * earlier - 0.5 + 1)
    tables = {
        "held_out": pl.DataFrame({"row": row, "p_response": expit(log_odds)}),
        "effect_forecasts": pl.DataFrame({"campaign": [0, 1], "logit_intercept": [0, 1]}),
    }
    later = predict_second_appeal(build_appeals(tmp_path, APPEALS, to_relation(contacts), tables))
    expected = -0.4 + 0.2 + 0.8 * LOG_ODDS - 0.5
    assert logit(later["p_response"].to_numpy()) == pytest.approx(expected, abs=0.01)


def test_campaign_without_a_plan_has_one_unnamed_appeal_and_no_later_predictions(tmp_path):
    appeals = build_appeals(tmp_path, appeals=[])
    assert appeals.project("appeal, name").fetchall() == [(0, None)]
    assert predict_second_appeal(appeals).is_empty()


def forecast_two_appeals(directory, log_share_sd):
    """Return `plan_forecast` for lists of 500 and 200 people."""
    listed = make_scores().filter("is_selected")
    plan = pl.concat([listed, listed.head(200).with_columns(campaign=pl.lit("autumn"))])
    list_forecast = {"audience": [1000], "suppressed": 0, "housemates": 0}
    return forecast_plan(
        store_fits(directory, [make_fit(is_forward=True)]),
        make_comparison_relation(),
        to_relation(plan),
        build_appeals(directory),
        make_prices_relation(),
        to_relation(make_scores()),
        to_relation(list_forecast | {"profit_low": 490.0, "profit_high": 1020.0}),
        to_relation({"log_share_sd": [log_share_sd]}),
    )


def test_plan_total_sums_its_appeals_with_a_partly_correlated_error(tmp_path):
    forecast = forecast_two_appeals(tmp_path, 0.0)
    expected = [("spring", 500, 750), ("autumn", 200, 300), (None, 700, 1050)]
    assert forecast.select("campaign", "contacts", "profit").rows() == expected
    assert forecast.select("profit_low", "profit_high").row(0) == (490, 1020)
    spring, autumn, total = forecast["profit_high"] - forecast["profit"]
    assert np.hypot(spring, autumn) < total < spring + autumn


def test_later_appeal_and_total_cover_the_error_of_the_share_that_all_appeals_have(tmp_path):
    forecast, rng = forecast_two_appeals(tmp_path, 0.5), np.random.default_rng(0)
    share = rng.lognormal(0, 0.5, 20_000)
    # Each listed person gives 10 with a probability of 0.2, at a cost of 0.5.
    spring, autumn = (
        10 * rng.poisson(0.2 * count * share * rng.lognormal(0, sd, len(share))) - 0.5 * count
        for count, sd in ((500, 0.1), (200, 0.2))
    )
    intervals = forecast.select("profit_low", "profit_high").rows()[1:]
    for profit, (low, high) in zip((autumn, spring + autumn), intervals, strict=True):
        assert np.mean((low <= profit) & (profit <= high)) == pytest.approx(0.9, abs=0.02)
