import numpy as np
import polars as pl
import pytest

from breakeven import BoostedStumps
from breakeven.fitted import Model
from tests.unit.learn.ranking_tables import make_classification_table


def enumerate_stumps(frame, min_support):
    """Yield each candidate stump as the row masks of its missing, left and right blocks."""
    for column in frame:
        is_missing = column.is_null().to_numpy()
        if min(is_missing.sum(), (~is_missing).sum()) >= min_support:
            yield is_missing, np.zeros_like(is_missing), ~is_missing
        for value in column.drop_nulls().unique().sort():
            condition = column == value if column.dtype == pl.String else column <= value
            is_left = condition.fill_null(False).to_numpy()
            is_right = ~is_left & ~is_missing
            if min(is_left.sum(), is_right.sum()) >= min_support:
                yield is_missing, is_left, is_right


def fit_reference_adaboost(
    frame, is_positive, weight, round_count, learning_rate, smoothing, min_support
):
    """Run real AdaBoost.MH directly from its definition, and return each row's log-odds."""
    weight = weight / weight.mean()
    positive_weight = weight @ is_positive
    odds = (positive_weight + 0.5) / (len(weight) - positive_weight + 0.5)
    margins = np.zeros(is_positive.shape) + 0.5 * np.log(odds)
    stumps = np.array(list(enumerate_stumps(frame, min_support)), dtype=float)
    for _ in range(round_count):
        weights = weight[:, None] * np.exp(np.where(is_positive, -margins, margins))
        weights /= weights.mean()
        positive = stumps @ (weights * is_positive) + smoothing
        negative = stumps @ (weights * ~is_positive) + smoothing
        best = np.sqrt(positive * negative).sum(axis=(1, 2)).argmin()
        margins += learning_rate * stumps[best].T @ (0.5 * np.log(positive[best] / negative[best]))
    return 2 * margins


@pytest.mark.parametrize("class_count", [2, 4])
@pytest.mark.parametrize(
    ("round_count", "learning_rate", "smoothing"),
    [(1, 1.0, 1e-6), (60, 1.0, 0.5), (200, 0.2, 20.0)],
)
@pytest.mark.parametrize("seed", range(3))
def test_scores_match_reference_adaboost(class_count, round_count, learning_rate, smoothing, seed):
    frame, y = make_classification_table(400, class_count, seed)
    weight = np.random.default_rng(seed).uniform(0.5, 2, len(y))
    stumps = BoostedStumps(round_count, learning_rate, smoothing, min_support=10, max_bins=500)
    stumps.fit(frame, y, weight)
    scores = Model({str(k): score for k, score in enumerate(stumps.scores_)}).predict(frame)
    is_positive = y[:, None] == ([1] if class_count == 2 else np.arange(class_count))
    expected = fit_reference_adaboost(
        frame, is_positive, weight, round_count, learning_rate, smoothing, min_support=10
    )
    np.testing.assert_allclose(np.column_stack(list(scores.values())), expected, atol=1e-7)


def test_scores_stay_finite_when_weights_shrink_by_hundreds_of_orders_of_magnitude():
    x = np.arange(200.0)
    frame, y = pl.DataFrame({"x": x}), (x >= 70).astype(int)
    stumps = BoostedStumps(300, 1.0, 0.01, max_bins=200).fit(frame, y)
    scores = Model({"score": stumps.scores_[0]}).predict(frame)["score"]
    assert np.isfinite(scores).all()
    assert np.array_equal(scores > 0, y == 1)
