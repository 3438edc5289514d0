"""Minimal cost-complexity pruning (Breiman et al. 1984).

`alpha` is the complexity parameter: the penalty for each leaf, in units of risk.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from breakeven.common.arrays import FloatArray
from breakeven.learn.core.jit import compile_kernel
from breakeven.learn.trees.grown_tree import GrownTree

# A risk decrease below this fraction of the node's risk is rounding error.
_MIN_RELATIVE_DECREASE = 1e-12


@compile_kernel
def _fill_effective_alphas(
    left: NDArray[np.int64],
    risk: FloatArray,
    alphas: FloatArray,
    branch_risks: FloatArray,
    split_counts: FloatArray,
) -> None:
    # A branch's effective alpha is its risk decrease per split, after pruning any child with a
    # lower alpha. Examining only the children, and no deeper nodes, reproduces rpart's cp tables.
    for node in range(len(left) - 1, -1, -1):
        if left[node] < 0:
            continue
        left_child, right_child = left[node], left[node] + 1
        is_left_weaker = alphas[left_child] < alphas[right_child]
        children = (left_child, right_child) if is_left_weaker else (right_child, left_child)
        branch_risk = branch_risks[left_child] + branch_risks[right_child]
        split_count = split_counts[left_child] + split_counts[right_child] + 1
        for child in children:
            if alphas[child] < (risk[node] - branch_risk) / split_count:
                branch_risk += risk[child] - branch_risks[child]
                split_count -= split_counts[child]
        decrease = risk[node] - branch_risk
        is_decreased = decrease > _MIN_RELATIVE_DECREASE * risk[node]
        alphas[node] = decrease / split_count if is_decreased else 0.0
        branch_risks[node], split_counts[node] = branch_risk, split_count
    for node in range(len(left)):
        if left[node] >= 0:
            for child in range(left[node], left[node] + 2):
                alphas[child] = min(alphas[child], alphas[node])


@dataclass(frozen=True)
class CostComplexityPruner:
    """A tree, with the least `alpha` at which each node is pruned to a leaf: -inf for a leaf."""

    tree: GrownTree
    effective_alphas: FloatArray

    @classmethod
    def from_tree(cls, tree: GrownTree) -> "CostComplexityPruner":
        left, risk = tree.nodes["left"].copy(), tree.nodes["risk"].copy()
        alphas = np.full(len(left), -np.inf)
        _fill_effective_alphas(left, risk, alphas, risk.copy(), np.zeros(len(left)))
        return cls(tree, alphas)

    def prune_tree(self, alpha: float) -> GrownTree:
        """Return the subtree that is optimal at `alpha`."""
        return self.tree.extract_subtree(self.effective_alphas > alpha)

    def find_leaves(self, alpha: float) -> NDArray[np.intp]:
        """Return the indices in `tree` of the leaves of `prune_tree(alpha)`, in their order."""
        is_internal = self.effective_alphas > alpha
        return np.flatnonzero(self.tree.compute_subtree_mask(is_internal) & ~is_internal)

    def compute_path(self, min_alpha: float) -> FloatArray:
        """Return the cost-complexity path: the least `alpha` at which each subtree is optimal.

        The path decreases from the alpha of the root alone, and ends with `min_alpha`.
        """
        alphas = self.effective_alphas[self.effective_alphas > min_alpha]
        return np.append(np.unique(alphas)[::-1], min_alpha)

    def sum_over_leaves(self, values: FloatArray, alphas: FloatArray) -> FloatArray:
        """Sum the nodes' `values` over the subtree's leaves, at each of the decreasing `alphas`."""
        # A node is a leaf from the step at which its parent splits to the step at which it splits.
        split_step = np.searchsorted(-alphas, -self.effective_alphas, side="right")
        first_step = split_step[self.tree.parents]
        first_step[0] = 0
        length = len(alphas) + 1
        changes = np.bincount(first_step, values, length) - np.bincount(split_step, values, length)
        return np.cumsum(changes[:-1])


def compute_validation_alphas(path: FloatArray) -> FloatArray:
    """Return the `alpha` at which cross-validation evaluates each subtree of `path`.

    It is the geometric mean of the ends of the subtree's interval, and infinity for the root.
    """
    alphas = np.where(path[1:] < 0, path[1:], np.sqrt(np.abs(path[:-1] * path[1:])))
    return np.append(np.inf, alphas)
