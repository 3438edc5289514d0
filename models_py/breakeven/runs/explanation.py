"""Word one person's rows of `decisions` as a text that can be sent to that person.

The text names no table, model or other person, and gives no rank.
"""

import re
from collections.abc import Iterator
from typing import Any

from breakeven.common.formatting import MoneyFormatter, format_date, sanitize_text
from breakeven.config import Campaign
from breakeven.features.phrases import to_label
from breakeven.runs.rule_wording import describe_rule

MAX_LINE_LENGTH = 1000
Decision = dict[str, Any]

# By the `reason` of somebody whom no rule suppresses. `{value}` and `{cost}` are amounts.
_REASON_SENTENCES = {
    "profit": "We put the value of contacting you at {value}, which is above its cost of {cost}.",
    "score": "We select by an estimate that we make for each person, and yours qualified.",
    "explore": (
        "You were drawn at random from people who are unlike those we have contacted before, "
        "so that we can learn how they respond."
    ),
    "contact_all": "This campaign is not limited to those who are expected to repay its cost.",
    "contact_none": "We selected nobody for this campaign.",
    "cost": (
        "We put the value of contacting you at {value}, which does not exceed its cost of {cost}."
    ),
    "cutoff": "We select by an estimate that we make for each person, and yours did not qualify.",
    "household": "We contact at most one person in a household, and that rule left you out.",
    "plan": "We limit how often we contact each person, and have kept you for later campaigns.",
    "max_contacts": (
        "The campaign is limited in size. We select in order of our estimates, and it was full "
        "before we reached you."
    ),
    "budget": (
        "The campaign has a limited budget. We select in order of our estimates, and it ran out "
        "before we reached you."
    ),
}
# The outcomes that no estimate of the person's decided.
_UNESTIMATED_STATUSES = ("suppressed", "unscored")


def format_explanation(decisions: list[Decision], campaign: Campaign) -> str:
    """Return the text for `decisions`, which are one person's rows in a run of `campaign`."""
    first = decisions[0]
    title = _format_title(campaign, first)
    if first["status"] in _UNESTIMATED_STATUSES or len(campaign.responses) == 1:
        lines = list(_describe_decision(first, campaign, title))
    else:
        lines = [f"We made a separate list for each aim of {title}."]
        for decision in decisions:
            aim = f'the aim "{to_label(decision["response"])}"'
            lines += ["", *_describe_decision(decision, campaign, aim)]
    return "\n".join(sanitize_text(line, MAX_LINE_LENGTH) for line in lines)


def format_absence(campaign: Campaign, has_whole_audience: bool) -> str:
    """Return the text for somebody who has no row in the record of a run of `campaign`."""
    cause = "Our record of that campaign does not say why."
    if has_whole_audience:
        cause = "You were not among the people whom we considered for it."
    return sanitize_text(
        f"You are not on the list for {_format_title(campaign, {})}. {cause}", MAX_LINE_LENGTH
    )


def _format_title(campaign: Campaign, decision: Decision) -> str:
    name = campaign.plan.campaigns[0].name if campaign.plan else campaign.name
    title = f'our campaign "{name}"' if name else "our campaign"
    day = decision.get("as_of_date")
    return f"{title} of {format_date(day)}" if day else title


def _describe_decision(decision: Decision, campaign: Campaign, title: str) -> Iterator[str]:
    status, reason = decision["status"], decision["reason"]
    yield f"You are {'on' if status == 'contact' else 'not on'} the list for {title}."
    if status == "unscored":
        yield "Our records say that you are not to be profiled, so we made no estimate about you."
        return
    if status == "suppressed":
        yield describe_rule(reason, campaign)
        return
    money = MoneyFormatter(campaign.currency)
    if status == "control":
        yield (
            "You qualified for it, and were then drawn at random for a group that we do not "
            "contact, so that we can measure the campaign's effect."
        )
    if reason:
        cost = decision["cost"] or 0
        value = (decision["expected_profit"] or 0) + cost
        yield _REASON_SENTENCES[reason].format(
            value=money.format_per_person(value), cost=money.format_per_person(cost)
        )
    if decision["offer"]:
        yield f'The version that we chose for you is "{to_label(decision["offer"])}".'
    if names := decision["planned_campaigns"]:
        yield f"""Our plan includes you in: {", ".join(f'"{name}"' for name in names)}."""
    if decision["p_response"] is not None:
        yield ""
        yield _describe_estimate(decision, campaign, money)
        yield from _describe_features(decision["feature_reasons"] or "")


def _describe_estimate(decision: Decision, campaign: Campaign, money: MoneyFormatter) -> str:
    probability, amount = decision["p_response"], decision["expected_amount"]
    percent = f"{probability:.0%}" if 0.1 <= probability <= 0.99 else f"{probability:.1%}"
    percent = {"0.0%": "under 0.1%", "100.0%": "over 99.9%"}.get(percent, percent)
    has_amounts = campaign.mode.has_amounts
    outcome = "a response" if has_amounts else f'the outcome "{to_label(decision["response"])}"'
    sentence = f"A statistical model put the chance of {outcome} from you at {percent}"
    if has_amounts and amount is not None:
        return f"{sentence}, and its likely amount at {money(amount, 2)}."
    return f"{sentence}."


def _describe_features(feature_reasons: str) -> Iterator[str]:
    """Yield the phrases in `feature_reasons`, as in `scores.reasons`, grouped by direction."""
    matches = re.findall(r"(.+?) \((up|down)\)(?:; |$)", feature_reasons, re.DOTALL)
    for direction, verb in (("up", "raised"), ("down", "lowered")):
        if phrases := [phrase for phrase, actual in matches if actual == direction]:
            yield f"What most {verb} our estimate, from your record at that time:"
        for phrase in phrases:
            yield f"- {to_label(phrase).replace(' of their gifts', ' of your gifts')}"
