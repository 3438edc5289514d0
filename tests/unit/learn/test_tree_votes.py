import pytest

from breakeven import TreeVoteSelector
from tests.unit.learn.estimator_checks import assert_passes_estimator_checks
from tests.unit.learn.trees.training_data import TABLE, WEIGHT, X


def test_selector_passes_estimator_checks():
    assert_passes_estimator_checks(TreeVoteSelector(n_estimators=2))


@pytest.mark.parametrize("outcome", ["amount", "segment"])
def test_selector_keeps_informative_columns(outcome):
    selector = TreeVoteSelector(min_votes=15, min_samples_leaf=30).fit(X, TABLE[outcome], WEIGHT)
    votes = dict(zip(X.columns, selector.votes_, strict=True))
    assert votes["x1"] == votes["x2"] == 20
    selected = [name for name in X.columns if votes[name] >= 15]
    assert "x8" not in selected
    assert selector.transform(X).equals(X.select(selected))
