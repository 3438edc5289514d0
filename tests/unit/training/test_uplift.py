import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from breakeven.fitted import Column, Model, build_constant
from breakeven.forecasting.campaign_effects import recalibrate_predictions
from breakeven.learn.registry import LEARNERS
from breakeven.training.learners import PreprocessedData, fit_learner
from breakeven.training.outputs import build_outputs
from breakeven.training.uplift import fit_uplift, select_received_arm
from tests.unit.training.builders import make_data

ROW_COUNT, COST = 30_000, 1.0


def fit_simulated_uplift(response_uplift, relative_amount_uplift, seed=0):
    """Return the estimated and the true uplift of each person in a simulated randomized test."""
    rng = np.random.default_rng(seed)
    X, arm = rng.normal(size=(ROW_COUNT, 8)), rng.integers(0, 2, ROW_COUNT)
    probability, mean_gift = expit(-3 + 0.7 * X[:, 0]), 25
    treated_probability = probability + response_uplift(X)
    treated_gift = mean_gift * (1 + relative_amount_uplift)
    has_responded = rng.random(ROW_COUNT) < np.where(arm, treated_probability, probability)
    amount = has_responded * rng.gamma(6, np.where(arm, treated_gift, mean_gift) / 6)
    data = make_data(X, amount, arm=arm)
    [fit] = fit_learner(LEARNERS["auto"], [{}], PreprocessedData(data), 0)
    truth = treated_probability * treated_gift - probability * mean_gift
    return fit.model.predict(data.X)["0/expected_value:1"], truth


@pytest.mark.long
@pytest.mark.parametrize(
    ("response_uplift", "relative_amount_uplift"),
    [(lambda X: 0.08 * expit(2 * X[:, 1]), 0), (lambda X: 0, 0.7)],
)
def test_heterogeneous_uplift_earns_90_percent_of_the_optimal_profit(
    response_uplift, relative_amount_uplift
):
    estimate, truth = fit_simulated_uplift(response_uplift, relative_amount_uplift)
    assert (truth - COST)[estimate > COST].sum() > 0.9 * (truth - COST).clip(0).sum()


@pytest.mark.long
def test_constant_uplift_is_shrunk_toward_a_constant():
    estimate, truth = fit_simulated_uplift(lambda X: 0.04, 0)
    # A proportional effect of the same mean would have a standard deviation of 0.7.
    assert estimate.std() < 0.2
    assert estimate.mean() == pytest.approx(truth.mean(), abs=0.25)


def fit_on_true_baseline(probability, amount, **groups):
    """Return the posterior and its predictions, with `probability` as the pooled model."""
    data = make_data({"p": probability, "noise": np.cos(np.arange(len(amount)))}, amount, **groups)
    posterior = fit_uplift(build_outputs(Column((), "p", "number"), build_constant(20)), data)
    return posterior, data, Model(posterior.build_outputs()).predict(data.X)


def test_arms_without_a_control_group_recover_a_clear_difference():
    arm = 1 + np.arange(4000) % 2
    amount = np.random.default_rng(0).gamma(9, arm) * 20 / 13.5
    *_, predicted = fit_on_true_baseline(np.ones(4000), amount, arm=arm)
    ratios = [predicted[f"expected_value:{number}"].mean() / 20 for number in (1, 2)]
    assert ratios == pytest.approx([2 / 3, 4 / 3], abs=0.02)


def test_a_difference_of_arms_within_noise_is_shrunk_but_keeps_its_sign():
    arm, amount = np.repeat([1, 2], 100), np.tile([0.0, 20.0], 100)
    amount[-2] = 20
    *_, predicted = fit_on_true_baseline(np.full(200, 0.505), amount, arm=arm)
    difference = (predicted["expected_value:2"] - predicted["expected_value:1"]).mean()
    assert 0 < difference < 0.2 / 2


def test_campaigns_are_compared_within_themselves():
    # The strong campaign has no holdout, so a pooled difference of means would be large.
    rng, campaign = np.random.default_rng(0), np.arange(ROW_COUNT) % 3
    arm = (rng.random(ROW_COUNT) > np.array([0, 0.1, 0.5])[campaign]).astype(np.intp)
    amount = 20.0 * (rng.random(ROW_COUNT) < np.array([0.6, 0.2, 0.1])[campaign])
    *_, predicted = fit_on_true_baseline(
        np.full(ROW_COUNT, 0.3), amount, arm=arm, campaign_index=campaign
    )
    assert np.abs(predicted["expected_value:1"]).mean() < 0.4


@pytest.mark.long
def test_error_matches_that_of_a_difference_of_cluster_means():
    rng, cluster = np.random.default_rng(0), np.arange(16_000) // 4
    arm = rng.integers(0, 2, 4000)
    amount = 20.0 * (rng.random(4000) < 0.2 + 0.2 * arm)
    posterior, data, predicted = fit_on_true_baseline(
        np.full(16_000, 0.3), amount[cluster], arm=arm[cluster], person_index=cluster
    )
    total_sd = posterior.estimate_error(data.X).compute_total_sd(predicted["expected_value:1"])
    expected = np.sqrt(sum(amount[arm == n].var() / (arm == n).sum() for n in (0, 1)))
    assert total_sd / 16_000 == pytest.approx(expected, rel=0.3)


def test_campaign_effect_scales_an_uplift_as_it_scales_the_outcome():
    values = {"p_response": 0.2, "expected_amount": 50.0, "arm": 1.0}
    predictions = pl.DataFrame(values | {"expected_value": 3.0, "response_uplift": 0.04})
    # Odds of 1/4 times 4 are a probability of 0.5, which is 2.5 times 0.2.
    scaled = recalibrate_predictions(predictions, np.log(4), np.log(2)).row(0, named=True)
    assert scaled["response_uplift"] == pytest.approx(0.04 * 2.5)
    assert scaled["expected_value"] == pytest.approx(3 * 2.5 * 2)


def test_control_rows_get_the_probability_without_a_contact():
    data = make_data({"x": range(3)}, np.zeros(3), arm=np.array([2, 0, 1]))
    predictions = pl.DataFrame({"p_response": [0.3] * 3 + [0.5] * 3})
    predictions = predictions.with_columns(response_uplift=pl.col("p_response") - 0.1)
    received = select_received_arm(predictions, data)
    assert received["p_response"].to_list() == pytest.approx([0.5, 0.1, 0.3])


@pytest.mark.long
def test_effect_in_a_subgroup_of_two_conditions_is_found():
    rng = np.random.default_rng(0)
    X, arm = rng.normal(size=(ROW_COUNT, 4)), rng.integers(0, 2, ROW_COUNT)
    is_moved = (X[:, 0] > 0) & (X[:, 1] > 0)
    data = make_data(X, 20.0 * (rng.random(ROW_COUNT) < 0.2 + 0.2 * arm * is_moved), arm=arm)
    posterior = fit_uplift(build_outputs(build_constant(0.225), build_constant(20)), data)
    estimate = Model(posterior.build_outputs()).predict(data.X)["expected_value:1"]
    # The best additive function is wrong by 1 for everybody.
    assert np.abs(estimate - 4 * is_moved).mean() < 0.7
