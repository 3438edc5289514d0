import numpy as np
import polars as pl
import pytest
from sklearn.base import clone

from breakeven import CartRegressor, ConditionalTreeRegressor
from tests.unit.learn.trees.training_data import AMOUNT, TABLE, TREES, WEIGHT, X


@pytest.mark.parametrize("max_surrogates", [0, 1, 5])
@pytest.mark.parametrize("tree", [CartRegressor(cp=0), ConditionalTreeRegressor()], ids=repr)
def test_scoring_routes_training_rows_to_same_leaves_as_grower(tree, max_surrogates):
    tree = clone(tree).set_params(max_surrogates=max_surrogates).fit(X, AMOUNT, WEIGHT)
    leaves, row_leaves = tree.nodes().filter("is_leaf"), tree.apply(X)
    assert np.bincount(row_leaves)[leaves["node"]].tolist() == leaves["rows"].to_list()
    means = [np.average(AMOUNT, weights=WEIGHT * (row_leaves == leaf)) for leaf in leaves["node"]]
    np.testing.assert_allclose(leaves["prediction"], means)


@pytest.mark.parametrize("tree", TREES, ids=repr)
def test_tree_is_invariant_to_weight_scale_and_column_order(tree):
    y = AMOUNT if "Regressor" in repr(tree) else TABLE["segment"].to_numpy()
    tree = clone(tree).set_params(min_samples_leaf=0.03, max_surrogates=0)
    expected = clone(tree).fit(X, y, WEIGHT).apply(X)
    np.testing.assert_array_equal(clone(tree).fit(X, y, WEIGHT * 1e6).apply(X), expected)
    np.testing.assert_array_equal(tree.fit(X[:, ::-1], y, WEIGHT).apply(X[:, ::-1]), expected)


def test_unpruned_tree_separates_adjacent_floats_and_thousands_of_categories():
    y = np.random.default_rng(0).normal(size=3_000)
    for column in (1 + np.arange(3_000) * 2.0**-52, [f"category {i}" for i in range(3_000)]):
        table = pl.DataFrame({"x": column})
        tree = CartRegressor(cp=-1, min_samples_split=2, min_samples_leaf=1).fit(table, y)
        np.testing.assert_array_equal(tree.predict(table), y)
