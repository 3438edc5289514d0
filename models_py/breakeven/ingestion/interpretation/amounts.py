"""Infer `unit`, `refund`, `other_amounts` and `recipient`: how much money each row is."""

from collections.abc import Iterator
from functools import cache

from duckdb import DuckDBPyConnection
from sqlglot import exp

from breakeven.common.formatting import format_noun_count, format_rows
from breakeven.common.vocabulary import KEYWORDS
from breakeven.config.schema import TransactionsSection
from breakeven.features.expressions import parse_expression
from breakeven.ingestion.interpretation.amount_statistics import (
    MIN_MATCH_SHARE,
    AmountStatistics,
    NumericColumn,
)
from breakeven.ingestion.interpretation.findings import Finding, Question, Rule
from breakeven.ingestion.interpretation.source_profiles import (
    ExportProfile,
    LogProfile,
    find_profile_column,
)
from breakeven.ingestion.landing import find_column
from breakeven.ingestion.meaning.amounts import (
    MoneyKind,
    classify_money_header,
    has_cue,
    is_whole_header,
)
from breakeven.ingestion.meaning.statuses import LEXICON
from breakeven.ingestion.profiling import FileColumn, has_unit_mismatch

# Round amounts with at least this median may be in cents.
MIN_CENTS_MEDIAN = 1_000
MIN_ROUND_SHARE = 0.9
# Fewer rows with no amount than this are no evidence of a column for each fund.
MIN_UNPAID_ROWS = 20


def _build_rule(key: str, value: str, evidence: str) -> Rule:
    return Rule(("transactions", key), value, evidence)


def _build_action(column: NumericColumn, action: str, evidence: str) -> Rule:
    return Rule(("transactions", "other_amounts", column.name), action, evidence)


class _AmountReader:
    """Infers the keys that `section` lacks for the log's `columns`."""

    def __init__(
        self,
        statistics: AmountStatistics,
        section: TransactionsSection,
        columns: list[FileColumn],
        profile: ExportProfile | None,
    ) -> None:
        self._statistics, self._section, self._columns = statistics, section, columns
        self._measure_column = cache(statistics.measure_column)
        self._header = columns[0].file.header
        self._amount_names = [column.name for column in statistics.amount_columns]
        self._amount_kind = classify_money_header(section.amount)
        self._label = profile.label if profile else ""
        self._profile = profile.transactions if profile else LogProfile()
        self._is_profile_amount = self._is_profile_column(self._profile.amount, section.amount)
        written = section.other_amounts | ({section.refund: "refund"} if section.refund else {})
        # The action for each column that the campaign or the profile has settled.
        self._actions: dict[str | None, str] = {
            find_column(name, self._header): action for name, action in written.items()
        }
        self._kinds = {
            column: classify_money_header(column.name)
            for column in columns
            if {"expression"}.issuperset(column.roles)
            and column.name not in self._amount_names
            and not find_column(column.name, [section.campaign or ""])
        }

    def _is_profile_column(self, spellings: str | None, name: str) -> bool:
        return bool(find_profile_column(spellings, [name]))

    def _measure_columns(
        self, *kinds: MoneyKind | None, only_open: bool = False
    ) -> list[NumericColumn]:
        """Return the columns with a header of one of `kinds` that hold money.

        If `only_open`, omit those that have an action already.
        """
        columns = (
            column
            for column, kind in self._kinds.items()
            if kind in kinds and not (only_open and column.name in self._actions)
        )
        return list(filter(None, map(self._measure_column, columns)))

    def _build_question(self, column: NumericColumn, text: str, *answers: Rule) -> Question:
        return Question(
            f"{column.column.location} ({column.format_size()}): {text}",
            (*answers, _build_action(column, "ignore", "leave the amount as it is")),
        )

    def infer_recipient(self) -> Iterator[Finding]:
        """Yield the column that names the payer on a refund, whose sender is the user."""
        section, compute_share = self._section, self._statistics.compute_payer_share
        if section.recipient:
            return
        name = find_profile_column(self._profile.recipient, self._header)
        if name and self._is_profile_column(self._profile.id, section.id):
            yield _build_rule("recipient", name, f"who was paid a refund ({self._label})")
            return
        for column in self._kinds:
            is_named = has_cue("amount_recipient", column.name)
            if is_named and compute_share(column.name) > 0.5 > compute_share(section.id):
                evidence = f"on rows below zero, it names a payer and {section.id} does not"
                yield _build_rule("recipient", column.name, evidence)
                return

    def infer_unit(self) -> Iterator[Finding]:
        """Yield a rule or a question if the amount may be in cents."""
        statistics, names = self._statistics, self._amount_names
        literals = parse_expression(statistics.expression).find_all(exp.Literal)
        is_scaled = any(isinstance(literal.parent, exp.Mul | exp.Div) for literal in literals)
        is_profile_cents = self._is_profile_amount and self._profile.unit == "cents"
        if self._section.unit or is_scaled or (self._is_profile_amount and not is_profile_cents):
            return
        whole_currencies = self._profile.whole_currencies or KEYWORDS["currency_without_cents"]
        row_count, is_integer, round_share, median = statistics.measure_units(whole_currencies)
        if not row_count or has_cue("currency_without_cents_names", self._section.amount):
            return
        size = format_rows(statistics.row_count, statistics.total)
        cents_names = [
            column.name
            for column in self._columns
            if has_cue("amount_cents", column.name)
            and (column.name in names or self._measure_column(column))
        ]
        if is_profile_cents:
            yield _build_rule("unit", "cents", f"{size} as written ({self._label})")
            return
        if is_integer and any(is_whole_header("amount_cents", name) for name in names):
            yield _build_rule("unit", "cents", f"{size} as written; the header says so")
            return
        if set(names) & set(cents_names):
            reason = "the header may name a unit"
        elif is_integer and cents_names:
            reason = f"every amount is a whole number, and {cents_names[0]!r} may be in cents"
        elif is_integer and round_share >= MIN_ROUND_SHARE and median >= MIN_CENTS_MEDIAN:
            reason = "the amounts are large, round numbers"
        else:
            return
        yield Question(
            f"{statistics.amount_columns[-1].location} ({size}): {reason}. Are they in cents?",
            (
                _build_rule("unit", "cents", f"the median payment is {median / 100:,.2f}"),
                _build_rule("unit", "whole", f"the median payment is {median:,.2f}"),
            ),
        )

    def apply_profile(self) -> Iterator[Finding]:
        """Yield the profile's rules for the columns that hold money, and settle its other ones."""
        if not self._is_profile_amount:
            return
        entries: dict[str | None, str] = {self._profile.refund: "refund"}
        for spellings, action in (entries | self._profile.other_amounts).items():
            name = find_profile_column(spellings, self._header)
            column = next((column for column in self._kinds if column.name == name), None)
            if not column or name in self._actions or (action == "refund" and self._keeps_refunds):
                continue
            if action == "refund" and self._section.refund:
                continue
            numeric = self._measure_column(column) if action != "ignore" else None
            self._actions[name] = action if numeric else "ignore"
            if numeric:
                evidence = f"{numeric.format_size()} ({self._label})"
                yield (
                    _build_rule("refund", column.name, evidence)
                    if action == "refund"
                    else _build_action(numeric, action, evidence)
                )

    @property
    def _keeps_refunds(self) -> bool:
        return "statuses" in self._section.keep

    def _has_same_unit(self, name: str) -> bool:
        """Return whether the header `name` and the amount's agree on cents and on conversion."""
        return all(
            has_cue(topic, name) == has_cue(topic, self._section.amount)
            for topic in ("amount_cents", "currency_converted")
        )

    def _is_certain_refund(self, column: NumericColumn) -> bool:
        """Return whether both the header and the values of `column` are those of refunds."""
        if not self._has_same_unit(column.name):
            return False
        if is_whole_header("amount_debit", column.name):
            # A debit to somebody who never paid is an expense.
            return (
                self._amount_kind is MoneyKind.CREDIT
                and column.blank_rows + column.zero_rows == column.row_count
                and self._statistics.compute_payer_share(self._section.id, column)
                >= MIN_MATCH_SHARE
            )
        odd_rows = column.zero_rows + column.negative_rows + column.exceeding_rows
        return (
            is_whole_header("amount_refund", column.name)
            and odd_rows <= (1 - MIN_MATCH_SHARE) * column.row_count
            and (has_cue("amount_word", column.name) or not column.may_be_count)
        )

    def infer_refunds(self) -> Iterator[Finding]:
        """Yield a rule or a question for each column of refunds, debits or credits."""
        if self._keeps_refunds:
            return
        amount, kinds = self._section.amount, (MoneyKind.REFUND, MoneyKind.DEBIT, MoneyKind.CREDIT)
        columns = self._measure_columns(*kinds, only_open=True)
        # Of a refund in two currencies or units, only that in the amount's applies.
        if columns and any(
            self._has_same_unit(c.name) for c in self._measure_columns(MoneyKind.REFUND)
        ):
            columns = [
                column
                for column in columns
                if self._has_same_unit(column.name)
                or self._kinds[column.column] is not MoneyKind.REFUND
            ]
        is_key_free = "refund" not in self._actions.values()
        for column in columns:
            size, is_refund = column.format_size(), self._kinds[column.column] is MoneyKind.REFUND
            action = "subtract" if column.total > 0 else "add"
            identity = is_refund and self._find_identity([column])
            if identity and identity[1] * column.total < 0:
                yield _build_action(column, "ignore", f"{size}; {amount} is {identity[0]} less it")
            elif is_refund and has_cue("amount_net", amount) and not identity:
                yield _build_action(column, "ignore", f"{size}; {amount} is already net")
            elif is_key_free and len(columns) == 1 and self._is_certain_refund(column):
                yield _build_rule("refund", column.name, f"subtracted from the amount: {size}")
            else:
                meaning = "it is money paid back, to subtract"
                answers = [
                    _build_rule("refund", column.name, meaning)
                    if is_key_free and column is columns[0]
                    else _build_action(column, action, meaning)
                ]
                if self._kinds[column.column] is MoneyKind.CREDIT and action != "add":
                    answers.append(_build_action(column, "add", "it is more money received"))
                text = f"does it change the money received, which is read from {amount!r}?"
                if not self._has_same_unit(column.name):
                    text += " If its unit or currency differs, convert it in transactions.amount."
                yield self._build_question(column, text, *answers)

    def _find_identity(
        self, terms: list[NumericColumn]
    ) -> tuple[str, int, list[NumericColumn]] | None:
        totals = self._measure_columns(MoneyKind.AMOUNT, None)
        return self._statistics.find_identity(
            terms, totals, self._measure_columns(MoneyKind.CHARGE)
        )

    def infer_taxes(self) -> Iterator[Finding]:
        """Yield a rule or a question for each column of tax or tips that the amount may include."""
        amount = self._section.amount
        if not (columns := self._measure_columns(MoneyKind.TAX, only_open=True)):
            return
        identity = self._find_identity(self._measure_columns(MoneyKind.TAX))
        total, sign, terms = identity or ("", 0, [])
        # A column outside the identity may repeat one inside it.
        subtracted = {name for name, action in self._actions.items() if action == "subtract"}
        is_complete = subtracted <= {term.name for term in terms}
        for column in columns:
            is_term, size = column in terms, column.format_size()
            is_included = is_term and sign * column.total > 0
            action = "subtract" if column.total > 0 else "add"
            if is_included and is_complete and is_whole_header("amount_tax", column.name):
                yield _build_action(column, action, f"{size}; {amount} has it, and {total} has not")
            elif is_term and not is_included:
                yield _build_action(
                    column, "ignore", f"{size}; {total} has it, and {amount} has not"
                )
            elif is_included or not has_cue("amount_without_tax", amount):
                yield self._build_question(
                    column,
                    f"does {amount!r} include it? Tax and tips are not income.",
                    _build_action(column, action, "the amount includes it, so take it out"),
                )

    def _is_sparse(self, column: NumericColumn) -> bool:
        """Return whether `column` has money in under half of the rows that have an amount."""
        paid_rows = self._statistics.row_count - self._statistics.unpaid_rows
        return 2 * (column.row_count - column.blank_rows - column.zero_rows) < paid_rows

    def _is_complementary(self, column: NumericColumn) -> bool:
        """Return whether `column` has money twice as often in rows with no amount as in others."""
        statistics, unpaid_rows = self._statistics, column.blank_rows + column.zero_rows
        paid_share = (column.row_count - unpaid_rows) / max(
            statistics.row_count - statistics.unpaid_rows, 1
        )
        return unpaid_rows > 2 * paid_share * statistics.unpaid_rows

    def infer_funds(self) -> Iterator[Finding]:
        """Yield a rule or a question for each column of money that the amount may leave out."""
        statistics, amount = self._statistics, self._section.amount
        is_fund_amount = self._amount_kind is MoneyKind.FUND
        named_funds = self._measure_columns(MoneyKind.FUND)
        if not (is_fund_amount or named_funds or statistics.unpaid_rows):
            return
        kinds = (MoneyKind.FUND, MoneyKind.AMOUNT, None)
        if not (open_columns := self._measure_columns(*kinds, only_open=True)):
            return
        funds = [c for c in self._measure_columns(*kinds) if c in named_funds or self._is_sparse(c)]
        if funds and statistics.is_breakdown(funds):
            return
        fills_unpaid_rows = (
            bool(funds)
            and statistics.unpaid_rows >= MIN_UNPAID_ROWS
            and statistics.count_unpaid_rows(funds) >= MIN_MATCH_SHARE * statistics.unpaid_rows
        )
        for column in open_columns:
            unpaid_rows = format_noun_count(column.blank_rows + column.zero_rows, "row", "rows")
            if column not in funds:
                is_money = self._kinds[column.column] or has_cue("money", column.name)
                if is_money and column.blank_rows and statistics.count_dropped_rows(column):
                    yield self._build_question(
                        column,
                        f"it has money in {unpaid_rows} where {amount!r} has none. To count "
                        "those, name it in transactions.amount, alone or in coalesce().",
                    )
                continue
            is_complementary = self._is_complementary(column)
            is_certain = (
                is_fund_amount
                and (column in named_funds or (fills_unpaid_rows and is_complementary))
                and not LEXICON.has_cue(column.name, "exclusion")
                and not has_cue("amount_total", column.name)
                and not has_unit_mismatch(column.median, statistics.median)
            )
            if is_certain:
                yield _build_action(column, "add", f"another fund: {column.format_size()}")
            elif is_fund_amount or column in named_funds or column.blank_rows or is_complementary:
                yield self._build_question(
                    column,
                    f"is it money received, beside {amount!r}? That has none in {unpaid_rows} "
                    "of these.",
                    _build_action(column, "add", "it is more money received"),
                )


def infer_amount_findings(
    session: DuckDBPyConnection,
    section: TransactionsSection,
    columns: list[FileColumn],
    profile: ExportProfile | None,
) -> Iterator[Finding]:
    """Yield the rules and questions on the amounts in the log's `columns`, given `section`.

    `profile` is the source profile that the log matches. A column that `section` names, or that
    its `amount` reads, gets no finding.
    """
    statistics = AmountStatistics(session, section, columns)
    if statistics.amount_columns:
        reader = _AmountReader(statistics, section, columns, profile)
        yield from reader.infer_recipient()
        yield from reader.infer_unit()
        yield from reader.apply_profile()
        yield from reader.infer_refunds()
        yield from reader.infer_taxes()
        yield from reader.infer_funds()
    statistics.drop_table()
