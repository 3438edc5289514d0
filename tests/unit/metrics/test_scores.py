import numpy as np
import pytest
from scipy.stats import poisson
from sklearn.metrics import roc_auc_score

from breakeven.metrics.scores import (
    compute_auc,
    compute_calibration_ratios,
    compute_log_likelihood_terms,
)


def test_auc_equals_scikit_learn_and_its_error_agrees_with_a_bootstrap():
    rng, person_index = np.random.default_rng(0), np.arange(600)
    is_positive, weight = rng.random(600) < 0.3, rng.uniform(1, 3, 600)
    score = (rng.normal(size=600) + is_positive).round(1)
    auc = compute_auc(score, is_positive, weight, person_index)
    assert auc.value == pytest.approx(roc_auc_score(is_positive, score, sample_weight=weight))
    resampled = [
        compute_auc(score[rows], is_positive[rows], weight[rows], person_index).value
        for rows in rng.integers(0, 600, (300, 600))
    ]
    assert auc.standard_error == pytest.approx(np.std(resampled), rel=0.12)


def test_repeating_each_persons_row_does_not_reduce_the_auc_error():
    rng = np.random.default_rng(0)
    score, is_positive, rows = rng.random(100), rng.random(100) < 0.3, np.tile(np.arange(100), 3)
    once = compute_auc(score, is_positive, np.ones(100))
    repeated = compute_auc(score[rows], is_positive[rows], np.ones(300), rows)
    assert repeated.interval == pytest.approx(once.interval)


def test_log_likelihood_ratio_equals_that_of_the_poisson_distribution():
    counts = np.arange(10.0)
    first, second = (
        compute_log_likelihood_terms(counts, np.full(10, mean), False) for mean in (2, 5)
    )
    assert first - second == pytest.approx(poisson.logpmf(counts, 2) - poisson.logpmf(counts, 5))


@pytest.mark.parametrize(
    ("actual", "is_uplift"), [([0.0, 0, 0, 12], False), ([-8.0, 0, 0, 20], True)]
)
def test_log_likelihood_is_greatest_at_the_mean(actual, is_uplift):
    totals = {
        mean: compute_log_likelihood_terms(np.array(actual), np.full(4, mean), is_uplift).sum()
        for mean in np.arange(-2, 8, 0.5)
    }
    assert np.isfinite(list(totals.values())).all()
    assert max(totals, key=totals.get) == 3


@pytest.mark.parametrize(("true_slope", "expected_slope"), [(0.4, 0.4), (-1, 0), (2, 1)])
def test_recalibration_recovers_the_total_and_a_slope_from_0_to_1(true_slope, expected_slope):
    expected, weight = np.linspace(1, 9, 50), np.linspace(2, 1, 50)
    actual = 3 * expected**true_slope
    recalibrated = expected * compute_calibration_ratios(actual, expected, weight)
    assert weight @ recalibrated == pytest.approx(weight @ actual)
    assert recalibrated / recalibrated[0] == pytest.approx(expected**expected_slope)
