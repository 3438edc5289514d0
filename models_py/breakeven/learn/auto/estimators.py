"""The two estimators of the `auto` learner."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.utils import check_random_state

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.common.seeds import to_integer_seed
from breakeven.fitted import Apply, Curve, Expression, Model, build_constant
from breakeven.learn.auto.amount_shift import add_log_amount_term
from breakeven.learn.auto.basis import Indices
from breakeven.learn.auto.outcomes import BernoulliOutcome, GammaOutcome
from breakeven.learn.auto.stage import FoldSet, find_training_rows, fit_stage, is_in_folds
from breakeven.learn.core.amounts import (
    AmountRegressor,
    build_amount_outputs,
    compute_effective_counts,
)
from breakeven.learn.core.base import (
    TableClassifier,
    build_class_outputs,
    drop_zero_weight_groups,
    normalize_probabilities,
)
from breakeven.learn.core.folds import assign_folds

Groups = NDArray[Any] | None

FOLD_COUNT = 5
# Folds are used for validation until they total this many informative rows (responders, or the
# minority class), which suffices for tuning and calibration.
TARGET_VALIDATION_ROWS = 6_000
# The majority class is subsampled above both limits, where more rows add almost no information.
MAX_MAJORITY_RATIO = 12
MAX_MAJORITY_ROWS = 100_000


def _plan_folds(
    strata: NDArray[Any], groups: Groups, seed: int, outer_fold: Indices | None
) -> tuple[Indices, list[FoldSet]]:
    """Return each row's fold, and for each model to fit, the folds that it excludes.

    Without `outer_fold`, folds are drawn from `strata`, `groups` and `seed`, for one model on all
    rows. With it, one more model excludes each outer fold. The outer folds are then also the inner
    folds, so that most fits are shared between models.
    """
    if outer_fold is None:
        return assign_folds(strata, FOLD_COUNT, seed, groups), [FoldSet()]
    return outer_fold, [FoldSet(), *(FoldSet({k}) for k in range(outer_fold.max() + 1))]


def _count_validation_folds(fold: Indices, informative_row_count: int) -> int:
    return math.ceil((fold.max() + 1) * TARGET_VALIDATION_ROWS / informative_row_count)


def _fit_probability_models(
    frame: pl.DataFrame,
    is_positive: BoolArray,
    weight: FloatArray,
    groups: Groups,
    seed: int,
    outer_fold: Indices | None = None,
    amount_models: list[Expression] | None = None,
) -> list[Expression]:
    """Return the probability of `is_positive` given `frame`, for each model of `_plan_folds`.

    Each is calibrated to the population that `weight` describes. Both classes must occur.
    `amount_models` are the amounts by which the probabilities will be multiplied, if any.
    """
    fold, exclusions = _plan_folds(is_positive, groups, seed, outer_fold)
    population_rates = [
        np.average(is_positive, weights=weight * ~is_in_folds(fold, excluded))
        for excluded in exclusions
    ]
    minority_count = min(is_positive.sum(), (~is_positive).sum())
    majority_count = len(is_positive) - minority_count
    sampling_rate = max(MAX_MAJORITY_RATIO * minority_count, MAX_MAJORITY_ROWS) / majority_count
    if sampling_rate < 1:
        is_minority = is_positive if is_positive.sum() == minority_count else ~is_positive
        is_kept = is_minority | (np.random.default_rng(0).random(len(is_positive)) < sampling_rate)
        frame, is_positive = frame.filter(is_kept), is_positive[is_kept]
        weight, fold = weight[is_kept], fold[is_kept]
    outcome = BernoulliOutcome(
        is_positive.astype(np.float64), compute_effective_counts(weight, is_positive)
    )
    max_validation_folds = _count_validation_folds(fold, minority_count)
    links = fit_stage(frame, outcome, fold, max_validation_folds, exclusions)
    probabilities: list[Expression] = []
    for index, link in enumerate(links):
        rows = find_training_rows(fold, exclusions[index])
        if amount_models and amount_models[index].inputs:
            link = add_log_amount_term(link, amount_models[index], frame, outcome, rows)
        # Prior correction moves the intercept from the sample's class ratio to the population's.
        offset = float(logit(population_rates[index]) - outcome.select_rows(rows).null_link)
        probabilities.append(Apply((replace(link, intercept=link.intercept + offset),), "logistic"))
    return probabilities


def fit_amount_model(
    frame: pl.DataFrame, amount: FloatArray, weight: FloatArray, groups: Groups, random_state: Any
) -> Expression:
    """Return the mean of the positive `amount` given `frame`: the amount stage of `ProfitModel`.

    `weight` holds sampling weights. `groups` and `random_state` determine the inner folds.
    """
    return _fit_amount_models(frame, amount, weight, groups, _draw_seed(random_state))[0]


def _fit_amount_models(
    frame: pl.DataFrame,
    amount: FloatArray,
    weight: FloatArray,
    groups: Groups,
    seed: int,
    outer_fold: Indices | None = None,
) -> list[Expression]:
    """Return the mean of the positive `amount` given `frame`, for each model of `_plan_folds`."""
    responded = amount > 0
    if not responded.any():
        return [build_constant(0)]
    frame, amount, weight = frame.filter(responded), amount[responded], weight[responded]
    groups = None if groups is None else groups[responded]
    outer_fold = None if outer_fold is None else outer_fold[responded]
    scale = np.average(amount, weights=weight)
    outcome = GammaOutcome(amount / scale, compute_effective_counts(weight))
    strata = amount.argsort(kind="stable").argsort() // FOLD_COUNT
    fold, exclusions = _plan_folds(strata, groups, seed, outer_fold)
    links = fit_stage(frame, outcome, fold, _count_validation_folds(fold, len(amount)), exclusions)
    models: list[Expression] = []
    for link, excluded in zip(links, exclusions, strict=True):
        training_outcome = outcome.select_rows(find_training_rows(fold, excluded))
        bounds, mean = np.array(training_outcome.link_range), float(scale * training_outcome.mean)
        log_amount = Curve((link,), bounds, bounds + np.log(scale), float(np.log(mean)))
        models.append(Apply((log_amount,), "exp") if link.inputs else build_constant(mean))
    return models


def cross_fit_stages(
    frame: pl.DataFrame, target: FloatArray, weight: FloatArray, fold: Indices, has_amounts: bool
) -> list[tuple[Expression, Expression | None]]:
    """Return (probability, amount) models of `target`: one on all rows, then one per omitted fold.

    This cross-validates `ProfitModel` on `frame` and `weight` with fewer than half the fits. If
    `has_amounts` is false, it does so for `ResponseModel`: `target` is 0 or 1, and each amount is
    None. Every fold in `fold` must contain responders.
    """
    amounts = _fit_amount_models(frame, target, weight, None, 0, fold) if has_amounts else None
    probabilities = _fit_probability_models(frame, target > 0, weight, None, 0, fold, amounts)
    return [
        (probability, amounts[index] if amounts else None)
        for index, probability in enumerate(probabilities)
    ]


def _draw_seed(random_state: Any) -> int:
    return to_integer_seed(check_random_state(random_state))


@dataclass(eq=False, repr=False)
class ProfitModel(AmountRegressor):
    """A hurdle model: the probability of a response times the mean amount given a response.

    Each stage blends an additive model under a hierarchical shrinkage prior with gradient-boosted
    trees, and is tuned and calibrated by cross-validation. `predict` returns the expected amount,
    and `predict_parts` also returns its two factors.

    Parameters
    ----------
    random_state : int or RandomState, default=0
        The seed of the inner folds.

    Attributes
    ----------
    model_ : breakeven.fitted.Model
        The fitted model, with the outputs `p_response`, `expected_amount` (conditional on a
        response) and `prediction`.
    """

    random_state: Any = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the response and amount stages.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The training table. It may contain text and missing values.
        y : array-like of shape (n_samples,)
            The amounts. A missing, zero or negative amount is a non-response.
        sample_weight : array-like of shape (n_samples,), optional
            Sampling weights. Rows of zero weight are dropped.
        groups : array-like of shape (n_samples,), optional
            Group labels, such as person IDs. The rows of a group share an inner fold.

        Returns
        -------
        self
            The fitted estimator.
        """
        frame, amount, weight = self._validate_amount_inputs(X, y, sample_weight)
        groups, seed = (
            drop_zero_weight_groups(groups, y, sample_weight),
            _draw_seed(self.random_state),
        )
        responded = amount > 0
        probability: Expression = build_constant(float(responded.all()))
        [amount_model] = _fit_amount_models(frame, amount, weight, groups, seed)
        if responded.any() and not responded.all():
            [probability] = _fit_probability_models(
                frame, responded, weight, groups, seed, amount_models=[amount_model]
            )
        self.model_ = Model(build_amount_outputs(probability, amount_model))
        return self


@dataclass(eq=False, repr=False)
class ResponseModel(TableClassifier):
    """A calibrated classifier: the response stage of `ProfitModel`.

    With more than two classes, it fits one-vs-rest models and normalizes their probabilities.

    Parameters
    ----------
    random_state : int or RandomState, default=0
        The seed of the inner folds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    model_ : breakeven.fitted.Model
        The fitted model, with the outputs `p_0`, `p_1` and so on, in the order of `classes_`.
    """

    random_state: Any = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the probability of each class.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The training table. It may contain text and missing values.
        y : array-like of shape (n_samples,)
            The class labels.
        sample_weight : array-like of shape (n_samples,), optional
            Sampling weights. Rows of zero weight are dropped.
        groups : array-like of shape (n_samples,), optional
            Group labels, such as person IDs. The rows of a group share an inner fold.

        Returns
        -------
        self
            The fitted estimator.
        """
        frame, outcome, weight = self._validate_fit_inputs(X, y, sample_weight)
        codes, seed = self._encode_classes(outcome), _draw_seed(self.random_state)
        groups = drop_zero_weight_groups(groups, y, sample_weight)

        def fit_one_vs_rest(code: int) -> Expression:
            return _fit_probability_models(frame, codes == code, weight, groups, seed)[0]

        probabilities: list[Expression] = [build_constant(1)]
        if (class_count := len(self.classes_)) > 1:
            scored_codes = range(class_count) if class_count > 2 else [1]
            probabilities = normalize_probabilities([fit_one_vs_rest(k) for k in scored_codes])
        self.model_ = Model(build_class_outputs(probabilities))
        return self
