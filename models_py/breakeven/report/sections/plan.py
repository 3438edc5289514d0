"""The section on a plan of several appeals."""

from collections.abc import Iterator

from breakeven.common.formatting import format_count, sanitize_text
from breakeven.report import charts
from breakeven.report.blocks import ChartBlock, ReportBlock, TableBlock, TextBlock
from breakeven.report.charts import MONEY_FORMAT, Axis
from breakeven.report.results import CampaignResults


def build_plan_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield each appeal's forecast, and the plan's profit as a function of the budget."""
    if not results.plan_forecast:
        return
    money, profit_label = results.money, results.label_measure("profit").capitalize()
    yield TextBlock(
        "The budget goes to the contacts that return most, in whichever appeal. The later appeals "
        "are for today's people, less those who will have lapsed. Run again before each one."
    )
    rows = [
        [
            sanitize_text(appeal.campaign or "In all")
            + (" (season not seen)" if appeal.is_season_seen is False else ""),
            str(appeal.date or ""),
            format_count(appeal.contacts),
            money(appeal.cost),
            money(appeal.profit),
            money.format_range(appeal.profit_low, appeal.profit_high),
        ]
        for appeal in results.plan_forecast
    ]
    header = ["Appeal", "Date", "Contacts", "Spend", profit_label, "Range"]
    yield TableBlock("", header, rows, 2, highlighted_row=len(rows) - 1)
    points = [
        (point.cost, point.profit) for point in results.run_query("from plan_curve order by cost")
    ]
    spend = results.plan_forecast[-1].cost
    axes = (Axis("Budget", MONEY_FORMAT), Axis(profit_label, MONEY_FORMAT))
    chart = charts.plot_lines_with_marker({"The best plan": points}, *axes, spend, "This plan")
    yield ChartBlock(f"{profit_label} against budget", chart)
