from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

from breakeven.forecasting.campaign_effects import (
    measure_campaign_effects,
    measure_offer_effects,
    recalibrate_predictions,
    remove_campaign_effects,
)
from tests.unit.training.builders import make_data, simulate_three_campaigns


def test_campaign_effects_are_separated_from_people_then_applied_and_removed():
    data, truth, logit_offset, amount_offset = simulate_three_campaigns()
    effects = measure_campaign_effects(truth, data, 3)
    assert effects.logit_offset == pytest.approx(logit_offset, abs=0.06)
    assert effects.log_amount_offset == pytest.approx(amount_offset, abs=0.03)

    coefficients = np.array([effects.logit_offset, effects.log_amount_offset])
    fitted = recalibrate_predictions(truth, *coefficients[:, data.campaign_index])
    assert fitted["expected_value"].sum() == pytest.approx(data.amount.sum(), rel=0.002)

    residual = measure_campaign_effects(truth, remove_campaign_effects(data, np.ones(3), 0), 3)
    assert np.ptp(residual.logit_offset) < 0.08
    assert np.ptp(residual.log_amount_offset) < 0.03


def test_measured_offset_and_variances_match_a_simulation():
    rng, campaign = np.random.default_rng(0), np.repeat(np.arange(200), 1000)
    log_odds = rng.normal(-1, 1.5, len(campaign))
    has_responded = rng.random(len(campaign)) < expit(0.2 + log_odds)
    amount = has_responded * rng.gamma(4, 5, len(campaign))
    predictions = pl.DataFrame({"p_response": expit(log_odds), "expected_amount": 20.0})
    data = make_data({"x": log_odds}, amount, campaign_index=campaign)
    effects = measure_campaign_effects(predictions, data, 200)
    assert effects.logit_offset.mean() == pytest.approx(0.2, abs=0.03)
    for name in ("logit_offset", "log_amount_offset"):
        standard_error = np.sqrt(getattr(effects, f"{name}_variance").mean())
        assert standard_error == pytest.approx(getattr(effects, name).std(), rel=0.15)


def test_overfitted_predictions_give_no_effect_and_a_campaign_without_rows_gets_none():
    rng = np.random.default_rng(0)
    has_responded = rng.random(20_000) < 0.2
    # In sample, an overfitted model's noise is correlated with the outcome.
    log_odds = logit(0.2) + 0.2 * (has_responded - 0.2) + rng.normal(0, 0.2, len(has_responded))
    predictions = pl.DataFrame({"p_response": expit(log_odds), "expected_amount": 10.0})
    data = make_data({"x": log_odds}, 10.0 * has_responded, campaign_index=np.arange(20_000) % 2)
    effects = measure_campaign_effects(predictions, data, 3)
    assert effects.logit_offset == pytest.approx(0, abs=0.06)
    assert (effects.logit_offset[2], effects.log_amount_offset[2]) == (0, 0)


def test_offer_effect_is_recovered_from_many_rows_and_shrunk_for_few():
    rng, offer = np.random.default_rng(0), np.repeat([0, 1], [20_000, 4])
    amount = 30.0 * ((rng.random(len(offer)) < expit(-0.5)) | (offer == 1))
    predictions = pl.DataFrame(
        {"p_response": np.full(len(offer), expit(-1)), "expected_amount": 20}
    )
    data = make_data({"x": offer}, amount, offer_index=offer)
    common, rare = measure_offer_effects(predictions, data, 2)
    assert common == pytest.approx([0.5, np.log(1.5)], abs=0.04)
    assert 0 < rare[0] < 0.3


@pytest.mark.parametrize(
    ("name", "is_covariate"),
    [("contacts_recency_days", False), ("contacts_recency_days_2", True), ("contacts_made", True)],
)
def test_removal_adjusts_for_users_columns_but_not_for_contact_log_features(name, is_covariate):
    data = simulate_three_campaigns(3000)[0]
    with_feature = replace(data, X=data.X.with_columns(pl.Series(name, data.campaign_index)))
    actual = remove_campaign_effects(with_feature, np.ones(3), 0).weight
    assert (actual != remove_campaign_effects(data, np.ones(3), 0).weight).any() == is_covariate


def test_removal_weights_a_campaign_by_its_squared_lookback_coverage():
    data = simulate_three_campaigns(3000)[0]
    full, truncated = (remove_campaign_effects(data, np.array([c, 1, 1]), 0) for c in (1, 0.5))
    assert truncated.weight / full.weight == pytest.approx(np.repeat([0.25, 1, 1], 1000))


def test_recalibration_equals_its_formula():
    probability, amount = np.array([0.01, 0.5, 0.9]), np.array([10.0, 20, 30])
    predictions = pl.DataFrame({"p_response": probability, "expected_amount": amount})
    actual = recalibrate_predictions(predictions, 0.3, np.log(2))
    expected = expit(0.3 + logit(probability))
    assert actual["p_response"].to_numpy() == pytest.approx(expected)
    assert actual["expected_value"].to_numpy() == pytest.approx(expected * 2 * amount)
