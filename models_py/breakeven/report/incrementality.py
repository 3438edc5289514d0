"""The sentences that say how much of the revenue is put down to the contact, and on what basis."""

from math import exp

from breakeven.common.formatting import format_percent
from breakeven.metrics.estimates import Z90
from breakeven.report.results import CampaignResults

# An estimated share within this distance of 1 rounds to 100%, and is not mentioned.
MIN_REPORTED_DIFFERENCE = 0.005


def describe_assumptions(results: CampaignResults) -> list[str]:
    """Return the sentences on the contact's share of revenue, and on a `margin` that is unset."""
    sentences = _describe_share(results)
    trade, mode = results.settings.trade, results.settings.mode
    is_all_revenue = results.is_all_revenue or mode.is_window_revenue
    if results.prices.margin == 1 and (trade == "shop" or (not trade and is_all_revenue)):
        sentences.append("Assumed: all revenue is margin. If the goods cost anything, set margin.")
    return sentences


def _describe_share(results: CampaignResults) -> list[str]:
    row = results.incrementality
    share = format_percent(row.prompted_share)
    if row.basis == "control_group" and results.prices.incrementality:
        return ["The control group measures what a contact adds, so incrementality is not used."]
    if row.basis == "stated":
        sentence = (
            f"Assumed: a contact causes {share} of the revenue that follows it (incrementality), "
            "and every figure counts only that."
        )
        if row.estimated_share is not None:
            sentence += f" The timing of payments suggests {format_percent(row.estimated_share)}."
        return [sentence]
    if results.is_unattributed:
        return [
            "Assumed: the list is chosen as if a contact caused all the revenue after it. To count "
            "only a share, set incrementality."
        ]
    if abs(row.prompted_share - 1) < MIN_REPORTED_DIFFERENCE:
        return []
    if row.prompted_share > 1:
        return [
            f"Every figure adds {format_percent(row.prompted_share - 1)} to what past campaigns "
            "were credited with: gifts under other codes, which surge after a contact."
        ]
    low, high = (
        format_percent(min(row.prompted_share * exp(sign * Z90 * row.log_share_sd), 1))
        for sign in (-1, 1)
    )
    sentence = (
        f"Every figure counts {share} of what past campaigns were credited with (likely {low} to "
        f"{high}). The rest are payments with no code, and they come as fast with no contact."
    )
    if results.is_all_revenue:
        sentence += (
            " That is an average from their timing alone, and the best customers may be less "
            "affected. To measure it, set control_share; to override it, set incrementality."
        )
    return [sentence]
