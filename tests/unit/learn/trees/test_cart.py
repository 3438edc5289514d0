import numpy as np
import polars as pl

from breakeven import CartClassifier, CartRegressor
from tests.unit.learn.trees.training_data import AMOUNT, X


def test_cv_pruning_respects_one_standard_error_and_max_leaf_nodes():
    def fit_cp_table(**parameters):
        """Return the chosen row of `cp_table_`, and the whole table."""
        tree = CartRegressor(cp="cv", min_samples_leaf=20, **parameters).fit(X, AMOUNT)
        chosen = tree.cp_table_.row(by_predicate=pl.col("is_chosen"), named=True)
        assert tree.get_n_leaves() == chosen["splits"] + 1
        return chosen, tree.cp_table_

    best, cp_table = fit_cp_table()
    assert best["cv_error"] == cp_table["cv_error"].min()
    candidates = cp_table.filter(pl.col("cv_error") <= best["cv_error"] + best["cv_standard_error"])
    smallest, _ = fit_cp_table(one_standard_error=True)
    assert smallest["splits"] == candidates["splits"].min() < best["splits"]
    capped = cp_table.filter(pl.col("splits") < 6)
    assert fit_cp_table(max_leaf_nodes=6)[0]["cv_error"] == capped["cv_error"].min()


def test_pruning_keeps_rare_class_split_only_under_squared_error():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(3_000, 1))
    y = rng.random(3_000) < 0.02 + 0.1 * x[:, 0]
    assert CartClassifier(cp="cv").fit(x, y).get_n_leaves() == 1
    assert CartClassifier(cp="cv", prune_on="squared_error").fit(x, y).get_n_leaves() == 2
