"""Combine the inferred files and columns into the keys of a `campaign.yml`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from breakeven.common.formatting import format_rows
from breakeven.common.macros import quote_identifier
from breakeven.common.vocabulary import matches_keyword
from breakeven.errors import InputError
from breakeven.ingestion.campaign_inference.contacts import InferredContacts, find_contacts
from breakeven.ingestion.campaign_inference.currency import find_currency, parse_currency
from breakeven.ingestion.campaign_inference.histories import InferredHistory, find_history
from breakeven.ingestion.campaign_inference.joins import (
    InferredJoin,
    find_address_columns,
    find_household_column,
    find_joins,
    select_undated_selections,
)
from breakeven.ingestion.campaign_inference.logs import (
    BY_NAME,
    InferredLog,
    find_log,
    find_log_span,
    rank_person_column,
)
from breakeven.ingestion.campaign_inference.shops import Assumption, list_assumptions
from breakeven.ingestion.campaign_inference.suppression_files import (
    find_id_column,
    select_suppression_files,
)
from breakeven.ingestion.campaign_inference.tables import ProfiledTable, get_date_range, is_unique
from breakeven.ingestion.interpretation.campaign_text import format_value
from breakeven.ingestion.interpretation.findings import LIST_ITEM, Finding, Remark, Rule
from breakeven.ingestion.landing import find_column, normalize_column_name
from breakeven.ingestion.point_in_time import DBT_VALID_FROM, DBT_VALID_TO
from breakeven.ingestion.profiling import FileColumn

WINDOW_DAYS = 90
MAX_CANDIDATES = 8
ONE_DAY = timedelta(1)
CONTACT_KEY_REASONS = {
    "id": "who was contacted",
    "date": "when it went out",
    "campaign": "the campaign's code",
    "cost": "what one contact cost",
    "offer": "what was sent",
}


def _build_guess(key_path: str, value: object, reason: str) -> Rule:
    """Return the rule that sets the dot-separated `key_path` to `value`, marked as a guess."""
    return Rule(tuple(key_path.split(".")), _to_names(value), f"guess: {reason}")


def _to_names(value: Any) -> Any:
    """Return `value` with each column replaced by its name, and each other scalar as text."""
    if isinstance(value, list):
        return [_to_names(item) for item in value]
    if isinstance(value, dict):
        return {key: _to_names(item) for key, item in value.items()}
    return value.name if isinstance(value, FileColumn) else str(value)


def _format_value(value: object) -> str:
    return format_value(_to_names(value))


def _find_history_and_log(
    tables: list[ProfiledTable],
) -> tuple[InferredHistory | None, InferredLog | None]:
    log = find_log(tables)
    if log and not log.is_confirmed:
        # Beside a past campaign, a doubtful log is a table to join, or is that campaign itself.
        history = find_history(tables, is_beside_log=False)
        if history and history.has_outcome:
            return history, None
    remaining = [table for table in tables if not log or table not in log.files]
    return find_history(remaining, is_beside_log=bool(log)), log


@dataclass(frozen=True)
class InferredCampaign:
    """The keys of a campaign and its open `questions`. Only `as_of` depends on the log's span."""

    input_findings: list[Finding]
    build_as_of_findings: Callable[[list[date]], Iterator[Finding]]
    other_findings: list[Finding]
    # The first and last date of all the log's rows, or empty if there is no log.
    row_span: list[date]
    questions: list[str]
    assumptions: list[Assumption]

    def list_findings(self, log_span: list[date] | None = None) -> list[Finding]:
        """Return the keys in order. `log_span` is the first and last date of the money received."""
        as_of_findings = self.build_as_of_findings(log_span or self.row_span)
        return [*self.input_findings, *as_of_findings, *self.other_findings]


def infer_campaign(
    tables: list[ProfiledTable], cost: float | None, cost_text: str, send_date: date | None
) -> InferredCampaign:
    """Return a campaign that uses as many `tables` as possible.

    `cost` is the cost of one contact, and `cost_text` is that cost as the user wrote it, with any
    currency. `send_date` is the date of the coming campaign.
    """
    tables = [table for table in tables if table.columns]
    suppression_files = select_suppression_files(tables)
    tables = [table for table in tables if table not in suppression_files]
    # A dbt snapshot repeats people with dates, as a log does, but it is a table to join.
    main_tables = [table for table in tables if not table.is_snapshot] or tables
    history, log = _find_history_and_log(main_tables)
    input_findings: list[Finding] = [
        Remark("Written by `breakeven init`. Check every line that is marked as a guess.")
    ]
    if history:
        people, person, audience = history.table, history.table.id, history.audience
        input_findings += _build_history_findings(history)
    elif log:
        people = next(file for file in log.files if file.file is log.id.file)
        people, person, audience = replace(people, columns=[log.id]), log.id, None
    else:
        raise InputError("None of these files has any rows. Name a past campaign, or a log.")
    used_tables = [people, audience, *(log.files if log else [])]
    contacts = (
        find_contacts([t for t in main_tables if t not in used_tables], log)
        if log and not history
        else None
    )
    if log:
        input_findings += _build_transactions_findings(log, contacts)
    if contacts:
        input_findings += _build_contacts_findings(contacts)
        used_tables += [*contacts.files, contacts.calendar]
    findings = list(_build_prices_findings(history, log, cost, parse_currency(cost_text)))

    others = [table for table in tables if table not in used_tables]
    joins = find_joins(people, person, others, has_contacts=bool(contacts))
    is_dated = not history or bool(history.sent_date_column)
    findings += _build_joins_findings(joins, others, is_dated)
    findings += _build_suppress_findings(suppression_files, people, person)
    if audience or log:
        findings += _build_list_columns_findings(audience, person, joins)
    used_columns = [
        c for table in tables if not log or table not in log.files for c in table.columns
    ]
    if log:
        used_columns += [
            c for t in log.files for x in (log.date, *log.factors) if (c := t.get_column(x.name))
        ]
    if contacts:
        contact_columns = [c for t in (*contacts.files, contacts.calendar) if t for c in t.columns]
        used_columns = [c for c in used_columns if c not in contact_columns] + list(
            contacts.columns.values()
        )
    findings += _build_types_findings(used_columns)

    questions = []
    if history and not history.has_outcome:
        questions.append(
            f"The outcome in {people.path} cannot be told: name its column as amount or response."
        )
    if not is_dated and (log or any(table.dates for table in tables)):
        questions.append("When was the past campaign sent, and when is the next? Fill in as_of.")
    return InferredCampaign(
        input_findings,
        lambda span: _build_as_of_findings(history, span, contacts, send_date),
        findings,
        find_log_span(log) if log else [],
        questions,
        list_assumptions(log, bool(contacts)) if log else [],
    )


def _build_history_findings(history: InferredHistory) -> Iterator[Finding]:
    table, amount, response = history.table, history.amount, history.response
    yield _build_guess("history", table.path, "the likeliest to be a past campaign")
    if history.audience:
        yield _build_guess("audience", history.audience.path, "the same columns, less the outcome")
    else:
        yield Remark("audience: FILE  # who might be contacted now; without it, a backtest only")
    if table.id:
        yield _build_guess("id", table.id, "different in every row")
    if amount:
        share = amount.statistics.positive_rows / table.row_count
        yield _build_guess("amount", amount, f"above 0 in {share:.1%} of rows")
        if share > 0.2:
            yield Remark(
                "population_rate: 0.05  # set the true rate if responders were oversampled"
            )
    if response:
        yield _build_guess("response", response, "it looks like the answer")
        if not response.is_flag:
            categories = response.statistics.frequent_cells
            yield _build_guess(
                "positive", categories[-1], f"the rarest of {_format_value(categories)}"
            )
    if not history.has_outcome:
        yield Remark(
            "Which column is the outcome: what each gave (amount), or yes or no (response)?"
        )
        for key, columns in history.candidates.items():
            names = ", ".join(map(_format_value, columns[:MAX_CANDIDATES]))
            yield Remark(f"{key}: COLUMN  # candidates: {names}" if names else f"{key}: COLUMN")
    for column in table.columns:
        controls = [
            cell
            for cell in column.statistics.frequent_cells
            if matches_keyword("init_control", cell)
        ]
        if controls and 2 <= column.statistics.distinct_cells <= 6:
            name, control = _format_value(column), _format_value(controls[0])
            yield Remark(f"treatment: {{column: {name}, control: {control}}}")


def _build_log_keys(log: InferredLog) -> dict[str, str]:
    names = [column.name for column in log.factors]
    amount = " * ".join(map(quote_identifier, names) if len(names) > 1 else names)
    keys = {"id": log.id.name} if log.has_person else {}
    keys |= {"date": log.date.name, "amount": amount or "1"}
    return keys | ({"order": log.order.name} if log.order else {})


def _get_paths(files: list[ProfiledTable]) -> object:
    return [file.path for file in files] if files[1:] else files[0].path


def _build_transactions_findings(
    log: InferredLog, contacts: InferredContacts | None
) -> Iterator[Finding]:
    reasons = {
        "file": "people recur, with dates" if log.has_person else "payments, with dates",
        "id": "who paid",
        "date": "when they paid",
        "amount": "what they paid" if log.factors else "no column has amounts. Set the usual gift",
        "order": "the lines of one order share it",
    }
    if log.profile:
        reasons = {key: f"{reason} ({log.profile.label})" for key, reason in reasons.items()}
    elif rank_person_column(log.id) == BY_NAME:
        reasons["id"] += ". There is only a name, so people who share one count as one person"
    for key, value in ({"file": _get_paths(log.files)} | _build_log_keys(log)).items():
        yield _build_guess(f"transactions.{key}", value, reasons[key])
    if not log.has_person:
        text = "id: COLUMN  # no column identifies who paid. Export one, such as a donor id"
        yield Remark(text, ("transactions",))
    if contacts and contacts.log_campaign_column:
        yield _build_guess(
            "transactions.campaign", contacts.log_campaign_column, "it holds the contacts' codes"
        )


def _build_contacts_findings(contacts: InferredContacts) -> Iterator[Finding]:
    yield _build_guess("contacts.file", _get_paths(contacts.files), "who was sent what")
    for key, column in contacts.columns.items():
        yield _build_guess(f"contacts.{key}", column, CONTACT_KEY_REASONS[key])
    if contacts.calendar:
        yield _build_guess("contacts.calendar", contacts.calendar.path, "a row for each campaign")


def _build_as_of_findings(
    history: InferredHistory | None,
    span: list[date],
    contacts: InferredContacts | None,
    send_date: date | None,
) -> Iterator[Finding]:
    audience_rule = Rule(("as_of", "audience"), str(send_date), "the day of the coming campaign")
    if span and not history:
        end = span[1] + ONE_DAY
        window = max(1, min(WINDOW_DAYS, (end - span[0]).days // 3))
        if not (contacts or send_date):
            yield _build_guess(
                "as_of.history", end - window * ONE_DAY, "one window before the log's end"
            )
        reason = "the day after the log's end. Set the day it goes out"
        yield audience_rule if send_date else _build_guess("as_of.audience", end, reason)
        yield _build_guess("as_of.window", f"{window} days", "how long gifts take to come in")
    elif history and (sent_column := history.sent_date_column):
        yield _build_guess("as_of.history", sent_column, "each row's own date")
        if send_date:
            yield audience_rule
        elif audience := history.audience:
            last_sent, audience_column = (
                get_date_range(sent_column)[-1],
                audience.get_column(sent_column.name),
            )
            if (
                audience_column
                and min(get_date_range(audience_column), default=last_sent) > last_sent
            ):
                yield _build_guess("as_of.audience", audience_column, "each row's own date")
            else:
                known_dates = span or [day for c in audience.dates for day in get_date_range(c)]
                reason = "the day after the latest date. Set the day it goes out"
                yield _build_guess(
                    "as_of.audience", max([last_sent, *known_dates]) + ONE_DAY, reason
                )
    else:
        # The file's own dates cannot say: it may have been exported long after the campaign.
        yield Remark(
            "When was the past campaign sent, and when does the next go out? Dates need both."
        )
        yield Remark(f"as_of: {{history: YYYY-MM-DD, audience: {send_date or 'YYYY-MM-DD'}}}")


def _build_prices_findings(
    history: InferredHistory | None,
    log: InferredLog | None,
    cost: float | None,
    cost_currency: str | None,
) -> Iterator[Finding]:
    if cost is not None:
        yield Rule(("cost",), f"{cost:.15g}", "of one contact")
    elif history and history.response and not history.amount:
        yield Remark("For a profit, and not just a ranking, add value (of one response) and cost.")
    else:
        reason = "a placeholder. The list depends on it: set the real cost of one contact"
        yield _build_guess("cost", 1, reason)
    file_currency = (
        find_currency([history.table], history.amount) if history and history.amount else None
    )
    if not file_currency and log and log.factors:
        file_currency = find_currency(log.files, log.factors[-1])
    if file_currency and cost_currency not in (None, file_currency):
        yield _build_guess(
            "currency", file_currency, f"the files', but --cost was in {cost_currency}. Convert it"
        )
    elif file_currency or cost_currency:
        yield _build_guess(
            "currency",
            file_currency or cost_currency,
            "from the files" if file_currency else "from --cost",
        )


def _build_joins_findings(
    joins: dict[str, InferredJoin], others: list[ProfiledTable], is_dated: bool
) -> Iterator[Finding]:
    for name, join in joins.items():
        keys = {"name": name, "file": join.table.path, "key": join.key}
        has_same_name = normalize_column_name(join.key.name) == normalize_column_name(join.to.name)
        if join.parent != "history" or not has_same_name:
            keys["to"] = f"{join.parent}.{join.to.name}"
        if join.table.is_snapshot:
            for key, column in (("valid_from", DBT_VALID_FROM), ("valid_to", DBT_VALID_TO)):
                keys[key] = find_column(column, join.table.file.header)
        # Events are dated even if the history is not yet, since later ones leak the outcome.
        elif join.date and (is_dated or not is_unique(join.key)):
            keys["date"] = join.date
        match_basis = "name" if has_same_name else "values"
        yield _build_guess(
            f"joins.{LIST_ITEM}", keys, f"the key has the same {match_basis} in both"
        )
    selections = select_undated_selections(others)
    for table in others:
        path = _format_value(table.path)
        if table in selections:
            yield Remark(f"{path} is left out, as an undated list would leak later selections.")
            yield Remark("To use it, add a calendar with its code and date.")
        elif all(join.table is not table for join in joins.values()):
            yield Remark(f"{path} shares no key's name with the others: add it under joins.")


def _build_suppress_findings(
    files: list[ProfiledTable], people: ProfiledTable, person: FileColumn | None
) -> Iterator[Finding]:
    for table in files:
        keys: dict[str, object] = {"name": table.path, "file": table.path}
        if person and table.file.header[1:]:
            keys["id"] = find_id_column(table, people, person)
        rows = format_rows(table.row_count)
        yield _build_guess(f"suppress.{LIST_ITEM}", keys, f"it lists people not to contact, {rows}")


def _build_list_columns_findings(
    audience: ProfiledTable | None, person: FileColumn | None, joins: dict[str, InferredJoin]
) -> Iterator[Finding]:
    # A table of people may list a few twice; a table of events lists most of them many times.
    person_joins = [
        join
        for join in joins.values()
        if join.parent == "history"
        and (
            join.table.is_snapshot
            or join.key.statistics.distinct_cells > 0.9 * join.table.row_count
        )
    ]
    columns = [c for join in person_joins for c in join.table.columns if c is not join.key]
    if audience:
        audience_id = audience.get_column(person.name) if person else None
        columns = [c for c in audience.columns if c is not audience_id] + columns
    if carried := find_address_columns(columns):
        yield _build_guess("carry", carried, "names and addresses, to copy onto the list")
    if household := find_household_column(columns):
        yield _build_guess("household", household, "one person of each is listed")


def _build_types_findings(columns: list[FileColumn]) -> Iterator[Finding]:
    ambiguous = {column.name: column for column in columns if column.problem}
    if ambiguous:
        yield Remark("These columns can be read two ways, so the run stops until you choose:")
        yield Remark("types:")
    for column in ambiguous.values():
        is_date = column.kind == "date"
        formats = "day_first  # or month_first" if is_date else "decimal_point  # or decimal_comma"
        yield Remark(f"  {_format_value(column)}: {formats}")
