"""A campaign whose history is a randomized experiment with a control arm."""

import numpy as np
import polars as pl
import pytest

from tests.campaigns import MONEY_KEYS, simulate_experiment

COST = MONEY_KEYS["cost"]


def test_list_selects_by_uplift_and_assigns_best_arm(treatment_run):
    audience, true_revenue = simulate_experiment(1500, 2)
    scores = treatment_run.query_table("from scores order by contact_key")
    uplift = (
        np.select([scores["arm"] == arm for arm in true_revenue], list(true_revenue.values()))
        - true_revenue["nothing"]
    )
    list_profit = (uplift - COST)[scores["is_selected"].to_numpy()].sum()
    optimal_profit = (
        (np.maximum(true_revenue["email"], true_revenue["letter"]) - true_revenue["nothing"] - COST)
        .clip(0)
        .sum()
    )
    # Even a perfect response model would contact the loyal segment, whose uplift is zero.
    response_model_profit = (true_revenue["email"] - true_revenue["nothing"] - COST)[
        true_revenue["email"] > COST
    ].sum()
    assert list_profit > 0.8 * optimal_profit > 2 * response_model_profit
    assert scores.filter(audience["segment"] == "young")["arm"].unique().to_list() == ["email"]
    assert "arm" not in treatment_run.query_table("from features").columns


def test_treatment_effects_equal_differences_of_means(treatment_run):
    history = simulate_experiment(6000, 1)[0]
    means = dict(history.group_by("arm").agg(pl.col("gift").mean()).rows())
    effects = dict(treatment_run.query_table("select arm, effect from treatment_effects").rows())
    contact_all = treatment_run.query_row("from model_comparison where model = 'contact_all'")
    for arm in ("email", "letter"):
        assert effects[arm] == pytest.approx(means[arm] - means["nothing"])
    assert contact_all["profit"] == pytest.approx(
        6000 * (max(effects["email"], effects["letter"]) - COST)
    )
