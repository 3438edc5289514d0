"""Sentences on the decisions other than whom to contact: offers, later value and the plan."""

from breakeven.common.formatting import format_count, format_noun_count, format_percent, quote_name
from breakeven.report.results import CampaignResults, ResultRow

MAX_LISTED_NAMES = 5


def describe_offers(results: CampaignResults) -> list[str]:
    """Return sentences on how many people get each offer, if there are several offers."""
    if not results.has_several_arms:
        return []
    arms = results.run_query(
        """select arm, count(*) as people, any_value(int_offer_costs.cost) as cost
        from ml_allocations left join int_offer_costs using (arm) where is_selected
        group by arm order by people desc, arm"""
    )
    phrases = [
        quote_name(arm.arm)
        + ("" if arm.cost is None else f" at {results.money.format_per_person(arm.cost)}")
        + f" for {format_noun_count(arm.people)}"
        for arm in arms[:MAX_LISTED_NAMES]
    ]
    remainder = ["others for the rest"] if arms[MAX_LISTED_NAMES:] else []
    sentences = [f"Use {', '.join(phrases + remainder)}."] if arms else []
    if results.settings.mode.has_contacts:
        sentences.append(
            "Past offers are not known to have been assigned at random. Each is forecast by how it "
            "did with like people, which may not be what it causes."
        )
    return sentences


def describe_later_value(results: CampaignResults, forecast: ResultRow) -> list[str]:
    """Return sentences that split the profit of `forecast` into cash and later value."""
    settings, money = results.settings, results.money
    if not settings.has_later_value:
        return []
    later_value = round(forecast.profit) - round(forecast.cash_profit)
    sentences = [
        f"The list brings {money(forecast.cash_profit)} in cash now (likely "
        f"{money.format_range(forecast.cash_low, forecast.cash_high)}), "
        f"and {money(later_value)} of later value."
    ]
    if forecast.payback_months:
        months = format_noun_count(forecast.payback_months, "month", "months")
        sentences[0] += f" It pays back in about {months}."
    elif forecast.payback_months == 0:
        sentences[0] += " It pays back at once."
    elif not settings.later_days:
        sentences[0] += " A stated later value does not say when it pays back."
    if settings.later_days:
        sentences.append(_describe_learned_later_value(results, settings.later_days))
    return sentences


def _describe_learned_later_value(results: CampaignResults, later_days: int) -> str:
    money, horizon_months = results.money, round(later_days * 12 / 365)
    segments = results.run_query(
        """select lifecycle_segment, sum(mean_value) as value, count(*) as months,
            max(yearly_cost) as yearly_cost
        from int_later_values group by lifecycle_segment order by lifecycle_segment desc"""
    )
    if not segments:
        return "The log shows no later giving that a response adds, so none is credited."
    segment_names = {
        "new": "a new donor",
        "lapsed": "a revived donor",
        "active": "any other response",
    }
    phrases = [
        f"{segment_names[segment.lifecycle_segment]} is worth "
        f"{money.format_per_person(segment.value)} over "
        f"{format_noun_count(segment.months, 'month', 'months')}"
        + (", all that the log shows" if segment.months < horizon_months else "")
        for segment in segments
    ]
    yearly_cost = money.format_per_person(segments[0].yearly_cost)
    discount = format_percent(results.settings.later_discount)
    sentence = (
        f"By the log, {'; '.join(phrases)}. That is after {yearly_cost} a year of mailings, and "
        f"discounted by {discount} a year."
    )
    if segments[-1].lifecycle_segment != "active":
        sentence += " Active donors get no credit: they may give anyway."
    return sentence


def describe_plan(results: CampaignResults) -> list[str]:
    """Return sentences on the totals and the limits of the plan, if the campaign has one."""
    if not results.plan_forecast:
        return []
    money, (*appeals, total) = results.money, results.plan_forecast
    [limits] = results.run_query("from int_limits")
    [plan_point] = results.run_query("from plan_curve where is_own")
    sentences = [
        f"That list is for {quote_name(results.settings.appeals[0].name)}. The whole plan of "
        f"{format_noun_count(len(appeals), 'appeal', 'appeals')} makes "
        f"{format_count(total.contacts)} contacts, spends {money(total.cost)} and should bring "
        f"{money(total.profit)} in {results.label_measure('profit')} (likely "
        f"{money.format_range(total.profit_low, total.profit_high)})."
    ]
    if plan_point.last_unit and plan_point.contacts:
        sentences.append(
            f"The last {money(1)} of the budget earns "
            f"{money.format_per_person(plan_point.last_unit)} beyond itself."
        )
    elif limits.budget is not None and total.cost < limits.budget and limits.max_contacts is None:
        unspent = money(limits.budget - total.cost)
        sentences.append(f"Within the plan's limits, the other {unspent} is not worth spending.")
    max_frequency = format_noun_count(limits.most_per_person, "time", "times")
    is_limited_by_history = limits.observed_max_per_person < results.settings.most_per_person
    reason = ", as the past has no evidence for more" if is_limited_by_history else ""
    sentences.append(f"Nobody is contacted more than {max_frequency}{reason}.")
    return sentences
