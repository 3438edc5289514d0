"""Infer which file is a past campaign, which is its audience, and which column is the outcome."""

from dataclasses import dataclass

from breakeven.ingestion.campaign_inference.tables import (
    ProfiledTable,
    find_column_by_topic,
    has_name_topic,
)
from breakeven.ingestion.profiling import FileColumn


@dataclass(frozen=True)
class InferredHistory:
    """The files and columns for the keys `history`, `audience`, `amount` and `response`."""

    table: ProfiledTable
    audience: ProfiledTable | None
    amount: FileColumn | None
    response: FileColumn | None
    # The columns that could be the outcome, by the key that would name them.
    candidates: dict[str, list[FileColumn]]

    @property
    def has_outcome(self) -> bool:
        return bool(self.amount or self.response)

    @property
    def sent_date_column(self) -> FileColumn | None:
        """The column that is evidently the date sent. Everybody has one, not only responders."""
        complete = [c for c in self.table.dates if c.present_rows >= 0.99 * self.table.row_count]
        return find_column_by_topic(
            [c for c in complete if not has_name_topic(c, "aside")], "sent", "bare_date"
        )


def find_history(tables: list[ProfiledTable], is_beside_log: bool) -> InferredHistory | None:
    """Return the likeliest past campaign among `tables`, even if its outcome is unknown."""
    histories = [_infer_history(table, _find_audience(table, tables)) for table in tables]
    if is_beside_log:
        # A contacts sheet's flag is no outcome, unless an audience lacks it.
        histories = [
            history
            for history in histories
            if history.amount or (history.audience and any(history.candidates.values()))
        ]
        histories = [history for history in histories if history.table.id]

    def rank_history(history: InferredHistory) -> tuple[bool, ...]:
        columns = [c for candidates in history.candidates.values() for c in candidates]
        is_named = any(has_name_topic(c, "answer", "state", "amount", "money") for c in columns)
        return history.has_outcome, bool(history.audience), is_named, bool(columns)

    return max(histories, key=rank_history, default=None)


def _find_audience(table: ProfiledTable, tables: list[ProfiledTable]) -> ProfiledTable | None:
    """Return one of `tables` that has most but not all columns of `table`, as an audience has."""
    for other in tables:
        shared_count = sum(bool(other.get_column(column.name)) for column in table.columns)
        if 0.5 * len(table.columns) < shared_count < len(table.columns) and shared_count > 1:
            return other
    return None


def _find_sole_column(*choices: list[FileColumn]) -> FileColumn | None:
    """Return the column of the first of `choices` that has exactly one."""
    return next((columns[0] for columns in choices if len(columns) == 1), None)


def _infer_history(table: ProfiledTable, audience: ProfiledTable | None) -> InferredHistory:
    def select_possible_outcomes(columns: list[FileColumn]) -> list[FileColumn]:
        history_only = [c for c in columns if not (audience and audience.get_column(c.name))]
        return [c for c in history_only if not has_name_topic(c, "not_outcome")]

    def select_by_topic(columns: list[FileColumn], *topics: str) -> list[FileColumn]:
        return [
            c for c in columns if has_name_topic(c, *topics) and not has_name_topic(c, "earlier")
        ]

    def select_history_only(columns: list[FileColumn]) -> list[FileColumn]:
        return [c for c in columns if audience and not has_name_topic(c, "earlier")]

    sparse = [
        c
        for c in select_possible_outcomes(table.numbers)
        if c.statistics.distinct_cells > 3
        and 0 < c.statistics.positive_rows < 0.7 * table.row_count
        if not has_name_topic(c, "not_amount", "cost") or audience
    ]
    flags = [
        c for c in select_possible_outcomes(table.columns) if c.statistics.yes_rows and c.is_flag
    ]
    labels = [
        c
        for c in select_possible_outcomes(table.columns)
        if c.kind == "text" and 2 <= c.statistics.distinct_cells <= 6 and not c.is_flag
        if audience or has_name_topic(c, "answer", "state")
    ]
    money, response_flags = (
        select_by_topic(sparse, "amount", "money"),
        select_by_topic(flags, "answer"),
    )
    counts = {c.statistics.yes_rows for c in response_flags}
    consistent_amounts = [c for c in money if c.statistics.positive_rows in counts]
    amount = _find_sole_column(
        money,
        consistent_amounts,
        select_by_topic(money, "answer"),
        [] if response_flags else select_history_only(sparse),
    )
    if amount:
        matching_flags = (
            c
            for c in response_flags + flags
            if c.statistics.yes_rows == amount.statistics.positive_rows
        )
        response = next(matching_flags, None)
    elif money:
        response = None
    else:
        question_flags = [c for c in flags if c is table.columns[-1] and c.name.endswith("?")]
        unnamed = select_history_only(flags + labels + sparse) or (flags if question_flags else [])
        response = _find_sole_column(response_flags or select_by_topic(labels, "answer") or unnamed)
    responses = sorted(flags + labels, key=lambda c: not has_name_topic(c, "answer", "state"))
    return InferredHistory(
        table, audience, amount, response, {"amount": money or sparse, "response": responses}
    )
