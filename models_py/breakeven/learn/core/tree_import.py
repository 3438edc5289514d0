"""Conversion of LightGBM and scikit-learn tree ensembles to `fitted.Trees`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from breakeven.fitted import Expression, Trees, build_constant


@dataclass(frozen=True)
class _ImportedNode:
    """A leaf, or a split on the input `input_index`.

    A number up to `threshold`, or a category whose code is in `left_categories`, goes left.
    """

    value: float
    weight: float
    children: tuple["_ImportedNode", ...] = ()
    input_index: int = -1
    threshold: float = np.nan
    left_categories: tuple[int, ...] = ()
    default_left: bool = False


def _build_split_node(left: _ImportedNode, right: _ImportedNode, **split: Any) -> _ImportedNode:
    weight = left.weight + right.weight
    mean = (left.value * left.weight + right.value * right.weight) / weight
    return _ImportedNode(mean, weight, (left, right), **split)


def _flatten_trees(
    roots: list[_ImportedNode], inputs: Sequence[Expression], categories: Sequence[tuple[str, ...]]
) -> Expression:
    """Return the sum of the trees at `roots`. `categories` has an entry for each of `inputs`."""
    nodes, left_indices = list(roots), []
    for node in nodes:  # The traversal is breadth-first: the loop extends `nodes`.
        left_indices.append(len(nodes) if node.children else -1)
        nodes.extend(node.children)
    splits = [node for node in nodes if node.children]
    if not splits:
        return build_constant(sum(root.value for root in roots))
    used_inputs, split_inputs = np.unique(
        [split.input_index for split in splits], return_inverse=True
    )
    category_codes = [code for split in splits for code in split.left_categories]
    category_counts = [len(split.left_categories) for split in splits]
    first_child = np.array(left_indices, dtype=np.int32)
    return Trees(
        inputs=tuple(inputs[i] for i in used_inputs),
        levels=tuple(categories[i] for i in used_inputs),
        roots=np.arange(len(roots), dtype=np.int32),
        left=first_child,
        right=first_child + (first_child >= 0),
        value=np.array([node.value for node in nodes], dtype=np.float64),
        default_left=np.array([node.default_left for node in nodes]),
        test_start=np.cumsum([0, *(first_child >= 0)], dtype=np.int32),
        test_input=split_inputs.astype(np.int32),
        cut=np.array([split.threshold for split in splits], dtype=np.float64),
        low_goes_left=np.ones(len(splits), dtype=np.bool_),
        level_start=np.cumsum([0, *category_counts], dtype=np.int32),
        level_code=np.array(category_codes, dtype=np.int32),
        level_goes_left=np.ones(len(category_codes), dtype=np.bool_),
    )


def from_forest(forest: Any, inputs: Sequence[Expression]) -> Expression:
    """Return the prediction of `forest`, a scikit-learn regression forest, as an expression.

    `inputs` compute the columns on which it was fitted, and must have no missing values.
    """

    def read_node(tree: Any, node: int) -> _ImportedNode:
        if tree.children_left[node] < 0:
            contribution = tree.value[node, 0, 0] / len(forest.estimators_)
            return _ImportedNode(contribution, tree.weighted_n_node_samples[node])
        left = read_node(tree, tree.children_left[node])
        right = read_node(tree, tree.children_right[node])
        return _build_split_node(
            left, right, input_index=tree.feature[node], threshold=tree.threshold[node]
        )

    roots = [read_node(estimator.tree_, 0) for estimator in forest.estimators_]
    return _flatten_trees(roots, inputs, [()] * len(inputs))


def from_booster(
    booster: Any,
    inputs: Sequence[Expression],
    categories: Sequence[tuple[str, ...]],
    tree_count: int | None = None,
) -> Expression:
    """Return the raw score of the first `tree_count` trees (default: all) of a LightGBM `booster`.

    `inputs` compute the columns on which it was fitted. A text input must have been encoded as
    indices in its entry of `categories`, with NaN for any other value.
    """

    def read_node(node: dict[str, Any]) -> _ImportedNode:
        if "leaf_value" in node:
            return _ImportedNode(node["leaf_value"], max(node.get("leaf_count", 1), 1))
        left, right = read_node(node["left_child"]), read_node(node["right_child"])
        input_index, threshold = node["split_feature"], node["threshold"]
        if node["decision_type"] == "==":
            codes = tuple(sorted(int(code) for code in str(threshold).split("||")))
            return _build_split_node(left, right, input_index=input_index, left_categories=codes)
        # If a feature had no missing value in training, LightGBM treats a missing value as zero.
        default_left = node["default_left"] if node["missing_type"] == "NaN" else threshold >= 0
        return _build_split_node(
            left, right, input_index=input_index, threshold=threshold, default_left=default_left
        )

    trees = booster.dump_model(tree_count)["tree_info"]
    return _flatten_trees([read_node(tree["tree_structure"]) for tree in trees], inputs, categories)
