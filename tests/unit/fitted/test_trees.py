import numpy as np
import pytest

from breakeven.fitted import Model
from tests.unit.fitted.graphs import (
    CATEGORIES,
    make_edge_case_rows,
    make_number_column,
    make_random_trees,
    make_text_column,
)

X = make_number_column("x")


def traverse_row(trees, row):
    """Return the output and path contributions of `row`, as the docstring of `Trees` specifies."""
    total, contributions = 0.0, np.zeros(len(row))
    for node in trees.roots:
        while trees.left[node] >= 0:
            tests = range(trees.test_start[node], trees.test_start[node + 1])
            goes_left, deciding_test = trees.default_left[node], tests[0]
            for test in tests:
                value, segment = row[trees.test_input[test]], slice(*trees.level_start[test:][:2])
                categories = [CATEGORIES[code] for code in trees.level_code[segment]]
                if value in categories:
                    goes_left, deciding_test = (
                        trees.level_goes_left[segment][categories.index(value)],
                        test,
                    )
                    break
                if isinstance(value, float) and np.isfinite(value):
                    goes_left = (value <= trees.cut[test]) == trees.low_goes_left[test]
                    deciding_test = test
                    break
            child = trees.left[node] if goes_left else trees.right[node]
            contributions[trees.test_input[deciding_test]] += trees.value[child] - trees.value[node]
            node = child
        total += trees.value[node]
    return total, contributions


@pytest.mark.parametrize(("tree_count", "max_depth"), [(8, 2), (2, 8), (1, 0)])
def test_trees_match_row_by_row_traversal(tree_count, max_depth):
    frame = make_edge_case_rows(600).drop("n")  # The rows span more than one block.
    inputs = X, make_number_column("y"), make_text_column("code"), make_text_column("other")
    trees = make_random_trees(inputs, tree_count, max_depth, seed=max_depth)
    totals, contributions = zip(
        *(traverse_row(trees, row) for row in frame.iter_rows()), strict=True
    )
    np.testing.assert_array_equal(Model({"y": trees}).predict(frame)["y"], totals)
    values = [source.compute_values([], frame) for source in inputs]
    np.testing.assert_allclose(
        trees.compute_path_contributions(values, frame.height).T, contributions, atol=1e-12
    )
