import numpy as np
import polars as pl
import pytest
from scipy.stats import skew

from breakeven.datasets import simulate
from breakeven.forecasting.intervals import (
    BacktestErrors,
    clip_lower_bound,
    forecast_total,
    measure_backtest_errors,
)
from breakeven.forecasting.simulation import simulate_interval


def tabulate_scores(probability, expected_amount, amount):
    value = probability * expected_amount
    columns = {"p_response": probability, "expected_amount": expected_amount, "weight": 1.0}
    columns |= {"expected_value": value, "score": value, "has_responded": amount > 0}
    return pl.DataFrame(columns | {"actual_amount": amount, "actual_value": amount})


def forecast_from_backtest(people, backtest, depth=1, includes_bias=False, log_effect_sd=0):
    errors = measure_backtest_errors(backtest, depth, includes_bias)
    return forecast_total(people, errors, log_effect_sd)


def simulate_people(rng, count, amount_log_sd, effect=1):
    """Return people with true predictions, whose probabilities are multiplied by `effect`."""
    probability, mean_amount = rng.beta(2, 20, count), rng.lognormal(3, 0.6, count)
    amount = mean_amount * rng.lognormal(-(amount_log_sd**2) / 2, amount_log_sd, count)
    return tabulate_scores(
        probability, mean_amount, amount * (rng.random(count) < effect * probability)
    )


def measure_coverage(person_count, amount_log_sd, log_effect_sd, trial_count=400):
    """Return the share of intervals that hold the revenue of a list of half of an audience."""
    rng, is_covered = np.random.default_rng(0), []
    for _ in range(trial_count):
        history = simulate_people(rng, 4000, amount_log_sd)
        effect = rng.lognormal(0, log_effect_sd)
        audience = simulate_people(rng, person_count, amount_log_sd, effect)
        listed = audience.top_k(person_count // 2, by="score")
        # The predictions have the error of the history's total, as a fitted model's do.
        ratio = history["actual_value"].sum() / history["expected_value"].sum()
        history, listed = (
            rows.with_columns(pl.col("expected_amount", "expected_value") * ratio)
            for rows in (history, listed)
        )
        total = forecast_from_backtest(listed, history, 0.5, log_effect_sd=log_effect_sd)
        low, high = simulate_interval(total)
        is_covered.append(low <= listed["actual_value"].sum() <= high)
    return np.mean(is_covered)


@pytest.mark.long
@pytest.mark.parametrize(
    ("person_count", "amount_log_sd", "log_effect_sd"),
    [(200, 0.5, 0), (400, 1.5, 0), (4000, 1, 0.3)],
)
def test_interval_covers_the_true_revenue(person_count, amount_log_sd, log_effect_sd):
    assert 0.85 <= measure_coverage(person_count, amount_log_sd, log_effect_sd) <= 0.95


@pytest.mark.long
def test_interval_covers_the_sampling_error_of_history_and_audience():
    def simulate_scores(seed):
        people = simulate(4000, 1, seed=seed)
        return tabulate_scores(people.p_response, people.expected_gift, people.gift)

    is_covered = []
    for seed in range(60):
        history, audience = simulate_scores(2 * seed), simulate_scores(2 * seed + 1)
        # The forecast is scaled to the history's revenue, as a fitted model's is.
        calibration_ratio = history["actual_value"].sum() / history["expected_value"].sum()
        total = forecast_from_backtest(audience, history)
        low, high = simulate_interval(total.scale_to(calibration_ratio * total.mean))
        is_covered.append(low < audience["actual_value"].sum() < high)
    assert 0.82 <= np.mean(is_covered) <= 0.99


def test_model_sd_includes_the_backtests_bias_only_on_request():
    scores = tabulate_scores(np.full(10_000, 0.2), 10.0, 10.0 * (np.arange(10_000) % 10 == 0))
    biased = forecast_from_backtest(scores, scores, includes_bias=True)
    assert biased.model_sd == pytest.approx(10_000, rel=0.01)
    assert forecast_from_backtest(scores, scores).model_sd < 1000
    assert simulate_interval(forecast_from_backtest(scores.clear(), scores, 0, True)) == (0, 0)


def test_outcome_moments_equal_those_of_simulated_revenue():
    rng = np.random.default_rng(0)
    amounts = (rng.random((20_000, 10)) < 0.3) * rng.gamma(2, 10, (20_000, 10))
    backtest = tabulate_scores(np.full(amounts.size, 0.3), 20.0, amounts.ravel())
    total, revenues = forecast_from_backtest(backtest.head(10), backtest), amounts.sum(axis=1)
    expected = [revenues.std(), skew(revenues)]
    assert [total.outcome_sd, total.outcome_skewness] == pytest.approx(expected, rel=0.05)


def test_outcome_of_an_uplift_varies_only_by_the_responses_that_it_adds():
    people = pl.DataFrame({"p_response": [0.5] * 100, "expected_amount": 10, "expected_value": 1})
    total = forecast_total(people, BacktestErrors(), 0)
    assert total.outcome_sd == pytest.approx(10 * np.sqrt(100 * 0.1 * 0.9))


def test_empty_backtest_gives_exponential_amounts_and_no_model_error():
    backtest = simulate_people(np.random.default_rng(0), 1, 1).clear()
    assert measure_backtest_errors(backtest, 0.5, False) == ((2, 6), 0)


def test_interval_is_reproducible_and_smooth_where_the_list_passes_a_very_large_gift():
    people = simulate_people(np.random.default_rng(0), 2000, 0.5).sort("score", descending=True)
    amounts = people["actual_amount"].clone().scatter(1000, 5000.0)
    backtest = tabulate_scores(people["p_response"], people["expected_amount"], amounts)

    def compute_width(count):
        total = forecast_from_backtest(people.head(count), backtest, count / 2000)
        return np.ptp(simulate_interval(total))

    widths = [compute_width(count) for count in range(990, 1010)]
    assert np.abs(np.diff(np.log(widths))).max() < 0.005
    assert compute_width(990) == widths[0]


@pytest.mark.parametrize(
    ("lower_bound", "profit", "expected"), [(-50, 20, -50), (-500, 20, -100), (-500, -130, -130)]
)
def test_lower_bound_exceeds_the_cost_only_through_refunds(lower_bound, profit, expected):
    assert clip_lower_bound(lower_bound, profit, 100) == expected
