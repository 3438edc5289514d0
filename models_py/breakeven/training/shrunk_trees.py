"""A single regression tree as a campaign's model, with leaf values shrunk to hold out of sample."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from breakeven.common.arrays import FloatArray
from breakeven.fitted import Model, Trees
from breakeven.learn.core.folds import assign_folds
from breakeven.training.data import TrainingData
from breakeven.training.outputs import Outputs
from breakeven.training.randomization import compute_contrast_weights
from breakeven.training.uplift import fit_uplift
from breakeven.training.uplift_error import UpliftError

INNER_FOLD_COUNT = 3
# A shrinkage factor is the share of a leaf's deviation from the root that is kept. Even a tree that
# predicts nothing keeps its leaves in order, so that its curve can be drawn.
MIN_SHRINKAGE_FACTOR = 0.02
# The rows of `targets`. The tree is grown on the outcome.
RESPONSE, OUTCOME = range(2)


def sum_by_node(
    tree: Trees, leaf: NDArray[np.integer], values: FloatArray | None = None
) -> FloatArray:
    """Return the sum of `values`, or the row count, below each node of `tree`.

    `leaf` is the node in which each row ends.
    """
    totals = np.bincount(leaf, values, len(tree.left)).astype(np.float64)
    for node in np.flatnonzero(tree.left >= 0)[::-1]:
        totals[node] = totals[tree.left[node]] + totals[tree.right[node]]
    return totals


def _average_by_node(
    tree: Trees, leaf: NDArray[np.integer], targets: FloatArray, weight: FloatArray
) -> FloatArray:
    sums = np.array([sum_by_node(tree, leaf, weight * target) for target in targets])
    return sums / sum_by_node(tree, leaf, weight)


def _grow_trees(estimators: list[Any], data: TrainingData, target: FloatArray) -> list[Any]:
    if hasattr(estimators[0], "fit_grid"):
        grid = [estimator.get_params() for estimator in estimators]
        return estimators[0].fit_grid(grid, data.X, target, data.weight)
    return [data.fit_estimator(clone(estimator), target) for estimator in estimators]


def fit_shrunk_trees(estimators: list[Any], data: TrainingData, seed: int) -> list[Outputs]:
    """Fit each of `estimators`, trees of one class, to the outcome of `data`.

    A leaf's training mean is biased, since the tree was grown to make the leaves differ. Each is
    shrunk toward the root by the out-of-fold calibration slope of trees of the same size, on folds
    drawn with `seed`.
    """
    targets = np.array([data.has_responded[:, 0], data.outcome])
    fitted = _grow_trees(estimators, data, targets[OUTCOME])
    factors = _estimate_shrinkage_factors(fitted, data, targets, seed)
    return [
        _build_tree_outputs(estimator, data, targets, factor)
        for estimator, factor in zip(fitted, factors, strict=True)
    ]


def fit_uplift_trees(
    estimators: list[Any], data: TrainingData, seed: int
) -> tuple[list[Outputs], UpliftError]:
    """Fit each of `estimators` to the arms of `data`, and return the estimation error too.

    A tree is grown on the doubly robust pseudo-outcome or, with no control group, on the outcome.
    A leaf holds its mean of the estimates of `fit_uplift`, whose pooled model is a shrunk tree.
    """
    assert data.arm is not None
    [pooled], target = fit_shrunk_trees(estimators[:1], data, seed), data.outcome
    if data.has_control:
        residual = data.outcome - Model(pooled).predict(data.X)["expected_value"]
        contrast = compute_contrast_weights(
            data.arm > 0, data.arm == 0, data.weight, data.campaign_index
        )
        target = contrast * residual
    posterior, trees = fit_uplift(pooled, data), _grow_trees(estimators, data, target)
    predicted = Model(posterior.build_outputs()).predict(data.X)
    outputs = [_average_arm_outputs(tree, data, predicted) for tree in trees]
    return outputs, posterior.estimate_error(data.X)


def _build_tree_outputs(
    estimator: Any, data: TrainingData, targets: FloatArray, shrinkage: FloatArray
) -> Outputs:
    tree = estimator.tree_
    means = _average_by_node(tree, estimator.apply(data.X), targets, data.weight)
    # A common factor keeps the ratio of the two, the amount, within the observed amounts.
    probability, value = means[:, :1] + shrinkage[OUTCOME] * (means - means[:, :1])
    node_values = {"p_response": np.minimum(probability, 1), "expected_value": value}
    if data.amount is not None:
        node_values["expected_amount"] = value / np.maximum(probability, 1e-300)
    return {name: replace(tree, value=values) for name, values in node_values.items()}


def _average_arm_outputs(
    estimator: Any, data: TrainingData, predicted: dict[str, FloatArray]
) -> Outputs:
    """Return trees of `estimator` whose nodes hold the means of the outputs in `predicted`."""
    tree, leaf = estimator.tree_, estimator.apply(data.X)
    outputs: Outputs = {}
    for name, values in predicted.items():
        # An amount is conditional on a response.
        is_amount, weight = name.startswith("expected_amount"), data.weight
        if is_amount:
            weight = weight * predicted[name.replace("expected_amount", "p_response")]
        outputs[name] = replace(tree, value=_average_by_node(tree, leaf, values[None], weight)[0])
    return outputs


def _estimate_shrinkage_factors(
    fitted: list[Any], data: TrainingData, targets: FloatArray, seed: int
) -> FloatArray:
    """Return the out-of-fold slope of each target on a leaf's deviation from the root.

    The shape is (trees, targets).
    """
    variance, covariance = np.zeros((2, len(fitted), len(targets)))
    same_size_trees = [clone(estimator) for estimator in fitted]
    for estimator, copy in zip(fitted, same_size_trees, strict=True):
        if copy.get_params().get("cp") == "cv":
            copy.set_params(cp=0, max_leaf_nodes=max(estimator.get_n_leaves(), 2))
    folds, weight = (
        assign_folds(data.strata, INNER_FOLD_COUNT, seed, data.person_index),
        data.weight,
    )
    has_splits = any(estimator.get_n_leaves() > 1 for estimator in fitted)
    for fold in range(INNER_FOLD_COUNT) if has_splits else ():
        train, test = folds != fold, folds == fold
        trees = _grow_trees(same_size_trees, data.select_rows(train), targets[OUTCOME, train])
        for index, tree in enumerate(trees):
            leaf = tree.apply(data.X)
            means = _average_by_node(tree.tree_, leaf[train], targets[:, train], weight[train])
            deviation = means[:, leaf[test]] - means[:, :1]
            variance[index] += deviation**2 @ weight[test]
            covariance[index] += (deviation * (targets[:, test] - means[:, :1])) @ weight[test]
    return np.clip(covariance / np.maximum(variance, 1e-300), MIN_SHRINKAGE_FACTOR, 1)
