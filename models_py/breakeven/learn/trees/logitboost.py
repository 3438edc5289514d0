"""LogitBoost with simple linear regressions as base learners.

See Friedman, Hastie and Tibshirani (2000). A model is an array of coefficients of shape
(scores, terms + 1), with the intercepts last. A single score is the log-odds of class 1. Several
scores are one for each class, under a softmax.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from breakeven.common.arrays import BoolArray, Float32Array, FloatArray
from breakeven.common.compilation import compile_function
from breakeven.learn.core.jit import compile_kernel

# The working response is clipped to this magnitude, by raising the weight of badly predicted rows.
MAX_WORKING_RESPONSE = 3.0
# Below this density, a pass over a term's non-zero entries is faster than a vectorized dense pass.
MAX_SPARSE_DENSITY = 0.15


@dataclass(frozen=True)
class TermMatrix:
    """A matrix of shape (rows, terms), whose nearly constant terms are stored as sparse columns.

    Each boosting round reads every stored value, and most terms of a wide table are indicators or
    columns with missing values.
    """

    dense: Float32Array  # (rows, dense terms)
    sparse: csr_array  # (rows, sparse terms), minus `fill_values`
    is_sparse: BoolArray
    fill_values: Float32Array  # The most frequent value of each sparse term.

    @classmethod
    def from_dense(cls, matrix: Float32Array) -> "TermMatrix":
        subsample = matrix[:: max(1, len(matrix) // 500)]
        medians = np.quantile(subsample, 0.5, axis=0, method="lower")
        is_sparse = (subsample != medians).mean(axis=0) < MAX_SPARSE_DENSITY
        rows, terms = np.nonzero((matrix != medians) & is_sparse)
        sparse_indices = np.cumsum(is_sparse) - 1
        entries = matrix[rows, terms] - medians[terms], (rows, sparse_indices[terms])
        sparse = csr_array(entries, shape=(len(matrix), is_sparse.sum()))
        return cls(matrix.compress(~is_sparse, axis=1), sparse, is_sparse, medians[is_sparse])

    def __getitem__(self, rows: NDArray[np.integer]) -> "TermMatrix":
        return replace(self, dense=self.dense[rows], sparse=self.sparse[rows])


def compute_linear_scores(terms: TermMatrix, model: FloatArray) -> FloatArray:
    """Return the scores of `model` for the rows of `terms`: shape (scores, rows)."""
    slopes = model[:, :-1]
    dense_slopes, sparse_slopes = slopes[:, ~terms.is_sparse], slopes[:, terms.is_sparse]
    active_terms = np.flatnonzero(dense_slopes.any(axis=0))
    intercepts = model[:, -1] + (sparse_slopes * terms.fill_values).sum(axis=1)
    scores = np.einsum("st,rt->sr", dense_slopes[:, active_terms], terms.dense[:, active_terms])
    return scores + (terms.sparse @ sparse_slopes.T).T + intercepts[:, None]


def fit_logitboost(
    terms: TermMatrix,
    class_codes: NDArray[np.intp],
    weight: FloatArray,
    model: FloatArray,
    round_count: int,
    learning_rate: float = 1.0,
) -> FloatArray:
    """Return a copy of `model` after `round_count` more rounds, each scaled by `learning_rate`.

    `terms`, `class_codes` and `weight` describe the training rows.
    """
    varying_terms = np.flatnonzero(terms.dense.min(axis=0) < terms.dense.max(axis=0))
    dense = np.ascontiguousarray(terms.dense.T[varying_terms])
    # Centring on these rows lets single precision compute each term's variance accurately.
    term_means = dense.mean(axis=1)
    dense -= term_means[:, None]
    csc = terms.sparse.tocsc()
    sparse = csc.indptr.astype(np.intp), csc.indices.astype(np.uint32), csc.data
    term_indices = np.append(
        np.flatnonzero(~terms.is_sparse)[varying_terms], np.flatnonzero(terms.is_sparse)
    )

    scores = np.ascontiguousarray(compute_linear_scores(terms, model))
    updates = np.zeros((len(model), len(term_indices) + 1))
    buffers = np.empty((2, *scores.shape), dtype=np.float32)
    targets = class_codes - 1 if len(model) == 1 else class_codes.copy()
    weight = weight / weight.mean()
    _run_rounds(
        dense, sparse, targets, weight, round_count, learning_rate, scores, updates, *buffers
    )
    updated_model = model.copy()
    updated_model[:, term_indices] += updates[:, :-1]
    term_offsets = np.append(term_means, terms.fill_values)
    updated_model[:, -1] += updates[:, -1] - (updates[:, :-1] * term_offsets).sum(axis=1)
    return updated_model


@compile_function(fastmath={"reassoc", "contract"})
def _sum_dense_products(
    values: Float32Array, hessians: Float32Array, residuals: Float32Array
) -> tuple[float, float, float]:
    """Return the sums of h x, h x^2 and r x, for `values` x, `hessians` h and `residuals` r.

    This is the innermost loop. Its additions may be reordered so that it can be vectorized.
    """
    sum_hx = sum_hxx = sum_rx = np.float32(0)
    for row in range(len(values)):
        weighted_value = hessians[row] * values[row]
        sum_hx += weighted_value
        sum_hxx += weighted_value * values[row]
        sum_rx += residuals[row] * values[row]
    return float(sum_hx), float(sum_hxx), float(sum_rx)


@compile_function(fastmath={"reassoc", "contract"})
def _sum_sparse_products(
    rows: NDArray[np.uint32], values: Float32Array, hessians: Float32Array, residuals: Float32Array
) -> tuple[float, float, float]:
    """Return the sums of `_sum_dense_products` for a term that is non-zero only in `rows`."""
    sum_hx = sum_hxx = sum_rx = 0.0
    for i in range(len(values)):
        weighted_value = hessians[rows[i]] * values[i]
        sum_hx += weighted_value
        sum_hxx += weighted_value * values[i]
        sum_rx += residuals[rows[i]] * values[i]
    return sum_hx, sum_hxx, sum_rx


@compile_kernel
def _update_derivatives(
    scores: FloatArray,
    targets: NDArray[np.intp],
    weight: FloatArray,
    hessians: Float32Array,
    residuals: Float32Array,
) -> None:
    """Set the weighted `hessians` and `residuals` (negative gradients) of log loss at `scores`."""
    score_count, row_count = scores.shape
    for row in range(row_count):
        # `residuals` first holds the numerators of the probabilities.
        max_score, denominator = scores[0, row], 0.0
        if score_count == 1:
            residuals[0, row], denominator = 1, 1 + math.exp(-max_score)
        else:
            for k in range(score_count):
                max_score = max(max_score, scores[k, row])
            for k in range(score_count):
                residuals[k, row] = math.exp(scores[k, row] - max_score)
                denominator += residuals[k, row]
        for k in range(score_count):
            probability = residuals[k, row] / denominator
            error = (targets[row] == k) - probability
            residuals[k, row] = weight[row] * error
            variance = max(
                probability * (1 - probability), abs(error) / MAX_WORKING_RESPONSE, 1e-12
            )
            hessians[k, row] = weight[row] * variance


@compile_kernel
def _run_rounds(
    dense: Float32Array,
    sparse: tuple[NDArray[np.intp], NDArray[np.uint32], Float32Array],
    targets: NDArray[np.intp],
    weight: FloatArray,
    round_count: int,
    learning_rate: float,
    scores: FloatArray,
    updates: FloatArray,
    hessians: Float32Array,
    residuals: Float32Array,
) -> None:
    """Run `round_count` rounds, updating `scores` and adding the coefficients to `updates`."""
    score_count, row_count = scores.shape
    indptr, sparse_rows, sparse_values = sparse
    dense_count = len(dense)
    term_count = dense_count + len(indptr) - 1
    step = learning_rate if score_count == 1 else learning_rate * (score_count - 1) / score_count
    for _ in range(round_count):
        _update_derivatives(scores, targets, weight, hessians, residuals)
        for k in range(score_count):
            # Regress the working response on each term by weighted least squares; keep the best.
            sum_h = sum_r = 0.0
            for row in range(row_count):
                sum_h += hessians[k, row]
                sum_r += residuals[k, row]
            best_gain, best_term, slope, term_mean = 0.0, -1, 0.0, 0.0
            for term in range(term_count):
                if term < dense_count:
                    sum_hx, sum_hxx, sum_rx = _sum_dense_products(
                        dense[term], hessians[k], residuals[k]
                    )
                else:
                    start, end = indptr[term - dense_count], indptr[term - dense_count + 1]
                    sum_hx, sum_hxx, sum_rx = _sum_sparse_products(
                        sparse_rows[start:end], sparse_values[start:end], hessians[k], residuals[k]
                    )
                variance = sum_hxx - sum_hx * sum_hx / sum_h
                covariance = sum_rx - sum_hx * sum_r / sum_h
                if variance > 1e-4 * sum_hxx and covariance * covariance > best_gain * variance:
                    best_gain, best_term = covariance * covariance / variance, term
                    slope, term_mean = step * covariance / variance, sum_hx / sum_h
            intercept = step * sum_r / sum_h - slope * term_mean
            updates[k, term_count] += intercept
            for row in range(row_count):
                scores[k, row] += intercept
            if best_term < 0:
                continue
            updates[k, best_term] += slope
            if best_term < dense_count:
                for row in range(row_count):
                    scores[k, row] += slope * dense[best_term, row]
            else:
                sparse_term = best_term - dense_count
                for i in range(indptr[sparse_term], indptr[sparse_term + 1]):
                    scores[k, sparse_rows[i]] += slope * sparse_values[i]
