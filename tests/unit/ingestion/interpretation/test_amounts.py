"""The findings on a log's amounts, and the amounts that their rules compile to."""

import numpy as np
import polars as pl
import pytest

from breakeven.common.macros import quote_identifier
from breakeven.config.schema import TransactionsSection
from breakeven.errors import InputError
from breakeven.features.recipe import TransactionLogSpec
from breakeven.ingestion.interpretation.amounts import infer_amount_findings
from breakeven.ingestion.interpretation.findings import Question, apply_rules
from breakeven.ingestion.interpretation.source_profiles import match_profile
from breakeven.ingestion.landing import drop_landed_views
from breakeven.ingestion.profiling import FileColumn, profile_columns
from breakeven.ingestion.rules.amounts import apply_amount_keys
from breakeven.ingestion.rules.transactions import build_rows_query

ROW = np.arange(120)
GIFTS = 10.0 + 5 * (ROW * 7 % 11)
CENTS = (100 * GIFTS).astype(int)
REFUNDS = np.where(ROW % 9 == 0, 7.5, 0)
TAXES = np.round(GIFTS * 0.08, 2)
TIPS = np.where(ROW % 4 == 0, 2.5, 0)


def blank_unless(condition, values):
    return pl.Series(np.where(condition, values, np.nan)).fill_nan(None)


@pytest.fixture
def interpret_log(session, land_file):
    """A function that returns the inferred keys, the questions and the classified rows of a log.

    The first of `values` is the amount, unless `keys` state another.
    """

    def interpret_values(values, csv_options=None, **keys):
        table = pl.DataFrame({"who": ROW % 30, "day": "2025-01-01"} | values).with_columns(
            day=pl.date(2025, 1, 1) + pl.duration(days=pl.int_range(pl.len()))
        )
        drop_landed_views(session)
        file = land_file("transactions", table.write_csv(**csv_options or {}))
        name = next(iter(values))
        keys = {"file": "log.csv", "id": "who", "date": "day", "amount": name} | keys
        columns = {header: FileColumn(file, header) for header in file.header}
        columns["who"].assign_role("id", "text")
        columns["day"].assign_role("date", "date")
        columns[name].assign_role("amount", "number")
        if "currency" in keys:
            columns["currency"].assign_role("currency", "text")
        columns = list(columns.values())
        profile_columns(session, [column for column in columns if column.roles])
        section = TransactionsSection.model_validate(keys)
        findings = list(
            infer_amount_findings(session, section, columns, match_profile(file.header))
        )
        inferred = apply_rules({"transactions": {}}, findings)["transactions"]
        section = TransactionsSection.model_validate(
            apply_rules({"transactions": keys}, findings)["transactions"]
        )
        amount = quote_identifier(name) if section.amount == name else section.amount
        log = TransactionLogSpec(
            id_column="who", date_column="day", order_column=None, amount=amount, where="true"
        )
        query = build_rows_query(
            session, apply_amount_keys(session, log, section, columns), columns
        )
        rows = session.sql(
            f"select id, amount::double as amount from ({query}) order by __row"
        ).pl()
        return inferred, [f for f in findings if isinstance(f, Question)], rows

    return interpret_values


def assert_amounts(result, expected):
    _, questions, rows = result
    assert not questions
    np.testing.assert_allclose(rows["amount"].to_numpy(), expected, atol=1e-6)


@pytest.mark.parametrize("header", ["amount_cents", "Amount (pence)", "Montant en centimes"])
def test_header_in_cents_divides_amount(interpret_log, header):
    assert_amounts(interpret_log({header: CENTS}), GIFTS)


@pytest.mark.parametrize(
    "values", [{"Amount": CENTS}, {"Amount": CENTS + ROW, "fee_cents": ROW}, {"Betrag ct": CENTS}]
)
def test_possible_cents_are_asked(interpret_log, values):
    _, [question], _ = interpret_log(values)
    assert "cents" in question.text
    assert [answer.value for answer in question.answers] == ["cents", "whole"]


def test_yen_and_answered_units_are_not_asked(interpret_log):
    assert_amounts(interpret_log({"Amount": CENTS, "Currency": "jpy"}), CENTS)
    assert_amounts(interpret_log({"Amount": CENTS}, unit="whole"), CENTS)
    assert_amounts(interpret_log({"amount_cents": CENTS}, amount="amount_cents / 100"), GIFTS)


def test_profile_in_cents_leaves_yen_whole(interpret_log):
    is_yen = ROW % 2 == 0
    values = {"amount": CENTS, "amount_refunded": (100 * REFUNDS).astype(int)}
    values |= dict.fromkeys(("captured", "paid", "created"), "true")
    values["currency"] = np.where(is_yen, "jpy", "usd")
    result = interpret_log(
        values, currency={"column": "currency", "rates": {"USD": 1, "JPY": 0.01}}
    )
    assert_amounts(result, (GIFTS - REFUNDS) * np.where(is_yen, 100, 1))


@pytest.mark.parametrize(("header", "sign"), [("Amount Refunded", 1), ("Erstattungsbetrag", -1)])
def test_refund_is_subtracted_whatever_its_sign(interpret_log, header, sign):
    csv_options = {"separator": ";", "decimal_comma": True}
    result = interpret_log({"Amount": GIFTS, header: sign * REFUNDS}, csv_options)
    assert_amounts(result, GIFTS - REFUNDS)


def test_refund_ids_dates_counts_flags_and_zeros_are_no_amounts(interpret_log):
    is_refunded = REFUNDS > 0
    values = {
        "Amount": GIFTS.astype(int),
        "Refund ID": blank_unless(is_refunded, ROW + 9000),
        "Refunded On": blank_unless(is_refunded, 20250301),
        "Refund Count": 2 * is_refunded,
        "Refunded": 1 * is_refunded,
        "Tax": 0.0,
        "Minor": ROW % 2,
    }
    assert interpret_log(values)[:2] == ({}, [])


def test_converted_amount_takes_converted_refund(interpret_log):
    values = {"Converted Amount": GIFTS, "Refund": 2 * REFUNDS, "Converted Refund": REFUNDS}
    assert_amounts(interpret_log(values), GIFTS - REFUNDS)


@pytest.mark.parametrize(
    "values", [{"Net Amount": GIFTS}, {"Amount": GIFTS, "Gross": GIFTS + REFUNDS}]
)
def test_net_amount_takes_no_refund(interpret_log, values):
    assert_amounts(interpret_log(values | {"Refund": REFUNDS}), GIFTS)


@pytest.mark.parametrize(
    ("header", "values"),
    [("Chargeback Loss", REFUNDS), ("Refund", 1000 * REFUNDS), ("VAT", TAXES), ("Debit", REFUNDS)],
)
def test_doubtful_column_is_asked_until_answered(interpret_log, header, values):
    log = {"Amount": GIFTS, header: values}
    inferred, [question], _ = interpret_log(log)
    assert not inferred
    size = f"{np.count_nonzero(values)} rows, {values.sum():,.2f}"
    assert f"transactions_0.csv, column {header!r} ({size})" in question.text
    for answer, expected in zip(question.answers, (GIFTS - values, GIFTS), strict=True):
        assert_amounts(interpret_log(log, **apply_rules({}, [answer])["transactions"]), expected)


def test_debits_are_subtracted_only_if_paid_to_payers(interpret_log):
    is_debit = ROW >= 110
    values = {"Haben": blank_unless(~is_debit, GIFTS), "Soll": blank_unless(is_debit, GIFTS)}
    assert_amounts(interpret_log(values), np.where(is_debit, -GIFTS, GIFTS))
    assert len(interpret_log(values | {"who": np.where(is_debit, 99, ROW % 30)})[1]) == 1


def test_tax_and_tips_are_subtracted_from_total_that_includes_them(interpret_log):
    total = np.round(GIFTS + TAXES + TIPS + 3, 2)
    others = {"Tax": TAXES, "Tip": TIPS, "Shipping": 3.0}
    assert_amounts(interpret_log({"Total": total, "Goods": GIFTS} | others), GIFTS + 3)
    assert_amounts(interpret_log({"Goods": GIFTS, "Total": total} | others), GIFTS)


def test_repeated_tax_column_is_not_subtracted_twice(interpret_log):
    values = {"Total": np.round(GIFTS + TAXES, 2), "Goods": GIFTS, "Tax": TAXES, "VAT": TAXES}
    inferred, questions, _ = interpret_log(values, other_amounts={"VAT": "subtract"})
    assert (inferred, len(questions)) == ({}, 1)


def test_full_refund_with_tax_nets_to_zero(interpret_log):
    total, is_refunded = np.round(GIFTS + TAXES, 2), ROW % 9 == 0
    values = {"Total": total, "Goods": GIFTS, "Tax": TAXES, "Refund": total * is_refunded}
    assert_amounts(interpret_log(values), GIFTS * ~is_refunded)


def test_fund_columns_are_added(interpret_log):
    funds = {
        name: blank_unless(condition, GIFTS)
        for name, condition in (
            ("General Fund", ROW % 4 < 2),
            ("Building Fund", (ROW % 4 == 2) | (ROW == 0)),
            ("Youth Camp", ROW % 4 == 3),
        )
    }
    expected = GIFTS * np.where(ROW == 0, 2, 1)
    assert_amounts(interpret_log(funds), expected)
    assert_amounts(interpret_log({"Total": expected} | funds), expected)


@pytest.mark.parametrize("other", [blank_unless(ROW < 3, GIFTS), GIFTS])
def test_money_in_rows_with_blank_amount_is_asked(interpret_log, other):
    _, [question], _ = interpret_log({"Amount": blank_unless(ROW >= 3, GIFTS), "Value": other})
    assert "in 3 rows" in question.text


def test_recipient_is_payer_on_refund(interpret_log):
    is_refund, payers = ROW >= 110, ROW % 30
    values = {
        "Brutto": np.where(is_refund, -GIFTS, GIFTS),
        "who": np.where(is_refund, 99, payers),
        "Empfänger": np.where(is_refund, payers, 99),
    }
    assert interpret_log(values)[2]["id"].to_list() == list(map(str, payers))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"refund": "Refnud"}, "transactions.refund: .* has no column 'Refnud'"),
        ({"other_amounts": {"Tip": "ignore"}}, "transactions.other_amounts: .* no column 'Tip'"),
        ({"other_amounts": {"amount": "add"}}, "already reads the column 'Amount'"),
        ({"refund": "Note"}, "column 'Note', row 2"),
    ],
)
def test_invalid_key_raises_input_error(interpret_log, keys, message):
    with pytest.raises(InputError, match=message):
        interpret_log({"Amount": GIFTS, "Note": "text"}, **keys)
