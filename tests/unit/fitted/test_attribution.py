from itertools import permutations

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from breakeven.fitted import Apply, Choose, Curve, Fill, Foreign, Layers, Lookup, Model, Product
from breakeven.fitted.reasons import contributions, typical_of
from tests.unit.fitted.graphs import (
    make_number_column,
    make_split,
    make_sum,
    make_text_column,
    make_trees,
    to_floats,
)

A, B, C = map(make_number_column, "abc")
HISTORY = pl.DataFrame({"a": [0.0, 2], "b": [1.0, 3], "c": [2.0, 4]})  # The means are 1, 2 and 3.


def explain_row(expression, history=HISTORY, weight=None, **row):
    model = Model({"y": expression})
    frame = pl.DataFrame({name: [value] for name, value in row.items()}, schema=history.schema)
    columns, values = contributions(model, "y", frame, typical_of(model, "y", history, weight))
    return dict(zip(columns, values[0], strict=True))


def test_sum_contribution_is_weighted_delta_from_mean():
    linear = make_sum((2, A), (-3, B), (1, A), intercept=9)
    assert explain_row(linear, a=5, b=1, c=0) == {"a": 12, "b": 3}


def test_baseline_uses_sampling_weights():
    assert explain_row(make_sum((1, A), (1, B)), weight=to_floats(3, 1), a=0.5, b=2.5, c=0) == {
        "a": 0,
        "b": 1,
    }


def test_lookup_contribution_is_relative_to_mean_value():
    lookup = Lookup((make_text_column("t"),), ("x", "y"), to_floats(1, 5), 0, 0)
    assert explain_row(lookup, pl.DataFrame({"t": list("xxxy")}), t="y") == {"t": 3}


def test_link_function_rescales_contributions_proportionally():
    delta = expit(3) - expit(-1)
    actual = explain_row(Apply((make_sum((1, A), (-1, B)),), "logistic"), a=7, b=4, c=0)
    assert actual == pytest.approx({"a": 1.5 * delta, "b": -0.5 * delta})


def test_product_contributions_are_shapley_values():
    baseline, row = {"a": 1, "b": 2, "c": 3}, {"a": 4, "b": -1, "c": 5}
    expected = dict.fromkeys(row, 0.0)
    for order in permutations(row):
        state = dict(baseline)
        for name in order:
            before = np.prod(list(state.values()))
            state[name] = row[name]
            expected[name] += (np.prod(list(state.values())) - before) / 6
    assert explain_row(Product((A, B, C)), **row) == pytest.approx(expected)


def test_tree_attributes_each_edge_to_deciding_test():
    subtree = make_split([(1, 0.0, True)], 1.0, 7.0, value=4.0)
    tree = make_trees(
        (A, B, C), [make_split([(0, 1.0, True), (2, 1.0, True)], subtree, 20.0, value=10.0)]
    )
    assert explain_row(tree, a=1, b=5, c=0) == {"a": -6, "b": 3, "c": 0}
    assert explain_row(tree, a=None, b=5, c=0) == {"a": 0, "b": 3, "c": -6}
    assert explain_row(tree, a=None, b=5, c=None) == {"a": 10, "b": 0, "c": 0}


def test_split_on_score_is_attributed_to_same_sign_columns():
    score = make_sum((1, A), (1, B), (1, C))
    tree = make_trees((score,), [make_split([(0, 7.0, True)], 0.0, 10.0, value=2.0)])
    assert explain_row(tree, a=4, b=3, c=2) == {"a": 6, "b": 2, "c": 0}


def test_model_tree_is_attributed_to_splits_and_leaf_model():
    selector = make_trees(
        (A, B), [make_split([(0, 1.0, True)], 0.0, make_split([(1, 9.0, True)], 1.0, 2.0))]
    )
    leaves = make_sum((1, C)), make_sum((2, C), intercept=1), make_sum((0, C), intercept=100)
    # The history selects the options with baselines 3 and 7 equally, and never the one with 100.
    actual = explain_row(Choose((selector, *leaves)), a=5, b=0, c=4)
    assert actual == pytest.approx({"a": 2, "b": 0, "c": 2}, abs=1e-8)


def test_inactive_hidden_unit_contributes_zero():
    network = Layers((A, B), to_floats((1, 0), (0, 1)), to_floats(0, -50), to_floats(2, 2))
    assert explain_row(network, a=4, b=9, c=0) == {"a": 6, "b": 0}


def test_missing_value_is_attributed_to_missing_column():
    curve = Curve((make_sum((1, A), (1, B)),), to_floats(0, 10), to_floats(0, 10), -4)
    assert explain_row(curve, a=None, b=9, c=0) == {"a": -7, "b": 0}
    imputed = make_sum((1, Fill((A, make_sum((1, B), (1, C))))), (1, B))
    assert explain_row(imputed, a=None, b=2, c=4) == {"a": 5, "b": 0}


def test_foreign_estimator_is_attributed_sequentially():
    foreign = Foreign((A, B), "Mine", lambda matrix: matrix[:, 0] ** 2 - matrix[:, 1])
    assert explain_row(foreign, a=3, b=7, c=0) == {"a": 8, "b": -5}
