from sqlglot import exp

from breakeven.fitted.sql import goes_left
from tests.unit.fitted.graphs import make_number_column, make_split, make_text_column, make_trees


def test_goes_left_on_bare_columns_has_no_casts():
    tests = [(0, 42.5, True), (1, {0: True, 1: False})]
    stump = make_trees(
        (make_number_column("age"), make_text_column("code")), [make_split(tests, 0.0, 1.0)]
    )
    predicate = goes_left(stump, 0, inputs=[exp.column("age"), exp.column("code")])
    assert predicate.sql("duckdb") == "COALESCE(age <= 42.5, code IN ('a'), FALSE)"
