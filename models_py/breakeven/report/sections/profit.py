"""The section on profit by depth of contact."""

from collections.abc import Iterator

import numpy as np

from breakeven.common.formatting import format_percent, quote_name
from breakeven.forecasting.intervals import clip_lower_bound
from breakeven.report import charts
from breakeven.report.blocks import ChartBlock, ReportBlock, TextBlock
from breakeven.report.charts import MONEY_FORMAT, Axis, DepthEstimate
from breakeven.report.comparisons import compute_backtest_gain
from breakeven.report.results import CampaignResults


def build_profit_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield the backtest's profit curve, with the chosen depth marked."""
    if not results.settings.mode.is_money:
        return
    chosen, baseline, money = results.chosen_model, results.reference_baseline, results.money
    profit_label = "least saving" if results.is_unattributed else results.label_measure("profit")
    marker, curve = (
        _estimate_savings(results) if results.is_unattributed else _estimate_profits(results)
    )
    yield TextBlock(_describe_chart(results))

    band = (
        []
        if chosen.is_baseline
        else sorted([*(point for point in curve if point.depth != marker.depth), marker])
    )
    arm_clause = (
        f", with {quote_name(baseline.arm)}" if results.has_several_arms and baseline.arm else ""
    )
    series: dict[str, charts.Points] = {
        "In the model's order": [point[:2] for point in band or curve],
        f"Picking at random{arm_clause}": [
            curve[0][:2],
            (1, 0 if results.is_unattributed else baseline.profit),
        ],
    }
    label = [
        "In the test:" if results.forecast else "Chosen:",
        f"{_format_depth(marker.depth)}, {money(marker.value)}",
    ]
    axis = Axis(profit_label.capitalize(), MONEY_FORMAT)
    plot = charts.plot_lines_with_band(series, band, axis, marker, label)
    yield ChartBlock(f"{axis.title} in the past, by depth of contact", plot)


def _format_depth(depth: float) -> str:
    if round(depth, 9) in (0, 1):
        return "everybody" if round(depth) else "nobody"
    digits = 0 if 0.1 <= depth <= 0.99 else 1
    return f"top {format_percent(depth, digits)}"


def _describe_chart(results: CampaignResults) -> str:
    line_meaning = f"the {results.label_measure('profit')} from contacting them down to each depth"
    if results.is_unattributed:
        line_meaning = "the least that stopping at each depth saves, against contacting them all"
    marker_meaning = "the model's choice"
    reason = "The depth is set by what the model expects, not by the peak, which is partly luck."
    if results.chosen_model.is_baseline:
        marker_meaning = "the simple choice"
        reason = "No model's order beat it by more than chance."
    text = (
        f"A test on {results.backtest_description}, with people put in order by a model that had "
        f"not seen what they did. The line is {line_meaning}. The dot is {marker_meaning}, and "
        f"its bar is how far luck could move it. {reason}"
    )
    if results.has_several_arms:
        text += " On the model's line, each person gets the kind of contact that it picks."
    if results.scoring_model.leaves == 1:
        text += " This model treats everyone alike, so the line's shape means nothing."
    if results.forecast:
        text += " These totals are the past's, not the new list's."
    return text


def _compute_chosen_depth(results: CampaignResults) -> float:
    return float(results.chosen_model.contacts / results.reference_baseline.contacts)


def _rescale_half_widths(
    results: CampaignResults, half_widths: list[float], marker: DepthEstimate
) -> np.ndarray:
    """Return `half_widths` rescaled to agree with the interval of `marker` at its depth.

    The curve gives only how the interval grows with depth. The headline's interval is exact.
    """
    half_width_at_marker = np.interp(
        marker.depth, [point.contact_share for point in results.backtest_curve], half_widths
    )
    return np.multiply(
        half_widths,
        (marker.high - marker.value) / half_width_at_marker if half_width_at_marker else 1,
    )


def _estimate_profits(results: CampaignResults) -> tuple[DepthEstimate, list[DepthEstimate]]:
    """Return the backtest profit at the chosen depth, and at each depth of the curve."""
    chosen, curve = results.chosen_model, results.backtest_curve
    marker = DepthEstimate(
        _compute_chosen_depth(results), chosen.profit, chosen.profit_low, chosen.profit_high
    )
    half_widths = _rescale_half_widths(
        results, [point.profit_high - point.cumulative_profit for point in curve], marker
    )
    points = []
    for point, half_width in zip(curve, half_widths.tolist(), strict=True):
        profit = point.cumulative_profit
        low = clip_lower_bound(profit - half_width, profit, point.cumulative_cost)
        points.append(DepthEstimate(point.contact_share, profit, low, profit + half_width))
    return marker, points


def _estimate_savings(results: CampaignResults) -> tuple[DepthEstimate, list[DepthEstimate]]:
    """Return the saving over contacting everybody at the chosen depth, and at each depth.

    It is a lower bound, because the people excluded may spend as much with no contact.
    """
    chosen, curve = results.chosen_model, results.backtest_curve
    gain = float(compute_backtest_gain(chosen, results.reference_baseline))
    marker = DepthEstimate(_compute_chosen_depth(results), gain, chosen.gain_low, chosen.gain_high)
    squared_half_widths = [(point.profit_high - point.cumulative_profit) ** 2 for point in curve]
    half_widths = _rescale_half_widths(
        results,
        [max(squared_half_widths[-1] - square, 0) ** 0.5 for square in squared_half_widths],
        marker,
    )
    points = []
    for point, half_width in zip(curve, half_widths.tolist(), strict=True):
        saving = point.cumulative_profit - curve[-1].cumulative_profit
        points.append(
            DepthEstimate(point.contact_share, saving, saving - half_width, saving + half_width)
        )
    return marker, points
