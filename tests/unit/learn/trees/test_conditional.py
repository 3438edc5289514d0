import numpy as np

from breakeven import ConditionalTreeRegressor
from breakeven.datasets import simulator


def test_fit_grid_matches_separate_fits():
    people = simulator.simulate(4000, 8, signal=3, rate=0.3)
    X, y = people.features, people.gift
    grid = [{"max_depth": 1}, {"max_depth": None}, {"max_depth": 2}, {"min_samples_leaf": 300}]
    trees = ConditionalTreeRegressor().fit_grid(grid, X, y)
    assert len({tree.get_n_leaves() for tree in trees[:3]}) == 3
    for parameters, tree in zip(grid, trees, strict=True):
        expected = ConditionalTreeRegressor(**parameters).fit(X, y)
        assert tree.rules() == expected.rules()
        np.testing.assert_array_equal(tree.predict(X), expected.predict(X))
