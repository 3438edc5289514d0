import pytest

from breakeven.common.formatting import MoneyFormatter
from breakeven.report.messages.notes import format_drift_note, format_note, format_redacted_note


@pytest.mark.parametrize(
    ("amount", "currency", "expected"),
    [
        (1234.5, "$", "$1,234.50"),
        (1234.5, "CHF", "CHF\u00a01,234.50"),
        (0.125, "$", "$0.12"),
        (-0.005, "$", "-$0.01"),
        (-0.004, "$", "$0.00"),
        (1.0, "{}", "{}1.00"),
    ],
)
def test_amount_has_a_sign_a_currency_and_two_decimals(amount, currency, expected):
    note = format_note(
        "used_transactions", {"row_count": 1000, "amount": amount}, MoneyFormatter(currency)
    )
    assert note == f"Counted: 1,000 rows, {expected}."


@pytest.mark.parametrize(
    ("campaigns", "expected"), [("abcd", "'a', 'b', 'c', 'd'"), ("abcde", "5 campaigns")]
)
def test_more_than_four_campaigns_are_counted_instead_of_listed(campaigns, expected):
    parameters = {"contact_count": 2000, "response_count": 30, "campaigns": list(campaigns)}
    assert format_note("used_campaigns", parameters, MoneyFormatter("$")) == (
        f"Learned from: 2,000 contacts, of which 30 responded, in {expected}."
    )


@pytest.mark.parametrize(
    ("feature_names", "expected"),
    [
        ("a", "one column: a"),
        ("abcde", "5 columns: a, b, c, d, e"),
        ("abcdef", "6 columns: a, b, c, d, e and more"),
    ],
)
def test_drift_note_counts_all_features_and_lists_five(feature_names, expected):
    assert format_drift_note(list(feature_names), "the history") == (
        f"The audience differs markedly from the history in {expected}."
    )


@pytest.mark.parametrize(
    ("code", "parameters"),
    [
        ("excluded_gift", {"amount": 4711, "id": "4711", "date": "4711-01-01"}),
        ("capped_gift", {"amount": 4711, "id": "4711", "usual_amount": 5}),
        ("rows_after_log_end", {"log_end": "2025-01-01", "last_date": "4711-01-01"}),
        ("campaign_without_date", {"campaign": "4711", "contact_count": 9}),
        ("ingestion_message", {"message": "a.csv, column 'b': read '4711', 'x' as missing."}),
        ("ingestion_message", {"message": "a.csv: Skipped row 9, below the table: '4711'."}),
    ],
)
def test_redacted_note_omits_data_of_one_person(code, parameters):
    assert "4711" in format_note(code, parameters, MoneyFormatter("$"))
    assert "711" not in format_redacted_note(code, parameters, MoneyFormatter("$"))
