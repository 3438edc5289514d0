"""Count the values of a column, and turn the action for each into rules and questions."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from breakeven.common.formatting import format_rows, quote_cell
from breakeven.common.macros import quote_identifier
from breakeven.common.vocabulary import KEYWORDS
from breakeven.features.normalization import normalize_text
from breakeven.ingestion.interpretation.findings import Finding, KeyPath, Question, Rule
from breakeven.ingestion.interpretation.source_profiles import find_profile_column
from breakeven.ingestion.profiling import FileColumn
from breakeven.ingestion.selectors import BLANK, OTHER, list_blank_cells, normalize_selector

# A column with more distinct values than this has no answer for each.
MAX_VALUE_COUNT = 60
# YAML limits a key to 1,024 characters, and a longer cell than this is free text anyway.
MAX_VALUE_LENGTH = 200
# A column marks exceptions if at most this share of its rows differ from its most frequent value.
MAX_EXCEPTION_SHARE = 0.25
# Beside a usual category, such as a region, another is an exception only if it is this rare.
MAX_RARE_CATEGORY_SHARE = 0.1
# With more open values than this in a column, one answer can cover them all.
MAX_SEPARATE_ANSWERS = 4
# Marks that mean yes in a column whose other cells are blank or no.
CHECK_MARKS = {"X", "J", "✓", "✔", "☑"}


@dataclass(frozen=True)
class Value:
    """A cell's text or a selector, with its rows and, in the log, their amounts."""

    text: str
    row_count: int
    amount: float | None = None
    min_amount: float = 0
    max_amount: float = 0

    def format_size(self) -> str:
        return format_rows(self.row_count, self.amount)

    def format_label(self) -> str:
        name = {BLANK: "blank", OTHER: "filled"}.get(self.text) or quote_cell(self.text)
        return f"{name} ({self.format_size()})"


def count_values(
    session: DuckDBPyConnection,
    columns: list[FileColumn],
    amounts_table: str | None = None,
    is_presence: bool = False,
    max_count: int | None = None,
) -> list[Value]:
    """Return the values in `columns`, most frequent first, with spellings of one value merged.

    `amounts_table` has the `__amount` of each `__row`. If `is_presence`, the only values are
    `BLANK` and `OTHER`. Only the `max_count` most frequent spellings are read, if it is given.
    """
    amount = "__amount" if amounts_table else "null::double"
    join = f"join {amounts_table} using (__row)" if amounts_table else ""
    rows = " union all ".join(
        f"select {quote_identifier(c.name)} as cell, {amount} as amount from {c.file.view} {join}"
        for c in columns
    )
    blank_cells = [cell for c in columns for cell in list_blank_cells(c, is_presence)]
    # "None" can be an answer, as under Mailing Preference.
    blank_cells = [cell for cell in blank_cells if is_presence or cell != "NONE"]
    groups = session.execute(
        f"""
        select
            case
                when cell is null or list_contains($blank_cells, upper(cell)) then $blank
                when $is_presence then $other else cell
            end,
            count(*), sum(amount), coalesce(min(amount), 0), coalesce(max(amount), 0)
        from ({rows}) group by 1 order by 2 desc, 1 limit $max_count
        """,
        {"blank_cells": blank_cells, "blank": BLANK, "other": OTHER, "is_presence": is_presence}
        | {"max_count": max_count},
    ).fetchall()
    spellings: dict[str, list[Value]] = {}
    for group in groups:
        spellings.setdefault(normalize_text(group[0]), []).append(Value(*group))
    return [_merge_values(values[0].text, values) for values in spellings.values()]


def _merge_values(text: str, values: list[Value]) -> Value:
    amounts = [value.amount for value in values if value.amount is not None]
    return Value(
        text,
        sum(value.row_count for value in values),
        sum(amounts) if amounts else None,
        min(value.min_amount for value in values),
        max(value.max_amount for value in values),
    )


def merge_other_values(values: list[Value], actions: Mapping[str, str]) -> list[Value]:
    """Return `values` with one `OTHER` for those that a profile's `actions` do not list."""
    listed_actions = {key: action for key, action in actions.items() if key != OTHER}
    others = [v for v in values if v.text != BLANK and not find_action(listed_actions, v, values)]
    listed = sorted(set(values) - set(others), key=values.index)
    return [*listed, _merge_values(OTHER, others)] if others else listed


def parse_flag(text: str, values: list[Value]) -> bool | None:
    """Return whether `text` means yes in a column of `values`, or None if it is no flag's value."""
    cell = normalize_text(text)
    if cell in ("-1", "-1.0"):  # Microsoft Access exports yes as -1, but -1 beside 1 is no.
        return not any(value.text in KEYWORDS["yes"] for value in values)
    # The initials of "si" and "oui" mean yes only beside that of "no".
    is_initial = cell in ("S", "O") and any(value.text.upper() == "N" for value in values)
    if cell in KEYWORDS["yes"] or cell in CHECK_MARKS or is_initial:
        return True
    return False if cell in KEYWORDS["no"] else None


def is_flag(values: list[Value]) -> bool:
    """Return whether `values` are yes and no, or a single mark beside blanks."""
    filled = [value for value in values if value.text != BLANK]
    is_mark = len(values) == 2 and len(filled) == 1
    return is_mark or all(parse_flag(value.text, values) is not None for value in filled)


def marks_exceptions(values: list[Value]) -> bool:
    """Return whether nearly all rows have the first of `values`, and a few have another."""
    if len(values) < 2:
        return False
    row_count = sum(value.row_count for value in values)
    is_mark = values[0].text == BLANK or parse_flag(values[0].text, values) is not None
    is_rare = is_mark or values[1].row_count <= MAX_RARE_CATEGORY_SHARE * row_count
    return is_rare and row_count - values[0].row_count <= MAX_EXCEPTION_SHARE * row_count


def find_profile_entry(entries: Mapping[str, object], column: FileColumn) -> str | None:
    """Return the key among a profile's `entries` that names `column`, or None."""
    return next((key for key in entries if find_profile_column(key, [column.name])), None)


def find_action(actions: Mapping[str, str], value: Value, values: list[Value]) -> str | None:
    """Return the action that a profile's `actions` give `value`, which is one of `values`."""
    by_selector = {normalize_selector(selector): action for selector, action in actions.items()}
    flag = {True: "YES", False: "NO", None: ""}[parse_flag(value.text, values)]
    selectors = [normalize_selector(value.text), flag, *([] if value.text == BLANK else [OTHER])]
    return next((by_selector[key] for key in selectors if key in by_selector), None)


@dataclass(frozen=True)
class ValueTopic:
    """What to ask about a value, and the meaning of each possible action."""

    question: str
    meanings: dict[str, str]
    # The action that changes nothing, and the one that removes the rows.
    neutral_action: str
    removing_action: str


# The action for a value, None to ask about it, or `NO_FINDING` if it needs no line.
Decision = Callable[[Value], str | None]
NO_FINDING = ""


def build_value_findings(
    topic: ValueTopic,
    key_path: KeyPath,
    column: FileColumn,
    values: list[Value],
    written: Collection[str],
    decide_action: Decision,
    covers_everybody: bool = True,
) -> Iterator[Finding]:
    """Yield a rule or a question for each of the `values` of `column` that is not `written`.

    `key_path` leads to the column's entry, and `written` has the keys of that entry.
    `covers_everybody` says that `values` are those of every person or payment.
    """
    selectors = set(map(normalize_selector, written))
    actions = {
        value: decide_action(value)
        for value in values
        if normalize_selector(value.text) not in selectors
        and (value.text == BLANK or OTHER not in selectors)
    }
    for value, action in actions.items():
        if action and (value.text, action) != (BLANK, topic.neutral_action):
            yield Rule((*key_path, value.text), action, value.format_size())
    # A value that everybody has distinguishes nobody.
    is_constant = covers_everybody and len(values) == 1
    open_values = [value for value, action in actions.items() if action is None and not is_constant]
    if (
        covers_everybody
        and open_values
        and len(values) == 2
        and not written
        and not any(actions.values())
    ):
        yield _build_binary_question(topic, key_path, column, values)
        return
    for value in open_values:
        answers = [Rule((*key_path, value.text), *answer) for answer in topic.meanings.items()]
        if value is open_values[0] and len(open_values) > MAX_SEPARATE_ANSWERS:
            meaning = f"every value with no line: {topic.meanings[topic.neutral_action]}"
            answers.append(Rule((*key_path, OTHER), topic.neutral_action, meaning))
        yield Question(f"{column.location}: {value.format_label()}. {topic.question}", (*answers,))


def _build_binary_question(
    topic: ValueTopic, key_path: KeyPath, column: FileColumn, values: list[Value]
) -> Question:
    """Return one question about both `values` of `column`, since either may be the marked one."""
    common, rare = values
    neutral = {value.text: topic.neutral_action for value in values}
    choices = [(rare, action) for action in topic.meanings if action != topic.neutral_action]
    answers = [
        Rule(key_path, neutral | {value.text: action}, f"{value.text}: {topic.meanings[action]}")
        for value, action in [*choices, (common, topic.removing_action)]
    ]
    answers.append(Rule(key_path, neutral, f"both: {topic.meanings[topic.neutral_action]}"))
    labels = f"{rare.format_label()} or {common.format_label()}"
    return Question(f"{column.location}: {labels}. {topic.question}", tuple(answers))
