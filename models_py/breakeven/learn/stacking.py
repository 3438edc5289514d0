"""Stacking: boosted stumps' out-of-fold scores as additional inputs of a logistic model tree."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import clone

from breakeven.fitted.arithmetic import build_affine
from breakeven.learn.core.base import TableClassifier, drop_zero_weight_groups
from breakeven.learn.model_tree import LogisticModelTree
from breakeven.learn.stumps import BoostedStumps


@dataclass(eq=False, repr=False)
class StackedModelTree(TableClassifier):
    """A logistic model tree on the table and on the boosted stumps' score for each class.

    The tree is trained on out-of-fold scores, and predicts from those of the stumps fitted on all
    rows.

    Parameters
    ----------
    stumps : BoostedStumps, optional
        The unfitted first stage, which is cloned. By default, `BoostedStumps()`.
    tree : LogisticModelTree, optional
        The unfitted second stage, which is cloned. By default, `LogisticModelTree()`.
    random_state : int or RandomState, default=0
        The seed of the default estimators.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    stumps_ : BoostedStumps
        The fitted first stage. Its labels are indices in `classes_`.
    tree_ : LogisticModelTree
        The fitted second stage. Its labels are indices in `classes_`.
    model_ : breakeven.fitted.Model
        Both stages as one model, with the outputs `p_0`, `p_1` and so on.

    References
    ----------
    .. [1] Doetsch et al., the RWTH Aachen entry to KDD Cup 2009.
    """

    stumps: BoostedStumps | None = None
    tree: LogisticModelTree | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the stumps, and then the tree.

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
        frame, outcome, weight = self._validate_fit_inputs(X, y, sample_weight)
        codes, groups = (
            self._encode_classes(outcome),
            drop_zero_weight_groups(groups, y, sample_weight),
        )
        stumps = self.stumps or BoostedStumps(random_state=self.random_state)
        self.stumps_ = clone(stumps).fit(frame, codes, weight, groups)

        prefix = "stumps_score_"
        while any(name.startswith(prefix) for name in frame.columns):
            prefix = f"_{prefix}"
        # An uninformative score has a calibration slope of 0. Unscaled, it would leak each row's
        # fold to the tree.
        slopes = np.array(self.stumps_.calibration_)[:, 0]
        sources = {
            f"{prefix}{k}": build_affine(score, slopes[k])
            for k, score in enumerate(self.stumps_.scores_)
        }
        scores = pl.DataFrame(self.stumps_.held_out_scores_ * slopes, list(sources), orient="row")
        tree = self.tree or LogisticModelTree(random_state=self.random_state)
        self.tree_ = clone(tree).fit(frame.hstack(scores), codes, weight, groups)
        self.model_ = self.tree_.model_.substitute(sources)
        return self
