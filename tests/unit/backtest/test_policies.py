import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from breakeven.backtest.policies import build_baseline_policies, measure_policy
from tests.unit.training.builders import (
    AMOUNT_KEYS,
    CONTACT_LOG_KEYS,
    LOG_KEYS,
    RANKING_KEYS,
    make_scores,
    make_settings,
)

SCORES = make_scores().with_columns(calibration_ratio=1)
OUTCOMES = SCORES.select("contact_key", "response", "arm", "cost", "actual_value", "actual_profit")
NO_RULE = SCORES.select("contact_key", is_in_rule=True).clear()


def test_money_policy_totals_are_weighted_sums_over_the_selected():
    metrics = measure_policy(
        make_settings(), make_scores(8).with_columns(weight=2, calibration_ratio=1)
    )
    totals = metrics.contact_count, metrics.cost, metrics.forecast_profit
    assert (*totals, metrics.selection_metric.value) == pytest.approx((1000, 500, 1500, 1100))


def test_identical_repeats_change_neither_the_profit_nor_its_interval():
    once = measure_policy(make_settings(), SCORES)
    repeated = measure_policy(make_settings(repeats=3), pl.concat([SCORES] * 3))
    assert repeated.selection_metric.interval == pytest.approx(once.selection_metric.interval)


def test_selection_with_no_responder_still_has_a_standard_error():
    scores = SCORES.with_columns(is_selected=pl.col("contact_key").is_between(2, 9))
    _, low, high = measure_policy(make_settings(), scores).selection_metric.interval
    assert low < -4 < 0 < high


def test_ranking_is_selected_by_auc():
    metrics = measure_policy(make_settings(RANKING_KEYS), SCORES)
    expected = roc_auc_score(SCORES["has_responded"], SCORES["p_response"])
    assert metrics.selection_metric.value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (AMOUNT_KEYS, ["contact_all", "contact_none"]),
        (CONTACT_LOG_KEYS, ["as_mailed", "contact_none"]),
        (LOG_KEYS, ["contact_all"]),
        (RANKING_KEYS, ["contact_all"]),
    ],
)
def test_baselines_depend_on_the_campaigns_mode(keys, expected):
    assert list(build_baseline_policies(make_settings(keys), SCORES, OUTCOMES, NO_RULE)) == expected


def test_contact_all_and_the_users_rule_take_the_most_profitable_arm():
    outcomes = pl.concat(
        OUTCOMES.with_columns(arm=pl.lit(arm), actual_profit=profit)
        for arm, profit in (("card", 1.0), ("pack", 2.0))
    )
    rule = SCORES.select("contact_key", is_in_rule=pl.col("contact_key") <= 10)
    policies = build_baseline_policies(make_settings(), SCORES, outcomes, rule)
    assert {
        label: (arm, scores.filter("is_selected")["actual_profit"].sum())
        for label, (scores, arm) in policies.items()
    } == {
        "contact_all(card)": ("card", 1000),
        "contact_all": ("pack", 2000),
        "your_rule": ("pack", 20),
        "contact_none": (None, 0),
    }
