import numpy as np
import polars as pl
import pytest

from breakeven.fitted import Fill, Lookup, Model, Substring
from breakeven.fitted.expressions import encode_categories
from tests.unit.fitted.graphs import (
    make_all_types_model,
    make_edge_case_rows,
    make_sum,
    make_text_column,
    to_floats,
)


def test_lookups_of_one_text_keep_separate_categories():
    first = Lookup((make_text_column("t"),), ("a", "b"), to_floats(1, 2), 3, 4)
    second = Lookup((make_text_column("t"),), ("c", "a"), to_floats(10, 20), 30, 40)
    frame = pl.DataFrame({"t": ["a", "b", "c", "d", None]})
    actual = Model({"y": make_sum((1, first), (1, second))}).predict(frame)["y"]
    assert actual.tolist() == [21, 32, 13, 33, 44]
    assert encode_categories(frame["t"], ("c", "a")).tolist() == [1, 2, 0, 2, -1]


@pytest.mark.parametrize("texts", [["xab", None, "xbb", "x", "xab"], [None, None]])
def test_nested_and_filled_substrings_are_evaluated(texts):
    suffix = Substring((make_text_column("t"),), 1, 2)
    sources = (
        suffix,
        Substring((suffix,), 0, 1),
        Fill((Substring((make_text_column("t"),), 1, 1), make_text_column("u"))),
    )
    outputs = {
        str(index): Lookup((source,), ("a", "ab", ""), to_floats(1, 2, 3), 4, 5)
        for index, source in enumerate(sources)
    }
    actual = Model(outputs).predict(pl.DataFrame({"t": texts}).with_columns(u=pl.lit("a")))
    expected = {"xab": (2, 1, 1), None: (5, 5, 1), "xbb": (4, 4, 4), "x": (3, 3, 3)}
    assert list(zip(*actual.values(), strict=True)) == [expected[value] for value in texts]


def test_scores_do_not_depend_on_batch_size(monkeypatch):
    model, frame = make_all_types_model(), make_edge_case_rows()
    expected = model.predict(frame)
    monkeypatch.setattr("breakeven.fitted.scoring.MAX_BATCH_ROWS", 77)
    for name, scores in model.predict(frame).items():
        np.testing.assert_allclose(scores, expected[name], rtol=1e-14)
    assert model.predict(frame.head(0), "p")["p"].shape == (0,)
