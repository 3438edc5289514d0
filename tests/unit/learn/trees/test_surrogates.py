import numpy as np
import polars as pl

from breakeven import CartRegressor


def test_surrogate_routes_missing_values_and_unseen_categories():
    size = np.arange(100)
    X, y = pl.DataFrame({"kind": np.where(size < 70, "small", "large"), "size": size}), size >= 70
    X_new = pl.DataFrame({"kind": ["unseen", None, None], "size": [90, 90, None]})
    assert CartRegressor().fit(X, y).predict(X_new).tolist() == [1, 1, 0]
    assert CartRegressor(max_surrogates=0).fit(X, y).predict(X_new).tolist() == [0, 0, 0]
