import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

from breakeven.learn.auto.shrinkage import (
    DIRICHLET_PRIOR,
    PRIOR_VARIANCES,
    sample_joint_posterior,
)


def test_joint_posterior_mean_matches_exact_value_for_two_correlated_terms():
    gram, gradient = 400 * np.array([[1, 0.7], [0.7, 1]]), np.array([110.0, 60.0])
    estimate, covariance = np.linalg.solve(gram, gradient), np.linalg.inv(gram)
    log_posteriors, means = [], []
    for first, second in np.ndindex(len(DIRICHLET_PRIOR), len(DIRICHLET_PRIOR)):
        prior = np.diag(PRIOR_VARIANCES[[first, second]])
        evidence = multivariate_normal.logpdf(estimate, cov=covariance + prior)
        log_posteriors.append(evidence + np.log(DIRICHLET_PRIOR[first] * DIRICHLET_PRIOR[second]))
        means.append(prior @ np.linalg.solve(covariance + prior, estimate))
    indices = np.arange(2)
    inactive = np.empty((0, len(DIRICHLET_PRIOR))), indices[:0]
    sampled, _ = sample_joint_posterior(gradient, gram, np.zeros(2), indices, indices, *inactive)
    assert sampled == pytest.approx(softmax(log_posteriors) @ np.array(means), abs=0.015)
