"""The wording of the mart `policy_comparison`, for the summaries and the report."""

from collections.abc import Iterator
from typing import Any

from duckdb import DuckDBPyConnection

from breakeven.common.formatting import (
    MoneyFormatter,
    format_count,
    format_date,
    format_noun_count,
)
from breakeven.report.blocks import ReportBlock, TableBlock, TextBlock
from breakeven.report.results import CampaignResults

Row = dict[str, Any]
_MEASURE_LABELS = {
    "net_income": "Net income per person",
    "gifts": "Gifts per 100 people",
    "active_donors": "Active donors per 100 people",
}
_VERDICT_LABELS = {"model": "the model is ahead", "baseline": "your rule is ahead"}


def _read_rows(warehouse: DuckDBPyConnection) -> list[Row]:
    return (
        warehouse.sql("from policy_comparison order by campaign_count, measure desc")
        .pl()
        .to_dicts()
    )


def _format_figures(row: Row, money: MoneyFormatter) -> tuple[str, str, str, str, str]:
    """Return the two means, their difference, its range and the verdict of `row`, as text."""

    def format_value(column: str) -> str:
        if row[column] is None:
            return "unknown"
        if row["measure"] == "net_income":
            return money.format_per_person(row[column])
        return f"{100 * row[column]:z,.1f}"

    interval = f"{format_value('difference_low')} to {format_value('difference_high')}"
    return (
        format_value("model_mean"),
        format_value("baseline_mean"),
        format_value("difference"),
        "unknown" if row["difference"] is None else interval,
        _VERDICT_LABELS.get(row["verdict"]) or row["verdict"],
    )


def describe_policy_comparison(warehouse: DuckDBPyConnection, money: MoneyFormatter) -> list[str]:
    """Return sentences on the latest rows of `policy_comparison` in `warehouse`, if it has any."""
    if not (rows := _read_rows(warehouse)):
        return []
    latest = rows[-1]
    period = format_noun_count(latest["campaign_count"], "campaign", "campaigns")
    if latest["end_date"]:
        period += f", from {format_date(latest['start_date'])} to {format_date(latest['end_date'])}"
    sentences = [
        f"The model ({format_noun_count(latest['model_people'])}) against your rule "
        f"({format_count(latest['baseline_people'])}), over {period}:"
    ]
    for row in rows:
        if row["run"] == latest["run"]:
            model, baseline, difference, interval, verdict = _format_figures(row, money)
            sentences.append(
                f"{_MEASURE_LABELS[row['measure']]}: {model} against {baseline}. The difference is "
                f"{difference} (90% range {interval}): {verdict}."
            )
    if latest["unreconciled_count"]:
        lists = format_noun_count(latest["unreconciled_count"], "list that was", "lists that were")
        sentences.append(f"That counts the cost of {lists} made and never reconciled.")
    if latest["missing_days"]:
        days = format_noun_count(latest["missing_days"], "day", "days")
        sentences.append(
            f"No export had the gifts of {days} in that time. Reconcile with the whole log."
        )
    return sentences


def build_policy_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield a table for each measure of `policy_comparison`, with a row for each campaign."""
    if not (rows := _read_rows(results.warehouse)):
        return
    yield TextBlock(
        "People were split at random between the model and your rule. Each row counts everybody in "
        "the two groups, contacted or not, from the first such campaign onward. Net income is all "
        "their revenue, less the cost of their contacts."
    )
    header = ["Up to", "Result", "The model", "Your rule", "Difference", "Range"]
    for measure, label in _MEASURE_LABELS.items():
        table_rows = []
        for row in rows:
            if row["measure"] == measure:
                *figures, verdict = _format_figures(row, results.money)
                period = str(row["end_date"] or f"Campaign {row['campaign_count']}")
                table_rows.append([period, verdict.capitalize(), *figures])
        if table_rows:
            yield TableBlock(label, header, table_rows, 2, highlighted_row=len(table_rows) - 1)
