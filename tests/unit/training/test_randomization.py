import numpy as np
import pytest

from breakeven.training.randomization import (
    compute_contrast_weights,
    find_comparable_rows,
    find_imbalanced_covariate,
)
from tests.unit.training.builders import make_data


def test_contrast_weights_give_the_difference_of_weighted_means():
    rng = np.random.default_rng(0)
    arm, (outcome, weight) = rng.integers(0, 3, 200), rng.uniform(1, 3, (2, 200))
    control, treated = (np.average(outcome[arm == n], weights=weight[arm == n]) for n in (0, 1))
    contrast = compute_contrast_weights(arm == 1, arm == 0, weight)
    assert np.average(contrast * outcome, weights=weight) == pytest.approx(treated - control)
    without_control = compute_contrast_weights(arm == 1, arm < 0, weight)
    assert np.average(without_control * outcome, weights=weight) == pytest.approx(treated)


def test_imbalanced_covariate_is_found_only_if_it_determined_the_arm():
    rng = np.random.default_rng(0)
    age, income, noise = rng.normal(size=(3, 3000))

    def find_covariate(is_treated):
        data = make_data({"age": age, "income": income}, age > 1, arm=is_treated.astype(np.intp))
        return find_imbalanced_covariate(data)

    assert find_covariate(noise > 0) is None
    assert find_covariate(noise + 0.5 * income > 0) == "income"


def test_holdout_shares_that_differ_by_campaign_are_no_imbalance():
    rng, campaign = np.random.default_rng(0), np.arange(6000) % 3
    arm = (rng.random(6000) > np.array([0, 0.1, 0.5])[campaign]).astype(np.intp)
    X, outcome = {"tenure": campaign + rng.normal(size=6000)}, np.zeros(6000)
    assert find_imbalanced_covariate(make_data(X, outcome, arm=arm)) == "tenure"
    by_campaign = make_data(X, outcome, arm=arm, campaign_index=campaign)
    assert find_imbalanced_covariate(by_campaign) is None


def test_randomized_clusters_with_shared_features_are_no_imbalance():
    rng, cluster = np.random.default_rng(0), np.arange(6000) // 100
    X, arm = rng.normal(size=(60, 5))[cluster], rng.integers(0, 2, 60)[cluster]
    assert find_imbalanced_covariate(make_data(X, np.zeros(6000), arm=arm))
    clustered = make_data(X, np.zeros(6000), arm=arm, person_index=cluster)
    assert find_imbalanced_covariate(clustered) is None


def test_only_campaigns_with_a_control_group_are_comparable():
    groups = {"arm": np.array([0, 1, 1, 1, 0, 1]), "campaign_index": np.arange(6) // 2}
    data = make_data({"x": range(6)}, np.zeros(6), **groups)
    assert find_comparable_rows(data).tolist() == [True, True, False, False, True, True]
