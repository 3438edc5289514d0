"""Logistic model trees (Landwehr, Hall and Frank 2005), split by entropy or by AUC."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.fitted import Apply, Choose, Expression, Sum
from breakeven.fitted.arithmetic import build_affine, build_difference
from breakeven.learn.core.arguments import check_choice, check_integer
from breakeven.learn.core.calibration import compute_log_losses
from breakeven.learn.core.class_scores import ClassificationData, ScoringClassifier
from breakeven.learn.core.design_matrix import (
    DesignMatrix,
    build_design_matrix,
    keep_frequent_categories,
)
from breakeven.learn.core.encoding import EncodedTable, encode_table
from breakeven.learn.core.threads import use_thread_pool
from breakeven.learn.trees.criteria import AUC, ENTROPY
from breakeven.learn.trees.estimator import BaseTreeEstimator, find_leaf_indices
from breakeven.learn.trees.grower import grow_tree
from breakeven.learn.trees.logitboost import TermMatrix, compute_linear_scores, fit_logitboost
from breakeven.learn.trees.pruning import CostComplexityPruner, compute_validation_alphas
from breakeven.learn.trees.settings import GrowerSettings, build_grower_settings

CRITERIA = {"auc": AUC, "entropy": ENTROPY}
# Without these limits, a column with thousands of categories would overfit and win every split.
MAX_CATEGORIES, MIN_CATEGORY_ROWS = 30, 5
# The learning rate and the candidate round counts under `n_estimators="cv"`.
CV_LEARNING_RATE = 0.4
CANDIDATE_ROUND_COUNTS = (5, 10, 20, 35, 60, 100, 170, 300)


@dataclass(eq=False, repr=False)
class LogisticModelTree(ScoringClassifier, BaseTreeEstimator):
    """A decision tree with a logistic regression in each leaf.

    Each node's model is fitted by LogitBoost, starting from its parent's model.

    Parameters
    ----------
    n_estimators : int or "cv", default="cv"
        The number of LogitBoost rounds in each node. A round adds a linear function of one term to
        each score. With "cv" the learning rate is 0.4, the root's round count is chosen by
        cross-validation, and other nodes get rounds in proportion to their rows.
    criterion : {"auc", "entropy"}, default="auc"
        What a split maximizes: the AUC of ranking its two children, averaged over pairs of classes,
        or the information gain.
    min_samples_split : int or float, default=0.15
        The minimum number of rows in a node that splits. A float is a fraction of the rows.
    min_samples_leaf : int or float, default=0.02
        The minimum number of rows in a leaf. A float is a fraction of the rows.
    max_depth : int or None, default=None
        The maximum number of splits from the root to a leaf.
    prune : bool, default=True
        Whether to prune to the subtree with the minimum cross-validated log loss, or to the root if
        its loss is within one standard error of that minimum.
    cv : int, default=3
        The number of folds for pruning and calibration.
    random_state : int or RandomState, default=0
        The seed of the folds.

    Attributes
    ----------
    tree_ : fitted.Trees
        The splits. A node's value is its proportion of the last class.
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    held_out_scores_ : ndarray of shape (n_samples, n_scores)
        Out-of-fold scores, for each class or for the second of two. Rows of weight 0 are omitted.
    held_out_proba_ : ndarray of shape (n_samples, n_classes)
        Calibrated out-of-fold probabilities.

    References
    ----------
    Landwehr, Hall and Frank (2005). Logistic model trees. Machine Learning 59, 161-205.
    """

    n_estimators: int | Literal["cv"] = "cv"
    criterion: Literal["auc", "entropy"] = "auc"
    min_samples_split: float = 0.15
    min_samples_leaf: float = 0.02
    max_depth: int | None = None
    prune: bool = True
    cv: int = 3
    random_state: Any = 0

    def _fit_scores(self, sample: ClassificationData) -> tuple[list[Expression], FloatArray]:
        check_choice("criterion", self.criterion, list(CRITERIA))
        check_choice("prune", self.prune, (True, False))
        tunes_rounds = self.n_estimators == "cv"
        round_count = 0 if tunes_rounds else check_integer("n_estimators", self.n_estimators, 0)
        learning_rate = CV_LEARNING_RATE if tunes_rounds else 1.0
        row_count = len(sample.codes)
        settings = build_grower_settings(
            self, CRITERIA[self.criterion], row_count, max_surrogates=0
        )
        design = build_design_matrix(sample.frame, MAX_CATEGORIES, MIN_CATEGORY_ROWS)
        terms = TermMatrix.from_dense(design.matrix)
        encoded = encode_table(
            keep_frequent_categories(sample.frame, MAX_CATEGORIES, MIN_CATEGORY_ROWS)
        )
        fitter = _ModelTreeFitter(sample, encoded, terms, settings, round_count, learning_rate)
        held_out_masks = [np.zeros(row_count, dtype=bool), *sample.fold_masks]
        with use_thread_pool() as pool:
            if tunes_rounds:
                fitter = replace(fitter, round_count=fitter.select_round_count(pool))
            full_fit, *fold_fits = pool.map(fitter.fit_tree, held_out_masks)

        path = full_fit.pruner.compute_path(0.0) if self.prune else np.array([-np.inf])
        validation_alphas = compute_validation_alphas(path) if self.prune else path
        cv_losses = sum(
            fit.pruner.sum_over_leaves(fit.held_out_losses, validation_alphas * fit.weight_fraction)
            for fit in fold_fits
        )
        best_index = int(np.argmin(cv_losses))

        def compute_held_out_scores(alpha: float) -> FloatArray:
            scores = np.empty((len(sample.scored_classes), row_count))
            for fit in fold_fits:
                for leaf in fit.pruner.find_leaves(alpha * fit.weight_fraction):
                    rows = fit.held_out_rows[leaf]
                    scores[:, rows] = compute_linear_scores(terms[rows], fit.models[leaf])
            return scores

        scores, alpha = compute_held_out_scores(validation_alphas[best_index]), path[best_index]
        if self.prune:
            root_scores = compute_held_out_scores(np.inf)
            root_losses = _compute_row_losses(root_scores, sample.codes)
            decreases = sample.weight * (root_losses - _compute_row_losses(scores, sample.codes))
            if decreases.sum() <= decreases.std() * np.sqrt(row_count):
                scores, alpha = root_scores, np.inf

        tree = full_fit.pruner.prune_tree(alpha)
        structure = tree.to_fitted_tree(use_midpoints=True)
        self.tree_ = replace(structure, value=tree.means[:, -1].copy())
        leaf_positions = np.maximum(np.cumsum(self.tree_.left < 0) - 1.0, 0)
        leaf_selector = replace(self.tree_, value=leaf_positions)
        leaf_models = full_fit.models[full_fit.pruner.find_leaves(alpha)]
        score_expressions = [
            _build_score_expression(leaf_selector, design, coefficients)
            for coefficients in leaf_models.swapaxes(0, 1)
        ]
        return _build_log_odds_expressions(score_expressions), _compute_log_odds(scores).T


@dataclass(frozen=True)
class _ModelTreeFit:
    """An unpruned tree whose risk is log loss, with each node's model and held-out results."""

    pruner: CostComplexityPruner
    weight_fraction: float  # The training rows' fraction of the total weight.
    models: FloatArray  # (nodes, scores, terms + 1)
    held_out_rows: list[NDArray[np.intp]]
    held_out_losses: FloatArray


@dataclass(frozen=True)
class _ModelTreeFitter:
    """The data and settings that the full fit and the folds' fits share."""

    sample: ClassificationData
    encoded: EncodedTable
    terms: TermMatrix
    settings: GrowerSettings
    round_count: int
    learning_rate: float

    def fit_intercepts(self, rows: NDArray[np.intp]) -> FloatArray:
        """Return the intercept-only model of `rows`, smoothed because a fold can lack a class."""
        sample = self.sample
        class_weights = np.bincount(sample.codes[rows], sample.weight[rows], sample.class_count)
        log_priors = np.log(class_weights + 0.5)
        model = np.zeros((len(sample.scored_classes), len(self.terms.is_sparse) + 1))
        model[:, -1] = (log_priors - log_priors[0])[sample.scored_classes]
        return model

    def select_round_count(self, pool: Executor) -> int:
        """Return the root's round count with the minimum cross-validated log loss.

        The folds run on `pool`, and stop after two successive candidates without improvement.
        """
        codes, weight = self.sample.codes, self.sample.weight
        folds = [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in self.sample.fold_masks]
        models = [self.fit_intercepts(training_rows) for training_rows, _ in folds]

        def boost_fold(fold: int, added_rounds: int) -> float:
            training_rows, held_out_rows = folds[fold]
            data = self.terms[training_rows], codes[training_rows], weight[training_rows]
            models[fold] = fit_logitboost(*data, models[fold], added_rounds, self.learning_rate)
            return self.compute_loss(self.terms[held_out_rows], held_out_rows, models[fold])

        losses = []
        for added_rounds in np.diff([0, *CANDIDATE_ROUND_COUNTS]):
            task = partial(boost_fold, added_rounds=int(added_rounds))
            losses.append(sum(pool.map(task, range(len(folds)))))
            if len(losses) > np.argmin(losses) + 2:
                break
        return CANDIDATE_ROUND_COUNTS[np.argmin(losses)]

    def compute_loss(
        self, terms: TermMatrix, rows: NDArray[np.integer], model: FloatArray
    ) -> float:
        """Return the total weighted log loss of `model` on `rows`, whose terms are `terms`."""
        losses = _compute_row_losses(compute_linear_scores(terms, model), self.sample.codes[rows])
        return float((self.sample.weight[rows] * losses).sum())

    def fit_tree(self, is_held_out: BoolArray) -> _ModelTreeFit:
        """Fit an unpruned tree without the rows in `is_held_out`, and evaluate it on those rows."""
        sample, training_rows = self.sample, np.flatnonzero(~is_held_out)
        y = sample.codes.astype(np.float64)
        tree = grow_tree(
            self.encoded, y, sample.weight, sample.class_count, self.settings, training_rows
        )
        nodes = tree.nodes

        models = np.tile(self.fit_intercepts(training_rows), (len(nodes), 1, 1))
        for index, (node, parent) in enumerate(zip(nodes, tree.parents, strict=True)):
            rows = tree.rows[node["start"] : node["end"]]
            round_count = self.round_count
            if self.learning_rate != 1:  # With shrinkage, a node with fewer rows gets fewer rounds.
                round_count = round(round_count * len(rows) / len(training_rows))
            terms, codes, weight = self.terms[rows], sample.codes[rows], sample.weight[rows]
            models[index] = fit_logitboost(
                terms, codes, weight, models[parent], round_count, self.learning_rate
            )
            node["risk"] = self.compute_loss(terms, rows, models[index])

        held_out_rows = np.flatnonzero(is_held_out)
        leaves = find_leaf_indices(
            tree.to_fitted_tree(use_midpoints=True), sample.frame[held_out_rows]
        )
        rows_by_node = [held_out_rows[leaves == index] for index in range(len(nodes))]
        for index in np.flatnonzero(nodes["left"] >= 0)[::-1]:
            left = nodes["left"][index]
            rows_by_node[index] = np.concatenate(rows_by_node[left : left + 2])
        held_out_losses = [
            self.compute_loss(self.terms[rows], rows, model)
            for rows, model in zip(rows_by_node, models, strict=True)
        ]
        return _ModelTreeFit(
            pruner=CostComplexityPruner.from_tree(tree),
            weight_fraction=sample.weight[training_rows].sum() / sample.weight.sum(),
            models=models,
            held_out_rows=rows_by_node,
            held_out_losses=np.array(held_out_losses),
        )


def _compute_row_losses(scores: FloatArray, codes: NDArray[np.intp]) -> FloatArray:
    """Return the log loss of each row, from `scores` of shape (scores, rows) and class `codes`."""
    if len(scores) == 1:
        return compute_log_losses(scores[0], codes)
    return np.logaddexp.reduce(scores, axis=0) - scores[codes, np.arange(len(codes))]


def _build_score_expression(
    leaf_selector: Expression, design: DesignMatrix, coefficients: FloatArray
) -> Expression:
    """Return one score's expression, from its `coefficients` of shape (leaves, terms + 1)."""
    leaf_scores = []
    for model in coefficients:
        active_terms = np.flatnonzero(model[:-1])
        inputs = tuple(design.terms[term] for term in active_terms)
        leaf_scores.append(Sum(inputs, model[active_terms], float(model[-1])))
    return Choose((leaf_selector, *leaf_scores)) if len(leaf_scores) > 1 else leaf_scores[0]


def _compute_log_odds(scores: FloatArray) -> FloatArray:
    """Return each class's one-vs-rest log-odds, from softmax `scores` of shape (scores, rows)."""
    if len(scores) == 1:
        return scores
    return scores - [logsumexp(np.delete(scores, k, axis=0), axis=0) for k in range(len(scores))]


def _build_log_odds_expressions(scores: list[Expression]) -> list[Expression]:
    """Return each class's one-vs-rest log-odds under the softmax of `scores`, as expressions."""
    if len(scores) == 1:
        return scores
    log_odds: list[Expression] = []
    for score in scores:
        ratios = tuple(
            Apply((build_difference(other, score),), "exp")
            for other in scores
            if other is not score
        )
        # The small intercept keeps the logarithm finite where every ratio underflows.
        log_odds_against = Apply((Sum(ratios, np.ones(len(ratios)), 1e-300),), "log")
        log_odds.append(build_affine(log_odds_against, -1))
    return log_odds
