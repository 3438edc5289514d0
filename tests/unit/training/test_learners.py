import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from breakeven.config.schema import ModelingConfig
from breakeven.learn.registry import LEARNERS
from breakeven.training.data import TrainingData
from breakeven.training.learners import (
    PreprocessedData,
    cross_fit_auto,
    fit_learner,
    preprocess_features,
)
from tests.unit.training.builders import make_data

ROW_COUNT = 3000
SIGNAL, NOISE = np.random.default_rng(0).normal(size=(2, ROW_COUNT))
UNIFORM = np.random.default_rng(1).random(ROW_COUNT)
PROBABILITY = expit(-1 + 1.5 * SIGNAL)
AMOUNT = (UNIFORM < PROBABILITY) * np.random.default_rng(2).gamma(10, 2, ROW_COUNT)
DATA = make_data({"log_recency_days": SIGNAL, "noise": NOISE}, AMOUNT)


@pytest.mark.parametrize("name", ["auto", "cart", "rfm", "stumps", "two_stage"])
def test_each_kind_of_learner_recovers_the_probability_and_the_amount(name):
    [fit] = fit_learner(LEARNERS[name], [{}], PreprocessedData(DATA), 0)
    predicted = fit.model.predict(DATA.X)
    assert np.abs(predicted["0/p_response"] - PROBABILITY).mean() < 0.08
    assert predicted["0/expected_amount"].mean() == pytest.approx(20, rel=0.06)
    assert predicted["0/expected_value"].mean() == pytest.approx(AMOUNT.mean(), rel=0.06)
    assert (fit.box_cox is not None) == (name == "two_stage")


def test_grid_gives_one_fit_for_each_setting_in_order():
    grid = [{"cp": 0, "max_leaf_nodes": count} for count in (4, 2)]
    fits = fit_learner(LEARNERS["cart"], grid, PreprocessedData(DATA), 0)
    assert [len(set(fit.model.predict(DATA.X)["0/expected_value"])) for fit in fits] == [4, 2]


@pytest.mark.parametrize("second_response", [UNIFORM > 0.9, UNIFORM < 0.1])
def test_exclusive_and_overlapping_responses_each_get_their_own_rate(second_response):
    has_responded = np.column_stack([UNIFORM < 0.4, second_response])
    data = TrainingData(DATA.X, has_responded, DATA.weight)
    [fit] = fit_learner(LEARNERS["auto"], [{}], PreprocessedData(data), 0)
    predicted = fit.model.predict(data.X)
    rates = [predicted[f"{index}/p_response"].mean() for index in range(2)]
    assert rates == pytest.approx(has_responded.mean(axis=0), abs=0.01)


def test_selection_ranks_the_informative_feature_first():
    preprocessed = preprocess_features(DATA, ModelingConfig(select="likelihood_ratio"))
    ranking = preprocessed.feature_ranking.sort("score", descending=True)
    assert ranking["column_name"].to_list() == ["log_recency_days", "noise"]
    assert preprocessed.data.X.columns == ranking.filter("is_selected")["column_name"].to_list()


def test_model_of_imputed_features_accepts_missing_values():
    x = pl.Series(np.where(np.arange(ROW_COUNT) % 50 == 0, np.nan, SIGNAL), nan_to_null=True)
    data = make_data({"x": x, "proxy": SIGNAL + NOISE}, AMOUNT)
    preprocessed = preprocess_features(data, ModelingConfig(impute="tiers"))
    assert not preprocessed.data.X["x"].has_nulls()
    [fit] = fit_learner(LEARNERS["cart"], [{}], preprocessed, 0)
    [reference] = fit_learner(LEARNERS["cart"], [{}], PreprocessedData(preprocessed.data), 0)
    expected = reference.model.predict(preprocessed.data.X)["0/expected_value"]
    assert fit.model.predict(data.X)["0/expected_value"] == pytest.approx(expected)


def test_cross_fit_without_a_fold_does_not_see_its_outcomes():
    folds = np.arange(ROW_COUNT) % 4
    data = make_data({"x": NOISE}, np.where(folds == 2, 0.9, 0.1) > UNIFORM, has_amounts=False)
    rates = [
        fit.model.predict(data.X)["0/p_response"].mean() for fit in cross_fit_auto(data, folds)
    ]
    expected = [data.outcome[folds != fold].mean() for fold in range(-1, 4)]
    assert rates == pytest.approx(expected, abs=0.02)
