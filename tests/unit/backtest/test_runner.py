from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from breakeven.backtest.runner import run_backtest
from breakeven.backtest.splits import add_overlap_penalty, plan_splits
from breakeven.config.schema import ModelingConfig
from tests.unit.training.builders import make_data, make_timeline

X = np.random.default_rng(0).normal(size=6000)
UNIFORM = np.random.default_rng(1).random(6000)
CAMPAIGN = np.repeat(np.arange(3), 2000)


def run_candidates(data, timeline, models):
    method = ModelingConfig(models=models)
    splits = plan_splits(data, timeline, method)
    return splits, run_backtest(data, splits, timeline, method.candidates, method)


def test_each_candidate_predicts_each_splits_test_rows_with_that_splits_fit():
    data = make_data({"x": X}, expit(X - 1) > UNIFORM, has_amounts=False)
    splits, (trees, autos) = run_candidates(data, None, [{"cart": {"max_leaf_nodes": 2}}, "auto"])
    for results in (trees, autos):
        for split, result in zip(splits, results, strict=True):
            assert result.predictions["row"].to_list() == np.flatnonzero(split.test).tolist()
            expected = result.fit.model.predict(data.X)["0/p_response"][split.test]
            assert result.predictions["p_response"].to_numpy() == pytest.approx(expected)
    assert trees[1].predictions["p_response"].n_unique() == 2
    assert autos[1].predictions["p_response"].n_unique() > 2


def test_forward_predictions_do_not_follow_the_tested_campaigns_outcomes():
    timeline, rates = make_timeline([0, 365, 730], 30, 2000, 400), []
    for last_offset in (0, 1.5):
        amount = 10 * (expit(X - 1.5 + last_offset * (CAMPAIGN == 2)) > UNIFORM)
        data = make_data({"x": X}, amount, campaign_index=CAMPAIGN)
        _, [results] = run_candidates(data, timeline, ["cart"])
        assert list(results[-1].effect_forecasts) == ["2"]
        rates.append(results[-1].predictions["p_response"].mean())
    assert rates == pytest.approx([np.mean(amount[CAMPAIGN < 2] > 0)] * 2, abs=0.015)
    measured = results[0].campaign_effects.logit_offset
    assert measured - measured[0] == pytest.approx([0, 0, 1.5], abs=0.2)


def test_forward_predictions_include_each_offers_effect():
    offer = np.arange(6000) % 2
    data = make_data({"x": X}, 10 * (0.2 + 0.2 * offer > UNIFORM), offer_index=offer)
    timeline = make_timeline([0, 365, 730], 30, 2000, 600)
    _, [results] = run_candidates(replace(data, campaign_index=CAMPAIGN), timeline, ["cart"])
    predictions = results[-1].predictions
    rates = [predictions.filter(predictions["row"] % 2 == n)["p_response"].mean() for n in (0, 1)]
    assert rates == pytest.approx([0.2, 0.4], abs=0.03)


def test_forward_test_penalizes_people_more_lapsed_than_any_training_contact():
    # The last campaign also reaches 1000 people who are twice as lapsed as any earlier contact.
    is_lapsed = np.arange(6000) >= 5000
    recency_days = np.where(is_lapsed, 600.0, 1 + np.arange(6000) % 300)
    data = make_data(
        {"log_recency_days": recency_days}, 10 * (UNIFORM < 0.2), campaign_index=CAMPAIGN
    )
    history = pl.DataFrame(
        {"id": np.arange(6000) % 2000 + 2000 * is_lapsed, "campaigns_ago": 2 - CAMPAIGN}
    ).with_columns(as_of_date=pl.Series(365 * CAMPAIGN).cast(pl.Date))
    timeline, method = make_timeline([0, 365, 730], 30, 2000, 400), ModelingConfig(models=["cart"])
    split = plan_splits(data, timeline, method)[-1]
    splits = [split, add_overlap_penalty(split, history, data.X)]
    [results] = run_backtest(data, splits, timeline, method.candidates, method)
    plain, penalized = (result.predictions["p_response"].to_numpy() for result in results)
    odds_ratio = penalized / (1 - penalized) / (plain / (1 - plain))
    assert odds_ratio == pytest.approx(np.repeat([1, 2 / 3 / 2], 1000), rel=0.01)
