from itertools import combinations

import duckdb
import numpy as np
import polars as pl
import pytest

from breakeven import CartRegressor, ConditionalTreeRegressor
from breakeven.fitted.rules import describe_nodes
from tests.unit.learn.trees.simulated_table import simulate_tree_table


@pytest.fixture(scope="module")
def people():
    table = simulate_tree_table(800).rename({"x1": 'the "first"', "x5": "order by"})
    return table.with_columns(pl.col("order by") + "'s", pl.col("x2").fill_null(np.nan))


@pytest.fixture(scope="module")
def tree(people):
    return CartRegressor(cp=0, max_leaf_nodes=30).fit(people[:, :8], people["amount"])


def test_rule_sql_selects_exactly_each_leafs_rows(people, tree):
    features = people[:, :8].with_columns(pl.col("order by").replace("v2's", "unseen"))
    connection = duckdb.connect().register("people", features.with_row_index("id"))
    leaves, leaf_of_row = describe_nodes(tree.tree_).filter("is_leaf"), tree.apply(features)
    assert len(leaves) == tree.get_n_leaves() > 20
    for node, predicate in leaves.select("node", "rule_sql").iter_rows():
        actual = connection.sql(f"select id from people where {predicate}").pl()["id"]
        assert sorted(actual) == np.flatnonzero(leaf_of_row == node).tolist()
    scored = connection.sql(tree.to_sql("people", carry=["id"])).pl().sort("id")
    np.testing.assert_array_equal(scored["prediction"], tree.predict(features))


def test_rules_merge_conditions_per_column_and_mention_missing_values():
    age = np.repeat([20, 30, 40], [20, 50, 30])
    X = pl.DataFrame({"age": [*age, None]})
    y = np.append(np.select([age == 30, age == 40], [1, 5]), 1)
    assert CartRegressor().fit(X, y).rules() == [
        "If age is under 25: 0; 19.8% of rows.",
        "If age is at least 25 but under 35 (or missing): 1; 50.5% of rows.",
        "If age is at least 35: 5; 29.7% of rows.",
    ]
    nodes = ConditionalTreeRegressor().fit(X[:100], y[:100]).nodes()
    assert nodes["parent"].to_list() == [None, 0, 1, 1, 0]
    assert nodes.select("condition", "rule").row(3) == (
        "age is over 20",
        "age is over 20 but at most 30",
    )
    assert CartRegressor(max_depth=0).fit(X[:20], y[:20]).rules() == [
        "For everyone: 0; 100% of rows."
    ]


@pytest.mark.parametrize(
    ("positive_count", "expected"),
    [
        (2, ["state is not A or B", "state is A or B"]),
        (8, ["state is I, J, K, L, M or 7 others", "state is A, B, C, D, E or 3 others"]),
    ],
)
def test_rules_abbreviate_long_category_lists(positive_count, expected):
    codes = np.tile(np.arange(20), 10)
    X = pl.DataFrame({"state": [chr(ord("A") + code) for code in codes]})
    assert CartRegressor().fit(X, codes < positive_count).nodes()["rule"].to_list()[1:] == expected


def test_chart_has_one_non_overlapping_box_per_node(tree):
    chart = tree.chart()
    chart.to_dict(validate=True)
    boxes = chart.layer[1].data.values
    assert [box["label"] for box in boxes] == tree.nodes()["label"].to_list()
    for a, b in combinations(boxes, 2):
        assert a["x2"] < b["x"] or b["x2"] < a["x"] or a["y2"] < b["y"] or b["y2"] < a["y"]
