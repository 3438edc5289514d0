"""The sections on the input data: what was read, what was excluded, and why."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath

from breakeven.common.formatting import MIN_GROUP_SIZE, format_count, format_percent, sanitize_text
from breakeven.report.blocks import BulletListBlock, ReportBlock, TableBlock, TextBlock
from breakeven.report.notes import read_notes
from breakeven.report.results import CampaignResults, ResultRow

MAX_ROWS, MAX_NOTES_PER_TOPIC, MAX_REASON_LENGTH = 30, 40, 200


def _build_table(
    title: str,
    header: Sequence[str],
    rows: list[ResultRow],
    format_row: Callable[[ResultRow], Sequence[str]],
    source_table: str,
    text_column_count: int = 1,
) -> Iterator[ReportBlock]:
    """Yield a table of the first `MAX_ROWS` of `rows`, or nothing if `rows` is empty."""
    if rows:
        formatted_rows = [format_row(row) for row in rows[:MAX_ROWS]]
        yield TableBlock(title, header, formatted_rows, text_column_count, len(rows), source_table)


def _format_status_row(results: CampaignResults, summary: ResultRow) -> list[str]:
    """Return the cells for `summary`, a row of `transaction_summary`.

    The first and the last date are each one gift's, so only their months are shown. A group of
    fewer than `MIN_GROUP_SIZE` people, or rows if it has no ids, shows no months and no amount.
    """
    counts = [format_count(summary.row_count), format_count(summary.people)]
    if (summary.people or summary.row_count) < MIN_GROUP_SIZE:
        return [summary.status, "", *counts, "withheld"]
    months = (
        f"{summary.first_date:%Y-%m} to {summary.last_date:%Y-%m}" if summary.first_date else ""
    )
    return [summary.status, months, *counts, results.money(summary.amount)]


def build_files_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield the input files, the joins' match rates, the transactions by status, and notes."""
    yield from _build_table(
        "Files",
        ["Table", "File", "Rows", "Columns"],
        results.run_query(
            "select source, file, row_count, len(column_names) as column_count from input_files "
            "order by source <> 'history', source <> 'audience', source"
        ),
        lambda file: [
            sanitize_text(file.source),
            sanitize_text(PurePath(file.file).name),
            format_count(file.row_count),
            format_count(file.column_count),
        ],
        "input_files",
        text_column_count=2,
    )
    yield from _build_table(
        "Matches between files",
        ["Table", "Keys looked up", "Found", "Match rate"],
        results.run_query("from key_matches order by match_rate, source"),
        lambda match: [
            sanitize_text(match.source),
            format_count(match.key_count),
            format_count(match.matched_keys),
            format_percent(match.match_rate, 1),
        ],
        "key_matches",
    )
    yield from _build_table(
        "Rows of the transaction log",
        ["Status", "Months", "Rows", "People", "Amount"],
        results.run_query("from transaction_summary order by status <> 'used', status"),
        lambda summary: _format_status_row(results, summary),
        "transaction_summary",
        text_column_count=2,
    )
    if notes := read_notes(
        results,
        "contacts",
        "bar",
        "guard",
        "file",
        max_per_topic=MAX_NOTES_PER_TOPIC,
        is_redacted=True,
    ):
        yield BulletListBlock("Notes", notes)


def build_columns_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield the excluded columns, the incomplete ones, drift and feature selection."""
    profile = results.run_query("from column_profile order by column_name, source")
    used = [row for row in profile if row.is_used]
    has_joined_columns = any(row.source != "history" for row in used)
    yield TextBlock(
        f"The models could draw on {format_count(len(used))} of the {format_count(len(profile))} "
        "columns"
        + (", counting those worked out from other tables." if has_joined_columns else ".")
    )
    columns_by_reason: dict[str, list[str]] = {}
    for row in profile:
        if not row.is_used:
            # Drop the missing share from the reason, so that sparse columns are grouped.
            reason = re.sub(
                r"^missing in \d+% of rows, above", "more missing values than", row.reason
            )
            columns_by_reason.setdefault(reason, []).append(row.column_name)
    items = [
        f"{sanitize_text(reason[:1].upper() + reason[1:], MAX_REASON_LENGTH)}: "
        f"{_format_names(names)}."
        for reason, names in sorted(columns_by_reason.items())
    ]
    if items:
        yield BulletListBlock("Left out, and why", items)
    incomplete = [row for row in used if row.missing_ratio]
    yield from _build_table(
        "Used in spite of missing values",
        ["Column", "Missing"],
        sorted(incomplete, key=lambda row: -round(row.missing_ratio, 9)),
        lambda row: [sanitize_text(row.column_name), format_percent(row.missing_ratio, 1)],
        "column_profile",
    )
    yield from _build_drift_blocks(results)
    yield from _build_selection_blocks(results)


def _format_names(names: list[str]) -> str:
    suffix = f" and {format_count(len(names) - MAX_ROWS)} more" if names[MAX_ROWS:] else ""
    return ", ".join(sanitize_text(name) for name in names[:MAX_ROWS]) + suffix


def _build_drift_blocks(results: CampaignResults) -> Iterator[ReportBlock]:
    features = results.run_query("from column_drift order by round(drift, 9) desc, feature_name")
    compared = [row for row in features if row.drift is not None]
    drifted = [row for row in compared if row.has_drifted]
    if compared and not drifted:
        references = " or from ".join(sorted({row.compared_with for row in compared}))
        yield TextBlock(f"No column that was compared differs markedly from {references}.")
    elif drifted:
        yield TextBlock(
            "Where the present differs from the past, the forecast is less sure than its range "
            "says. A drift (the population stability index) above 0.25 is a marked difference."
        )
    if any(row.compared_with == "nothing: the log is too short" for row in features):
        yield TextBlock("Some columns were not compared, as their log has no earlier year.")
    yield from _build_table(
        "Columns that differ from the past",
        ["Column", "Drift", "Compared with"],
        drifted,
        lambda row: [sanitize_text(row.feature_name), f"{row.drift:.2f}", row.compared_with],
        "column_drift",
    )


def _build_selection_blocks(results: CampaignResults) -> Iterator[ReportBlock]:
    ranked = results.run_query("from column_selection order by rank")
    if ranked:
        selected_count = format_count(sum(row.is_selected for row in ranked))
        method = ranked[0].method.replace("_", " ")
        yield from _build_table(
            f"Selection by {method} kept {selected_count} of {format_count(len(ranked))}",
            ["Column", "Kept", "Score"],
            ranked,
            lambda row: [
                sanitize_text(row.column_name),
                "yes" if row.is_selected else "no",
                f"{row.score:z.4f}",
            ],
            "column_selection",
            text_column_count=2,
        )
