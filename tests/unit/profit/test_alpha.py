import numpy as np
import pytest
from scipy import stats

from breakeven.profit.alpha import BoxCox, alpha_curve, priority

BOX_COX = BoxCox(power=0.2, unit=12.0, mean=0.05, spread=0.6)


def simulate_scores(row_count, amount_bias=1.0):
    """Return scores whose amounts are too high by the factor `amount_bias`, and the outcomes."""
    rng = np.random.default_rng(0)
    probability, gift_amount = rng.beta(2, 20, row_count), rng.lognormal(2.4, 0.5, row_count)
    scores = {
        "p_response": probability,
        "expected_amount": amount_bias * gift_amount,
        "z": BOX_COX.transform(gift_amount),
    }
    return scores, gift_amount * (rng.random(row_count) < probability)


@pytest.mark.parametrize("rule", ["expected", "thesis"])
def test_alpha_curve_equals_profit_of_rows_with_positive_priority(rule):
    scores, amount = simulate_scores(2_000)
    rng = np.random.default_rng(1)
    weight, cost = rng.uniform(1, 5, 2_000), rng.choice([0.0, 0.5, 1.5], 2_000)
    curve = alpha_curve(scores, amount, weight, cost, rule, BOX_COX)
    expected = [
        (weight * (amount - cost))[priority(scores, cost, rule, BOX_COX, alpha) > 0].sum()
        for alpha in curve.alpha
    ]
    assert curve.profit == pytest.approx(expected)


def test_thesis_rule_compares_with_cost_on_box_cox_scale():
    scores, _ = simulate_scores(500)
    transformed_cost = (stats.boxcox(0.68 / 12, 0.2) - 0.05) / 0.6
    expected = scores["p_response"] * np.exp(scores["z"]) * 0.2 > np.exp(transformed_cost)
    assert 0 < expected.mean() < 1
    assert np.array_equal(priority(scores, 0.68, "thesis", BOX_COX, 0.2) > 0, expected)


@pytest.mark.parametrize("amount_bias", [0.5, 1.0, 2.0])
def test_best_alpha_corrects_known_amount_bias(amount_bias):
    scores, amount = simulate_scores(200_000, amount_bias)
    curve = alpha_curve(scores, amount, np.ones(len(amount)), 1.0, "expected", BOX_COX)
    assert curve.best == pytest.approx(1 / amount_bias, rel=0.1)


def test_best_alpha_is_one_if_profit_is_constant():
    scores, amount = simulate_scores(100)
    curve = alpha_curve(scores, amount, np.ones(100), 0.0, "expected", BOX_COX)
    assert curve.best == pytest.approx(1)


def test_priority_rejects_unknown_rule():
    with pytest.raises(ValueError, match="'expected' or 'thesis', not 'best'"):
        priority(simulate_scores(5)[0], 1.0, "best", BOX_COX, 1.0)
