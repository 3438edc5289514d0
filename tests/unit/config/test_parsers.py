from datetime import date

import pytest

from breakeven.config import parsers


@pytest.mark.parametrize(
    ("parse", "value", "expected"),
    [
        (parsers.parse_duration, "45", 45),
        (parsers.parse_duration, "6 Months", 182),
        (parsers.parse_duration, "3 years", 1095),
        (parsers.parse_date_or_column, "2026-03-31", date(2026, 3, 31)),
        (parsers.parse_date_or_column, "2026 mailed", "2026 mailed"),
        (parsers.parse_cost, {" Letter ": "85p"}, {"Letter": 0.85}),
        (parsers.parse_separator, "TAB", "\t"),
        (parsers.validate_column_type, "%y%m", "%y%m"),
    ],
)
def test_parser_converts_valid_value(parse, value, expected):
    assert parse(value) == expected


@pytest.mark.parametrize(
    ("parse", "value", "message"),
    [
        (parsers.parse_price, "postage", "plain number"),
        (parsers.parse_cost, {"Letter": "1", "letter": "2"}, "two prices"),
        (parsers.parse_separator, "||", "one character"),
        (parsers.validate_column_type, "%Q", "not a date format"),
        (parsers.validate_ask_multiples, [1, 3, 2], "three rising multiples"),
    ],
)
def test_parser_rejects_invalid_value(parse, value, message):
    with pytest.raises(ValueError, match=message):
        parse(value)


def test_parse_estimator_choice_types_hyperparameters():
    value = {"cart": {"cp": ["1e-3", "cv"], "max_depth": "4"}}
    assert parsers.parse_estimator_choice(value, ["cart"]) == {
        "name": "cart",
        "settings": {"cp": [0.001, "cv"], "max_depth": 4},
    }


@pytest.mark.parametrize(
    ("value", "expected"),
    [("april", "1 April"), ("07", "1 July"), (10, "1 October"), ("Apr 6th", "6 April")],
)
def test_year_start_is_normalized(value, expected):
    assert parsers.parse_year_start(value) == expected
    assert parsers.parse_year_start(expected) == expected


@pytest.mark.parametrize("value", ["06-04", "6/4", "29 February", "0 May", "13", "", ["May"]])
def test_ambiguous_or_impossible_year_start_is_rejected(value):
    with pytest.raises(ValueError, match="such as 6 April"):
        parsers.parse_year_start(value)
