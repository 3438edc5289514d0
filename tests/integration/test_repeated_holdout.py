"""A study of several models over repeated holdout splits of an oversampled history."""

import numpy as np
import polars as pl
import pytest

from tests.campaigns import MONEY_KEYS

COST = MONEY_KEYS["cost"]


def test_profit_curves_include_each_split_and_their_mean(study_run):
    curves = study_run.query_table(
        "from profit_curves where model = 'ctree(max_depth=4)' and contact_share = 0.4"
    )
    split_curves, mean_curve = curves.filter(~pl.col("is_overall")), curves.filter(split="mean")
    assert split_curves["split"].sort().to_list() == ["1", "2", "3"]
    assert mean_curve["cumulative_profit"].item() == pytest.approx(
        split_curves["cumulative_profit"].mean()
    )
    test_sets = study_run.query_table(
        "select model, split, list(id order by id) as ids from backtest_scores group by all"
    )
    assert test_sets["ids"].n_unique() == 3
    row_count = study_run.query_table("from contacts where role = 'history'").height
    assert test_sets["ids"].list.len().to_list() == pytest.approx([0.3 * row_count] * 9, rel=0.02)
    assert study_run.query_row("from column_selection order by rank")["score"] >= 10


def test_weights_restore_population_rate(study_run):
    history = study_run.query_table("from contacts where role = 'history'")
    assert np.average(history["response_bits"], weights=history["weight"]) == pytest.approx(0.08)
    assert history.filter(response_bits=1)["weight"].unique().to_list() == [1]
    for scores in study_run.query_table("from backtest_scores").partition_by("model"):
        assert np.average(scores["p_response"], weights=scores["weight"]) == pytest.approx(
            0.08, rel=0.1
        )


def test_two_stage_reports_alpha_curve_and_contacted_summary(study_run):
    curve = study_run.query_table("from alpha_curves")
    assert curve.filter("is_best")["smoothed_profit"].item() == curve["smoothed_profit"].max()
    scores = study_run.query_table("from backtest_scores where model = 'two_stage'")
    net_profits, weights = (
        (scores["actual_amount"] - COST).to_numpy(),
        scores["weight"].to_numpy() / 3,
    )
    is_selected = scores["is_selected"].to_numpy()
    summary = study_run.query_row("from contacted_summary where model = 'two_stage'")
    assert summary["mean_net"] == pytest.approx(
        np.average(net_profits[is_selected], weights=weights[is_selected])
    )
    assert summary["percent_of_possible"] == pytest.approx(
        100 * (net_profits * weights)[is_selected].sum() / (net_profits.clip(0) @ weights)
    )
