"""Sentences that say whether a contact log's holdouts decide the list."""

from breakeven.common.formatting import format_count, format_percent
from breakeven.config.settings import MAX_HOLDOUT_ERROR, HoldoutSummary
from breakeven.report.results import CampaignResults

_UNUSED_REASONS = {
    "unmatched": (
        "no mailing by this campaign's channel has both people who were held out and people who "
        "were contacted"
    ),
    "imbalanced": "{imbalance}",
    "incomplete": "their {window_days}-day window does not lie within the log",
    "imprecise": "they are too few",
    "priced_offers": "they cannot tell the offers apart. To use them, give one cost",
}


def describe_holdouts(results: CampaignResults) -> list[str]:
    """Return sentences on what the holdouts measure or on why they are not used, if any exist."""
    if not (holdouts := results.settings.holdouts):
        return []
    if results.settings.mode.has_holdouts:
        return _describe_used_holdouts(results, holdouts)
    reason = _UNUSED_REASONS[holdouts.status].format(
        imbalance=holdouts.imbalance, window_days=results.settings.window_days
    )
    sentences = [f"These figures do not rest on the holdouts, as {reason}."]
    if holdouts.status == "imprecise" and holdouts.relative_error:
        required_count = holdouts.control_count * (holdouts.relative_error / MAX_HOLDOUT_ERROR) ** 2
        sentences.append(
            f"The {format_count(holdouts.control_count)} held out so far measure what a contact "
            f"adds with a standard error of {format_percent(holdouts.relative_error)} of its "
            f"revenue. They take over at {format_percent(MAX_HOLDOUT_ERROR)}, which needs about "
            f"{format_count(required_count)}."
        )
    return sentences


def _describe_used_holdouts(results: CampaignResults, holdouts: HoldoutSummary) -> list[str]:
    [effect] = results.run_query("from treatment_effects where not is_control_arm")
    format_amount = results.money.format_per_person
    sentences = [
        f"Every figure is what the contact adds to all revenue in {results.settings.window_days} "
        f"days, measured against {format_count(holdouts.control_count)} random holdouts. "
        f"A past contact was followed by {format_amount(effect.mean_amount)} of revenue, and "
        f"added {format_amount(effect.effect)} of it (likely {format_amount(effect.effect_low)} "
        f"to {format_amount(effect.effect_high)})."
    ]
    if holdouts.is_window_doubled:
        sentences.append(
            "That is twice the campaign's window, because those held out caught up after it: a "
            "contact brings some revenue forward."
        )
    if holdouts.imbalanced_count:
        sentences.append(
            f"The campaigns of {format_count(holdouts.imbalanced_count)} other holdouts are left "
            f"out, as {holdouts.imbalance}."
        )
    return sentences
