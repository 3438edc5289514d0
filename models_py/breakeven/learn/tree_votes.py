"""Feature selection by the votes of trees grown on random subsamples (Zhao's method)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from breakeven.common.arrays import BoolArray
from breakeven.common.seeds import to_integer_seed
from breakeven.learn.core.arguments import check_integer, to_row_count
from breakeven.learn.core.encoding import encode_table
from breakeven.learn.core.selector import TableSelector
from breakeven.learn.core.threads import use_thread_pool
from breakeven.learn.trees.conditional import build_conditional_settings
from breakeven.learn.trees.grower import grow_tree


@dataclass(eq=False, repr=False)
class TreeVoteSelector(TableSelector):
    """A selector of the columns that conditional inference trees on random subsamples split on.

    A numeric outcome gets regression trees, which for 0 and 1 equal classification trees. A text
    outcome gets classification trees. If no column has `min_votes` votes, none is selected.

    Parameters
    ----------
    n_estimators : int, default=20
        The number of trees.
    max_samples : int or float, default=0.7
        The number of rows drawn for each tree, without replacement. A float is a fraction.
    min_votes : int, default=1
        The minimum number of trees that must split on a column for it to be selected.
    alpha, min_samples_split, min_samples_leaf, max_depth
        As for `ConditionalTreeRegressor`. Fractions are of each tree's subsample.
    random_state : int or RandomState, default=0
        The seed of the subsamples.

    Attributes
    ----------
    votes_ : ndarray of shape (n_features,)
        The number of trees that split on each column.
    """

    n_estimators: int = 20
    max_samples: float = 0.7
    min_votes: int = 1
    alpha: float = 0.05
    min_samples_split: float = 20
    min_samples_leaf: float = 7
    max_depth: int | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees and count their votes.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            Numeric and text columns, which may have missing values.
        y : array-like of shape (n_samples,)
            The outcome.
        sample_weight : array-like of shape (n_samples,), optional
            Sampling weights.

        Returns
        -------
        self
            The fitted selector.
        """
        frame, outcome, weight = self._validate_fit_inputs(X, y, sample_weight)
        tree_count = check_integer("n_estimators", self.n_estimators, 1)
        check_integer("min_votes", self.min_votes, 1)
        subsample_size = min(
            to_row_count("max_samples", self.max_samples, frame.height), frame.height
        )
        # Try every column, so that a significant one without a valid split does not mask the rest.
        settings = build_conditional_settings(
            self, subsample_size, max_surrogates=0, max_tries=frame.width
        )
        class_count = 0
        if isinstance(outcome[0], str):
            labels, outcome = np.unique(outcome, return_inverse=True)
            class_count = len(labels)
        encoded, outcome, weight = (
            encode_table(frame),
            outcome.astype(np.float64),
            weight / weight.max(),
        )

        def find_split_columns(rng: np.random.Generator) -> NDArray[np.int64]:
            rows = np.sort(rng.choice(frame.height, subsample_size, replace=False))
            tree = grow_tree(encoded, outcome, weight, class_count, settings, rows)
            return np.unique(tree.splits["column"])

        generators = np.random.default_rng(to_integer_seed(self.random_state)).spawn(tree_count)
        with use_thread_pool() as pool:
            columns_by_tree = list(pool.map(find_split_columns, generators))
        self.votes_ = np.bincount(np.concatenate(columns_by_tree), minlength=frame.width)
        return self

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self)
        return self.votes_ >= self.min_votes

    def get_column_scores(self) -> NDArray[Any]:
        """Return each column's vote count, of shape (n_features,)."""
        return self.votes_
