from itertools import combinations

import numpy as np
import polars as pl
import pytest
from sklearn.tree import DecisionTreeRegressor

from breakeven import CartClassifier, CartRegressor


def test_numeric_splits_match_scikit_learn():
    rng = np.random.default_rng(0)
    X = rng.permuted(np.tile(np.arange(9_000.0), (3, 1)), axis=1).T
    y = np.sin(X[:, 0] / 999) + rng.normal(size=9_000)
    tree = CartRegressor(cp=-1, min_samples_leaf=20).fit(X, y)
    reference = DecisionTreeRegressor(min_samples_leaf=20, random_state=0).fit(X, y)
    np.testing.assert_allclose(tree.predict(X), reference.predict(X))


def test_multiclass_categorical_split_matches_exhaustive_search():
    rng = np.random.default_rng(3)
    categories = rng.integers(7, size=600)
    y = np.array([rng.choice(3, p=p) for p in rng.dirichlet(np.ones(3), 7)[categories]])

    def compute_purity(is_left):
        return sum((np.bincount(y[side]) ** 2).sum() / side.sum() for side in (is_left, ~is_left))

    subsets = [subset for length in (1, 2, 3) for subset in combinations(range(7), length)]
    table = pl.DataFrame({"x": categories.astype(str)})
    is_left = CartClassifier(cp=-1, max_depth=1).fit(table, y).apply(table) == 1
    expected = max(compute_purity(np.isin(categories, subset)) for subset in subsets)
    assert compute_purity(is_left) == pytest.approx(expected)
