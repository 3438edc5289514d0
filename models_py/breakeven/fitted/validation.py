"""The invariants that make an expression safe to score, since the kernels check no bounds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from breakeven.fitted import expressions as ex
from breakeven.fitted.trees import Ints, Trees

# Each item says whether an invariant holds, and describes it in the stored fields' terms.
# Invariants are evaluated lazily, so each may rely on those before it.
Invariants = Iterator[tuple[Any, str]]


def find_violated_invariant(expression: ex.Expression) -> str | None:
    """Return the first invariant that `expression` violates, or None if it is valid.

    The result is a noun phrase that follows the word "needs" in an error message.
    """
    invariants = _check_expression(expression)
    return next((description for holds, description in invariants if not holds), None)


def _check_expression(expression: ex.Expression) -> Invariants:
    is_text = [source.is_text for source in expression.inputs]
    match expression:
        case ex.Column():
            yield not is_text, "no inputs"
        case ex.Substring(start=start, length=length):
            yield is_text == [True], "one input, a text"
            yield min(start, length) >= 0, "a start and a length of 0 or more"
        case ex.Lookup(levels=categories, values=values):
            yield is_text == [True], "one input, a text"
            yield len(set(categories)) == len(categories), "distinct levels"
            yield len(values) == len(categories), "a value for each level"
        case ex.Curve(knots=knots, values=values):
            yield is_text == [False], "one input, a number"
            yield len(values) == len(knots) > 0, "knots, and a value for each"
            yield _is_sorted(knots), "knots in rising order"
        case ex.Steps(cuts=thresholds, values=values):
            yield is_text == [False], "one input, a number"
            yield len(values) == len(thresholds) + 1, "one more value than cuts"
            yield _is_sorted(thresholds), "cuts in rising order"
        case ex.Apply(function=function):
            yield is_text == [False], "one input, a number"
            yield function in ex.FUNCTIONS, f"one of the functions {', '.join(ex.FUNCTIONS)}"
        case ex.Fill():
            yield is_text in ([True, True], [False, False]), "two inputs of the same kind"
        case ex.Sum(weights=weights):
            yield not any(is_text), "numbers as inputs"
            yield len(weights) == len(is_text), "a weight for each input"
        case ex.Product():
            yield is_text and not any(is_text), "numbers as inputs"
        case ex.Choose():
            yield len(is_text) > 1 and not any(is_text), "two or more numbers as inputs"
        case ex.Layers(hidden=hidden, bias=bias, output=output):
            yield is_text and not any(is_text), "numbers as inputs"
            yield len(output) == len(bias), "a bias and an output weight for each unit"
            yield hidden.shape == (len(is_text), len(bias)), "a weight for each input and unit"
        case Trees():
            yield from _check_tree_nodes(expression)
            yield from _check_tree_tests(expression, is_text)


def _check_tree_nodes(trees: Trees) -> Invariants:
    node_count = len(trees.left)
    node_arrays = trees.right, trees.value, trees.default_left
    yield all(len(array) == node_count for array in node_arrays), "node arrays of one length"
    yield _is_in_bounds(trees.roots, node_count), "roots that are among its nodes"
    internal_nodes = np.flatnonzero(trees.left >= 0)
    children = np.concatenate([trees.left[internal_nodes], trees.right[internal_nodes]])
    yield _is_in_bounds(children, node_count), "children that are among its nodes"
    yield (children > np.tile(internal_nodes, 2)).all(), "each child to come after its parent"
    yield np.bincount(children, minlength=1).max() <= 1, "one parent for each node"
    yield (
        _is_partition(trees.test_start, node_count, len(trees.cut)),
        "a run of tests for each node",
    )
    yield np.diff(trees.test_start)[internal_nodes].all(), "a test in each inner node"


def _check_tree_tests(trees: Trees, is_text: list[bool]) -> Invariants:
    test_count, code_count = len(trees.cut), len(trees.level_code)
    yield len(trees.levels) == len(is_text), "a list of levels for each input"
    yield all(len(set(names)) == len(names) for names in trees.levels), "distinct levels"
    test_arrays = trees.test_input, trees.low_goes_left
    yield all(len(array) == test_count for array in test_arrays), "test arrays of one length"
    yield _is_in_bounds(trees.test_input, len(is_text)), "tests of its own inputs"
    is_categorical = np.array(is_text, dtype=bool)[trees.test_input]
    has_valid_thresholds = (np.isnan(trees.cut) == is_categorical).all()
    yield has_valid_thresholds, "a cut in each test of a number, and in no other"
    yield _is_partition(trees.level_start, test_count, code_count), "a run of levels for each test"
    yield len(trees.level_goes_left) == code_count, "a side for each listed level"
    test_of_code = np.repeat(np.arange(test_count), np.diff(trees.level_start))
    category_counts = np.array([len(categories) for categories in trees.levels])
    limits = category_counts[trees.test_input[test_of_code]]
    yield _is_in_bounds(trees.level_code, limits), "level codes that are among the input's levels"
    is_increasing = (np.diff(trees.level_code) > 0) | (np.diff(test_of_code) > 0)
    yield is_increasing.all(), "each test's level codes in rising order"


def _is_sorted(values: NDArray[Any]) -> bool:
    return bool(not np.isnan(values).any() and (values[1:] >= values[:-1]).all())


def _is_in_bounds(indices: Ints, length: Any) -> bool:
    return bool(((indices >= 0) & (indices < length)).all())


def _is_partition(offsets: Ints, segment_count: int, item_count: int) -> bool:
    """Return whether `offsets` split `item_count` items into `segment_count` adjacent segments."""
    return (
        len(offsets) == segment_count + 1
        and offsets[0] == 0
        and offsets[-1] == item_count
        and _is_sorted(offsets)
    )
