"""The base class of the feature selectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags

from breakeven.learn.core.base import TableEstimator


class TableSelector(SelectorMixin, TableEstimator):
    """A supervised feature selector."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def get_column_scores(self) -> NDArray[Any]:
        """Return each column's score, in the order of the training table. Higher is better."""
        raise NotImplementedError

    def transform(self, X: Any) -> Any:
        """Reduce `X` to the selected columns.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            A table with the columns of the training table.

        Returns
        -------
        DataFrame or ndarray of shape (n_samples, n_selected_features)
            The selected columns. A Polars or pandas frame keeps its class and its dtypes.
        """
        frame, selected = self._validate_predict_inputs(X), self.get_support(indices=True).tolist()
        if hasattr(X, "columns"):
            return X.iloc[:, selected] if hasattr(X, "iloc") else X[:, selected]
        return (frame.to_numpy() if isinstance(X, list | tuple) else np.asarray(X))[:, selected]
