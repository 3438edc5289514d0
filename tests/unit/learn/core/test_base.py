import numpy as np
import pandas as pd
import pytest

import breakeven
from breakeven.learn.core.base import to_frame

GROUP = np.arange(120) % 4


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(GROUP),
        pd.cut(GROUP, 4),
        pd.arrays.IntervalArray.from_breaks(range(5))[GROUP],
        pd.period_range("2026-01", periods=4, freq="M")[GROUP],
        pd.Categorical(pd.period_range("2026-01", periods=4, freq="M")[GROUP]),
    ],
    ids=lambda column: str(column.dtype),
)
def test_pandas_categorical_interval_and_period_columns_are_split_as_categories(column):
    X, y = pd.DataFrame({"group": column}).reindex(range(121)), np.append(GROUP % 2, 0)
    tree = breakeven.CartRegressor(max_depth=1).fit(X, y)
    np.testing.assert_allclose(tree.predict(X)[:-1], y[:-1], atol=0.02)
    assert to_frame(X)["group"][-1] is None


def test_category_name_is_unchanged_when_a_missing_value_casts_it_to_float():
    X = pd.DataFrame({"complete": [1, 2, 2], "incomplete": [1, 2, None]}).astype("category")
    assert to_frame(X).rows() == [("1", "1"), ("2", "2"), ("2", None)]
