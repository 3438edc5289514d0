from decimal import Decimal

import numpy as np
import polars as pl
import pytest
import sqlglot
from sqlglot import exp

from breakeven.fitted import (
    Apply,
    Curve,
    Layers,
    Lookup,
    Model,
    Product,
    Steps,
    Substring,
    build_constant,
)
from breakeven.fitted.sql import goes_left, render, select
from tests.unit.fitted.graphs import (
    CATEGORIES,
    INF,
    NAN,
    make_all_types_model,
    make_edge_case_rows,
    make_number_column,
    make_random_trees,
    make_split,
    make_sum,
    make_text_column,
    make_trees,
    to_floats,
)

X, Y, CODE = make_number_column("x"), make_number_column("y"), make_text_column("code")


def test_sql_matches_python_for_every_expression_type(engine):
    engine.assert_scores_match_python(make_all_types_model(), make_edge_case_rows(1000))


def test_sql_scores_model_without_columns(engine):
    engine.assert_scores_match_python(Model({"y": build_constant(0.1)}), make_edge_case_rows(3))
    engine.load_table("people", make_edge_case_rows(3))
    actual = engine.run_query(select(Model({"y": build_constant(0.1)}), "people", engine.dialect))
    assert actual["y"].to_list() == [0.1] * 3


def test_sql_propagates_missing_values_as_null(engine):
    outputs = {
        "sum": make_sum((1e-12, X), (0, Y)),
        "product": Product((Apply((X,), "asinh"), Apply((Y,), "logistic"))),
        "layers": Layers((X,), to_floats((1e-12, -1e-12)), to_floats(0, 0), to_floats(1, 1)),
        "lookup": Lookup((CODE,), ("a", "A"), to_floats(NAN, 1), 2, NAN),
        "no levels": Lookup((CODE,), (), to_floats(), 2, 3),
    }
    engine.assert_scores_match_python(Model(outputs), make_edge_case_rows())


def test_sql_functions_match_python_at_extreme_arguments(engine):
    values = [-1e200, -1e9, -800, -720, -299, -1e-9, 0, 1e-9, 2, 299, 709, 800, 1e9, 1e200, None]
    logistic, exponential = Apply((X,), "logistic"), Apply((X,), "exp")
    outputs = {
        "logistic": logistic,
        "squared": Product((logistic, logistic)),
        "exp": Curve((exponential,), to_floats(0, 10), to_floats(0, 10), -1),
        "asinh": Apply((X,), "asinh"),
        "log": Apply((X,), "log"),
        "reciprocal": Apply((X,), "reciprocal"),
    }
    engine.assert_scores_match_python(
        Model(outputs), pl.DataFrame({"x": values}, {"x": pl.Float64})
    )


def test_sql_thresholds_are_bit_exact(engine):
    rng = np.random.default_rng(0)
    thresholds = np.sort(rng.normal(size=300) * 10.0 ** rng.integers(-30, 30, size=300))
    values = np.concatenate(
        [thresholds, np.nextafter(thresholds, INF), np.nextafter(thresholds, -INF)]
    )
    discontinuous = Curve(
        (X,), to_floats(-1, thresholds[150], thresholds[150], 1), to_floats(0, 1, 5, 2), 0
    )
    model = Model({"step": Steps((X,), thresholds, np.arange(301.0), -1), "jump": discontinuous})
    engine.assert_scores_match_python(model, pl.DataFrame({"x": values}))


def test_sql_reads_integers_decimals_and_float32_as_doubles(engine):
    frame = pl.DataFrame(
        {
            "integer": [3, 2**31 - 1, 7],
            "decimal": [Decimal("0.10"), Decimal("12.35"), None],
            "single": pl.Series([0.1, 0.3, NAN], dtype=pl.Float32),
        }
    )
    integer = make_number_column("integer")
    outputs = {"ratio": Apply((integer,), "reciprocal"), "square": Product((integer, integer))}
    for name in ("decimal", "single"):
        outputs[f"{name} step"] = Steps(
            (make_number_column(name),), to_floats(0.1, 12.35), to_floats(1, 2, 3), 0
        )
    outputs["as text"] = Lookup((make_text_column("integer"),), ("3", "7.0"), to_floats(1, 2), 0, 0)
    engine.assert_scores_match_python(Model(outputs), frame)


@pytest.mark.parametrize("filler_count", [0, 100], ids=["case", "join"])
def test_sql_escapes_special_characters_in_names_and_categories(engine, filler_count):
    categories = (
        *CATEGORIES,
        "\\'",
        "';--",
        "%s ?",
        "${java.version}",
        "${system:user.name}",
        "\t",
        "NULL",
    )
    categories += tuple(f"filler {index}" for index in range(filler_count))
    names = ["select", "a b.c", 'q"uote', "back`tick\\", "it's {x}", "é" * 40, "_v1", "level_text"]
    values = np.arange(len(categories) + 1.0)
    terms = [
        (1, Lookup((make_text_column(name),), (*categories, "nul\0"), values, -1, -2))
        for name in names
    ]
    texts = [*categories, None, "unseen", "nul" if engine.dialect == "postgres" else "nul\0"]
    model = Model({'the "score"': make_sum(*terms)})
    engine.assert_scores_match_python(model, pl.DataFrame(dict.fromkeys(names, texts)))


def test_sql_matches_python_for_ensemble_with_surrogates(engine):
    inputs = X, Y, CODE, make_text_column("other")
    model = Model({"y": make_random_trees(inputs, tree_count=150, max_depth=3, seed=0)})
    engine.assert_scores_match_python(model, make_edge_case_rows())


def test_sql_matches_python_for_large_tree(engine):
    model = Model(
        {
            "y": make_random_trees(
                (X, Y, make_number_column("n")), tree_count=1, max_depth=11, seed=0
            )
        }
    )
    engine.assert_scores_match_python(model, make_edge_case_rows())


def test_sql_matches_python_for_tree_of_depth_500(engine):
    node = -1.0
    for depth in range(500):
        is_low = bool(depth % 2)
        children = (node, float(depth)) if is_low else (float(depth), node)
        node = make_split([(0, float(depth), is_low)], *children)
    frame = pl.DataFrame({"x": [None, *np.arange(-1, 501, 0.5)]})
    engine.assert_scores_match_python(Model({"y": make_trees((X,), [node])}), frame)


def test_sql_does_not_inline_shared_values(engine):
    value = Apply((X,), "logistic")
    for _ in range(30):
        value = make_sum((0.5, value), (0.5, Product((value, value))))
    engine.assert_scores_match_python(Model({"y": value}), make_edge_case_rows(50))


@pytest.mark.long
def test_sql_matches_python_for_20_000_categories(engine):
    rng = np.random.default_rng(0)
    codes = tuple(f"{index:05}" for index in range(20_000))
    prefixes = tuple(f"{index:03}" for index in range(150))
    directions = dict(enumerate(rng.random(2000) < 0.5))
    outputs = {
        "all": Lookup((CODE,), codes, rng.normal(size=20_000), 7, 8),
        "some": Lookup((CODE,), (*codes[::100], "x"), rng.normal(size=201), 5, 6),
        "prefix": Lookup((Substring((CODE,), 0, 3),), prefixes, rng.normal(size=150), 3, 4),
        "tree": make_trees((CODE,), [make_split([(0, directions)], 1.0, 2.0)], categories=(codes,)),
    }
    frame = pl.DataFrame({"code": [None, "x", "y", *codes[::7]]})
    engine.assert_scores_match_python(Model(outputs), frame)


def test_sql_matches_python_for_model_wider_than_one_stage(engine):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(5, 850)))
    columns = [make_number_column(name) for name in frame.columns]
    terms = [Apply((column,), "asinh") for column in columns] + columns
    model = Model({"y": make_sum(*zip(rng.normal(size=1700), terms, strict=True))})
    engine.assert_scores_match_python(model, frame)


def test_select_accepts_subquery_source_and_column_overrides(engine):
    engine.load_table("spring list", pl.DataFrame({"who": [1, 2, 3], "raw": [" a ", "b", None]}))
    source = sqlglot.parse_one('with kept as (select * from "spring list") select * from kept')
    model = Model({"y": make_sum((1, Lookup((CODE,), ("A",), to_floats(10), 20, 30)), (1, X))})
    columns = {"code": sqlglot.parse_one("upper(trim(raw))"), "x": sqlglot.parse_one("who * 2")}
    sql = select(model, source, engine.dialect, carry={"id": exp.column("who")}, columns=columns)
    assert engine.run_query(sql).sort("id").rows() == [(1, 12), (2, 24), (3, 36)]


def test_goes_left_is_never_null(engine):
    rows = make_edge_case_rows().with_row_index("row").cast({"row": pl.Int64})
    test_lists = [[(0, 0.0, True)], [(1, {0: True, 1: False})], [(1, {0: False}), (0, 1.0, False)]]
    stumps = [
        make_trees((X, CODE), [make_split(node_tests, 1.0, 0.0, default_left=default)])
        for node_tests in test_lists
        for default in (True, False)
    ]
    predicates = [
        goes_left(stump, 0, engine.dialect).as_(f"p{index}") for index, stump in enumerate(stumps)
    ]
    engine.load_table("people", rows)
    query = exp.select(exp.column("row", quoted=True), *predicates).from_("people")
    actual = engine.run_query(render(query, engine.dialect)).sort("row").drop("row")
    for stump, is_left in zip(stumps, actual, strict=True):
        assert is_left.to_list() == (Model({"y": stump}).predict(rows)["y"] == 1).tolist()
