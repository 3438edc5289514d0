from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from breakeven.forecasting.effect_types import CampaignEffectForecast
from breakeven.forecasting.list_forecast import (
    compute_payback_months,
    forecast_list,
    forecast_past_campaigns,
    read_distinct_backtest,
)
from breakeven.metrics.estimates import Z90
from tests.unit.training.builders import (
    AMOUNT_KEYS,
    RANKING_KEYS,
    make_comparison_relation,
    make_fit,
    make_prices_relation,
    make_scores,
    store_fits,
    to_relation,
)

KEY = pl.col("contact_key")
# The 500 people with even keys have a probability of 0.2 and the rest of 0.02. Every gift is 10.
SCORES = make_scores()


def run_forecast(directory, keys, log_share_sd=0.0, **fit_fields):
    """Forecast a list from which keys 1 to 100 are suppressed and 101 to 200 are held back."""
    allocations = SCORES.with_columns(
        is_selected=pl.col("is_selected") & (KEY > 200),
        is_suppressed=KEY <= 100,
        is_reachable=KEY > 100,
        is_control=KEY.is_between(101, 200),
        is_outside=KEY > 900,
        is_housemate=False,
        is_explored=False,
    )
    return forecast_list(
        store_fits(directory, [make_fit(**fit_fields)], keys),
        make_prices_relation(keys),
        make_comparison_relation(),
        to_relation(SCORES),
        to_relation(allocations),
        to_relation(SCORES.select(KEY, is_in_rule=KEY <= 500)),
        later_values=None,
        incrementality=to_relation({"prompted_share": [1.0], "log_share_sd": [log_share_sd]}),
    ).row(0, named=True)


def test_error_of_the_prompted_share_widens_the_interval(tmp_path):
    exact, uncertain = (run_forecast(tmp_path, AMOUNT_KEYS, sd) for sd in (0.0, 0.5))
    assert uncertain["profit"] == exact["profit"]
    assert uncertain["profit_low"] < exact["profit_low"]
    assert uncertain["profit_high"] > exact["profit_high"]


def test_forecast_totals_equal_a_hand_calculation(tmp_path):
    forecast = run_forecast(tmp_path, AMOUNT_KEYS)
    expected = {
        **{"audience": 1000, "contacts": 400, "suppressed": 100, "held_back": 100},
        **{"outside": 100, "outside_contacts": 50, "rule_contacts": 300},
        **{"cost": 200, "responses": 80, "amount": 800, "profit": 600, "cash_profit": 600},
        "contact_all_profit": 400 * 1.5 - 400 * 0.3,
        # The 100 people who are out of support count toward neither gain.
        "lead": 350 * 0.3,
        "rule_lead": 200 * 1.5 + 150 * 0.3,
    }
    assert {name: forecast[name] for name in expected} == pytest.approx(expected)
    # The list's binomial variance, plus the backtest's scaled from its revenue to 800. A depth of
    # 500 in 900 includes 0.6 of the lower score, and so 106 responders beside the prior's one.
    outcome_variance = 400 * (20 * 108 / 107 - 4)
    model_variance = (500 * 16 + 0.6 * 500 * 1.96) * (800 / 1060) ** 2
    width = forecast["profit_high"] - forecast["profit_low"]
    assert width == pytest.approx(2 * Z90 * np.sqrt(outcome_variance + model_variance), rel=0.005)
    assert (forecast["profit_low"] + forecast["profit_high"]) / 2 == pytest.approx(600, abs=3)


def test_uplift_interval_takes_the_posterior_error_and_can_exceed_the_cost(tmp_path):
    keys = AMOUNT_KEYS | {"treatment": {"column": "arm", "control": "none"}}
    error = {"thresholds": [], "mean_errors": [[-5.0], [5.0]]}
    forecast = run_forecast(tmp_path, keys, uplift_error=error)
    half_width = Z90 * 400 * 5
    bounds = [forecast["profit_low"], forecast["profit_high"]]
    assert bounds == pytest.approx([600 - half_width, 600 + half_width], rel=0.005)


def test_ranking_forecasts_responses_and_no_profit(tmp_path):
    forecast = run_forecast(tmp_path, RANKING_KEYS)
    assert (forecast["responses"], forecast["profit"]) == (pytest.approx(80), None)


def run_past_forecasts(directory, autumn_gift=10, spring_gift=8, window_days=60):
    """Return the backtest's rows for a spring and an autumn campaign with the same predictions."""
    stored = store_fits(directory, [make_fit(is_forward=True)])
    effect = CampaignEffectForecast()._asdict()
    forecasts = pl.DataFrame([{"campaign": name} | effect for name in ("spring", "autumn")])
    stored.cache.save_fit("auto", "{}", {"effect_forecasts": forecasts})
    spring = make_scores(spring_gift).with_columns(as_of_date=date(2025, 3, 1))
    autumn = make_scores(autumn_gift).with_columns(
        KEY + 1000, campaign=pl.lit("autumn"), as_of_date=date(2025, 9, 1)
    )
    scores = pl.concat([spring, autumn]).with_columns(
        role=pl.lit("history"), settled_on=pl.col("as_of_date") + timedelta(window_days)
    )
    relations = make_prices_relation(), make_comparison_relation(), to_relation(scores)
    return forecast_past_campaigns(
        stored, *relations, to_relation(scores), to_relation({"prompted_share": [1.0]})
    )


def test_past_campaign_compares_its_forecast_with_its_result(tmp_path):
    row = run_past_forecasts(tmp_path).row(0, named=True)
    expected = {"people": 1000, "contacts": 500, "forecast_profit": 750, "profit": 550}
    expected |= {"whole_profit": 380, "miss": 0.25}
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert (row["campaign"], row["sent_on"]) == ("spring", date(2025, 3, 1))
    # With no earlier test, amounts are exponential: each person's variance is 2 * 20 - 4.
    width = row["forecast_high"] - row["forecast_low"]
    assert width == pytest.approx(2 * Z90 * np.sqrt(500 * 36), rel=0.005)


def test_past_interval_depends_only_on_the_campaigns_that_were_complete_by_then(tmp_path_factory):
    def compute_upper_bounds(**options):
        return run_past_forecasts(tmp_path_factory.mktemp("fits"), **options)[
            "forecast_high"
        ].to_list()

    spring, autumn = compute_upper_bounds()
    assert compute_upper_bounds(autumn_gift=500) == [spring, autumn]
    changed_spring, changed_autumn = compute_upper_bounds(spring_gift=500)
    assert changed_spring == spring
    assert changed_autumn > autumn
    assert compute_upper_bounds(spring_gift=500, window_days=200) == [spring, spring]


def test_contact_tested_in_several_splits_counts_once():
    backtest = pl.concat([SCORES.with_columns(split=2, score=0.0), SCORES])
    assert read_distinct_backtest(to_relation(backtest))["score"].equals(SCORES["score"])


@pytest.mark.parametrize(
    ("loss", "expected"), [(-5, 0), (0, 0), (50, 1), (51, 2), (100, 6), (101, None)]
)
def test_payback_is_the_first_month_whose_cumulative_value_covers_the_loss(loss, expected):
    by_month = pl.DataFrame({"month": [6, 1, 2, 1], "mean_value": [1.0, 1, 1, 1]})
    assert compute_payback_months(loss, 100, by_month) == expected
