import numpy as np
import pytest

from breakeven.training.subsampling import compute_subsample_weights
from tests.unit.training.builders import make_data, simulate_three_campaigns


def test_subsample_keeps_each_campaigns_totals_of_both_classes():
    data = simulate_three_campaigns()[0]
    weight = compute_subsample_weights(data, 1000, 2000, 0)
    stratum = 2 * data.campaign_index + data.has_responded[:, 0]
    assert np.bincount(stratum, weight) == pytest.approx(np.bincount(stratum))
    assert 2700 < (weight > 0).sum() < 3300


def test_subsample_keeps_unequal_weights_totals_and_all_of_a_small_campaign():
    row = np.arange(20_100)
    campaign, original = (row >= 20_000).astype(np.intp), 1.0 + row % 7
    data = make_data({"x": row}, row % 5 == 0, original, campaign_index=campaign)
    weight = compute_subsample_weights(data, 400, 400, 0)
    stratum = 2 * campaign + data.has_responded[:, 0]
    assert np.bincount(stratum, weight) == pytest.approx(np.bincount(stratum, original))
    assert weight[campaign == 1] == pytest.approx(original[campaign == 1])


def test_subsample_depends_on_the_seed_alone():
    data = make_data({"x": range(5000)}, np.arange(5000) % 5 == 0)
    first, repeated, other = (compute_subsample_weights(data, 300, 300, seed) for seed in (0, 0, 1))
    assert (first == repeated).all()
    assert (first != other).any()
