"""Decision tree ensembles as flat arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from breakeven.common.arrays import BoolArray, Float32Array, FloatArray
from breakeven.fitted.categories import map_categories
from breakeven.fitted.expressions import Expression
from breakeven.fitted.kernels import traverse_trees

Ints = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Trees(Expression):
    """The sum, over one or more trees, of the value of the leaf that a row reaches.

    A node evaluates its tests in order (the primary split, then its surrogates) and follows the
    first that applies to the row. A test does not apply to a missing value, or to a category that
    it does not list. If no test applies, `default_left` decides.

    Parameters
    ----------
    inputs : tuple of Expression
        The features, numeric or text.
    levels : tuple of tuple of str
        The categories of each input; empty for a numeric input.
    roots : ndarray of shape (n_trees,)
        The index of each tree's root node.
    left, right : ndarray of shape (n_nodes,)
        The indices of each node's children, which are greater than its own; -1 for a leaf.
    value : ndarray of shape (n_nodes,)
        A leaf's output. An internal node holds the mean of the leaves below it, for attribution.
    default_left : ndarray of shape (n_nodes,)
        Whether a row goes left if no test applies.
    test_start : ndarray of shape (n_nodes + 1,)
        Offsets: node `i` has the tests `test_start[i]:test_start[i + 1]`. A leaf has none.
    test_input : ndarray of shape (n_tests,)
        The index in `inputs` of each test's feature.
    cut : ndarray of shape (n_tests,)
        The threshold of a numeric test; NaN for a categorical test.
    low_goes_left : ndarray of shape (n_tests,)
        Whether a number that is at most the threshold goes left.
    level_start : ndarray of shape (n_tests + 1,)
        Offsets: test `i` lists the categories `level_start[i]:level_start[i + 1]`.
    level_code : ndarray of shape (n_listed_categories,)
        The index of each listed category in its input's `levels`, ascending within a test.
    level_goes_left : ndarray of shape (n_listed_categories,)
        Whether each listed category goes left.
    """

    levels: tuple[tuple[str, ...], ...]
    roots: Ints
    left: Ints
    right: Ints
    value: FloatArray
    default_left: BoolArray
    test_start: Ints
    test_input: Ints
    cut: FloatArray
    low_goes_left: BoolArray
    level_start: Ints
    level_code: Ints
    level_goes_left: BoolArray

    def get_tests(self, node: int) -> range:
        """Return the test indices of `node`: its primary split, and then its surrogates."""
        return range(self.test_start[node], self.test_start[node + 1])

    def get_branch_categories(self, test: int, is_left: bool) -> list[str]:
        """Return the categories that the categorical `test` sends left if `is_left`, else right."""
        segment = slice(self.level_start[test], self.level_start[test + 1])
        codes = self.level_code[segment][self.level_goes_left[segment] == is_left]
        categories = self.levels[self.test_input[test]]
        return [categories[code] for code in codes]

    def compute_values(self, input_values: list[Any], frame: pl.DataFrame) -> FloatArray:
        return self._traverse_trees(input_values, frame.height, contributions=np.empty((0, 0)))

    def compute_path_contributions(self, input_values: list[Any], row_count: int) -> FloatArray:
        """Return each input's contribution to each row, of shape (n_inputs, `row_count`).

        This is Saabas's method, on `input_values`. The change in node value along each edge of a
        row's path goes to the input of the test that decided it, or of the primary split if no test
        applied.
        """
        contributions = np.zeros((len(input_values), row_count))
        self._traverse_trees(input_values, row_count, contributions)
        return contributions

    def _traverse_trees(
        self, input_values: list[Any], row_count: int, contributions: FloatArray
    ) -> FloatArray:
        features = np.empty((len(input_values), row_count))
        for feature, source, values, categories in zip(
            features, self.inputs, input_values, self.levels, strict=True
        ):
            if source.is_text:
                unknown_code = len(categories)
                codes = np.arange(len(categories))
                feature[:] = map_categories(values, categories, codes, unknown_code, unknown_code)
            else:
                feature[:] = values
        nodes = self.roots, self.left, self.right, self.value, self.default_left, self.test_start
        tests = self.test_input, self.cut, self.low_goes_left
        tree_arrays = (*nodes, *tests, *self._build_direction_table())
        total = np.zeros(row_count)
        traverse_trees(features, tree_arrays, total, contributions)
        return total

    def _build_direction_table(self) -> tuple[NDArray[np.int64], Float32Array]:
        """Return each test's offset into a table of directions, and that table.

        A test's segment holds 0 (left), 1 (right) or NaN (not listed) for each category code. It
        ends one past the test's greatest code, with a NaN that all greater codes share.
        """
        test_of_code = np.repeat(np.arange(len(self.cut)), np.diff(self.level_start))
        lengths = np.ones(len(self.cut), dtype=np.int64)
        np.maximum.at(lengths, test_of_code, self.level_code + np.int64(2))
        offsets = np.append(0, lengths.cumsum())
        directions = np.full(offsets[-1], np.nan, dtype=np.float32)
        directions[offsets[test_of_code] + self.level_code] = np.logical_not(self.level_goes_left)
        return offsets, directions
