"""The section that compares each past campaign's out-of-time forecast with its result."""

from collections.abc import Iterator

from breakeven.common.formatting import format_count, sanitize_text
from breakeven.report import charts
from breakeven.report.blocks import ChartBlock, ReportBlock, TableBlock, TextBlock
from breakeven.report.charts import MONEY_FORMAT, Axis
from breakeven.report.results import CampaignResults

MAX_CAMPAIGNS = 24


def build_past_campaigns_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield a chart and a table of the last `MAX_CAMPAIGNS` backtested campaigns."""
    if not (campaigns := results.past_campaigns[-MAX_CAMPAIGNS:]):
        return
    money, profit_label = results.money, results.label_measure("profit").capitalize()
    baseline_label = "As mailed" if results.settings.mode.has_contacts else "Contacting everybody"
    yield TextBlock(
        "For each, the model picked whom to contact and forecast the result, knowing only what had "
        "come in by that day. It could pick only among those whose result was seen. The coming "
        "forecast's range is set by these misses."
    )
    intervals = [
        (
            sanitize_text(campaign.campaign),
            campaign.profit,
            campaign.forecast_low,
            campaign.forecast_high,
        )
        for campaign in campaigns
    ]
    title = "The range that was forecast, and a dot for the result"
    yield ChartBlock(title, charts.plot_intervals(intervals, Axis(profit_label, MONEY_FORMAT)))
    rows = [
        [
            sanitize_text(campaign.campaign),
            str(campaign.sent_on),
            f"{format_count(campaign.contacts)} of {format_count(campaign.people)}",
            money(campaign.forecast_profit),
            money.format_range(campaign.forecast_low, campaign.forecast_high),
            money(campaign.profit),
            money(campaign.whole_profit),
        ]
        for campaign in campaigns
    ]
    header = ["Campaign", "Date", "Picked", "Forecast", "Range", profit_label, baseline_label]
    yield TableBlock("", header, rows, 2, len(results.past_campaigns), "campaign_backtest")
