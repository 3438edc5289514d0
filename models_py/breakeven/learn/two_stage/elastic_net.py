"""Elastic-net logistic regression, with the penalty chosen by cross-validation.

scikit-learn fits this penalty only by SAGA, which takes minutes on a wide table. Throughout,
`parameters` is the intercept followed by the coefficients.
"""

from functools import partial
from itertools import repeat

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize
from scipy.special import expit, logit

from breakeven.common.arrays import BoolArray, Float32Array, FloatArray
from breakeven.learn.core.calibration import compute_log_losses
from breakeven.learn.core.threads import use_thread_pool

L1_RATIO = 0.5
# The regularization path, as fractions of the smallest penalty at which every coefficient is zero.
PENALTY_PATH = 0.5 ** np.arange(1, 11)


def _predict_log_odds(matrix: Float32Array, parameters: FloatArray) -> FloatArray:
    return (matrix @ parameters[1:].astype(np.float32)).astype(np.float64) + parameters[0]


def solve_elastic_net(
    matrix: Float32Array,
    is_positive: BoolArray,
    weight: FloatArray,
    penalty: float,
    initial: FloatArray,
) -> FloatArray:
    """Return the parameters that minimize the mean log loss plus the elastic-net `penalty`.

    The loss is that of `is_positive` on `matrix`, weighted by `weight`. L-BFGS-B starts from the
    parameters `initial`.
    """
    normalized_weight, width = weight / weight.sum(), matrix.shape[1]
    l1_penalty, l2_penalty = penalty * L1_RATIO, penalty * (1 - L1_RATIO)

    # Each coefficient is split into non-negative positive and negative parts, so that the L1 norm
    # is differentiable.
    def to_parameters(parts: FloatArray) -> FloatArray:
        return np.append(parts[0], parts[1 : width + 1] - parts[width + 1 :])

    def compute_loss_and_gradient(parts: FloatArray) -> tuple[float, FloatArray]:
        parameters = to_parameters(parts)
        log_odds, l2_gradient = _predict_log_odds(matrix, parameters), l2_penalty * parameters[1:]
        residual = normalized_weight * (expit(log_odds) - is_positive)
        gradient = residual.astype(np.float32) @ matrix + l2_gradient
        loss = (
            normalized_weight @ compute_log_losses(log_odds, is_positive)
            + l1_penalty * parts[1:].sum()
            + l2_gradient @ parameters[1:] / 2
        )
        return loss, np.concatenate(
            [[residual.sum()], l1_penalty + gradient, l1_penalty - gradient]
        )

    parts = np.concatenate([initial[:1], np.maximum(initial[1:], 0), np.maximum(-initial[1:], 0)])
    bounds = Bounds(np.append(-np.inf, np.zeros(2 * width)), np.inf)
    options = {"maxiter": 200, "ftol": 1e-7}
    result = minimize(compute_loss_and_gradient, parts, jac=True, bounds=bounds, options=options)
    return to_parameters(result.x)


def fit_elastic_net(
    matrix: Float32Array, is_positive: BoolArray, weight: FloatArray, fold: NDArray[np.intp]
) -> tuple[FloatArray, FloatArray]:
    """Return the parameters at the best penalty, and each row's out-of-fold log-odds.

    `is_positive` is regressed on `matrix` with `weight`. `PENALTY_PATH` is followed with warm
    starts until the log loss, cross-validated over `fold`, stops decreasing.
    """
    rate = np.average(is_positive, weights=weight)
    null_parameters = np.append(logit(rate), np.zeros(matrix.shape[1]))
    null_gradient = (weight * (is_positive - rate) / weight.sum()).astype(np.float32) @ matrix
    fold_parameters = [null_parameters] * (fold.max() + 1)
    fold_weights = [weight * (fold != k) for k in range(len(fold_parameters))]
    best_penalty, held_out = None, np.full(len(is_positive), null_parameters[0])
    solve_fold = partial(solve_elastic_net, matrix, is_positive)
    for penalty in PENALTY_PATH * np.abs(null_gradient).max() / L1_RATIO:
        with use_thread_pool() as pool:
            solutions = list(pool.map(solve_fold, fold_weights, repeat(penalty), fold_parameters))
        log_odds = np.choose(fold, [_predict_log_odds(matrix, solution) for solution in solutions])
        if weight @ compute_log_losses(log_odds, is_positive) >= weight @ compute_log_losses(
            held_out, is_positive
        ):
            break
        best_penalty, held_out, fold_parameters = penalty, log_odds, solutions
    if best_penalty is None:
        return null_parameters, held_out
    initial = np.mean(fold_parameters, axis=0)
    return solve_elastic_net(matrix, is_positive, weight, best_penalty, initial), held_out
