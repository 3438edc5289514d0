"""Conditional inference trees (Hothorn, Hornik and Zeileis 2006)."""

from copy import copy
from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import clone

from breakeven.learn.core.arguments import check_integer, check_number
from breakeven.learn.trees.criteria import TWO_SAMPLE
from breakeven.learn.trees.estimator import (
    BaseSingleTree,
    BaseTreeClassifier,
    BaseTreeRegressor,
    TreeTrainingData,
)
from breakeven.learn.trees.grower import grow_tree
from breakeven.learn.trees.grown_tree import GrownTree
from breakeven.learn.trees.settings import GrowerSettings, build_grower_settings


def build_conditional_settings(
    estimator: Any, row_count: int, max_surrogates: int, max_tries: int
) -> GrowerSettings:
    """Return a conditional tree's settings, with the `alpha` and size limits of `estimator`."""
    check_number("alpha", estimator.alpha, "above 0 and at most 1", lambda alpha: 0 < alpha <= 1)
    return build_grower_settings(estimator, TWO_SAMPLE, row_count, max_surrogates)._replace(
        alpha=float(estimator.alpha), max_tries=check_integer("max_tries", max_tries, 1)
    )


@dataclass(eq=False, repr=False)
class BaseConditionalTree(BaseSingleTree):
    """The parameters and growth that the two conditional inference trees share."""

    _uses_midpoints = False

    alpha: float = 0.05
    min_samples_split: float = 20
    min_samples_leaf: float = 7
    max_depth: int | None = None
    max_surrogates: int = 5
    max_tries: int = 2
    random_state: Any = 0

    def _grow_tree(self, data: TreeTrainingData) -> GrownTree:
        settings = build_conditional_settings(
            self, len(data.y), self.max_surrogates, self.max_tries
        )
        return grow_tree(data.encoded, data.y, data.weight, data.class_count, settings)

    def fit_grid(
        self, settings: list[dict[str, Any]], X: Any, y: Any, sample_weight: Any = None
    ) -> list[Self]:
        """Fit a copy of this estimator for each set of parameters.

        The results equal those of separate fits. `X` is encoded once, and trees that differ only
        in `max_depth` are subtrees of the deepest one.

        Parameters
        ----------
        settings : list of dict
            For each copy, the parameters to override.
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        list of estimators
            The fitted copies, in the order of `settings`.
        """
        template = clone(self)
        data = template._prepare_data(X, y, sample_weight, None)
        estimators = [copy(template).set_params(**parameters) for parameters in settings]
        max_depths = {
            id(estimator): build_conditional_settings(estimator, len(data.y), 0, 1).max_depth
            for estimator in estimators
        }
        deepest_trees: dict[str, GrownTree] = {}
        for estimator in sorted(estimators, key=lambda estimator: -max_depths[id(estimator)]):
            cache_key = repr(estimator.get_params() | {"max_depth": None})
            if cache_key not in deepest_trees:
                deepest_trees[cache_key] = estimator._grow_tree(data)
            tree, max_depth = deepest_trees[cache_key], max_depths[id(estimator)]
            is_internal = (tree.nodes["left"] >= 0) & (tree.nodes["depth"] < max_depth)
            estimator._set_fitted_attributes(data, tree.extract_subtree(is_internal))
        return estimators


class ConditionalTreeRegressor(BaseTreeRegressor, BaseConditionalTree):
    """A conditional inference tree for regression.

    A node splits only if a test rejects the independence of a column and the outcome.

    Parameters
    ----------
    alpha : float, default=0.05
        The significance level of each node's test, adjusted for the number of columns.
    min_samples_split : int or float, default=20
        The minimum number of rows in a node that splits. A float is a fraction of the rows.
    min_samples_leaf : int or float, default=7
        The minimum number of rows in a leaf. A float is a fraction of the rows.
    max_depth : int or None, default=None
        The maximum number of splits from the root to a leaf.
    max_surrogates : int, default=5
        The maximum number of surrogate splits in a node. They route the rows whose value for the
        primary split is missing or is an unseen category.
    max_tries : int, default=2
        The maximum number of significant columns that are searched, best first, for a split that
        satisfies `min_samples_leaf`.
    random_state : int or RandomState, default=0
        Unused. It is accepted so that the tree estimators are interchangeable.

    Attributes
    ----------
    tree_ : fitted.Trees
        The tree. A node's value is its weighted mean outcome.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's fraction of the total gain. A surrogate is credited with its primary split's
        gain times the fraction of the majority rule's errors that it corrects.

    References
    ----------
    Hothorn, Hornik and Zeileis (2006). Unbiased recursive partitioning: a conditional inference
    framework. Journal of Computational and Graphical Statistics 15, 651-674.
    """


class ConditionalTreeClassifier(BaseTreeClassifier, BaseConditionalTree):
    """A conditional inference tree for classification.

    A node splits only if a test rejects the independence of a column and the outcome.

    Parameters
    ----------
    alpha : float, default=0.05
        The significance level of each node's test, adjusted for the number of columns.
    min_samples_split : int or float, default=20
        The minimum number of rows in a node that splits. A float is a fraction of the rows.
    min_samples_leaf : int or float, default=7
        The minimum number of rows in a leaf. A float is a fraction of the rows.
    max_depth : int or None, default=None
        The maximum number of splits from the root to a leaf.
    max_surrogates : int, default=5
        The maximum number of surrogate splits in a node. They route the rows whose value for the
        primary split is missing or is an unseen category.
    max_tries : int, default=2
        The maximum number of significant columns that are searched, best first, for a split that
        satisfies `min_samples_leaf`.
    random_state : int or RandomState, default=0
        Unused. It is accepted so that the tree estimators are interchangeable.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    tree_ : fitted.Trees
        The tree. A node's value is its proportion of the last class.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's fraction of the total gain. A surrogate is credited with its primary split's
        gain times the fraction of the majority rule's errors that it corrects.

    References
    ----------
    Hothorn, Hornik and Zeileis (2006). Unbiased recursive partitioning: a conditional inference
    framework. Journal of Computational and Graphical Statistics 15, 651-674.
    """
