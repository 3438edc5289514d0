import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from breakeven.learn.impute import TierImputer
from breakeven.learn.impute.normal import fit_normal

MEAN = np.array([0.5, -0.3, 0.0])
COVARIANCE = np.array([[1, 0.7, 0.4], [0.7, 1.5, -0.3], [0.4, -0.3, 0.8]])


def sample_normal_with_missing(row_count):
    """Return `row_count` rows whose second column is mostly missing where the first is high."""
    rng = np.random.default_rng(0)
    values = rng.multivariate_normal(MEAN, COVARIANCE, row_count)
    values[rng.random(row_count) < np.where(values[:, 0] > 0.5, 0.8, 0.1), 1] = np.nan
    values[rng.random(row_count) < 0.4, 2] = np.nan
    return values


def test_em_recovers_a_normal_whose_observed_mean_is_biased():
    values = sample_normal_with_missing(30_000)
    mean, covariance = fit_normal(values, np.ones(len(values)))
    assert np.nanmean(values[:, 1]) < MEAN[1] - 0.3
    np.testing.assert_allclose(mean, MEAN, atol=0.03)
    np.testing.assert_allclose(covariance, COVARIANCE, atol=0.04)


def test_em_maximizes_the_weighted_likelihood():
    values, weight = sample_normal_with_missing(150)[:, :2], np.linspace(0.5, 2, 150)
    is_complete = ~np.isnan(values[:, 1])

    def unpack_parameters(parameters):
        cholesky_factor = np.array([[parameters[2], 0], parameters[3:]])
        return parameters[:2], cholesky_factor @ cholesky_factor.T

    def compute_loss(parameters):
        mean, covariance = unpack_parameters(parameters)
        joint = multivariate_normal.logpdf(values[is_complete], mean, covariance)
        marginal = multivariate_normal.logpdf(values[~is_complete, 0], mean[0], covariance[0, 0])
        return -(weight[is_complete] @ joint + weight[~is_complete] @ marginal) / 150

    expected = unpack_parameters(minimize(compute_loss, [0, 0, 1, 0, 1]).x)
    for actual, optimum in zip(fit_normal(values, weight, tolerance=1e-8), expected, strict=True):
        np.testing.assert_allclose(actual, optimum, atol=1e-3)


def test_fiml_tier_imputes_the_conditional_mean_for_each_missingness_pattern():
    values = sample_normal_with_missing(20_000)
    scale, offset = np.array([1, 1000, 0.01]), np.array([2000, 0, 5])
    imputer = TierImputer().fit(values * scale + offset)
    assert imputer.tiers_["tier"].to_list() == [None, "fiml", "fiml"]
    rows = np.array([[1.5, np.nan, -1], [1.5, np.nan, np.nan], [np.nan, np.nan, 1], [np.nan] * 3])
    imputed = (imputer.transform(rows * scale + offset).to_numpy() - offset) / scale
    for row, actual in zip(rows, imputed, strict=True):
        is_observed = ~np.isnan(row)
        coefficients = np.linalg.solve(
            COVARIANCE[np.ix_(is_observed, is_observed)], (row - MEAN)[is_observed]
        )
        assert actual[1] == pytest.approx(
            MEAN[1] + COVARIANCE[1, is_observed] @ coefficients, abs=0.06
        )
