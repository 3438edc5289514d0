import pickle

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import LinearSVC

from breakeven import TwoStageProfitEstimator
from breakeven.fitted import Foreign
from breakeven.fitted.graph import sort_topologically
from tests.unit.learn.estimator_checks import assert_passes_estimator_checks


def simulate_donors(row_count, seed):
    """Return `row_count` rows of features, skewed amounts, and the true expected amounts."""
    rng = np.random.default_rng(seed)
    loyalty, wealth = rng.uniform(1, 5, (2, row_count))
    region = rng.choice(["north", "south"], row_count)
    probability = expit(-4.5 + 1.8 * np.log(loyalty) + 0.7 * (region == "north"))
    mean_amount = 4 * wealth
    amount = (
        (rng.random(row_count) < probability) * mean_amount * rng.lognormal(-0.32, 0.8, row_count)
    )
    X = pl.DataFrame({"loyalty": loyalty, "wealth": wealth, "region": region})
    return X, amount, probability * mean_amount


@pytest.mark.long
def test_two_stage_passes_scikit_learn_checks():
    assert_passes_estimator_checks(TwoStageProfitEstimator(n_estimators=3))


@pytest.mark.parametrize("rule", ["expected", "thesis"])
def test_two_stage_on_oversampled_data_is_calibrated_and_nearly_optimal(rule):
    X, amount, _ = simulate_donors(60_000, 0)
    is_sampled = (amount > 0) | (np.arange(len(amount)) % 8 == 0)
    model = TwoStageProfitEstimator(rule=rule, n_estimators=10)
    model.fit(X.filter(is_sampled), amount[is_sampled], np.where(amount[is_sampled] > 0, 1, 8))
    audience, _, expected = simulate_donors(10_000, 1)
    is_contacted = model.decide(audience)
    assert model.predict(audience)[is_contacted].sum() == pytest.approx(
        expected[is_contacted].sum(), rel=0.05
    )
    assert (expected - 1)[is_contacted].sum() > 0.93 * np.maximum(expected - 1, 0).sum()


@pytest.mark.parametrize(
    ("classifier", "regressor"),
    [(LogisticRegression(), Ridge()), (LinearSVC(), KNeighborsRegressor(30))],
)
def test_two_stage_accepts_a_custom_classifier_and_regressor(classifier, regressor):
    X, amount, expected = simulate_donors(5_000, 0)
    model = pickle.loads(
        pickle.dumps(TwoStageProfitEstimator(classifier, regressor).fit(X, amount))
    )
    names = [
        node.name
        for node in sort_topologically(model.model_.outputs.values())
        if isinstance(node, Foreign)
    ]
    assert names == [type(classifier).__name__, type(regressor).__name__]
    assert np.corrcoef(model.predict(X), expected)[0, 1] > 0.9


@pytest.mark.parametrize("amounts", [[], [7.0], [7.0] * 20, [7.0] * 200])
def test_two_stage_predicts_the_mean_of_degenerate_amounts(amounts):
    amount = np.append(amounts, np.zeros(200 - len(amounts)))
    X = simulate_donors(200, 0)[0].with_columns(constant=1, empty=None)
    prediction = TwoStageProfitEstimator(n_estimators=3).fit(X, amount).predict(X)
    assert prediction.mean() == pytest.approx(amount.mean(), rel=0.05)


def test_two_stage_rejects_a_negative_cost():
    with pytest.raises(ValueError, match="0 or more, not -1"):
        TwoStageProfitEstimator(cost=-1).fit(*simulate_donors(50, 0)[:2])
