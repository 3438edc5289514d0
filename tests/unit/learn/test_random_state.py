import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

import breakeven
from breakeven.datasets import simulate
from breakeven.learn.registry import LEARNERS

ESTIMATOR_NAMES = [name for name in breakeven.__all__ if hasattr(getattr(breakeven, name), "fit")]
ESTIMATORS = {
    **{name: getattr(breakeven, name)() for name in ESTIMATOR_NAMES},
    **{name: LEARNERS[name].build_estimator({}, 0) for name in ("mlp", "stacked_tree", "tiers")},
    "unseeded regressor": breakeven.TwoStageProfitEstimator(regressor=RandomForestRegressor(2)),
}
SLOW_ESTIMATORS = ("AucBlend", "TwoStageProfitEstimator", "mlp", "stacked_tree")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.long) if name in SLOW_ESTIMATORS else name
        for name in ESTIMATORS
    ],
)
def test_estimator_is_reproducible_from_an_equal_random_state(name):
    population = simulate(80, 3, signal=3, rate=0.4)
    estimator = ESTIMATORS[name]
    y = population.gift > 0 if hasattr(estimator, "predict_proba") else population.gift

    def fit_and_predict():
        estimator.set_params(random_state=np.random.RandomState(1)).fit(population.features, y)
        methods = ("predict_proba", "predict", "transform")
        return next(getattr(estimator, method) for method in methods if hasattr(estimator, method))(
            population.features
        )

    np.testing.assert_equal(
        np.asarray(fit_and_predict()).tolist(), np.asarray(fit_and_predict()).tolist()
    )
