import numpy as np
import pytest

from breakeven.backtest.model_selection import (
    PolicyResult,
    list_discriminating_models,
    select_policy,
)
from breakeven.metrics.estimates import Estimate


def make_policy(label, profit, log_likelihood, complexity, family):
    """Return a result whose totals differ from any other's with a standard error of about 100."""
    rng = np.random.default_rng(list(label.encode()))

    def make_estimate(value):
        noise = rng.normal(size=600)
        return Estimate(value, noise / np.linalg.norm(noise) * 100 / np.sqrt(2))

    estimates = make_estimate(profit), make_estimate(log_likelihood)
    return PolicyResult(label, *estimates, complexity, family)


@pytest.mark.parametrize(
    ("tree_profits", "auto_metrics", "baseline_profit", "expected"),
    [
        ((950, 1000), (0, 0), 0, "small"),
        ((800, 1000), (0, 0), 0, "large"),
        ((950, 1000), (1020, 30), 0, "small"),
        ((950, 1000), (980, 500), 0, "auto"),
        ((950, 1000), (980, 500), 1001, "all"),
        ((950, 1000), (980, 0), 960, "all"),
    ],
)
def test_simplest_policy_within_one_standard_error_is_selected(
    tree_profits, auto_metrics, baseline_profit, expected
):
    models = [
        make_policy("small", tree_profits[0], 0, 3, "tree"),
        make_policy("large", tree_profits[1], 0, 30, "tree"),
        make_policy("auto", *auto_metrics, 1e9, "auto"),
    ]
    baselines = [make_policy("all", baseline_profit, 0, 0, "baseline")]
    assert select_policy(models, baselines).label == expected


@pytest.mark.parametrize(("family", "expected"), [("tree", "small"), ("auto", "large")])
def test_lower_likelihood_disqualifies_only_a_model_of_another_family(family, expected):
    models = [make_policy("small", -50, 0, 3, "tree"), make_policy("large", 0, 500, 30, family)]
    assert select_policy(models, []).label == expected


@pytest.mark.parametrize(
    ("tree_auc", "auto_auc", "standard_error", "expected"),
    [
        (0.51, 0.66, 0.01, ["auto"]),
        (0.60, 0.66, 0.01, ["tree", "auto"]),
        (0.50, 0.54, 0.01, ["tree", "auto"]),
        (0.51, 0.66, 0.20, ["tree", "auto"]),
    ],
)
def test_model_with_an_auc_far_below_the_best_is_no_candidate(
    tree_auc, auto_auc, standard_error, expected
):
    aucs = {
        "tree": Estimate(tree_auc, np.array([standard_error])),
        "auto": Estimate(auto_auc, np.zeros(1)),
    }
    assert list_discriminating_models(aucs) == expected
