import numpy as np
import pytest

from breakeven import CartClassifier, CartRegressor, ConditionalTreeRegressor
from tests.unit.learn.estimator_checks import assert_passes_estimator_checks
from tests.unit.learn.trees.training_data import AMOUNT, TREES, X


@pytest.mark.parametrize("tree", TREES, ids=repr)
def test_tree_passes_estimator_checks(tree):
    assert_passes_estimator_checks(tree)


def test_errors_include_training_mean_or_mode_baseline():
    x, y = np.repeat([[0], [1]], [30, 10], axis=0), np.repeat([2.0, 6.0], [30, 10])
    errors = CartRegressor().fit(x, y).errors([[0], [1]], [0, 4])
    assert errors.rows() == [("tree", 2, 0.5), ("benchmark", np.sqrt(5), 0.25)]
    errors = CartClassifier().fit(x, y > 2).errors(x, y > 2)
    assert errors.rows() == [("tree", 0), ("benchmark", 0.25)]


@pytest.mark.parametrize(
    ("tree_class", "parameter", "value"),
    [
        (CartRegressor, "cp", "best"),
        (CartRegressor, "min_samples_leaf", 1.5),
        (CartRegressor, "max_leaf_nodes", 0),
        (ConditionalTreeRegressor, "alpha", 0),
        (ConditionalTreeRegressor, "max_depth", -1),
    ],
)
def test_fit_error_names_invalid_parameter_and_value(tree_class, parameter, value):
    with pytest.raises(ValueError, match=f"{parameter} must be .* not {value!r}"):
        tree_class(**{parameter: value}).fit(X, AMOUNT)
