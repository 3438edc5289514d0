import numpy as np
import polars as pl
import pytest

from breakeven.common.macros import load_macros
from breakeven.fitted import Column, Model
from breakeven.scoring.formulas import compile_formula
from tests.unit.training.builders import to_relation

NAMES = ["revenue", "responses", "cost", "margin", "later_each", "later_share"]
INPUTS = {name: Column((), name, "number") for name in NAMES}
LATER_VALUE = load_macros().compute_later_value("responses", "revenue")


@pytest.mark.parametrize(
    "sql",
    [
        LATER_VALUE,
        load_macros().compute_long_run_profit("revenue", "cost", "margin", None),
        load_macros().compute_long_run_profit("revenue", "cost", "margin", LATER_VALUE),
        "revenue - cost - margin * (responses - (cost + margin))",
    ],
)
@pytest.mark.parametrize(
    "constants", [{}, {"margin": 0.45, "cost": 0.9}], ids=["columns", "constants"]
)
def test_compiled_formula_equals_duckdb(sql, constants):
    X = pl.DataFrame(np.random.default_rng(0).normal(size=(50, len(NAMES))), NAMES)
    X = X.with_columns(**constants)
    expected = to_relation(X).set_alias("contacts").project(sql).pl().to_series().to_numpy()
    actual = Model({"value": compile_formula(sql, INPUTS | constants)}).predict(X)["value"]
    assert actual == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("sql", ["revenue / cost", "2 * cost", "abs(cost)"])
def test_unsupported_operation_raises(sql):
    with pytest.raises(ValueError, match="unsupported operation"):
        compile_formula(sql, INPUTS)
