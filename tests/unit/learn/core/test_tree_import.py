import lightgbm
import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import RandomForestRegressor

from breakeven.fitted import Column, Model
from breakeven.learn.core.tree_import import from_booster, from_forest

NUMERIC_INPUTS = [Column((), name, "number") for name in "ab"]


def test_imported_forest_matches_scikit_learn():
    matrix = np.random.default_rng(0).normal(size=(600, 2))
    forest = RandomForestRegressor(5, max_leaf_nodes=12, random_state=0)
    forest.fit(matrix[:300], matrix[:300].prod(axis=1))
    actual = Model({"y": from_forest(forest, NUMERIC_INPUTS)}).predict(
        pl.DataFrame(matrix, ["a", "b"])
    )
    assert actual["y"] == pytest.approx(forest.predict(matrix))


def test_imported_booster_matches_lightgbm_on_missing_values_and_unseen_categories():
    rng, categories = np.random.default_rng(0), tuple("uvwxyz")
    matrix = np.column_stack([rng.normal(size=(3_000, 2)), rng.integers(0, 6, 3_000)])
    target = matrix[:, 0] * (matrix[:, 2] % 2) + matrix[:, 1]
    matrix[::7, 0] = matrix[::11, 2] = matrix[2_000::5, 1] = np.nan
    parameters = {"num_leaves": 8, "verbose": -1, "num_threads": 1, "min_data_per_group": 10}
    dataset = lightgbm.Dataset(matrix[:2_000], target[:2_000], categorical_feature=[2])
    booster = lightgbm.train(parameters, dataset, 20)
    unknown_values = [None, "unseen"]
    text = [
        unknown_values[i % 2] if np.isnan(code) else categories[int(code)]
        for i, code in enumerate(matrix[:, 2])
    ]
    frame = pl.DataFrame({"a": matrix[:, 0], "b": matrix[:, 1], "c": text})
    trees = from_booster(booster, [*NUMERIC_INPUTS, Column((), "c", "text")], [(), (), categories])
    assert len(trees.level_code) > 0
    assert Model({"y": trees}).predict(frame)["y"] == pytest.approx(booster.predict(matrix))
