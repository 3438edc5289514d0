import hashlib
import json

import numpy as np
import polars as pl
import pytest

from breakeven.errors import InputError
from breakeven.fitted import Foreign, Lookup, Model, Steps
from breakeven.fitted.storage import from_json, to_json
from tests.unit.fitted.graphs import (
    INF,
    NAN,
    make_all_types_model,
    make_edge_case_rows,
    make_number_column,
    make_sum,
    make_text_column,
    to_floats,
)


def make_document():
    return json.loads(to_json(make_all_types_model(), {"cost": 0.68}))


def dump_with_checksum(document):
    """Return `document` as JSON with a recomputed checksum, as a faulty writer would save it."""
    content = {key: value for key, value in document.items() if key != "checksum"}
    canonical = json.dumps(content, separators=(",", ":"), sort_keys=True)
    return json.dumps(content | {"checksum": hashlib.sha256(canonical.encode()).hexdigest()})


def test_json_round_trip_is_exact():
    model, about = make_all_types_model(), {"cost": 0.68, "names": ["é", None]}
    serialized = to_json(model, about)
    loaded, loaded_about = from_json(serialized)
    assert loaded_about == about
    np.testing.assert_equal(
        loaded.predict(make_edge_case_rows()), model.predict(make_edge_case_rows())
    )
    assert to_json(loaded, about) == serialized == to_json(make_all_types_model(), about)


def test_special_floats_round_trip_in_strict_json():
    values = to_floats(5e-324, -0.0, NAN, 1.7976931348623157e308)
    serialized = to_json(
        Model({"y": Steps((make_number_column("x"),), to_floats(-INF, 0, INF), values, -INF)}), {}
    )
    json.loads(serialized, parse_constant=pytest.fail)
    steps = from_json(serialized)[0].outputs["y"]
    assert steps.values.tobytes() == values.tobytes()
    assert (steps.cuts.tolist(), steps.missing) == ([-INF, 0, INF], -INF)


def test_to_json_stores_shared_expressions_and_categories_once():
    code = make_text_column("code")
    total = make_sum(*((1, Lookup((code,), ("rare",), to_floats(value), 0, 0)) for value in (1, 2)))
    for _ in range(2000):
        total = make_sum((0.5, total), (0.5, total))
    serialized = to_json(Model({"y": total}), {})
    assert serialized.count("rare") == 1
    assert len(json.loads(serialized)["expressions"]) == 2004
    assert from_json(serialized)[0].predict(pl.DataFrame({"code": ["rare"]}))["y"] == [3]


def test_from_json_accepts_reformatted_file():
    indented = json.dumps(make_document(), indent=2, sort_keys=True, ensure_ascii=False)
    assert from_json(indented.replace("\n", "\r\n").encode("utf-8-sig"))[1] == {"cost": 0.68}


def test_from_json_rejects_newer_format():
    with pytest.raises(InputError, match=r"format 4, from a newer Breakeven \(9.0\).*Upgrade"):
        from_json(json.dumps({"format": 4, "version": "9.0"}))


@pytest.mark.parametrize("content", ["[]", "{}", '{"format": "1"}', "null"])
def test_from_json_rejects_unrelated_json(content):
    with pytest.raises(InputError, match="not a Breakeven model"):
        from_json(content)


@pytest.mark.parametrize(
    ("corrupt_text", "cause"),
    [
        (lambda serialized: serialized[: len(serialized) // 2], "cut short"),
        (lambda serialized: "", "cut short"),
        (lambda serialized: b"\x80\x04pickle", "not JSON"),
        (lambda serialized: "[" * 100_000, "not JSON"),
        (lambda serialized: serialized.replace("0.68", "0.5"), "changed after saving"),
        (lambda serialized: serialized.replace("0.68", "NaN"), "changed after saving"),
    ],
)
def test_from_json_rejects_corrupted_file(corrupt_text, cause):
    with pytest.raises(InputError, match=f"{cause}.*breakeven run"):
        from_json(corrupt_text(json.dumps(make_document())))


@pytest.mark.parametrize(
    ("tag", "field", "value", "cause"),
    [
        ("trees", "left", 99, "children that are among its nodes"),
        ("trees", "left", 0, "after its parent"),
        ("trees", "right", -1, "children that are among its nodes"),
        ("trees", "roots", 99, "roots that are among its nodes"),
        ("trees", "test_input", 3, "tests of its own inputs"),
        ("trees", "level_code", 99, "among the input's levels"),
        ("trees", "left", 2**40, "'left' of the wrong type"),
        ("sum", "inputs", 999, "do not come before it"),
        ("curve", "knots", 99.0, "rising order"),
        ("curve", "values", "1.5", "'values' of the wrong type"),
    ],
)
def test_from_json_names_violated_invariant(tag, field, value, cause):
    document = make_document()
    record = next(
        record for record in document["expressions"] if record["type"] == tag and record["inputs"]
    )
    record[field][0] = value
    with pytest.raises(InputError, match=cause):
        from_json(dump_with_checksum(document))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_mutated_file_is_rejected_or_scores():
    rng, rows, serialized = (
        np.random.default_rng(0),
        make_edge_case_rows(20),
        json.dumps(make_document()),
    )
    replacements = [-1, 0, 1, 2, 7, 10**6, 10**400, 0.5, None, True, "text", [], [[]], {}]
    rejected_count = 0
    for _ in range(600):
        document = json.loads(serialized)
        container, key = document, rng.choice(["expressions"] * 8 + ["levels", "outputs"])
        while isinstance(container[key], list | dict) and container[key] and rng.random() < 0.93:
            container = container[key]
            keys = list(container) if isinstance(container, dict) else range(len(container))
            key = keys[rng.integers(len(keys))]
        container[key] = replacements[rng.integers(len(replacements))]
        try:
            model, _ = from_json(dump_with_checksum(document))
        except InputError:
            rejected_count += 1
            continue
        if set(model.columns) <= set(rows.columns):
            assert all(len(scores) == 20 for scores in model.predict(rows).values())
    assert 300 < rejected_count < 600


def test_to_json_rejects_foreign_estimator_by_name():
    with pytest.raises(InputError, match="saved as JSON, because KNeighborsRegressor"):
        to_json(
            Model({"y": Foreign((make_number_column("x"),), "KNeighborsRegressor", np.ravel)}), {}
        )


def test_to_json_rejects_invalid_expression():
    with pytest.raises(ValueError, match="one more value than cuts"):
        to_json(Model({"y": Steps((make_number_column("x"),), to_floats(1), to_floats(1), 0)}), {})
