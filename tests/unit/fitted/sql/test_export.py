import numpy as np
import pytest
import sqlglot
from sqlglot import exp

from breakeven.errors import InputError
from breakeven.fitted import Foreign, Lookup, Model
from breakeven.fitted.sql import DIALECTS, query, render, select, syntax
from breakeven.fitted.storage import from_json, to_json
from tests.unit.fitted.graphs import (
    CATEGORIES,
    make_all_types_model,
    make_boosted_trees,
    make_number_column,
    make_text_column,
)

X = make_number_column("x")
IDENTITY_MODEL = Model({"y": X})


@pytest.mark.parametrize("dialect", DIALECTS)
def test_select_parses_in_each_dialect_with_categories_intact(dialect):
    categories = (*CATEGORIES, *map(str, range(100)))
    joined = Lookup((make_text_column("code"),), categories, np.arange(110.0), 0, 0)
    model = Model(make_all_types_model().outputs | {"joined": joined})
    (tree,) = sqlglot.parse(select(model, "crm.people", dialect, carry=["id"]), dialect)
    assert tree.named_selects == ["id", *model.outputs]
    strings = {literal.this for literal in tree.find_all(exp.Literal) if literal.is_string}
    assert strings >= {category for category in categories if category.isprintable()}


def test_select_is_identical_after_json_round_trip():
    loaded, _ = from_json(to_json(make_all_types_model(), {}))
    assert select(loaded, "people") == select(make_all_types_model(), "people")


def test_query_does_not_mutate_arguments():
    source, override = sqlglot.parse_one("select 1 as a"), sqlglot.parse_one("a + 1")
    render(query(IDENTITY_MODEL, source, carry={"b": override}, columns={"x": override}), "duckdb")
    assert (source.parent, override.parent, source.sql()) == (None, None, "SELECT 1 AS a")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dialect": "oracle"}, "no SQL dialect 'oracle'. Use one of duckdb, postgres"),
        ({"table": "spring list 2"}, "'spring list 2' is not a table's name"),
        ({"table": "spring list"}, "not a table's name"),
        ({"table": "a; select 1"}, "not a table's name"),
        ({"table": '"open'}, "not a table's name"),
        ({"table": ""}, "not a table's name"),
        ({"carry": ["Y"]}, "'Y' and 'y' have the same name in duckdb, which ignores case"),
        ({"carry": ["é" * 32 + "a", "é" * 32 + "b"], "dialect": "postgres"}, "first 63 bytes"),
        (
            {"model": Model({"y": make_number_column("Gift ($)")}), "dialect": "bigquery"},
            r"'Gift \(\$\)'",
        ),
        ({"model": Model({"a.b": X}), "dialect": "bigquery"}, r"'a.b' .* forbids \.\. Rename"),
        ({"carry": ["_File_name"], "dialect": "bigquery"}, "reserves the prefix _File_"),
        ({"carry": ["a" * 301], "dialect": "bigquery"}, "allows 300 characters"),
        ({"carry": ["a" * 256], "dialect": "snowflake"}, "allows 255 characters"),
        ({"model": Model({"y": Foreign((X,), "SVR", np.ravel)})}, "exported as SQL, because SVR"),
    ],
)
def test_select_rejects_invalid_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        select(**{"model": IDENTITY_MODEL, "table": "people"} | arguments)


@pytest.mark.parametrize("dialect", syntax.STATEMENT_LIMITS)
def test_render_indents_then_minifies_then_raises_as_limit_falls(dialect, monkeypatch):
    tree = query(Model({"y": make_boosted_trees(40)[0]}), "people", dialect)
    unit, indented = syntax.STATEMENT_LIMITS[dialect][1], render(tree, dialect)
    assert "\n      WHEN " in indented
    monkeypatch.setitem(syntax.STATEMENT_LIMITS, dialect, (len(indented), unit))
    minified = render(tree, dialect)
    assert len(minified) < 40 * 31 * 42  # At most 42 characters for each split and its leaf.
    monkeypatch.setitem(syntax.STATEMENT_LIMITS, dialect, (10_000, unit))
    with pytest.raises(InputError, match=f"{len(minified):,} {unit} .* is 10,000.*breakeven score"):
        render(tree, dialect)
