"""The base of classifiers that learn a score per class and calibrate it out of fold."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.fitted import Column, Expression, Model
from breakeven.learn.core.arguments import check_integer
from breakeven.learn.core.base import (
    TableClassifier,
    build_class_outputs,
    drop_zero_weight_groups,
    normalize_probabilities,
)
from breakeven.learn.core.calibration import calibrate_score, compute_log_losses, fit_platt_scaling
from breakeven.learn.core.folds import assign_folds


@dataclass(frozen=True)
class ClassificationData:
    """The training rows of one fit. `codes` are indices in `classes_`; `weight` has mean 1."""

    frame: pl.DataFrame
    codes: NDArray[np.intp]
    weight: FloatArray
    groups: NDArray[Any] | None
    fold: NDArray[np.intp]

    @property
    def class_count(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def scored_classes(self) -> list[int]:
        """The codes of the classes that get a score: all, or the second if there are two."""
        return [1] if self.class_count == 2 else list(range(self.class_count))

    @property
    def is_positive(self) -> BoolArray:
        """Whether each row belongs to each scored class, with shape (rows, scores)."""
        return self.codes[:, None] == self.scored_classes

    @property
    def fold_masks(self) -> list[BoolArray]:
        """For each fold, the boolean mask of its rows."""
        return [self.fold == fold for fold in range(self.fold.max() + 1)]

    def compute_log_loss(self, scores: FloatArray) -> float:
        """Return the weighted mean log loss of `scores`, log-odds of shape (rows, scores)."""
        return float(self.weight @ compute_log_losses(scores, self.is_positive).mean(axis=1)) / len(
            scores
        )


class ScoringClassifier(TableClassifier):
    """A classifier whose fit also produces out-of-fold scores, so a blend need not refit it.

    Attributes
    ----------
    scores_ : list of Expression
        The uncalibrated score of each class, or of the second class if there are two.
    held_out_scores_ : ndarray of shape (n_samples, n_scores)
        The out-of-fold scores of the training rows. Rows of zero weight are omitted.
    held_out_proba_ : ndarray of shape (n_samples, n_classes)
        The calibrated probabilities of `held_out_scores_`.
    calibration_ : list of (float, float)
        The slope and intercept that convert each score to log-odds.
    """

    cv: int
    random_state: Any

    def _fit_scores(self, data: ClassificationData) -> tuple[list[Expression], FloatArray]:
        """Fit on `data`, and return `scores_` and `held_out_scores_` as approximate log-odds."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the class scores and calibrate them.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The training table. It may contain text and missing values.
        y : array-like of shape (n_samples,)
            The labels, of two or more classes.
        sample_weight : array-like of shape (n_samples,), optional
            Sampling weights. Rows of zero weight are dropped.
        groups : array-like of shape (n_samples,), optional
            Group labels. The rows of a group are assigned to the same fold.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_integer("cv", self.cv, minimum=2)
        frame, outcome, weight = self._validate_fit_inputs(X, y, sample_weight)
        codes = self._encode_classes(outcome)
        if len(self.classes_) < 2:
            raise ValueError(f"y needs two classes or more, but has one class: {outcome[0]}.")
        groups = drop_zero_weight_groups(groups, y, sample_weight)
        fold = assign_folds(codes, self.cv, self.random_state, groups)
        if not fold.any():
            raise ValueError("Validation needs two groups or more, but all rows are in one.")
        data = ClassificationData(frame, codes, weight / weight.mean(), groups, fold)
        self.scores_, self.held_out_scores_ = self._fit_scores(data)

        held_out = pl.DataFrame(self.held_out_scores_, orient="row")
        self.calibration_ = [
            fit_platt_scaling(scores, is_positive, data.weight)
            for scores, is_positive in zip(self.held_out_scores_.T, data.is_positive.T, strict=True)
        ]
        probabilities = [
            calibrate_score(Column((), name, "number"), slope, intercept)
            for name, (slope, intercept) in zip(held_out.columns, self.calibration_, strict=True)
        ]
        calibration = Model(build_class_outputs(normalize_probabilities(probabilities)))
        self.held_out_proba_ = np.column_stack(list(calibration.predict(held_out).values()))
        self.model_ = calibration.substitute(dict(zip(held_out.columns, self.scores_, strict=True)))
        return self
