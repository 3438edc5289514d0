import json

import numpy as np
import polars as pl
import pytest

from breakeven.fitted import Model, Product, Sum
from breakeven.fitted.reasons import alike_columns, contributions, strongest, typical_of
from breakeven.fitted.storage import from_json, to_json
from tests.unit.fitted.graphs import (
    make_all_types_model,
    make_edge_case_rows,
    make_number_column,
    make_random_trees,
    make_sum,
    make_text_column,
)

A, B, C = map(make_number_column, "abc")
HISTORY = pl.DataFrame({"a": [0.0, 2], "b": [1.0, 3], "c": [2.0, 4]})  # The means are 1, 2 and 3.


@pytest.mark.parametrize("output", ["p", "amount", "profit", "mix", "stacked"])
def test_contributions_sum_to_output_delta(output):
    outputs = make_all_types_model().outputs
    inputs = (
        outputs["p"],
        outputs["mix"],
        make_sum((1, make_number_column("x")), (1, make_number_column("n"))),
        make_text_column("code"),
    )
    model = Model(
        outputs | {"stacked": make_random_trees(inputs, tree_count=5, max_depth=4, seed=1)}
    )
    rows, baseline = make_edge_case_rows(), typical_of(model, output, make_edge_case_rows(seed=1))
    loaded, about = from_json(to_json(model, {"typical": baseline}))
    assert json.loads(json.dumps(baseline)) == baseline
    _, values = contributions(loaded, output, rows, about["typical"])
    delta = model.predict(rows)[output] - baseline["output"]
    np.testing.assert_allclose(values.sum(axis=1), delta, atol=1e-9)


def test_strongest_matches_full_sort_across_batches(monkeypatch):
    model, rows = make_all_types_model(), make_edge_case_rows()
    baseline = typical_of(model, "profit", rows)
    columns, values = contributions(model, "profit", rows, baseline)
    monkeypatch.setattr("breakeven.fitted.scoring.MAX_BATCH_ROWS", 64)
    actual = strongest(model, "profit", rows, baseline)
    order = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :3]
    assert actual.columns == columns
    np.testing.assert_array_equal(actual.positions, order)
    np.testing.assert_allclose(actual.contributions, np.take_along_axis(values, order, axis=1))
    np.testing.assert_allclose(actual.mean_absolute, np.abs(values).mean(axis=0))


def test_strongest_gives_one_reason_per_correlated_group():
    x = np.arange(101.0)
    people = pl.DataFrame({"a": x, "b": 2 * x, "c": x * 37 % 101, "same": 1, "text": "x"})
    alike = alike_columns(people)
    assert alike == [["a", "b"]]
    model = Model({"y": Sum((A, B, C), np.array([3.0, -1, 0.5]), 0.0)})
    actual = strongest(model, "y", people[[100, 0]], typical_of(model, "y", people), alike=alike)
    assert [[actual.columns[index] for index in row[:2]] for row in actual.positions] == [
        ["a", "c"]
    ] * 2
    np.testing.assert_allclose(actual.contributions, [[50, 7, 0], [-50, -25, 0]])


@pytest.mark.parametrize(("expression", "column_count"), [(make_sum(intercept=1), 0), (A, 1)])
@pytest.mark.parametrize("row_count", [0, 2])
def test_strongest_count_is_capped_at_column_count(expression, column_count, row_count):
    model = Model({"y": expression})
    actual = strongest(model, "y", HISTORY.head(row_count), typical_of(model, "y", HISTORY))
    assert actual.positions.shape == actual.contributions.shape == (row_count, column_count)


def test_contributions_rejects_baseline_of_another_model():
    baseline = typical_of(Model({"y": A}), "y", HISTORY)
    with pytest.raises(ValueError, match="another model"):
        contributions(Model({"y": Product((A, B))}), "y", HISTORY, baseline)
