import numpy as np
import pytest

from breakeven.metrics.estimates import Estimate

PERSON_INDEX = np.arange(600)


def test_paired_error_agrees_with_a_bootstrap():
    rng = np.random.default_rng(0)
    is_positive = rng.random(600) < 0.3
    score = (rng.normal(size=600) + is_positive).round(1)
    resampled_totals = (score * ~is_positive)[rng.integers(0, 600, (300, 600))].sum(axis=1)
    total = Estimate.from_terms(score, PERSON_INDEX)
    difference = total - Estimate.from_terms(score * is_positive, PERSON_INDEX)
    assert difference.standard_error == pytest.approx(resampled_totals.std(), rel=0.12)


def test_interval_covers_the_mean_of_clustered_terms_nine_times_in_ten():
    rng, person_index, is_covered = np.random.default_rng(0), np.repeat(np.arange(200), 3), []
    for _ in range(1000):
        terms = rng.normal(1, 2, 200)[person_index] + rng.normal(size=600)
        _, low, high = Estimate.from_terms(terms, person_index).interval
        is_covered.append(low < 600 < high)
    assert np.mean(is_covered) == pytest.approx(0.9, abs=0.03)


def test_null_sd_is_a_floor_that_cancels_for_people_in_both_estimates():
    everybody = Estimate.from_terms(np.full(600, -1.0), PERSON_INDEX, np.full(600, 2.0))
    all_but_nine = Estimate.from_terms(np.full(600, -1.0), PERSON_INDEX, 2.0 * (PERSON_INDEX >= 9))
    assert everybody.standard_error == pytest.approx(2 * np.sqrt(600))
    assert (all_but_nine - everybody).standard_error == pytest.approx(6)


@pytest.mark.parametrize(("value", "expected"), [(94.9, False), (95, True), (200, True)])
def test_within_one_error_uses_the_paired_error(value, expected):
    best = Estimate(100, np.array([1000.0, 1000.0]))
    assert Estimate(value, np.array([1003.0, 1004.0])).is_within_one_error(best) == expected
