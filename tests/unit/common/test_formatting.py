from datetime import date

import pytest

from breakeven.common.formatting import (
    MoneyFormatter,
    format_count,
    format_date,
    format_noun_count,
    format_percent,
    quote_name,
    sanitize_text,
)


@pytest.mark.parametrize(
    ("currency", "value", "digits", "expected"),
    [
        ("$", -1234.6, 0, "-$1,235"),
        ("£", -0.2, 0, "£0"),
        ("CHF", 0.68, 2, "CHF\u00a00.68"),
        ("$", None, 0, ""),
    ],
)
def test_money_formatter_writes_sign_then_currency(currency, value, digits, expected):
    assert MoneyFormatter(currency)(value, digits) == expected


def test_money_formatter_rounds_tie_regardless_of_floating_point_error():
    money = MoneyFormatter("$")
    assert money(2.5 + 1e-12) == money(2.5 - 1e-12)


@pytest.mark.parametrize(("value", "expected"), [(0, "$0.00"), (0.004, "$0.0040"), (1.1, "$1.10")])
def test_format_per_person_shows_fractions_of_a_cent(value, expected):
    assert MoneyFormatter("$").format_per_person(value) == expected


def test_format_range_uses_whole_units():
    assert MoneyFormatter("£").format_range(-10.2, 1999.9) == "-£10 to £2,000"


def test_sanitize_text_keeps_every_script_and_escapes_control_characters():
    assert sanitize_text("Größe 年齢 می\u200cشود") == "Größe 年齢 می\u200cشود"
    assert sanitize_text("a\u202eb\x9bc\r") == "a\\u202eb\\x9bc\\r"


def test_sanitize_text_truncates_long_text():
    assert len(sanitize_text("x" * 1000)) == 120
    assert sanitize_text("abcdefgh", 6) == "abc..."


def test_quote_name_sanitizes_text():
    assert quote_name("a\tb\n") == "'a b\\n'"


def test_number_formats_have_no_negative_zero():
    assert format_count(-0.2) == "0"
    assert format_percent(-0.0001, 1) == "0.0%"


def test_format_percent_is_empty_for_none():
    assert format_percent(None) == ""


@pytest.mark.parametrize(
    ("value", "expected"), [(0, "0 people"), (1.2, "1 person"), (1500, "1,500 people")]
)
def test_format_noun_count_agrees_with_rounded_value(value, expected):
    assert format_noun_count(value) == expected


def test_format_date_has_no_leading_zero():
    assert format_date(date(2026, 3, 5)) == "5 March 2026"
