"""Find the rows of a contact log that were selected and then not contacted."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import polars as pl
from duckdb import DuckDBPyConnection

from breakeven.common.formatting import format_rows, quote_cell
from breakeven.common.macros import quote_identifier
from breakeven.common.vocabulary import KEYWORDS, contains_phrase, mentions_topic, normalize_words
from breakeven.config.schema import ContactsSection, HoldoutSection
from breakeven.errors import InputError, suggest_name
from breakeven.features.normalization import normalize_text
from breakeven.ingestion.interpretation.column_values import (
    CHECK_MARKS,
    MAX_VALUE_COUNT,
    Value,
    count_values,
)
from breakeven.ingestion.interpretation.findings import Finding, Question, Rule
from breakeven.ingestion.landing import find_column
from breakeven.ingestion.profiling import FileColumn
from breakeven.ingestion.randomization import remove_imbalanced_campaigns
from breakeven.ingestion.selectors import BLANK

KEY_PATH = ("contacts", "holdout")
# A holdout can have a campaign code of its own, so that column has a higher limit on its values.
MAX_CODE_COUNT = 5_000


class _Candidate(NamedTuple):
    """The `values` of `column` that may mark a holdout. Unless `is_certain`, the user is asked."""

    column: FileColumn
    values: list[Value]
    is_certain: bool


def _is_unsent(text: str) -> bool:
    """Return whether the cell or header `text` says that a row was held out, or not sent."""
    is_negated_send = contains_phrase("contact_sent", text) and not mentions_topic(
        "contact_sent", text
    )
    return is_negated_send or mentions_topic("holdout", text)


def _select_flags(values: list[Value], is_true: bool) -> list[Value]:
    """Return the `values` of a yes/no column that mean `is_true`, or none for any other column."""
    true_texts = {*KEYWORDS["yes"], *CHECK_MARKS}
    if not {value.text.upper() for value in values} <= {
        *true_texts,
        *KEYWORDS["no"],
        BLANK.upper(),
    }:
        return []
    flags = [value for value in values if (value.text.upper() in true_texts) == is_true]
    return [value for value in flags if value.text != BLANK] or flags


def _find_candidate(column: FileColumn, values: list[Value]) -> _Candidate | None:
    """Return the candidate that the header of `column` and its `values` give, if any."""
    name = column.name
    # In direct mail, "control" is also the established package, which is sent.
    is_control_header = mentions_topic("holdout_cue", name)
    is_group_header = is_control_header or contains_phrase("test_group", name)
    if unsent := [value for value in values if _is_unsent(value.text)]:
        # Without a word for a holdout or a group, this may be the status of a failed delivery.
        return _Candidate(
            column,
            unsent,
            is_group_header or all(mentions_topic("holdout", value.text) for value in unsent),
        )
    if (_is_unsent(name) or is_control_header) and (flags := _select_flags(values, True)):
        return _Candidate(column, flags, is_certain=_is_unsent(name))
    if mentions_topic("contact_sent", name) and (flags := _select_flags(values, False)):
        # A longer header, such as "Receipt Sent", may be about something else.
        is_bare = len(set(normalize_words(name).split()) - {"is", "was"}) == 1
        return _Candidate(column, flags, is_certain=is_bare and flags[0].text != BLANK)
    controls = [
        value
        for value in values
        if mentions_topic("holdout_cue", value.text)
        or (is_group_header and contains_phrase("holdout_abbreviation", value.text))
    ]
    if controls:
        is_certain = any(mentions_topic("contact_sent", value.text) for value in values)
        return _Candidate(column, controls, is_certain)
    if _is_unsent(name) or is_control_header:
        return _Candidate(column, values[-1:], is_certain=False)
    return None


def _list_values(session: DuckDBPyConnection, column: FileColumn) -> list[Value]:
    """Return the values of `column`, or none if it has too many to mark a group."""
    query = f"select approx_count_distinct({quote_identifier(column.name)}) from {column.file.view}"
    max_count = MAX_CODE_COUNT if "campaign" in column.roles else MAX_VALUE_COUNT
    if {"id", "date"} & set(column.roles) or session.sql(query).fetchall()[0][0] > max_count:
        return []
    return count_values(session, [column])


def _has_costs(
    session: DuckDBPyConnection, candidate: _Candidate, columns: list[FileColumn]
) -> bool:
    """Return whether most rows of `candidate` have a cost above zero, and so were sent."""
    cost = next((column for column in columns if "contact_cost" in column.roles), None)
    if not cost:
        return False
    [(share,)] = session.execute(
        f"""select avg(regexp_matches(coalesce({quote_identifier(cost.name)}, ''), '[1-9]')::int)
        from {cost.file.view} where list_contains(?, {quote_identifier(candidate.column.name)})""",
        [[value.text for value in candidate.values]],
    ).fetchall()
    return bool(share and share > 0.5)


def _build_entry(column: FileColumn, texts: list[str]) -> dict[str, object]:
    return {"column": column.name, "value": texts if texts[1:] else texts[0]}


def _extend_section(
    session: DuckDBPyConnection, section: HoldoutSection, columns: list[FileColumn]
) -> Iterator[Finding]:
    """Check the written `section`, and yield a rule if its column has further holdout values."""
    name = find_column(section.column, columns[0].file.header)
    column = next(column for column in columns if column.name == name)
    texts = [value.text for value in count_values(session, [column])]
    written = {
        normalize_text(BLANK if text.upper() in KEYWORDS["missing"] else text)
        for text in section.value
    } | set(map(normalize_text, section.value))
    if written.isdisjoint(map(normalize_text, texts)):
        hint = suggest_name(section.value[0], texts) or (
            f" Its most frequent values are {', '.join(map(quote_cell, texts[:5]))}."
        )
        raise InputError(
            f"contacts.holdout: {column.location} has no value {quote_cell(section.value[0])}."
            f"{hint} If nobody was held out, write `holdout: none`."
        )
    if added := [
        text for text in texts if normalize_text(text) not in written and _is_unsent(text)
    ]:
        yield Rule((*KEY_PATH, "value"), [*section.value, *added], "these were not sent either")


def infer_holdout_findings(
    session: DuckDBPyConnection,
    contacts: ContactsSection,
    columns: list[FileColumn],
    select_arms: Callable[[HoldoutSection], pl.DataFrame],
) -> Iterator[Finding]:
    """Yield a rule or a question for `contacts.holdout`, from the contact log's `columns`.

    `select_arms` returns the arms that a section would give. A rule needs both words that mean
    "not sent" and arms that are balanced.
    """
    if contacts.holdout_section:
        yield from _extend_section(session, contacts.holdout_section, columns)
    if contacts.holdout:
        return
    candidates = [
        candidate
        for column in columns
        if len(values := _list_values(session, column)) > 1
        and (candidate := _find_candidate(column, values))
        and len(candidate.values) < len(values)
        and (candidate.is_certain or not _has_costs(session, candidate, columns))
    ]
    if not candidates:
        return
    column, values, is_certain = max(candidates, key=lambda candidate: candidate.is_certain)
    entry = _build_entry(column, [value.text for value in values])
    arms = select_arms(HoldoutSection.model_validate(entry))
    balanced, imbalance = remove_imbalanced_campaigns(arms)
    size = format_rows(sum(value.row_count for value in values))
    if is_certain and balanced.height:
        yield Rule(KEY_PATH, entry, f"guess: not sent, and like those who were, {size}")
        return

    answers = [
        Rule(KEY_PATH, entry | {"random": "no"}, "they were not sent, and not by a random draw"),
        Rule(KEY_PATH, "none", "they were sent something"),
    ]
    text = f"{column.location} marks {size} as {quote_cell(values[0].text)}. Were they contacted?"
    if balanced.height:
        answers.insert(0, Rule(KEY_PATH, entry, "they were held out at random, and sent nothing"))
    elif imbalance:
        text += f" They are no random holdout, as {imbalance.format_cause()}."
    yield Question(text, tuple(answers))
