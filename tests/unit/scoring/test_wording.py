import numpy as np
import polars as pl
import pytest

from breakeven import CartRegressor
from breakeven.common.formatting import MoneyFormatter
from breakeven.features.phrases import BUILT_IN_PHRASES, build_phrase
from breakeven.fitted.rules import describe_nodes
from breakeven.scoring.wording import (
    PhraseConditionFormatter,
    build_reason_formatter,
    format_quantity,
)


def build_column_phrase(name, derivation="value", kind="number"):
    feature = {"feature_name": name, "column_name": name, "source": "history", "form": "value"}
    return build_phrase(feature | {"derivation": derivation, "kind": kind})


@pytest.mark.parametrize(
    ("value", "unit", "expected"),
    [
        (1, "days", "1 day"),
        (59, "days", "59 days"),
        (60, "days", "2 months"),
        (900, "days", "2.5 years"),
        (3900, "days", "11 years"),
        (2.5, "money", "£2.50"),
        (12.4, "money", "£12"),
        (1, "times", "once"),
        (0.256, "share", "26%"),
        (0, "presence", "not there"),
        (2199, "number", "2199"),
        (2200, "number", "2,200"),
    ],
)
def test_format_quantity_rounds_for_unit(value, unit, expected):
    assert format_quantity(value, unit, MoneyFormatter("£")) == expected


def test_reason_for_uninterpretable_feature_compares_with_median():
    values = pl.Series("log_decayed_total_60_days", [1.0, 2.0, 9.0, None])
    format_reasons = build_reason_formatter(
        BUILT_IN_PHRASES, MoneyFormatter("£"), values.to_frame()
    )
    assert format_reasons(values).to_list() == [
        "gave less than most in recent months",
        "gave more than most in recent months",
        "gave more than most in recent months",
        "has never given",
    ]


@pytest.mark.parametrize(
    ("phrase", "value", "expected"),
    [
        (BUILT_IN_PHRASES["log_count_365_days"], 3.0, "gave 3 times in the last year"),
        (BUILT_IN_PHRASES["log_recency_days"], 430.0, "last gave 14 months ago"),
        (BUILT_IN_PHRASES["log_recency_days"], None, "has never given"),
        (BUILT_IN_PHRASES["log_mean_amount"], 1234.567, "gives £1,235 on average"),
        (build_column_phrase("Birth_Date", "days"), 30831.0, "aged 84"),
        (build_column_phrase("Renewal", "days"), -40.0, "Renewal is in 40 days"),
        (build_column_phrase("spouse_dob", "days"), 30831.0, "spouse dob was 84 years ago"),
        (build_column_phrase("gift_count"), 12.0, "gift count is 12"),
        (build_column_phrase("joined_{}_{0}"), 1987.0, "joined {} {0} is 1987"),
        (build_column_phrase("ratio"), 0.04567, "ratio is 0.046"),
    ],
)
def test_reason_formats_value_in_unit_of_phrase(phrase, value, expected):
    values = pl.Series("x", [value], pl.Float64)
    assert (
        build_reason_formatter({"x": phrase}, MoneyFormatter("£"), values.to_frame())(values).item()
        == expected
    )


@pytest.mark.parametrize(
    ("name", "low", "high", "expected"),
    [
        ("log_last_amount", 19.5, np.inf, "last gave at least £20"),
        ("log_last_amount", -np.inf, 75, "last gave under £100"),
        ("log_frequency", 1.5, 3.5, "has given at least twice but at most 3 times"),
        ("log_frequency", 1.5, 2.5, "has given twice"),
    ],
)
def test_rounded_threshold_preserves_partition(name, low, high, expected):
    data = pl.DataFrame({"log_last_amount": [19.0, 20, 50, 100], "log_frequency": [1.0, 2, 3, 4]})
    assert (
        PhraseConditionFormatter(BUILT_IN_PHRASES, MoneyFormatter("£"), data).format_interval(
            name, low, high
        )
        == expected
    )


@pytest.mark.parametrize(
    ("phrase", "values", "expected"),
    [
        (
            build_column_phrase("gift"),
            [12.25, 12.5],
            ("gift is under £12.50", "gift is at least £12.50"),
        ),
        (build_column_phrase("x"), [10.1, 10.4], ("x is under 10.4", "x is at least 10.4")),
        (
            build_column_phrase("x"),
            [202301, 202306],
            ("x is under 202,306", "x is at least 202,306"),
        ),
        (build_column_phrase("x"), [-5, 0, 8], ("x is under 8", "x is at least 8")),
        (
            build_column_phrase("due", "days"),
            [-95, -90],
            ("due is later than 3 months ahead", "due is no later than 3 months ahead"),
        ),
    ],
)
def test_conditions_hold_on_both_sides_of_threshold(phrase, values, expected):
    formatter = PhraseConditionFormatter(
        {"x": phrase}, MoneyFormatter("£"), pl.DataFrame({"x": values})
    )
    threshold = np.mean(values[-2:])
    assert (
        formatter.format_interval("x", -np.inf, threshold),
        formatter.format_interval("x", threshold, np.inf),
    ) == expected


@pytest.mark.parametrize(("rows_at_threshold", "expected"), [(5, "£250"), (50, "£249")])
def test_threshold_has_two_significant_figures_unless_many_rows_would_move(
    rows_at_threshold, expected
):
    data = pl.DataFrame({"x": [*range(1000), *[249] * rows_at_threshold]})
    formatter = PhraseConditionFormatter(
        {"x": build_column_phrase("gift")}, MoneyFormatter("£"), data
    )
    assert formatter.format_interval("x", 248.5, np.inf) == f"gift is at least {expected}"
    assert formatter.format_interval("x", -np.inf, 248.5) == f"gift is under {expected}"


def test_rounding_preserves_small_group_and_exact_count_bounds():
    gifts = pl.DataFrame({"x": [10] * 2000 + [1250] * 50 + [1260] * 15})
    formatter = PhraseConditionFormatter(
        {"x": build_column_phrase("gift")}, MoneyFormatter("£"), gifts
    )
    assert formatter.format_interval("x", 1255, np.inf) == "gift is at least £1,260"
    formatter = PhraseConditionFormatter(
        BUILT_IN_PHRASES, MoneyFormatter("£"), pl.DataFrame({"log_frequency": range(1000)})
    )
    actual = formatter.format_interval("log_frequency", 245.5, 248.5)
    assert actual == "has given at least 246 times but at most 248 times"


def test_rare_category_is_not_named():
    data = pl.DataFrame({"town": ["Leeds"] * 30 + ["York"] * 30 + ["Rum"] * 9 + ["Eigg"] * 2})
    tree = CartRegressor(max_depth=1).fit(data, data["town"] == "York").tree_
    formatter = PhraseConditionFormatter(
        {"town": build_column_phrase("town", kind="text")}, MoneyFormatter("£"), data
    )
    rules = set(describe_nodes(tree, [], formatter).filter("is_leaf")["rule"])
    assert rules == {"town is York", "town is (rare value) or Leeds"}
