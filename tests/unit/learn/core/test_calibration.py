import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from breakeven.learn.core.calibration import fit_platt_scaling


def test_platt_scaling_is_weighted_logistic_regression_with_non_negative_slope():
    rng = np.random.default_rng(0)
    score, weight = rng.normal(3, 2, 5_000), rng.uniform(1, 6, 5_000)
    is_positive = rng.random(5_000) < expit(0.5 * score - 3)
    reference = LogisticRegression(C=np.inf, tol=1e-8).fit(score[:, None], is_positive, weight)
    expected = reference.coef_.item(), reference.intercept_.item()
    assert fit_platt_scaling(score, is_positive, weight) == pytest.approx(expected, rel=2e-3)
    slope, intercept = fit_platt_scaling(-score, is_positive, weight)
    assert (slope, expit(intercept)) == pytest.approx((0, np.average(is_positive, weights=weight)))
