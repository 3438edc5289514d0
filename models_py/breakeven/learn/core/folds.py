"""Stratified, grouped assignment of rows to cross-validation folds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def assign_folds(
    strata: NDArray[Any], fold_count: int, seed: Any, groups: NDArray[Any] | None = None
) -> NDArray[np.intp]:
    """Return each row's fold in `range(fold_count)`, stratified by `strata`, shuffled by `seed`.

    Rows with the same value in `groups` share a fold. A group's stratum is its rows' maximum.
    """
    stratum = np.unique(strata, return_inverse=True)[1]
    group_index = np.arange(len(stratum))
    if groups is not None:
        group_index = np.unique(groups, return_inverse=True)[1]
    group_count = group_index.max() + 1
    group_stratum = np.zeros(group_count, dtype=np.intp)
    np.maximum.at(group_stratum, group_index, stratum)
    shuffled = np.random.default_rng(seed).permutation(len(group_stratum))
    order = shuffled[np.argsort(group_stratum[shuffled], kind="stable")]
    group_fold = np.empty(group_count, dtype=np.intp)
    group_fold[order] = np.arange(group_count) % fold_count
    return group_fold[group_index]
