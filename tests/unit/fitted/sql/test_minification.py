import duckdb
import numpy as np
import polars as pl
import pytest
import sqlglot
from sqlglot import exp

from breakeven.fitted import Lookup, Model
from breakeven.fitted.sql import query, syntax
from breakeven.fitted.sql.minification import minify_sql
from tests.unit.fitted.graphs import (
    CATEGORIES,
    make_all_types_model,
    make_boosted_trees,
    make_edge_case_rows,
    make_number_column,
    make_random_trees,
    make_text_column,
)

X = make_number_column("x")


@pytest.mark.parametrize("dialect", syntax.STATEMENT_LIMITS)
def test_minified_sql_matches_python_scores(dialect):
    trees, thresholds = make_boosted_trees(10)
    spaced = Lookup(
        (make_text_column("code"),), ("a , 0.5e0 <= + '", *CATEGORIES), np.arange(11.0), -1, -2
    )
    mixed = make_random_trees(
        (X, make_number_column("n"), make_text_column("code")), tree_count=10, max_depth=3, seed=0
    )
    model = Model(
        make_all_types_model().outputs | {"trees": trees, "mixed": mixed, "spaced": spaced}
    )
    boundary_values = np.concatenate(
        [thresholds, np.nextafter(thresholds, 9), np.nextafter(thresholds, -9)]
    )
    boundary_rows = make_edge_case_rows(60).with_columns(
        x=boundary_values, y=boundary_values[::-1], code=pl.lit(spaced.levels[0])
    )
    people = pl.concat([make_edge_case_rows(), boundary_rows]).with_row_index("id")
    tree = sqlglot.parse_one(
        minify_sql(query(model, "people", dialect, carry=["id"]), dialect), dialect
    )
    # DuckDB substitutes for the engine, but would round decimal literals when casting to double.
    for literal in tree.find_all(exp.Literal):
        if literal.is_number and "." in literal.this and "e" not in literal.this:
            literal.set("this", f"{literal.this}e0")
    actual = duckdb.sql(tree.sql("duckdb")).pl().sort("id")
    for name, expected in model.predict(people).items():
        np.testing.assert_allclose(actual[name], expected, rtol=1e-12, atol=1e-12, err_msg=name)
