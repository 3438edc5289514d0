import pytest

from breakeven.common.macros import load_macros
from breakeven.features.candidates import build_column_feature, parse_feature_library
from breakeven.features.phrases import BUILT_IN_PHRASES, build_phrase
from breakeven.features.recipe import COUNTED_ROWS_TABLE, LOG_TABLE, PEOPLE_TABLE


def build_profile_row(name, source, derivation, column=None, **overrides):
    """Return a row of `int_feature_profile`."""
    row = {"feature_name": name, "source": source, "derivation": derivation, "column_name": column}
    return row | {"form": "value", "kind": "number"} | overrides


def test_every_library_feature_has_phrase():
    libraries = load_macros().list_log_features(90, True), load_macros().list_contact_features()
    names = {feature.name for library in libraries for feature in parse_feature_library(library)}
    assert names == set(BUILT_IN_PHRASES)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (build_profile_row("log_frequency", LOG_TABLE, "log"), "has given X"),
        (build_profile_row("Age", PEOPLE_TABLE, "value", "Age"), "aged X"),
        (
            build_profile_row("zip", PEOPLE_TABLE, "value", "zip", form="prefix"),
            "zip starts with X",
        ),
        (build_profile_row("call_count", "call", "count"), "appears X in call"),
        (build_profile_row("call_fee_mean", "call", "mean", "fee"), "average fee in call is X"),
        (
            build_profile_row("days_since_first_call_day", "call", "days_first", "day"),
            "first day in call was X ago",
        ),
    ],
)
def test_phrase_describes_derivation(row, expected):
    assert build_phrase(row).fill_template("X") == expected


@pytest.mark.parametrize(
    ("name", "source", "library_key", "derivation", "expected"),
    [
        ("call_fund_dogs_count", "call", "level", "level", "Fund is Dogs X in call"),
        (
            "log_fund_dogs_share",
            COUNTED_ROWS_TABLE,
            "share",
            "rows",
            "Fund is Dogs for X of their gifts",
        ),
    ],
)
def test_phrase_names_counted_category(name, source, library_key, derivation, expected):
    expression = build_column_feature(name, source, library_key, "Fund", "DOGS").expression
    row = build_profile_row(name, source, derivation, expression=expression)
    assert build_phrase(row).fill_template("X") == expected


def test_custom_feature_named_like_category_share_has_default_phrase():
    expression = """count(*) filter (where upper("Fund") <> 'DOGS') / count(*)"""
    row = build_profile_row("log_other_share", COUNTED_ROWS_TABLE, "rows", expression=expression)
    assert build_phrase(row).fill_template("X") == "log other share is X"
