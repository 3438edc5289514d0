"""The backtest's profits, AUCs and curves, against independent calculations."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from tests.campaigns import MONEY_KEYS, build_money_tables, run_campaign, simulate_donors

COST = MONEY_KEYS["cost"]


def test_model_comparison_equals_independent_calculation(money_run):
    history = build_money_tables()["history"]
    scores = money_run.query_table("from backtest_scores where model = 'auto' order by id")
    amounts = history["gift"].to_numpy()
    is_selected = (scores["p_response"] * scores["expected_amount"] > COST).to_numpy()
    models = {
        row["model"]: row for row in money_run.query_table("from model_comparison").to_dicts()
    }
    assert models["contact_all"]["profit"] == pytest.approx((amounts - COST).sum())
    assert models["auto"]["profit"] == pytest.approx((amounts - COST)[is_selected].sum())
    assert models["auto"]["auc"] == pytest.approx(roc_auc_score(amounts > 0, scores["p_response"]))
    assert models["auto"]["gain_low"] > 0


def test_backtest_shrinks_only_profitable_scores_and_none_below_the_cost(money_run):
    scores = money_run.query_table(
        "select priced.expected_value as priced, fitted.expected_value as fitted "
        "from backtest_scores as priced "
        "join ml_held_out_predictions as fitted using (model, split, contact_key)"
    )
    above, below = (scores.filter((pl.col("fitted") > COST) == side) for side in (True, False))
    assert above.height
    assert above["priced"].is_between(COST, above["fitted"], "none").all()
    assert below["priced"].to_numpy() == pytest.approx(below["fitted"].to_numpy())


def test_profit_curve_interpolates_through_tied_scores(money_run):
    scores = money_run.query_table("from backtest_scores where model = 'cart'")
    tie_groups = scores.group_by("expected_profit").agg(pl.len(), pl.col("actual_amount").sum())
    tie_groups = tie_groups.sort("expected_profit", descending=True)
    curve = money_run.query_table("from profit_curves where model = 'cart' order by contact_share")
    contact_counts, amounts = (
        [0, *tie_groups[name].cum_sum()] for name in ("len", "actual_amount")
    )
    expected = np.interp(curve["contact_share"] * scores.height, contact_counts, amounts)
    assert curve["cumulative_amount"].to_numpy() == pytest.approx(expected)


@pytest.mark.long
def test_gain_from_skipping_few_non_responders_is_not_significant(tmp_path):
    history = simulate_donors(2000, 1, 1, signal=0)[0].drop("last_gift")
    is_skipped = (pl.col("gift") == 0) & ((pl.col("gift") == 0).cum_sum() <= 27)
    keys = {"history": "history.csv", "amount": "gift", "cost": 0.6, "baseline": "x = 2"}
    tables = {"history": history.with_columns(x=pl.when(is_skipped).then(5).otherwise(2))}
    result = run_campaign(tmp_path, tables, **keys, models=["ctree"], id="donor_id")
    baseline = result.query_row("from model_comparison where model = 'your_rule'")
    assert baseline["gain_low"] < 0 < baseline["gain"] == pytest.approx(27 * 0.6)
