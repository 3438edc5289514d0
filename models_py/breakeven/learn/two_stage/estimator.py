"""The two-stage profit estimator of Hochstrasser's thesis on KDD Cup 1998."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.utils.validation import has_fit_parameter

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.common.seeds import to_integer_seed
from breakeven.fitted import Expression, Foreign, Model, Sum, build_constant
from breakeven.learn.core.amounts import (
    AmountRegressor,
    build_amount_outputs,
    compute_effective_counts,
)
from breakeven.learn.core.arguments import check_integer, check_number
from breakeven.learn.core.base import drop_zero_weight_groups
from breakeven.learn.core.calibration import calibrate_score, fit_platt_scaling
from breakeven.learn.core.design_matrix import DesignMatrix, build_design_matrix
from breakeven.learn.core.folds import assign_folds
from breakeven.learn.core.tree_import import from_forest
from breakeven.learn.two_stage.elastic_net import fit_elastic_net
from breakeven.learn.two_stage.smearing import fit_box_cox, fit_smearing_curve
from breakeven.profit.alpha import DecisionRule, alpha_curve, check_rule, priority

FOLD_COUNT = 4
# A tree with a few dozen leaves does not improve on a larger bootstrap sample than this.
ROWS_PER_TREE = 10_000


def _predict_log_odds(classifier: Any, matrix: FloatArray) -> FloatArray:
    if hasattr(classifier, "predict_proba"):
        return logit(np.clip(classifier.predict_proba(matrix)[:, 1].astype(float), 1e-4, 1 - 1e-4))
    return np.asarray(classifier.decision_function(matrix), dtype=np.float64)


def _predict_values(regressor: Any, matrix: FloatArray) -> FloatArray:
    return np.asarray(regressor.predict(matrix), dtype=np.float64).ravel()


def _is_in_every_training_set(mask: BoolArray, fold: NDArray[np.intp]) -> bool:
    """Return whether some row in `mask` remains whichever `fold` is held out."""
    return len(np.unique(fold[mask])) > 1


@dataclass(eq=False, repr=False)
class TwoStageProfitEstimator(AmountRegressor):
    """A response classifier times a regressor of the responders' Box-Cox-transformed amounts.

    The classifier is calibrated by Platt scaling. The regressor predicts z, the standardized
    transformed amount, which Duan's smearing estimate converts to a mean amount.

    Parameters
    ----------
    classifier, regressor : scikit-learn estimator, optional
        By default, an elastic-net logistic regression and a random forest. A custom estimator
        receives a standardized numeric matrix with no missing values. A model that contains one
        cannot be exported to JSON or SQL.
    cost : float, default=1.0
        The cost of one contact, for which alpha is chosen.
    rule : {"expected", "thesis"}, default="expected"
        The decision rule. "expected" contacts where `alpha * p * amount > cost`, and "thesis" where
        `alpha * p * exp(z) > exp(u)`, with u the cost on the scale of z.
    n_estimators : int, default=50
        The number of trees in the default forest.
    max_leaf_nodes : int or None, default=32
        The maximum number of leaves per tree in the default forest.
    random_state : int or RandomState, default=0
        The seed of the folds, and of any estimator whose `random_state` is None.

    Attributes
    ----------
    model_ : breakeven.fitted.Model
        The fitted model, with the outputs `p_response`, `expected_amount`, `prediction` and `z`.
    alpha_ : float
        The alpha chosen from `alpha_curve_`.
    alpha_curve_ : AlphaCurve
        The out-of-fold profit at each alpha.
    box_cox_ : BoxCox
        The transform from an amount to z.
    held_out_ : dict of str to ndarray of shape (n_samples,)
        The out-of-fold `p_response`, `expected_amount` and `z` of the training rows.

    References
    ----------
    .. [1] Hochstrasser's thesis on KDD Cup 1998.
    .. [2] N. Duan, "Smearing Estimate: A Nonparametric Retransformation Method", Journal of the
       American Statistical Association 78, 1983.
    """

    classifier: Any = None
    regressor: Any = None
    cost: float = 1.0
    rule: DecisionRule = "expected"
    n_estimators: int = 50
    max_leaf_nodes: int | None = 32
    random_state: Any = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit both stages, and choose alpha from their out-of-fold predictions.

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
        check_rule(self.rule)
        check_number("cost", self.cost, "a finite number, 0 or more", lambda x: 0 <= x < np.inf)
        check_integer("n_estimators", self.n_estimators)
        if self.max_leaf_nodes is not None:
            check_integer("max_leaf_nodes", self.max_leaf_nodes, minimum=2)
        frame, amount, weight = self._validate_amount_inputs(X, y, sample_weight)
        responded, design = amount > 0, build_design_matrix(frame)
        groups = drop_zero_weight_groups(groups, y, sample_weight)
        fold = assign_folds(responded, FOLD_COUNT, self.random_state, groups)

        probability, held_out_probability = self._fit_classifier(design, responded, weight, fold)
        amount_model: Expression = build_constant(0)
        z, held_out_z, held_out_amount = amount_model, np.zeros(len(amount)), np.zeros(len(amount))
        count = (
            compute_effective_counts(weight[responded]) if responded.any() else weight[responded]
        )
        self.box_cox_ = fit_box_cox(amount[responded], count)
        if design.terms and _is_in_every_training_set(responded, fold):
            target = self.box_cox_.transform(amount[responded])
            z, held_out_z = self._fit_regressor(design, responded, target, count, fold)
        if responded.any():
            amount_model = curve = fit_smearing_curve(
                z, held_out_z[responded], amount[responded], count, self.box_cox_
            )
            held_out_amount = np.interp(held_out_z, curve.knots, curve.values)

        self.model_ = Model(build_amount_outputs(probability, amount_model) | {"z": z})
        self.held_out_ = {
            "p_response": held_out_probability,
            "expected_amount": held_out_amount,
            "z": held_out_z,
        }
        self.alpha_curve_ = alpha_curve(
            self.held_out_, amount, weight, self.cost, self.rule, self.box_cox_
        )
        self.alpha_ = self.alpha_curve_.best
        return self

    def decide(self, X: Any) -> BoolArray:
        """Apply the decision rule with `alpha_`.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows to decide on.

        Returns
        -------
        ndarray of bool of shape (n_samples,)
            Whether to contact each row.
        """
        outputs = self._predict_outputs(X)
        return priority(outputs, self.cost, self.rule, self.box_cox_, self.alpha_) > 0

    def _fit_classifier(
        self, design: DesignMatrix, responded: BoolArray, weight: FloatArray, fold: NDArray[np.intp]
    ) -> tuple[Expression, FloatArray]:
        """Return the calibrated probability of `responded`, and its out-of-fold values."""
        has_both_classes = all(
            _is_in_every_training_set(mask, fold) for mask in (responded, ~responded)
        )
        if not (design.terms and has_both_classes):
            rate = np.average(responded, weights=weight)
            return build_constant(rate), np.full(len(responded), rate)
        count = compute_effective_counts(weight, responded)
        score: Expression
        if self.classifier is None:
            parameters, held_out = fit_elastic_net(design.matrix, responded, count, fold)
            nonzero = np.flatnonzero(parameters[1:])
            terms = tuple(design.terms[j] for j in nonzero)
            score = Sum(terms, parameters[1:][nonzero], float(parameters[0]))
        else:
            all_rows, labels = np.ones(len(responded), dtype=np.bool_), responded.astype(np.intp)
            fitted, held_out = self._cross_fit_estimator(
                self.classifier, _predict_log_odds, design, all_rows, labels, count, fold
            )
            score = Foreign(design.terms, type(fitted).__name__, partial(_predict_log_odds, fitted))
        slope, intercept = fit_platt_scaling(held_out, responded, weight)
        return calibrate_score(score, slope, intercept), expit(slope * held_out + intercept)

    def _fit_regressor(
        self,
        design: DesignMatrix,
        responded: BoolArray,
        z: FloatArray,
        count: FloatArray,
        fold: NDArray[np.intp],
    ) -> tuple[Expression, FloatArray]:
        """Return the regression of the responders' `z`, and its out-of-fold values on all rows."""
        regressor = self.regressor
        if regressor is None:
            regressor = RandomForestRegressor(
                self.n_estimators,
                max_leaf_nodes=self.max_leaf_nodes,
                min_samples_leaf=5,
                max_features=1 / 3,
                max_samples=ROWS_PER_TREE if len(z) > 2 * ROWS_PER_TREE else None,
            )
        fitted, held_out = self._cross_fit_estimator(
            regressor, _predict_values, design, responded, z, count, fold
        )
        if self.regressor is None:
            return from_forest(fitted, design.terms), held_out
        predict = partial(_predict_values, fitted)
        return Foreign(design.terms, type(fitted).__name__, predict), held_out

    def _cross_fit_estimator(
        self,
        estimator: Any,
        predict_scores: Callable[[Any, Any], FloatArray],
        design: DesignMatrix,
        is_labeled: BoolArray,
        target: NDArray[Any],
        count: FloatArray,
        fold: NDArray[np.intp],
    ) -> tuple[Any, FloatArray]:
        """Return `estimator` fitted on the `is_labeled` rows, and every row's out-of-fold score.

        `target` and `count` have one entry per labeled row.
        """
        seeds = {
            name: to_integer_seed(self.random_state)
            for name, value in estimator.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        }
        is_weighted = np.ptp(count) > 0 and has_fit_parameter(estimator, "sample_weight")

        def fit_clone(mask: BoolArray) -> Any:
            fit_params = {"sample_weight": count[mask[is_labeled]]} if is_weighted else {}
            seeded = clone(estimator).set_params(**seeds)
            matrix = design.matrix[mask].astype(np.float64)
            return seeded.fit(matrix, target[mask[is_labeled]], **fit_params)

        held_out = np.empty(len(fold))
        for k in np.unique(fold):
            fold_matrix = design.matrix[fold == k].astype(np.float64)
            held_out[fold == k] = predict_scores(fit_clone(is_labeled & (fold != k)), fold_matrix)
        return fit_clone(is_labeled), held_out
