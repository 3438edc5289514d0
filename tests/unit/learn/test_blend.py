import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from breakeven import AucBlend, BoostedStumps, CartClassifier
from breakeven.fitted import Column, Model
from breakeven.learn.blend import MAX_REFERENCE_SCORES, build_vote, optimize_weights
from breakeven.metrics.scores import compute_auc
from tests.unit.learn.ranking_tables import make_classification_table


def compute_votes(reference, scores):
    vote = build_vote(Column((), "score", "number"), reference)
    return vote, Model({"vote": vote}).predict(pl.DataFrame({"score": scores}))["vote"]


def compute_votes_by_brute_force(reference, scores):
    max_rank = max((reference < score).sum() for score in reference)
    return np.array([min(1, (reference < score).sum() / max_rank) for score in scores])


def test_vote_is_the_normalized_count_of_strictly_lower_reference_scores():
    rng = np.random.default_rng(0)
    reference, scores = rng.normal(size=300).round(1), np.arange(-80, 80) / 20
    np.testing.assert_allclose(
        compute_votes(reference, scores)[1], compute_votes_by_brute_force(reference, scores)
    )


def test_subsampled_reference_scores_change_a_vote_by_at_most_one_step():
    rng = np.random.default_rng(0)
    reference, scores = rng.normal(size=4000), rng.normal(size=200)
    vote, votes = compute_votes(reference, scores)
    assert len(vote.cuts) == MAX_REFERENCE_SCORES
    np.testing.assert_allclose(
        votes, compute_votes_by_brute_force(reference, scores), atol=1.1 / MAX_REFERENCE_SCORES
    )


@pytest.mark.parametrize("seed", range(3))
def test_optimized_weights_match_the_auc_of_a_grid_search(seed):
    rng = np.random.default_rng(seed)
    is_positive, weight = rng.random(3000) < 0.3, np.ones(3000)
    scores = is_positive[:, None] * [1.0, 0.4, 0.0] + rng.normal(size=(3000, 3))
    grid = [np.array([a, b, 20 - a - b]) for a in range(21) for b in range(21 - a)]
    best_auc = max(compute_auc(scores @ candidate, is_positive, weight).value for candidate in grid)
    weights = optimize_weights(scores, is_positive, weight)
    assert weights.sum() == pytest.approx(1)
    assert weights.min() >= 0
    assert roc_auc_score(is_positive, scores @ weights) > best_auc - 0.001


@pytest.mark.parametrize("method", ["scores", "votes"])
def test_default_blend_matches_its_best_member_on_test_rows(method):
    blend = AucBlend(method=method).fit(*make_classification_table(2000))
    frame, y = make_classification_table(20_000, seed=1)
    member_aucs = [
        roc_auc_score(y, member.predict_proba(frame)[:, 1]) for member in blend.estimators_
    ]
    proba = blend.predict_proba(frame)
    assert roc_auc_score(y, proba[:, 1]) > max(member_aucs) - 0.002
    np.testing.assert_allclose(blend.predict_proba(frame[:3]), proba[:3])


def test_blend_gives_an_overfitted_member_little_weight():
    unpruned_tree = CartClassifier(min_samples_split=2, min_samples_leaf=1, cp=-1)
    blend = AucBlend([unpruned_tree, BoostedStumps()]).fit(*make_classification_table(1500))
    assert blend.weights_[0, 0] < 0.1


@pytest.mark.parametrize(
    "parameters", [{"method": "mean"}, {"estimators": []}, {"estimators": [LogisticRegression()]}]
)
def test_blend_error_names_the_invalid_parameter(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        AucBlend(**parameters).fit(*make_classification_table(50))
