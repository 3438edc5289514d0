"""Format the rows of the mart `notes`."""

import json
import re
from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.common.formatting import MIN_GROUP_SIZE, MoneyFormatter, quote_cell
from breakeven.config.settings import Settings
from breakeven.report.messages.templates import TemplateFormatter, join_quoted

MAX_LISTED_CAMPAIGNS = 4
MAX_LISTED_DRIFTED_FEATURES = 5

_TRANSACTION_COUNTS = "{row_count:,} rows, {amount:money}."
_CONTACT_COUNTS = "{contact_count:,} contacts, of which {response_count:,} responded"

TEMPLATES = {
    # The topic `file`
    "ingestion_message": "{message}",
    "rows_after_log_end": (
        "The log is taken to end on {log_end}. A few rows are dated later, up to {last_date}."
    ),
    "future_dates": (
        "{column:quoted} has a few dates on or after the as-of date, which are read as missing."
    ),
    "response_without_amount": (
        "{row_count:,} rows say yes in {response:quoted} but have no amount above 0; they count "
        "as no response."
    ),
    "blank_labels": "{row_count:,} rows are blank in {response:quoted}; they count as no.",
    # The topic `log`
    "used_transactions": "Counted: " + _TRANSACTION_COUNTS,
    "regular_transactions": (
        "Counted as regular payments, which are no response to a contact: " + _TRANSACTION_COUNTS
    ),
    "excluded_transactions": "Left out, {status}{reasons:reasons}: " + _TRANSACTION_COUNTS,
    "transaction_total": "The whole log: " + _TRANSACTION_COUNTS,
    # The topic `exceptional`
    "excluded_gift": (
        "A gift of {amount:money} from {id:quoted} on {date} is exceptional. It is left out of "
        "the income, and counts as a large ordinary gift in its giver's score."
    ),
    "capped_gift": (
        "A gift of {amount:money} from {id:quoted} is exceptional. Every figure counts it as "
        "{usual_amount:money}."
    ),
    # The topic `bar`
    "suppressed_people": "Barred by {rule:quoted}: {person_count:,} people.",
    "unscored_people": "Neither scored nor listed, by {rule:quoted}: {person_count:,} people.",
    # The topic `join`
    "matched_people": "{matched_count:,} of the {key_count:,} people are in {file}.",
    "unmatched_ids": "{file} has no row for {unmatched_count:,} of {key_count:,} ids.",
    # The topic `contacts`
    "used_campaigns": "Learned from: " + _CONTACT_COUNTS + ", in {campaigns:campaigns}.",
    "randomized_campaigns": (
        "Learned from: {contact_count:,} contacts and their holdouts, in {campaigns:campaigns}."
    ),
    "excluded_campaigns": (
        "Not learned from, as {status}: " + _CONTACT_COUNTS + ", in {campaigns:campaigns}."
    ),
    "contact_total": "In all: " + _CONTACT_COUNTS + ".",
    "contacts_without_id": "Left out, with no id: {contact_count:,} contacts.",
    "contacts_without_date": "Left out, with no date: {contact_count:,} contacts.",
    "campaign_without_date": (
        "Left out, with no date for {campaign:quoted}: {contact_count:,} contacts."
    ),
    # The topic `guard`
    "leaking_column": (
        "Left out {column:quoted}: {reason}. If it was known before the campaign, name it under "
        "keep."
    ),
    "identifying_column": "Left out {column:quoted}: {reason}.",
    # The topic `meaning`
    "window_revenue": (
        "Amounts are all the revenue in a {window_days}-day window, not revenue caused by a "
        "contact: some of it would come anyway. A control group (control_share) measures how much."
    ),
}

# The report is passed around, so it has these in place of notes that quote one person's data.
REDACTED_TEMPLATES = {
    "rows_after_log_end": "The log is taken to end on {log_end}. A few rows are dated later.",
    "excluded_gift": "An exceptional gift is left out of the income.",
    "capped_gift": "Every figure counts an exceptional gift as a usual one.",
}
# These apply to a note on fewer than `MIN_GROUP_SIZE` rows, which may quote a stray cell.
SMALL_GROUP_TEMPLATES = {
    "suppressed_people": "Barred by a rare value: {person_count:,} people.",
    "unscored_people": "Neither scored nor listed: {person_count:,} people.",
    "excluded_campaigns": "Not learned from, as {status}: {contact_count:,} contacts.",
    "campaign_without_date": "Left out, with no date for their code: {contact_count:,} contacts.",
}
# The note on a line skipped above or below a table quotes it, and it may hold personal data.
SKIPPED_ROW_PATTERN = re.compile(r"(Skipped row \d+, [^:]*): .*", re.DOTALL)
MISSING_CELLS_PATTERN = re.compile(r": read .* as missing\.\Z", re.DOTALL)


def build_notes(
    note_codes: DuckDBPyRelation, column_drift: DuckDBPyRelation, settings: DuckDBPyRelation
) -> pl.DataFrame:
    """Return the sorted table of `topic`, `note` and `redacted_note`, in `settings`' currency.

    It has a row for each row of `note_codes`, and one for each reference from which a feature in
    `column_drift` has drifted. Those have no code, as an intermediate model may not read a mart.
    """
    money = MoneyFormatter(Settings.from_relation(settings).currency)
    notes = []
    for topic, code, parameters_json in note_codes.select("topic, code, parameters").fetchall():
        arguments = code, json.loads(parameters_json), money
        notes.append((topic, format_note(*arguments), format_redacted_note(*arguments)))
    drifted = column_drift.filter("has_drifted").aggregate(
        "list(feature_name order by round(drift, 9) desc, feature_name), compared_with"
    )
    for feature_names, compared_with in drifted.fetchall():
        drift_note = format_drift_note(feature_names, compared_with)
        notes.append(("drift", drift_note, drift_note))
    schema = dict.fromkeys(("topic", "note", "redacted_note"), pl.String)
    return pl.DataFrame(sorted(notes), schema, orient="row")


def format_note(code: str, parameters: Mapping[str, Any], money: MoneyFormatter) -> str:
    """Return the note `code`, filled in with `parameters`, with amounts in `money`'s currency."""
    return _fill_template(TEMPLATES[code], parameters, money)


def format_redacted_note(code: str, parameters: Mapping[str, Any], money: MoneyFormatter) -> str:
    """Return the note as `format_note` does, but with no id, cell or gift of one person."""
    templates = TEMPLATES | REDACTED_TEMPLATES
    if parameters.get("contact_count", parameters.get("person_count", inf)) < MIN_GROUP_SIZE:
        templates |= SMALL_GROUP_TEMPLATES
    note = SKIPPED_ROW_PATTERN.sub(r"\1.", _fill_template(templates[code], parameters, money))
    return MISSING_CELLS_PATTERN.sub(": read some cells as missing.", note)


def _fill_template(template: str, parameters: Mapping[str, Any], money: MoneyFormatter) -> str:
    formatter = TemplateFormatter(
        {
            "quoted": quote_cell,
            "money": lambda amount: money(amount, 2),
            "campaigns": _format_campaigns,
            "reasons": lambda reasons: f" ({'; '.join(reasons)})" if reasons else "",
        }
    )
    return formatter.vformat(template, (), parameters)


def format_drift_note(feature_names: Sequence[str], compared_with: str) -> str:
    """Return the note on `feature_names`, in decreasing order of drift from `compared_with`."""
    column_count = "one column" if len(feature_names) == 1 else f"{len(feature_names)} columns"
    names = ", ".join(feature_names[:MAX_LISTED_DRIFTED_FEATURES])
    if len(feature_names) > MAX_LISTED_DRIFTED_FEATURES:
        names += " and more"
    if compared_with == "the history":
        return f"The audience differs markedly from the history in {column_count}: {names}."
    return (
        f"The people who paid lately differ markedly from those of {compared_with} in "
        f"{column_count}: {names}. Check that the exports are complete and in the same units."
    )


def _format_campaigns(names: Sequence[str]) -> str:
    return f"{len(names)} campaigns" if len(names) > MAX_LISTED_CAMPAIGNS else join_quoted(names)
