import pytest

from breakeven.datasets import simulate
from breakeven.errors import HyperparameterError
from breakeven.learn.registry import LEARNERS

SETTINGS = [
    (name, setting)
    for name, learner in LEARNERS.items()
    if learner.kind != "baseline"
    for setting in sorted(learner.list_setting_names())
]


@pytest.mark.parametrize(("name", "setting"), SETTINGS)
def test_invalid_string_for_any_learner_setting_raises_an_error_that_names_it(name, setting):
    population = simulate(150, 3, signal=3, rate=0.4)
    estimator = LEARNERS[name].build_estimator({setting: "never"}, 0)
    with pytest.raises(HyperparameterError, match=f"^{setting} must be .* not 'never'"):
        estimator.fit(population.features, 1.0 * (population.gift > 0))
