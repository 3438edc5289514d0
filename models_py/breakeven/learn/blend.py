"""Blends of classifiers, weighted to maximize out-of-fold AUC."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any, Literal

import numpy as np
from scipy.special import logit
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.fitted import Curve, Expression, Steps, Sum
from breakeven.fitted.arithmetic import MIN_PROBABILITY, build_logit
from breakeven.learn.core.arguments import check_choice
from breakeven.learn.core.base import TableClassifier
from breakeven.learn.core.class_scores import ClassificationData, ScoringClassifier
from breakeven.learn.mlp import Perceptron
from breakeven.learn.model_tree import LogisticModelTree
from breakeven.learn.stumps import BoostedStumps
from breakeven.metrics.scores import compute_auc

MAX_REFERENCE_SCORES = 512
# A smaller improvement in AUC is treated as noise, and ends the search at that step size.
MIN_AUC_IMPROVEMENT = 1e-4


def optimize_weights(scores: FloatArray, is_positive: BoolArray, weight: FloatArray) -> FloatArray:
    """Return convex weights for the columns of `scores`, by hill climbing on the blend's AUC.

    The AUC is that for `is_positive`, with rows weighted by `weight`. The search starts from the
    best of the uniform blend and each single column, so the result is no worse than any of those.
    """
    member_count = scores.shape[1]

    def select_best(candidates: list[FloatArray]) -> tuple[float, FloatArray]:
        aucs = [
            compute_auc(scores @ candidate, is_positive, weight).value for candidate in candidates
        ]
        return max(aucs), candidates[int(np.argmax(aucs))]

    identity = np.eye(member_count)
    best_auc, weights = select_best([identity.mean(axis=0), *identity])
    for step in (0.25, 0.1) if member_count > 1 else ():
        while True:
            neighbors = [
                weights + min(step, weights[source]) * (identity[target] - identity[source])
                for source, target in permutations(range(member_count), 2)
                if weights[source] > 0
            ]
            neighbor_auc, neighbor = select_best(neighbors)
            if neighbor_auc < best_auc + MIN_AUC_IMPROVEMENT:
                break
            best_auc, weights = neighbor_auc, neighbor
    return weights


def build_vote(score: Expression, reference: FloatArray) -> Steps:
    """Return the vote of `score`: its normalized rank among the `reference` scores, in [0, 1].

    The rank is the number of strictly lower reference scores, divided by the rank of the highest
    one. Above `MAX_REFERENCE_SCORES` distinct scores, evenly spaced order statistics are kept, and
    a score between two of those takes the vote of the higher.
    """
    sorted_scores = np.sort(reference)
    thresholds = np.unique(sorted_scores)
    if len(thresholds) > MAX_REFERENCE_SCORES:
        indices = np.linspace(0, len(reference) - 1, MAX_REFERENCE_SCORES).round().astype(np.intp)
        thresholds = np.unique(sorted_scores[indices])
    ranks = np.searchsorted(sorted_scores, thresholds, side="left")
    return Steps((score,), thresholds, np.append(ranks / max(ranks[-1], 1), 1.0), 0.0)


def _combine_members(
    members: Sequence[Expression], held_out: FloatArray, weights: FloatArray
) -> tuple[Expression, FloatArray]:
    """Return the sum of the `members` with positive `weights`, and the same sum of `held_out`."""
    nonzero = np.flatnonzero(weights > 0)
    inputs = tuple(members[i] for i in nonzero.tolist())
    return Sum(inputs, weights[nonzero], 0.0), held_out @ weights


def _match_quantiles(
    log_odds: FloatArray, vote: Expression, held_out: FloatArray
) -> tuple[Expression, FloatArray]:
    """Map `vote` and its `held_out` values monotonically onto the distribution of `log_odds`.

    Platt scaling is appropriate on that scale, and not on the scale of ranks.
    """
    probabilities = np.linspace(0, 1, 65)
    knots, indices = np.unique(np.quantile(held_out, probabilities), return_index=True)
    # A small multiple of the vote keeps the map strictly increasing where the log-odds tie.
    values = np.quantile(log_odds, probabilities)[indices] + 1e-6 * knots
    return Curve((vote,), knots, values, 0.0), np.interp(held_out, knots, values)


def _fit_clone(estimator: Any, data: ClassificationData, mask: BoolArray) -> Any:
    fit_params: dict[str, Any] = {"sample_weight": data.weight[mask]}
    if data.groups is not None and has_fit_parameter(estimator, "groups"):
        fit_params["groups"] = data.groups[mask]
    frame = data.frame if mask.all() else data.frame.filter(mask)
    return clone(estimator).fit(frame, data.codes[mask], **fit_params)


def _predict_out_of_fold(member: Any, data: ClassificationData) -> FloatArray:
    """Return the out-of-fold probabilities of the fitted `member` on `data`.

    It is refitted for each fold only if it does not store them.
    """
    if isinstance(member, ScoringClassifier):
        return member.held_out_proba_
    proba = np.zeros((len(data.codes), data.class_count))
    for mask in data.fold_masks:
        training_classes = np.unique(data.codes[~mask])
        if len(training_classes) == 1:
            proba[mask, training_classes[0]] = 1
        else:
            refitted = _fit_clone(member, data, ~mask)
            proba[np.ix_(mask, training_classes)] = refitted.predict_proba(data.frame.filter(mask))
    return proba


@dataclass(eq=False, repr=False)
class AucBlend(ScoringClassifier):
    """A calibrated blend of classifiers, with weights per class that maximize out-of-fold AUC.

    Parameters
    ----------
    estimators : list of Breakeven classifiers, optional
        The members. By default, `BoostedStumps`, `LogisticModelTree` and `Perceptron`.
    method : {"scores", "votes"}, default="scores"
        Whether to blend the members' log-odds, or their ranks among stored out-of-fold scores.
    cv : int, default=3
        The number of folds for members that do not store out-of-fold scores.
    random_state : int or RandomState, default=0
        The seed of the folds, and of the default members.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    estimators_ : list of classifiers
        The members, fitted on all rows. Their labels are indices in `classes_`.
    weights_ : ndarray of shape (n_scores, n_members)
        The blend weights; each row sums to 1. There is one row for two classes, and otherwise one
        per class.
    model_ : breakeven.fitted.Model
        The fitted model, with the outputs `p_0`, `p_1` and so on.

    References
    ----------
    .. [1] Doetsch et al., the RWTH Aachen entry to KDD Cup 2009.
    """

    estimators: Sequence[TableClassifier] | None = None
    method: Literal["scores", "votes"] = "scores"
    cv: int = 3
    random_state: Any = 0

    def _get_members(self) -> Sequence[TableClassifier]:
        if self.estimators is None:
            member_types = (BoostedStumps, LogisticModelTree, Perceptron)
            return [member_type(random_state=self.random_state) for member_type in member_types]
        if not self.estimators or not all(
            isinstance(member, TableClassifier) for member in self.estimators
        ):
            raise ValueError(
                f"estimators must be one or more Breakeven classifiers, not {self.estimators!r}."
            )
        return self.estimators

    def _fit_scores(self, data: ClassificationData) -> tuple[list[Expression], FloatArray]:
        check_choice("method", self.method, ("scores", "votes"))
        all_rows = np.ones(len(data.codes), dtype=bool)
        self.estimators_ = [_fit_clone(member, data, all_rows) for member in self._get_members()]
        proba = np.stack(
            [_predict_out_of_fold(member, data) for member in self.estimators_], axis=2
        )
        weights, scores, held_out = zip(
            *(self._blend_class(code, proba[:, code], data) for code in data.scored_classes),
            strict=True,
        )
        self.weights_ = np.array(weights)
        return list(scores), np.column_stack(held_out)

    def _blend_class(
        self, code: int, proba: FloatArray, data: ClassificationData
    ) -> tuple[FloatArray, Expression, FloatArray]:
        """Return the weights, the score and the out-of-fold scores of class `code` in `data`.

        `proba` holds the members' out-of-fold probabilities, with shape (rows, members).
        """
        outputs = [member.model_.outputs[f"p_{code}"] for member in self.estimators_]
        is_positive = data.codes == code
        log_odds = logit(np.clip(proba, MIN_PROBABILITY, 1 - MIN_PROBABILITY))
        if self.method == "scores":
            weights = optimize_weights(log_odds, is_positive, data.weight)
            links = [build_logit(output) for output in outputs]
            return weights, *_combine_members(links, log_odds, weights)
        votes = [
            build_vote(output, reference)
            for output, reference in zip(outputs, proba.T, strict=True)
        ]
        held_out_votes = np.column_stack(
            [
                vote.compute_values([reference], data.frame)
                for vote, reference in zip(votes, proba.T, strict=True)
            ]
        )
        weights = optimize_weights(held_out_votes, is_positive, data.weight)
        vote, held_out = _combine_members(votes, held_out_votes, weights)
        return weights, *_match_quantiles(log_odds @ weights, vote, held_out)
