"""The base classes of the single-tree estimators: fitting, and inspection of the fitted tree."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.validation import _check_sample_weight, check_is_fitted

from breakeven.common.arrays import FloatArray
from breakeven.fitted import Model, Trees
from breakeven.learn.core.base import (
    TableClassifier,
    TableEstimator,
    TableRegressor,
    build_class_outputs,
    drop_zero_weight_groups,
)
from breakeven.learn.core.encoding import EncodedTable, encode_table
from breakeven.learn.trees.grown_tree import GrownTree

if TYPE_CHECKING:
    import altair as alt


@dataclass(frozen=True)
class TreeTrainingData:
    """The validated inputs of a fit. `y` holds numbers if `class_count` is 0, else class codes."""

    frame: pl.DataFrame
    encoded: EncodedTable
    y: FloatArray
    weight: FloatArray
    class_count: int
    groups: NDArray[Any] | None


def find_leaf_indices(tree: Trees, frame: pl.DataFrame) -> NDArray[np.intp]:
    """Return the index in `tree` of the leaf that each row of `frame` reaches."""
    index_tree = replace(tree, value=np.arange(len(tree.left), dtype=np.float64))
    return Model({"node": index_tree}).predict(frame)["node"].astype(np.intp)


class BaseTreeEstimator(TableEstimator):
    """An estimator that assigns each row to a leaf of `tree_`."""

    tree_: Trees

    def apply(self, X: Any) -> NDArray[np.intp]:
        """Return the leaf that each row reaches.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows to route.

        Returns
        -------
        ndarray of shape (n_samples,)
            The index of each row's leaf among the nodes of `tree_`.
        """
        frame = self._validate_predict_inputs(X)
        return find_leaf_indices(self.tree_, frame)

    def get_n_leaves(self) -> int:
        """Return the number of leaves of `tree_`."""
        check_is_fitted(self)
        return int((self.tree_.left < 0).sum())


class BaseSingleTree(BaseTreeEstimator):
    """A decision tree with a constant prediction in each leaf.

    A concrete estimator inherits `_grow_tree` from its algorithm's base class, and the other
    abstract methods from `BaseTreeRegressor` or `BaseTreeClassifier`.
    """

    _uses_midpoints: bool

    def _grow_tree(self, data: TreeTrainingData) -> GrownTree:
        raise NotImplementedError

    def _encode_outcome(self, outcome: NDArray[Any]) -> tuple[FloatArray, int]:
        """Return the `y` and the `class_count` of `TreeTrainingData`."""
        raise NotImplementedError

    def _build_model(self, trees: list[Trees]) -> Model:
        """Return the model of `trees`: one tree for each class, or one for regression."""
        raise NotImplementedError

    def _describe_predictions(self) -> tuple[dict[str, Any], list[str]]:
        """Return each node's prediction, as named columns and as formatted text."""
        raise NotImplementedError

    def _compute_errors(
        self, y: NDArray[Any], predicted: Any, weight: FloatArray
    ) -> dict[str, float | None]:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            Numeric and text columns, which may have missing values.
        y : array-like of shape (n_samples,)
            The outcome.
        sample_weight : array-like of shape (n_samples,), optional
            Sampling weights. Size limits count rows, not weight.
        groups : array-like of shape (n_samples,), optional
            If the tree is pruned by cross-validation, rows with the same value share a fold.

        Returns
        -------
        self
            The fitted estimator.
        """
        data = self._prepare_data(X, y, sample_weight, groups)
        return self._set_fitted_attributes(data, self._grow_tree(data))

    def _prepare_data(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> TreeTrainingData:
        frame, outcome, weight = self._validate_fit_inputs(X, y, sample_weight)
        groups = drop_zero_weight_groups(groups, y, sample_weight)
        outcome, class_count = self._encode_outcome(outcome)
        return TreeTrainingData(
            frame, encode_table(frame), outcome, weight / weight.max(), class_count, groups
        )

    def _set_fitted_attributes(self, data: TreeTrainingData, tree: GrownTree) -> Self:
        structure = tree.to_fitted_tree(self._uses_midpoints)
        output_trees = [replace(structure, value=mean.copy()) for mean in tree.means.T]
        self.tree_, self.model_ = output_trees[-1], self._build_model(output_trees)
        self._node_means = tree.means.copy()
        self._node_row_counts = tree.nodes["end"] - tree.nodes["start"]
        self._node_weight_fractions = tree.nodes["weight"] / tree.nodes["weight"][0]
        self._columns_with_missing = [
            data.frame.columns[column] for column in np.flatnonzero(data.encoded.has_missing)
        ]
        splits, _ = tree.gather_splits()
        gains = np.bincount(splits["column"], splits["gain"], minlength=data.frame.width)
        self.feature_importances_ = gains / (gains.sum() or 1.0)
        return self

    def nodes(self) -> pl.DataFrame:
        """Return a table of the tree's nodes.

        Returns
        -------
        polars.DataFrame
            A row for each node, parents first and left to right. The columns are the node's
            condition and rule, in words and in SQL, then its training `rows`, their `share` of the
            weight, the `prediction`, a classifier's `p_<class>` proportions, and a text `label`.
        """
        # This import loads SQLGlot, which fitting does not need.
        from breakeven.fitted.rules import describe_nodes

        check_is_fitted(self)
        prediction_columns, prediction_texts = self._describe_predictions()
        labels = [
            f"{text}\n{100 * fraction:.3g}% of rows"
            for text, fraction in zip(prediction_texts, self._node_weight_fractions, strict=True)
        ]
        statistics = pl.DataFrame(
            {
                "rows": self._node_row_counts,
                "share": self._node_weight_fractions,
                **prediction_columns,
                "label": labels,
            }
        )
        conditions = describe_nodes(self.tree_, self._columns_with_missing)
        return conditions.hstack(statistics[conditions["node"]])

    def rules(self) -> list[str]:
        """Return the tree as decision rules.

        Returns
        -------
        list of str
            A sentence for each leaf, left to right.
        """
        sentences = []
        for rule, label in self.nodes().filter("is_leaf").select("rule", "label").iter_rows():
            prediction, share = label.rsplit("\n", 1)
            premise = f"If {rule}" if self.get_n_leaves() > 1 else "For everyone"
            sentences.append(f"{premise}: {prediction}; {share}.")
        return sentences

    def to_sql(self, table: str = "people", dialect: str = "duckdb", carry: Any = ()) -> str:
        """Return a SQL query that scores a table.

        Parameters
        ----------
        table : str, default="people"
            The table to score.
        dialect : str, default="duckdb"
            The SQL dialect.
        carry : sequence of str, default=()
            Columns of `table` to copy to the result.

        Returns
        -------
        str
            One `select` of the columns in `carry`, then the outputs of `model_`.
        """
        from breakeven.fitted.sql import select

        check_is_fitted(self)
        return select(self.model_, table, dialect, carry=carry)

    def chart(self) -> "alt.LayerChart":
        """Return a labelled diagram of the tree.

        Returns
        -------
        altair.LayerChart
            The diagram. `chart().save("tree.png")` writes it to a file.
        """
        from breakeven.fitted.tree_chart import build_tree_chart

        return build_tree_chart(self.nodes())

    def errors(self, X: Any, y: Any, sample_weight: Any = None) -> pl.DataFrame:
        """Return the prediction errors of the tree and of a constant baseline.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows to predict.
        y : array-like of shape (n_samples,)
            Their true outcomes.
        sample_weight : array-like of shape (n_samples,), optional
            Sampling weights.

        Returns
        -------
        polars.DataFrame
            A row whose `model` is "tree", and a row for the "benchmark": the training mean or the
            most frequent class. A regressor has `rmse`, and `mape` as a fraction over the rows
            whose outcome is not 0. A classifier has `error_rate`.
        """
        leaves, y = self.apply(X), column_or_1d(y)
        check_consistent_length(leaves, y)
        weight = _check_sample_weight(sample_weight, y, dtype=np.float64, ensure_non_negative=True)
        node_predictions = np.asarray(self._describe_predictions()[0]["prediction"])
        return pl.DataFrame(
            {"model": name} | self._compute_errors(y, node_predictions[nodes], weight)
            for name, nodes in [("tree", leaves), ("benchmark", np.zeros_like(leaves))]
        )


class BaseTreeRegressor(TableRegressor, BaseSingleTree):
    """A single tree that predicts each leaf's weighted mean."""

    def _encode_outcome(self, outcome: NDArray[Any]) -> tuple[FloatArray, int]:
        y = outcome.astype(np.float64)
        if not np.isfinite(y).all():
            raise ValueError(f"y must be finite numbers, but holds {y[~np.isfinite(y)][0]}.")
        return y, 0

    def _build_model(self, trees: list[Trees]) -> Model:
        return Model({"prediction": trees[0]})

    def _describe_predictions(self) -> tuple[dict[str, Any], list[str]]:
        means = self._node_means[:, 0]
        texts = [f"{mean:,.0f}" if abs(mean) >= 1000 else f"{mean:.4g}" for mean in means]
        return {"prediction": means}, texts

    def _compute_errors(
        self, y: NDArray[Any], predicted: Any, weight: FloatArray
    ) -> dict[str, float | None]:
        y = self._encode_outcome(y)[0]
        absolute_errors, in_mape = np.abs(y - predicted), (y != 0) & (weight > 0)
        relative_errors = absolute_errors[in_mape] / np.abs(y[in_mape])
        rmse = float(np.sqrt(np.average(absolute_errors**2, weights=weight)))
        if not in_mape.any():
            return {"rmse": rmse, "mape": None}
        return {"rmse": rmse, "mape": float(np.average(relative_errors, weights=weight[in_mape]))}


class BaseTreeClassifier(TableClassifier, BaseSingleTree):
    """A single tree that predicts each leaf's weighted class proportions."""

    def _encode_outcome(self, outcome: NDArray[Any]) -> tuple[FloatArray, int]:
        codes = self._encode_classes(outcome)
        if len(self.classes_) == 1:  # Grow a regression tree on the class's proportion, 1.
            return np.ones(len(codes)), 0
        return codes.astype(np.float64), len(self.classes_)

    def _build_model(self, trees: list[Trees]) -> Model:
        return Model(build_class_outputs(trees))

    def _describe_predictions(self) -> tuple[dict[str, Any], list[str]]:
        predicted = self.classes_[self._node_means.argmax(axis=1)].tolist()
        proportion_columns = {
            f"p_{label}": proportions
            for label, proportions in zip(self.classes_, self._node_means.T, strict=True)
        }
        texts = [
            f"{label} ({' / '.join(f'{100 * proportion:.3g}%' for proportion in proportions)})"
            for label, proportions in zip(predicted, self._node_means, strict=True)
        ]
        return {"prediction": predicted, **proportion_columns}, texts

    def _compute_errors(
        self, y: NDArray[Any], predicted: Any, weight: FloatArray
    ) -> dict[str, float | None]:
        return {"error_rate": float(np.average(y != predicted, weights=weight))}
