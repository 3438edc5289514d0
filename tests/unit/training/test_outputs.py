import numpy as np
import polars as pl
import pytest

from breakeven.fitted import Column, Model, build_constant
from breakeven.training.outputs import (
    build_outputs,
    combine_responses,
    get_response_outputs,
    select_best_option,
    split_by_arm,
    tag_with_arm,
)

ONE_ROW = pl.DataFrame({"x": [0.0]})


def predict_row(outputs):
    return {name: values[0] for name, values in Model(outputs).predict(ONE_ROW).items()}


@pytest.mark.parametrize(("amount", "expected"), [(build_constant(20), 5), (None, 0.25)])
def test_expected_value_is_probability_times_any_amount(amount, expected):
    assert predict_row(build_outputs(build_constant(0.25), amount))["expected_value"] == expected


def test_each_of_twelve_combined_responses_is_recovered():
    model = combine_responses([{"p_response": build_constant(index)} for index in range(12)])
    for index in range(12):
        assert predict_row(get_response_outputs(model, index)) == {"p_response": index}


def test_tagged_outputs_split_into_arms_without_z():
    outputs = {}
    for arm in (1, 2):
        outputs |= tag_with_arm({"value": build_constant(10 * arm), "z": build_constant(0)}, arm)
    expected = [{"arm": 1, "value": 10}, {"arm": 2, "value": 20}]
    assert [predict_row(arm) for arm in split_by_arm(outputs)] == expected
    assert [predict_row(arm) for arm in split_by_arm(outputs, only_arm=2)] == expected[1:]


def test_best_option_equals_argmax_including_ties():
    profits = np.random.default_rng(0).integers(-2, 3, (200, 3)).astype(float)
    X = pl.DataFrame(profits, ["a", "b", "c"])
    options = [
        {"profit": Column((), name, "number"), "index": build_constant(index)}
        for index, name in enumerate(X.columns)
    ]
    best = Model(select_best_option(options, "profit")).predict(X)
    assert (best["index"] == profits.argmax(axis=1)).all()
    assert (best["profit"] == profits.max(axis=1)).all()
