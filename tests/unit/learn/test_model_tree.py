from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, softmax
from scipy.stats import entropy
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from breakeven import LogisticModelTree
from tests.unit.learn.estimator_checks import assert_passes_estimator_checks


@pytest.mark.long
def test_model_tree_passes_estimator_checks():
    assert_passes_estimator_checks(LogisticModelTree(n_estimators=5, max_depth=1, cv=2))


def test_model_tree_on_linear_data_has_one_leaf_and_matches_logistic_regression():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 40))
    y = rng.random(12_000) < expit(-2 + X[:, :8] @ np.linspace(0.1, 0.6, 8))
    tree, unshrunk_tree = LogisticModelTree(), LogisticModelTree(n_estimators=50)
    tree_auc, unshrunk_auc, logistic_auc = (
        roc_auc_score(y[2000:], model.fit(X[:2000], y[:2000]).predict_proba(X[2000:])[:, 1])
        for model in (tree, unshrunk_tree, LogisticRegression())
    )
    assert tree.get_n_leaves() == 1
    assert tree_auc > max(unshrunk_auc, logistic_auc - 0.01)


def compute_mean_auc(is_left, y, weight):
    """Return the AUC of the better ranking of the two sides, averaged over pairs of classes."""
    aucs = []
    for a, b in combinations(np.unique(y), 2):
        concordance = (np.sign(np.subtract.outer(1.0 * is_left[y == a], is_left[y == b])) + 1) / 2
        auc = np.average(concordance, weights=np.outer(weight[y == a], weight[y == b]))
        aucs.append(max(auc, 1 - auc))
    return np.mean(aucs)


def compute_negative_entropy(is_left, y, weight):
    sides = [np.bincount(y[side], weight[side]) for side in (is_left, ~is_left)]
    return -sum(side.sum() * entropy(side) for side in sides)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize(
    ("criterion", "score_split"), [("auc", compute_mean_auc), ("entropy", compute_negative_entropy)]
)
def test_root_split_matches_exhaustive_search(criterion, score_split, class_count, seed):
    rng = np.random.default_rng(seed)
    numbers, categories = rng.integers(15, size=(2, 120)), rng.integers(5, size=120)
    y, weight = rng.integers(class_count, size=120), rng.uniform(1, 3, 120)
    X = pl.DataFrame({"a": numbers[0], "b": numbers[1], "c": categories.astype(str)})
    subsets = [subset for length in (1, 2) for subset in combinations(range(5), length)]
    splits = [column <= value for column in numbers for value in np.unique(column)[:-1]]
    splits += [np.isin(categories, subset) for subset in subsets]
    tree = LogisticModelTree(1, criterion, min_samples_leaf=1, max_depth=1, prune=False)
    is_left = tree.fit(X, y, weight).apply(X) == 1
    expected = max(score_split(split, y, weight) for split in splits)
    assert score_split(is_left, y, weight) == pytest.approx(expected)


def test_pruning_keeps_interaction_split_and_removes_noise_splits():
    rng = np.random.default_rng(0)
    x, is_member = rng.normal(size=3_000), rng.random(3_000) < 0.5
    X = pl.DataFrame({"x": x, "kind": np.where(is_member, "member", "guest")})
    log_odds = np.where(is_member, 1 + 2 * x, -1 - 2 * x)
    y = rng.random(3_000) < expit(log_odds)
    tree = LogisticModelTree(max_depth=1).fit(X, y)
    assert tree.get_n_leaves() == 2
    # The terms are asinh-scaled, so they only approximate a linear function.
    assert roc_auc_score(y, tree.predict_proba(X)[:, 1]) > roc_auc_score(y, log_odds) - 0.015

    noise = rng.normal(size=(600, 10))
    assert LogisticModelTree().fit(noise, y[:600]).get_n_leaves() == 1
    assert LogisticModelTree(prune=False).fit(noise, y[:600]).get_n_leaves() > 4


def test_multiclass_probabilities_match_true_probabilities():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(6_000, 3))
    y = (1.5 * X + rng.gumbel(size=X.shape)).argmax(axis=1)
    tree = LogisticModelTree(n_estimators=10).fit(X, y)
    for probabilities in (tree.predict_proba(X), tree.held_out_proba_):
        assert np.abs(probabilities - softmax(1.5 * X, axis=1)).mean() < 0.02
