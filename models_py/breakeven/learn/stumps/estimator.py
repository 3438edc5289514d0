"""The boosted stumps estimator, with early stopping by cross-validation."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from sklearn.utils.validation import check_is_fitted

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.fitted import Expression
from breakeven.learn.core.arguments import check_integer, check_number
from breakeven.learn.core.binary_features import build_binary_features
from breakeven.learn.core.class_scores import ClassificationData, ScoringClassifier
from breakeven.learn.core.threads import use_thread_pool
from breakeven.learn.stumps.booster import StumpBooster, build_stump_data
from breakeven.learn.stumps.scorecard import build_scorecard

# Early stopping evaluates these round counts in order. It stops once `N_ITER_NO_CHANGE` successive
# candidates fail to reduce the loss by `LOSS_TOLERANCE`.
CANDIDATE_ROUND_COUNTS = np.geomspace(8, 2000, 21).round().astype(int).tolist()
N_ITER_NO_CHANGE = 2
LOSS_TOLERANCE = 1e-5


class _FoldBoosters:
    """A booster for each cross-validation fold, all kept at the same round."""

    def __init__(
        self,
        sample: ClassificationData,
        create_booster: Callable[[BoolArray], StumpBooster],
        pool: Executor,
    ) -> None:
        self._sample, self._pool = sample, pool
        self._boosters = [create_booster(~is_held_out) for is_held_out in sample.fold_masks]

    def compute_held_out_scores(self, round_count: int) -> FloatArray:
        """Boost to `round_count` rounds, and return out-of-fold log-odds: (rows, classes)."""
        results = self._pool.map(
            lambda booster: booster.boost_to_round(round_count), self._boosters
        )
        scores = np.stack(list(results))
        return scores[self._sample.fold, np.arange(scores.shape[1])]

    def select_round_count(self) -> tuple[int, FloatArray]:
        """Return the round count with the minimum held-out log loss, and its held-out scores."""
        best_loss, best_index = np.inf, 0
        for index, round_count in enumerate(CANDIDATE_ROUND_COUNTS):
            scores = self.compute_held_out_scores(round_count)
            loss = self._sample.compute_log_loss(scores)
            if loss < best_loss - LOSS_TOLERANCE:
                best_loss, best_index, best_scores = loss, index, scores
            elif index >= best_index + N_ITER_NO_CHANGE:
                break
        return CANDIDATE_ROUND_COUNTS[best_index], best_scores


@dataclass(eq=False, repr=False)
class BoostedStumps(ScoringClassifier):
    """Calibrated real AdaBoost.MH over decision stumps with three blocks: left, right and missing.

    Parameters
    ----------
    n_estimators : int, optional
        The number of boosting rounds. By default, it minimizes the cross-validated log loss.
    learning_rate : float, optional
        The factor in (0, 1] by which each stump's votes are shrunk. The default is 0.25 with early
        stopping, and 0.1 if `n_estimators` is given.
    smoothing : float, default=50.0
        The amount added to a block's positive and negative weights, W+ and W-, in its cost and in
        its vote. The unit is the mean weight.
    min_support : int, default=20
        The minimum number of rows on each side of a stump, capped at a twentieth of the rows.
    max_bins : int, default=64
        The maximum number of bins of a numeric column.
    cv : int, default=3
        The number of folds for early stopping and calibration.
    random_state : int or RandomState, default=0
        The seed of the folds.

    Attributes
    ----------
    n_estimators_ : int
        The number of rounds of the final fit.
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    held_out_scores_ : ndarray of shape (n_samples, n_scores)
        Out-of-fold scores, for each class or for the second of two. Rows of weight 0 are omitted.
    held_out_proba_ : ndarray of shape (n_samples, n_classes)
        Calibrated out-of-fold probabilities.

    References
    ----------
    Schapire and Singer (1999). Improved boosting algorithms using confidence-rated predictions.
    Machine Learning 37, 297-336.
    """

    n_estimators: int | None = None
    learning_rate: float | None = None
    smoothing: float = 50.0
    min_support: int = 20
    max_bins: int = 64
    cv: int = 3
    random_state: Any = 0

    def _validate_parameters(self) -> None:
        if self.n_estimators is not None:
            check_integer("n_estimators", self.n_estimators)
        check_integer("min_support", self.min_support)
        check_integer("max_bins", self.max_bins, 2)
        if self.learning_rate is not None:
            check_number("learning_rate", self.learning_rate, "in (0, 1]", lambda x: 0 < x <= 1)
        check_number("smoothing", self.smoothing, "above 0", lambda x: x > 0)

    def _fit_scores(self, sample: ClassificationData) -> tuple[list[Expression], FloatArray]:
        self._validate_parameters()
        features = build_binary_features(sample.frame, self.min_support, self.max_bins)
        data, is_positive = build_stump_data(features), sample.is_positive
        learning_rate = self.learning_rate or (0.25 if self.n_estimators is None else 0.1)

        def create_booster(is_training: BoolArray) -> StumpBooster:
            return StumpBooster(
                data, is_positive, sample.weight, is_training, learning_rate, self.smoothing
            )

        booster = create_booster(np.ones(len(is_positive), dtype=bool))
        with use_thread_pool() as pool:
            fold_boosters = _FoldBoosters(sample, create_booster, pool)
            if self.n_estimators is None:
                self.n_estimators_, held_out_scores = fold_boosters.select_round_count()
                booster.boost_to_round(self.n_estimators_)
            else:
                self.n_estimators_ = int(self.n_estimators)
                future = pool.submit(booster.boost_to_round, self.n_estimators_)
                held_out_scores = fold_boosters.compute_held_out_scores(self.n_estimators_)
                future.result()
        self._scorecard = build_scorecard(features, 2 * booster.intercepts, 2 * booster.points)
        self._scored_labels = self.classes_[sample.scored_classes].tolist()
        return self._scorecard.to_expressions(), held_out_scores

    def scorecard(self) -> pl.DataFrame:
        """Return the model as points that sum to a class's calibrated one-vs-rest log-odds.

        Returns
        -------
        polars.DataFrame
            The columns are `class`, `column_name`, `kind`, `above`, `up_to`, `level`, `rows` (the
            training row count) and `points`. A data row gets the points of kind `base`, and for
            each column those of its `range` (above < value <= up_to), its `level`, `other`
            categories, or `missing`.
        """
        check_is_fitted(self)
        return self._scorecard.to_frame(self._scored_labels, self.calibration_)
