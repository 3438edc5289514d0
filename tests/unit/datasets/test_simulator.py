import numpy as np
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

from breakeven.datasets import simulate


def test_simulate_outcomes_match_ground_truth_with_weak_signal():
    people = simulate(300_000, 3)
    is_responder = people.gift > 0
    assert is_responder.mean() == pytest.approx(0.05, abs=0.002)
    for in_group in (people.p_response > 0.05, people.p_response <= 0.05):
        assert is_responder[in_group].mean() == pytest.approx(
            people.p_response[in_group].mean(), rel=0.03
        )
        assert people.gift[in_group & is_responder].mean() == pytest.approx(
            people.expected_gift[in_group & is_responder].mean(), rel=0.03
        )
    assert 0.6 < roc_auc_score(is_responder, people.p_response) < 0.68
    assert np.corrcoef(people.p_response, people.expected_gift)[0, 1] < -0.2
    assert people.gift.max() > 15 * np.median(people.gift[is_responder])


@pytest.mark.parametrize("column_count", [1, 12, 60])
def test_simulate_returns_requested_shape_and_is_deterministic(column_count):
    features, same_seed_features, other_seed_features = (
        simulate(50, column_count, seed=seed).features for seed in (1, 1, 2)
    )
    assert features.shape == (50, column_count)
    assert_frame_equal(features, same_seed_features)
    assert not features.equals(other_seed_features)
