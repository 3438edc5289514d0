import polars as pl
import pytest

from breakeven.backtest.comparison import compare_models
from tests.unit.training.builders import make_fit, make_scores, store_fits, to_relation


def run_comparison(directory, auto_scores, cart_scores):
    """Compare two models, and the user's rule of contacting keys up to 500."""
    fits = [make_fit(), make_fit("cart", kind="tree", leaves=2, complexity=2)]
    backtest = pl.concat([auto_scores, cart_scores.with_columns(model=pl.lit("cart"))])
    return compare_models(
        store_fits(directory, fits, responses=["gift"]),
        to_relation(backtest),
        to_relation(backtest),
        to_relation(auto_scores),
        to_relation(auto_scores.select("contact_key", is_in_rule=pl.col("contact_key") <= 500)),
    )


def get_marked_models(comparison):
    return [comparison.filter(flag)["model"].item() for flag in ("is_chosen", "is_scoring")]


def test_profits_and_gains_equal_a_hand_calculation_and_a_tie_goes_to_the_tree(tmp_path):
    comparison = run_comparison(tmp_path, make_scores(), make_scores())
    assert comparison.select("model", "contacts", "profit", "gain", "rule_gain").rows() == [
        ("auto", 500, 750, 150, 450),
        ("cart", 500, 750, 150, 450),
        ("contact_all", 1000, 600, 0, 300),
        ("your_rule", 500, 300, -300, 0),
        ("contact_none", 0, 0, -600, -300),
    ]
    assert comparison["is_baseline"].to_list() == [False, False, True, True, True]
    assert comparison["forecast_profit"].to_list() == [750, 750, None, None, None]
    assert get_marked_models(comparison) == ["cart", "cart"]


def test_clearly_more_profitable_model_beats_a_simpler_one(tmp_path):
    cart_scores = make_scores().with_columns(pl.col("is_selected") & (pl.col("contact_key") <= 850))
    comparison = run_comparison(tmp_path, make_scores(), cart_scores)
    assert get_marked_models(comparison) == ["auto", "auto"]


@pytest.mark.parametrize(("actual_gift", "expected"), [(1, "contact_none"), (100, "contact_all")])
def test_most_accurate_model_scores_when_a_baseline_is_chosen(tmp_path, actual_gift, expected):
    scores = make_scores(actual_gift).with_columns(pl.col("expected_value") * actual_gift / 10)
    comparison = run_comparison(tmp_path, scores, scores.with_columns(expected_value=1.0))
    assert get_marked_models(comparison) == [expected, "auto"]


def test_simpler_model_with_equal_profit_is_not_chosen_if_its_auc_is_one_half(tmp_path):
    auto_scores = make_scores().with_columns(p_response=0.1 + 0.5 * pl.col("has_responded"))
    comparison = run_comparison(tmp_path, auto_scores, auto_scores.with_columns(p_response=0.2))
    assert get_marked_models(comparison) == ["auto", "auto"]


@pytest.mark.parametrize(("has_collapsed", "expected"), [(False, "auto"), (True, "rfm")])
def test_rfm_is_chosen_only_after_a_collapse(tmp_path, has_collapsed, expected):
    fits, scores = [make_fit(), make_fit("rfm", kind="baseline")], make_scores()
    backtest = to_relation(pl.concat([scores, scores.with_columns(model=pl.lit("rfm"))]))
    comparison = compare_models(
        store_fits(tmp_path, fits, responses=["gift"]),
        backtest,
        backtest,
        to_relation(scores),
        to_relation(scores.select("contact_key", is_in_rule=True)),
        has_collapsed,
    )
    assert get_marked_models(comparison) == [expected, expected]
    assert comparison.filter(model="rfm")["is_baseline"].item() is not has_collapsed
