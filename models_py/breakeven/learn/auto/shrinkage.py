"""Posterior means of blocks of coefficients under a hierarchical scale mixture of normals.

A block's coefficients are normal with mean zero and a variance from `PRIOR_VARIANCES`. The mixture
weights are learned for each kind of block, so the same prior acts like ridge regression where many
columns have small effects, and like variable selection where a few have large effects.
"""

from itertools import pairwise

import numpy as np
from scipy.special import softmax

from breakeven.common.arrays import FloatArray
from breakeven.common.compilation import compile_function
from breakeven.learn.auto.basis import Indices

PRIOR_VARIANCES = np.append(0, 0.005 * 2.0 ** np.arange(10)) ** 2
# The Dirichlet prior on the mixture weights, as pseudo-counts of blocks for each variance.
DIRICHLET_PRIOR = np.append(1.0, np.full(10, 0.2))
MIN_LOG_BAYES_FACTOR = 1.0
BURN_IN_SWEEPS = 40
SWEEP_COUNT = 200


def compute_log_evidence(
    gradient: FloatArray, hessian: FloatArray, term_block: Indices
) -> FloatArray:
    """Return each block's log marginal likelihood at each prior variance, relative to variance 0.

    `gradient`, `hessian` and the sorted `term_block` have one entry per term, and the terms are
    treated as orthogonal. The result has shape (blocks, variances).
    """
    precision_ratio = 1 + np.outer(hessian, PRIOR_VARIANCES)
    term_evidence = (
        np.outer(gradient**2, PRIOR_VARIANCES) / precision_ratio - np.log(precision_ratio)
    ) / 2
    return np.add.reduceat(term_evidence, np.flatnonzero(np.diff(term_block, prepend=-1)))


def compute_log_bayes_factors(evidence: FloatArray) -> FloatArray:
    """Return each block's log Bayes factor for a non-zero effect, from its log `evidence`."""
    return np.logaddexp.reduce(evidence[:, 1:], axis=1) - np.log(len(PRIOR_VARIANCES) - 1)


def estimate_orthogonal_posterior_mean(gradient: FloatArray, hessian: FloatArray) -> FloatArray:
    """Return the posterior mean of one block whose terms share no rows.

    `gradient` and `hessian` are each term's derivatives at zero. The result is zero if the block's
    log Bayes factor is below `MIN_LOG_BAYES_FACTOR`.
    """
    evidence = compute_log_evidence(gradient, hessian, np.zeros(len(gradient), dtype=np.intp))
    if compute_log_bayes_factors(evidence)[0] < MIN_LOG_BAYES_FACTOR:
        return np.zeros(len(gradient))
    posterior = softmax(evidence[0] + np.log(DIRICHLET_PRIOR))
    return gradient * ((PRIOR_VARIANCES / (1 + np.outer(hessian, PRIOR_VARIANCES))) @ posterior)


def sample_joint_posterior(
    gradient: FloatArray,
    gram: FloatArray,
    initial_coefficients: FloatArray,
    term_block: Indices,
    term_kind: Indices,
    inactive_evidence: FloatArray,
    inactive_kind: Indices,
) -> tuple[FloatArray, FloatArray]:
    """Return the posterior mean and Gibbs draws (rows) of coefficients with a quadratic likelihood.

    `gradient` and `gram` are the log likelihood's gradient and negative Hessian at
    `initial_coefficients`. `term_block` and `term_kind` give each term's block and its kind.
    `inactive_evidence` and `inactive_kind` describe the blocks outside the active set, which still
    inform the mixture weights.
    """
    block_offsets = np.append(np.flatnonzero(np.diff(term_block, prepend=-1)), len(term_block))
    # In the eigenbasis of a block, its terms are conditionally independent.
    rotation = np.eye(len(term_block))
    for start, stop in pairwise(block_offsets):
        if stop - start > 1:
            rotation[start:stop, start:stop] = np.linalg.eigh(gram[start:stop, start:stop])[1]
    gram = rotation.T @ gram @ rotation
    precision_ratio = 1 + np.outer(np.maximum(np.diag(gram), 0), PRIOR_VARIANCES)
    # The seed is fixed. The Monte Carlo error is far below the estimate's standard error.
    rng = np.random.default_rng(0)
    draws = rng.standard_normal((SWEEP_COUNT, len(term_block)))
    mean = _run_gibbs_sampler(
        gradient @ rotation,
        gram,
        initial_coefficients @ rotation,
        block_offsets,
        term_kind[block_offsets[:-1]],
        PRIOR_VARIANCES / precision_ratio,
        -np.add.reduceat(np.log(precision_ratio), block_offsets[:-1]) / 2,
        softmax(inactive_evidence, axis=1),
        inactive_kind,
        max(term_kind.max(), inactive_kind.max(initial=0)) + 1,
        draws,
        rng.random((SWEEP_COUNT, len(block_offsets) - 1)),
    )
    return rotation @ mean, draws[BURN_IN_SWEEPS:] @ rotation.T


@compile_function()
def _update_posterior(
    likelihood: FloatArray, prior: FloatArray, posterior: FloatArray, counts: FloatArray
) -> None:
    """Write the normalized `likelihood` * `prior` to `posterior`, and add it to `counts`."""
    total = 0.0
    for k in range(len(prior)):
        posterior[k] = likelihood[k] * prior[k]
        total += posterior[k]
    for k in range(len(prior)):
        posterior[k] /= total
        counts[k] += posterior[k]


@compile_function()
def _run_gibbs_sampler(
    gradient: FloatArray,
    gram: FloatArray,
    coefficients: FloatArray,
    block_offsets: Indices,
    block_kind: Indices,
    posterior_variance: FloatArray,
    log_occam_factor: FloatArray,
    inactive_likelihood: FloatArray,
    inactive_kind: Indices,
    kind_count: int,
    normal_draws: FloatArray,
    uniform_draws: FloatArray,
) -> FloatArray:
    """Return the Rao-Blackwellized posterior mean. `gradient` and `coefficients` are overwritten.

    `gram` must be diagonal within each block. `posterior_variance` has shape (terms, variances);
    `log_occam_factor` and `inactive_likelihood` have shape (blocks, variances). `normal_draws` and
    `uniform_draws` have one row per sweep. `normal_draws` is overwritten by the posterior draws.
    """
    variance_count = len(DIRICHLET_PRIOR)
    mean, gradient_at_zero = np.zeros(len(coefficients)), np.empty(len(coefficients))
    likelihood, posterior = np.empty(variance_count), np.empty(variance_count)
    prior, counts = np.empty((kind_count, variance_count)), np.zeros((kind_count, variance_count))
    for sweep in range(SWEEP_COUNT):
        for kind in range(kind_count):
            for k in range(variance_count):
                prior[kind, k] = DIRICHLET_PRIOR[k] + counts[kind, k]
                counts[kind, k] = 0
        for block in range(len(inactive_kind)):
            kind = inactive_kind[block]
            _update_posterior(inactive_likelihood[block], prior[kind], posterior, counts[kind])
        for block in range(len(block_kind)):
            start, stop, max_likelihood = block_offsets[block], block_offsets[block + 1], -np.inf
            for j in range(start, stop):
                gradient_at_zero[j] = gradient[j] + gram[j, j] * coefficients[j]
            for k in range(variance_count):
                likelihood[k] = log_occam_factor[block, k]
                for j in range(start, stop):
                    likelihood[k] += gradient_at_zero[j] ** 2 * posterior_variance[j, k] / 2
                max_likelihood = max(max_likelihood, likelihood[k])
            for k in range(variance_count):
                likelihood[k] = np.exp(likelihood[k] - max_likelihood)
            kind = block_kind[block]
            _update_posterior(likelihood, prior[kind], posterior, counts[kind])
            component, cumulative = 0, posterior[0]
            while cumulative < uniform_draws[sweep, block] and component < variance_count - 1:
                component += 1
                cumulative += posterior[component]
            for j in range(start, stop):
                if sweep >= BURN_IN_SWEEPS:
                    # Conditional means have a far lower variance than the draws.
                    for k in range(variance_count):
                        weighted = posterior[k] * posterior_variance[j, k] * gradient_at_zero[j]
                        mean[j] += weighted / (SWEEP_COUNT - BURN_IN_SWEEPS)
                variance = posterior_variance[j, component]
                draw = variance * gradient_at_zero[j] + np.sqrt(variance) * normal_draws[sweep, j]
                delta, normal_draws[sweep, j] = draw - coefficients[j], draw
                if delta != 0:
                    coefficients[j] += delta
                    for i in range(len(coefficients)):
                        gradient[i] -= gram[j, i] * delta
    return mean
