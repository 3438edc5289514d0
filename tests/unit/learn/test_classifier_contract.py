"""Behavior that the stumps, the perceptron, the stacked tree and the blend have in common."""

import duckdb
import numpy as np
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from breakeven import AucBlend, BoostedStumps, LogisticModelTree
from breakeven.fitted.sql import select
from breakeven.fitted.storage import from_json, to_json
from breakeven.learn.impute import TierImputer
from breakeven.learn.mlp import Perceptron
from breakeven.learn.stacking import StackedModelTree
from tests.unit.learn.estimator_checks import assert_passes_estimator_checks
from tests.unit.learn.ranking_tables import make_classification_table

parametrize_classifiers = pytest.mark.parametrize(
    "classifier",
    [
        BoostedStumps(),
        Perceptron(max_epochs=12, cv=2),
        StackedModelTree(),
        AucBlend([BoostedStumps(), LogisticModelTree()]),
        AucBlend([BoostedStumps(), Perceptron(max_epochs=5, cv=2)], method="votes"),
    ],
    ids=["stumps", "perceptron", "stacked", "scores", "votes"],
)


@parametrize_classifiers
def test_classifier_ranks_multiple_classes_and_is_calibrated_to_the_population(classifier):
    frame, y = make_classification_table(8000, 4)
    is_sampled = (y > 0) | (np.arange(len(y)) % 3 == 0)
    model = clone(classifier).fit(
        frame.filter(is_sampled), y[is_sampled], np.where(y[is_sampled] > 0, 1.0, 3.0)
    )
    test_frame, test_y = make_classification_table(8000, 4, seed=1)
    proba = model.predict_proba(test_frame)
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    for k in range(1, 4):
        assert roc_auc_score(test_y == k, proba[:, k]) > 0.72
        for rows in np.array_split(np.argsort(proba[:, k]), 4):
            assert proba[rows, k].mean() == pytest.approx((test_y[rows] == k).mean(), abs=0.05)


@parametrize_classifiers
def test_classifier_is_invariant_to_zero_weight_rows_and_weight_scale(classifier):
    frame, y = make_classification_table(500)
    weight, groups = np.random.default_rng(0).uniform(0.5, 2, 500), np.arange(500) // 2
    weight[400:] = 0
    full_model = clone(classifier).fit(frame, y, 4 * weight, groups)
    subset_model = clone(classifier).fit(frame[:400], y[:400], weight[:400], groups[:400])
    assert np.array_equal(full_model.predict_proba(frame), subset_model.predict_proba(frame))


@parametrize_classifiers
def test_classifier_scores_unseen_categories_new_missing_values_and_extreme_numbers(classifier):
    frame, y = make_classification_table(300, 3)
    edge_cases = frame[:3].with_columns(age=pl.Series([None, 1e300, -np.inf]), region=pl.lit("new"))
    proba = clone(classifier).fit(frame, y).predict_proba(edge_cases)
    np.testing.assert_allclose(proba.sum(axis=1), 1)


def test_imputed_blend_scores_identically_after_json_round_trip_and_sql_export():
    frame, y = make_classification_table(600, 3)
    frame = frame.with_columns(
        income=pl.when(pl.row_index() % 3 > 0).then(pl.col("age") + pl.row_index() / 600)
    )
    imputer = TierImputer().fit(frame)
    assert set(imputer.tiers_["tier"]) == {None, "svm", "tree", "fiml"}
    blend = AucBlend([StackedModelTree(), Perceptron(max_epochs=8, cv=2)], method="votes", cv=2)
    expected = blend.fit(imputer.transform(frame), y).predict_proba(imputer.transform(frame))
    saved, _ = from_json(to_json(blend.model_.substitute(imputer.sources_), {}))
    with duckdb.connect() as connection:
        connection.register("people", frame)
        np.testing.assert_allclose(connection.sql(select(saved, "people")).pl(), expected)


@parametrize_classifiers
def test_classifier_predicts_the_base_rate_from_constant_columns(classifier):
    frame = pl.DataFrame({"constant": np.ones(200), "text": ["a"] * 200}).with_columns(empty=None)
    proba = clone(classifier).fit(frame, np.arange(200) % 4 == 0).predict_proba(frame)
    np.testing.assert_allclose(proba[:, 1], 0.25, atol=0.01)


@parametrize_classifiers
def test_classifier_accepts_a_class_with_one_row(classifier):
    frame, y = make_classification_table(200)
    y[0] = 2
    assert clone(classifier).fit(frame, y).predict_proba(frame)[:, 2].mean() < 0.05


@pytest.mark.long
@pytest.mark.parametrize(
    "classifier",
    [
        BoostedStumps(30),
        Perceptron(max_epochs=4, cv=2),
        StackedModelTree(BoostedStumps(10, cv=2), LogisticModelTree(5, max_depth=1, cv=2)),
        AucBlend([BoostedStumps(30, cv=2)]),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
def test_classifier_passes_scikit_learn_checks(classifier):
    assert_passes_estimator_checks(classifier)
