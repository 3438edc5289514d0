"""Classification and regression trees (Breiman et al. 1984), with cost-complexity pruning."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from breakeven.common.arrays import FloatArray
from breakeven.learn.core.arguments import check_choice, check_integer, check_number
from breakeven.learn.core.folds import assign_folds
from breakeven.learn.core.threads import use_thread_pool
from breakeven.learn.trees.criteria import SQUARED_ERROR
from breakeven.learn.trees.estimator import (
    BaseSingleTree,
    BaseTreeClassifier,
    BaseTreeRegressor,
    TreeTrainingData,
    find_leaf_indices,
)
from breakeven.learn.trees.grower import grow_tree
from breakeven.learn.trees.grown_tree import GrownTree
from breakeven.learn.trees.pruning import CostComplexityPruner, compute_validation_alphas
from breakeven.learn.trees.settings import GrowerSettings, build_grower_settings


@dataclass(eq=False, repr=False)
class BaseCart(BaseSingleTree):
    """The parameters, growth and pruning that `CartRegressor` and `CartClassifier` share."""

    _uses_midpoints = True

    cp: float | Literal["cv"] = 0.01
    min_samples_split: float = 20
    min_samples_leaf: float = 7
    max_depth: int | None = None
    max_surrogates: int = 5
    max_leaf_nodes: int | None = None
    cv: int = 10
    one_standard_error: bool = False
    prune_on: Literal["error", "squared_error"] = "error"
    random_state: Any = 0

    def _grow_tree(self, data: TreeTrainingData) -> GrownTree:
        if self.cp != "cv":
            check_number("cp", self.cp, "a number or 'cv'", np.isfinite)
        check_choice("one_standard_error", self.one_standard_error, (True, False))
        check_choice("prune_on", self.prune_on, ("error", "squared_error"))
        max_leaves = len(data.y)
        if self.max_leaf_nodes is not None:
            max_leaves = check_integer("max_leaf_nodes", self.max_leaf_nodes, 1)
        uses_misclassification = self.prune_on == "error"
        cp = 0.0 if self.cp == "cv" else float(self.cp)
        root_risk = _compute_root_risk(data, uses_misclassification) or 1.0
        settings = build_grower_settings(self, SQUARED_ERROR, len(data.y), self.max_surrogates)
        settings = settings._replace(
            min_risk=cp * root_risk, uses_misclassification=uses_misclassification
        )

        pruner = _build_pruner(data, settings, None)
        path = pruner.compute_path(settings.min_risk)
        leaf_counts = pruner.sum_over_leaves(np.ones(len(pruner.tree.nodes)), path).astype(np.int64)
        chosen_index = np.count_nonzero(leaf_counts <= max_leaves) - 1
        cv_errors = standard_errors = np.full(len(path), np.nan)
        if self.cp == "cv":
            alphas = compute_validation_alphas(path)
            cv_errors, standard_errors = self._cross_validate_alphas(data, settings, alphas)
            best_index = cv_errors[: chosen_index + 1].argmin()
            margin = standard_errors[best_index] if self.one_standard_error else 0.0
            max_error = cv_errors[best_index] + margin + 1e-12 * root_risk
            chosen_index = np.argmax(cv_errors <= max_error)
        self.cp_table_ = pl.DataFrame(
            {
                "cp": np.append(path[:-1] / root_risk, cp),
                "splits": leaf_counts - 1,
                "error": pruner.sum_over_leaves(pruner.tree.nodes["risk"], path) / root_risk,
                "cv_error": cv_errors / root_risk,
                "cv_standard_error": standard_errors / root_risk,
                "is_chosen": np.arange(len(path)) == chosen_index,
            },
            nan_to_null=True,
        )
        self.cp_ = float(self.cp_table_["cp"][int(chosen_index)])
        return pruner.prune_tree(path[chosen_index])

    def _cross_validate_alphas(
        self, data: TreeTrainingData, settings: GrowerSettings, alphas: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the total weighted held-out loss at each of `alphas`, and its standard error."""
        fold_count = check_integer("cv", self.cv, 2)
        row_folds = assign_folds(data.y, fold_count, self.random_state, data.groups)
        if not row_folds.any():
            raise ValueError("cp='cv' needs two groups of rows or more, but has 1 sample.")

        def evaluate_fold(fold: int) -> FloatArray:
            training_rows = np.flatnonzero(row_folds != fold)
            held_out_rows = np.flatnonzero(row_folds == fold)
            pruner = _build_pruner(data, settings, training_rows)
            fold_alphas = alphas * (data.weight[training_rows].sum() / data.weight.sum())
            node_sums = _sum_losses_by_node(
                data, pruner.tree, held_out_rows, settings.uses_misclassification
            )
            return np.array([pruner.sum_over_leaves(sums, fold_alphas) for sums in node_sums])

        with use_thread_pool() as pool:
            fold_sums = list(pool.map(evaluate_fold, np.unique(row_folds)))
        total_loss, cross_products, sum_of_squares = np.sum(fold_sums, axis=0)
        mean = total_loss / data.weight.sum()
        variance = sum_of_squares - 2 * mean * cross_products + mean**2 * (data.weight**2).sum()
        return total_loss, np.sqrt(np.maximum(variance, 0))


class CartRegressor(BaseTreeRegressor, BaseCart):
    """A CART regression tree: splits minimize squared error, and the tree is then pruned.

    Parameters
    ----------
    cp : float or "cv", default=0.01
        The complexity parameter: the minimum risk decrease per split, as a fraction of the root's
        risk. A negative value keeps every split. "cv" grows with 0 and prunes by cross-validation.
    min_samples_split : int or float, default=20
        The minimum number of rows in a node that splits. A float is a fraction of the rows.
    min_samples_leaf : int or float, default=7
        The minimum number of rows in a leaf. A float is a fraction of the rows.
    max_depth : int or None, default=None
        The maximum number of splits from the root to a leaf.
    max_surrogates : int, default=5
        The maximum number of surrogate splits in a node. They route the rows whose value for the
        primary split is missing or is an unseen category.
    max_leaf_nodes : int or None, default=None
        Only the subtrees in `cp_table_` with at most this many leaves can be chosen.
    cv : int, default=10
        The number of folds for `cp="cv"`.
    one_standard_error : bool, default=False
        With `cp="cv"`, choose the smallest subtree within one standard error of the minimum error.
    prune_on : {"error", "squared_error"}, default="error"
        Has no effect on a regression tree, whose risk is always the squared error.
    random_state : int or RandomState, default=0
        The seed of the folds.

    Attributes
    ----------
    tree_ : fitted.Trees
        The tree. A node's value is its weighted mean outcome.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's fraction of the total gain. A surrogate is credited with its primary split's
        gain times the fraction of the majority rule's errors that it corrects.
    cp_table_ : polars.DataFrame
        A row for each subtree: `cp`, `splits`, `error`, `cv_error`, `cv_standard_error` and
        `is_chosen`. Errors are relative to the root's. The `cv_` columns are null unless `cp="cv"`.
    cp_ : float
        The `cp` of the chosen subtree.

    References
    ----------
    Breiman, Friedman, Olshen and Stone (1984). Classification and Regression Trees. Wadsworth.
    """


class CartClassifier(BaseTreeClassifier, BaseCart):
    """A CART classification tree: splits minimize Gini impurity, and the tree is then pruned.

    Parameters
    ----------
    cp : float or "cv", default=0.01
        The complexity parameter: the minimum risk decrease per split, as a fraction of the root's
        risk. A negative value keeps every split. "cv" grows with 0 and prunes by cross-validation.
    min_samples_split : int or float, default=20
        The minimum number of rows in a node that splits. A float is a fraction of the rows.
    min_samples_leaf : int or float, default=7
        The minimum number of rows in a leaf. A float is a fraction of the rows.
    max_depth : int or None, default=None
        The maximum number of splits from the root to a leaf.
    max_surrogates : int, default=5
        The maximum number of surrogate splits in a node. They route the rows whose value for the
        primary split is missing or is an unseen category.
    max_leaf_nodes : int or None, default=None
        Only the subtrees in `cp_table_` with at most this many leaves can be chosen.
    cv : int, default=10
        The number of folds for `cp="cv"`.
    one_standard_error : bool, default=False
        With `cp="cv"`, choose the smallest subtree within one standard error of the minimum error.
    prune_on : {"error", "squared_error"}, default="error"
        The risk that `cp` measures: the misclassified weight, or the squared error of the class
        proportions. If one class is rare, only "squared_error" keeps any split.
    random_state : int or RandomState, default=0
        The seed of the folds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    tree_ : fitted.Trees
        The tree. A node's value is its proportion of the last class.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's fraction of the total gain. A surrogate is credited with its primary split's
        gain times the fraction of the majority rule's errors that it corrects.
    cp_table_ : polars.DataFrame
        A row for each subtree: `cp`, `splits`, `error`, `cv_error`, `cv_standard_error` and
        `is_chosen`. Errors are relative to the root's. The `cv_` columns are null unless `cp="cv"`.
    cp_ : float
        The `cp` of the chosen subtree.

    References
    ----------
    Breiman, Friedman, Olshen and Stone (1984). Classification and Regression Trees. Wadsworth.
    """


def _build_pruner(
    data: TreeTrainingData, settings: GrowerSettings, rows: NDArray[np.intp] | None
) -> CostComplexityPruner:
    """Grow a tree on `rows` of `data`, or on all rows if `rows` is None, and return its pruner."""
    tree = grow_tree(data.encoded, data.y, data.weight, data.class_count, settings, rows)
    return CostComplexityPruner.from_tree(tree)


def _compute_losses(
    y: FloatArray, means: FloatArray, nodes: NDArray[np.intp], uses_misclassification: bool
) -> FloatArray:
    """Return the loss of predicting each `y[i]` by `means[nodes[i]]`."""
    if means.shape[1] == 1:
        return (y - means[nodes, 0]) ** 2
    if uses_misclassification:
        return (means.argmax(axis=1)[nodes] != y).astype(np.float64)
    return (means**2).sum(axis=1)[nodes] - 2 * means[nodes, y.astype(np.intp)] + 1


def _compute_root_risk(data: TreeTrainingData, uses_misclassification: bool) -> float:
    y, weight = data.y, data.weight
    sums = np.bincount(y.astype(np.intp), weight) if data.class_count else [(weight * y).sum()]
    means = np.array([sums]) / weight.sum()
    losses = _compute_losses(y, means, np.zeros(len(y), np.intp), uses_misclassification)
    return float((weight * losses).sum())


def _sum_losses_by_node(
    data: TreeTrainingData, tree: GrownTree, rows: NDArray[np.intp], uses_misclassification: bool
) -> FloatArray:
    """Sum w * loss, w^2 * loss and (w * loss)^2 over the `rows` in each node: shape (3, nodes)."""
    nodes = find_leaf_indices(tree.to_fitted_tree(use_midpoints=True), data.frame[rows])
    y, weight, parents = data.y[rows], data.weight[rows], tree.parents
    sums = np.zeros((3, len(parents)))
    while len(nodes):
        losses = weight * _compute_losses(y, tree.means, nodes, uses_misclassification)
        for totals, terms in zip(sums, (losses, weight * losses, losses**2), strict=True):
            totals += np.bincount(nodes, terms, len(parents))
        has_parent = nodes > 0
        nodes, y, weight = parents[nodes[has_parent]], y[has_parent], weight[has_parent]
    return sums
