from itertools import combinations

import polars as pl
import pytest

from breakeven.fitted.tree_chart import MAX_TEXT_LINES, build_tree_chart

SCHEMA = {"node": pl.Int64, "parent": pl.Int64, "condition": pl.String, "label": pl.String}
UNBALANCED_TREE = [
    (1, None, None, "100 people"),
    (2, 1, "young", "60 people"),
    (4, 2, "new", "20 people\nContact\nsoon"),
    (5, 2, "lapsed", "40 people"),
    (3, 1, "old", "40 people"),
    (6, 3, "north", "10 people"),
    (7, 3, "south", None),
]


def compute_boxes(rows):
    """Return the boxes in the chart of the nodes `rows`, keyed by condition."""
    chart = build_tree_chart(pl.DataFrame(rows, SCHEMA, orient="row"))
    return {box["condition"]: box for box in chart.layer[1].data.values}


def test_tree_chart_boxes_do_not_overlap():
    boxes = compute_boxes(UNBALANCED_TREE)
    assert len(boxes) == len(UNBALANCED_TREE)
    for first, second in combinations(boxes.values(), 2):
        is_in_other_column = first["x2"] < second["x"] or second["x2"] < first["x"]
        assert is_in_other_column or first["y2"] < second["y"]


def test_tree_chart_centers_parent_to_the_left_of_its_children():
    boxes = compute_boxes(UNBALANCED_TREE)
    centers = {condition: (box["y"] + box["y2"]) / 2 for condition, box in boxes.items()}
    assert centers["Everyone"] == pytest.approx((centers["young"] + centers["old"]) / 2)
    assert boxes["Everyone"]["x2"] < boxes["young"]["x"] == boxes["old"]["x"]


def test_tree_chart_truncates_long_condition_and_keeps_it_for_the_tooltip():
    condition = "word " * 100
    heading = compute_boxes([(1, None, None, "all"), (2, 1, condition, "some")])[condition][
        "heading"
    ]
    assert len(heading) == MAX_TEXT_LINES
    assert heading[-1].endswith(" ...")


def test_tree_chart_rejects_two_roots():
    with pytest.raises(ValueError, match="one row with a null parent, not 2"):
        compute_boxes([(1, None, None, "first"), (2, None, None, "second")])
