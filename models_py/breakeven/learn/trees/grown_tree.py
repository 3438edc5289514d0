"""The grower's result, which can be pruned and converted to a tree for scoring."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.fitted import Trees
from breakeven.fitted.trees import Ints
from breakeven.learn.core.encoding import EncodedTable
from breakeven.learn.core.histogram import RowIndices
from breakeven.learn.trees.state import Records, TreeBuffers


def _concatenate_ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """Concatenate the ranges `starts[i] : starts[i] + lengths[i]`, and return their offsets too."""
    offsets = np.append(0, np.cumsum(lengths))
    indices = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return indices, offsets.astype(np.int32)


@dataclass(frozen=True)
class GrownTree:
    """A tree in the record types of `state`. A child's index is greater than its parent's."""

    encoded: EncodedTable
    rows: RowIndices  # A node's rows of `encoded` are rows[start:end].
    nodes: Records
    means: FloatArray  # (nodes, outcomes)
    splits: Records
    categories: NDArray[np.int32]

    @classmethod
    def from_buffers(
        cls, encoded: EncodedTable, rows: RowIndices, tree: TreeBuffers
    ) -> "GrownTree":
        node_count, split_count, category_count, _ = tree.lengths[0]
        return cls(
            encoded=encoded,
            rows=rows,
            nodes=tree.nodes[:node_count],
            means=tree.means[:node_count],
            splits=tree.splits[:split_count],
            categories=tree.categories[:category_count],
        )

    @property
    def parents(self) -> NDArray[np.intp]:
        """The index of each node's parent. The root's is 0."""
        internal_nodes = np.flatnonzero(self.nodes["left"] >= 0)
        left_children = self.nodes["left"][internal_nodes]
        parents = np.zeros(len(self.nodes), dtype=np.intp)
        parents[left_children] = parents[left_children + 1] = internal_nodes
        return parents

    def compute_subtree_mask(self, is_internal: BoolArray) -> BoolArray:
        """Return which nodes belong to the subtree whose internal nodes `is_internal` marks.

        The parent of each marked node must be marked too.
        """
        return np.append(True, is_internal[self.parents[1:]])

    def extract_subtree(self, is_internal: BoolArray) -> "GrownTree":
        """Return the subtree whose internal nodes `is_internal` marks."""
        in_subtree = self.compute_subtree_mask(is_internal)
        nodes, is_internal = self.nodes[in_subtree], is_internal[in_subtree]
        nodes["left"] = np.where(is_internal, (np.cumsum(in_subtree) - 1)[nodes["left"]], -1)
        nodes["split_count"] *= is_internal
        return replace(self, nodes=nodes, means=self.means[in_subtree])

    def gather_splits(self) -> tuple[Records, Ints]:
        """Return the splits that the nodes use, in node order, and each node's offset in them."""
        indices, offsets = _concatenate_ranges(self.nodes["first_split"], self.nodes["split_count"])
        return self.splits[indices], offsets

    def to_fitted_tree(self, use_midpoints: bool) -> Trees:
        """Return this tree for scoring, with each node's index as its value.

        A threshold is the greatest training value on the low side. With `use_midpoints` it is the
        greatest float below the midpoint of that value and the least value on the high side.
        """
        splits, split_offsets = self.gather_splits()
        category_indices, category_offsets = _concatenate_ranges(
            splits["first_category"], splits["category_count"]
        )
        columns, input_indices = np.unique(splits["column"], return_inverse=True)
        thresholds = self.encoded.values[splits["low_bin"]]
        if use_midpoints:
            midpoints = thresholds / 2 + self.encoded.values[splits["high_bin"]] / 2
            thresholds = np.maximum(thresholds, np.nextafter(midpoints, -np.inf))
        left = self.nodes["left"].astype(np.int32)
        return Trees(
            inputs=tuple(self.encoded.sources[column] for column in columns),
            levels=tuple(self.encoded.categories[column] for column in columns),
            roots=np.zeros(1, dtype=np.int32),
            left=left,
            right=left + (left >= 0),
            value=np.arange(len(left), dtype=np.float64),
            default_left=self.nodes["default_left"] != 0,
            test_start=split_offsets,
            test_input=input_indices.astype(np.int32),
            cut=thresholds,
            low_goes_left=splits["low_goes_left"] != 0,
            level_start=category_offsets,
            level_code=np.abs(self.categories[category_indices]) - 1,
            level_goes_left=self.categories[category_indices] > 0,
        )
