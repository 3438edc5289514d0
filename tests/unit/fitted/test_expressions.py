import numpy as np
import polars as pl
import pytest

from breakeven.fitted import Curve, Model, Steps
from tests.unit.fitted.graphs import INF, NAN, make_number_column

X = make_number_column("x")


@pytest.mark.parametrize("knot_count", [1, 2, 9, 100])
def test_curve_and_steps_match_numpy(knot_count):
    rng = np.random.default_rng(knot_count)
    edges, values = np.sort(rng.integers(-9, 9, knot_count) / 2), rng.normal(size=knot_count + 1)
    x = np.arange(-6, 6, 0.25)
    model = Model({"c": Curve((X,), edges, values[1:], 7), "s": Steps((X,), edges, values, 8)})
    actual = model.predict(pl.DataFrame({"x": [*x, None, NAN, INF]}))
    np.testing.assert_allclose(actual["c"], [*np.interp(x, edges, values[1:]), 7, 7, 7], atol=1e-14)
    np.testing.assert_array_equal(actual["s"], [*values[(x[:, None] > edges).sum(axis=1)], 8, 8, 8])
