"""The recommendation, as the report's first screen and the terminal summary state it."""

from dataclasses import dataclass, field

from breakeven.common.formatting import (
    format_count,
    format_noun_count,
    format_percent,
    quote_name,
    sanitize_text,
)
from breakeven.report.comparisons import (
    KeyFigure,
    build_backtest_figures,
    compare_with_contact_all,
    compare_with_rule,
    describe_backtest,
    describe_break_even_share,
)
from breakeven.report.decisions import (
    MAX_LISTED_NAMES,
    describe_later_value,
    describe_offers,
    describe_plan,
)
from breakeven.report.experiments import describe_experiments
from breakeven.report.holdouts import describe_holdouts
from breakeven.report.income import build_income_figures, format_income_sentence
from breakeven.report.incrementality import describe_assumptions
from breakeven.report.results import CampaignResults, ResultRow
from breakeven.report.unreliable_forecast import describe_unreliable_forecast

# A sample large enough to show whether a group is profitable to contact.
SUGGESTED_EXPLORE_COUNT = 300
# People outside the training data's support are mentioned only if there are at least this many.
MIN_OUT_OF_SUPPORT_COUNT = 30
NO_AUDIENCE_MESSAGE = "No audience was given, so this is a test on the past and there is no list."


@dataclass
class Recommendation:
    """A headline and its sentences. `figures` and `income` repeat their numbers on the page."""

    headline: str
    sentences: list[str]
    figures: list[KeyFigure] = field(default_factory=list)
    income: list[KeyFigure] = field(default_factory=list)


def build_recommendation(results: CampaignResults) -> Recommendation:
    """Return the recommendation for the response of `results`."""
    if results.warning:
        recommendation = Recommendation(results.warning, describe_unreliable_forecast(results))
    elif not results.settings.mode.is_money:
        recommendation = (
            _recommend_uplift_ranking(results) if results.is_uplift else _recommend_ranking(results)
        )
        recommendation.sentences += _describe_ranked_list(results)
    elif results.forecast:
        recommendation = _recommend_from_forecast(results, results.forecast)
    else:
        recommendation = _recommend_from_backtest(results)
    if forecast := results.forecast:
        recommendation.sentences += _describe_extrapolation(results, forecast)
        recommendation.sentences += _describe_exclusions(results)
        recommendation.sentences += describe_experiments(results)
        if results.plan_forecast and not results.warning:
            recommendation.sentences += describe_plan(results)
            recommendation.headline = (
                f"{sanitize_text(results.plan_forecast[0].campaign)}: {recommendation.headline}"
            )
    else:
        recommendation.sentences.append(NO_AUDIENCE_MESSAGE)
    return recommendation


def list_caveats(results: CampaignResults) -> list[str]:
    """Return the sentences that qualify every figure of the campaign."""
    sentences = describe_holdouts(results)
    if results.is_uplift and not results.settings.mode.has_holdouts:
        assert results.settings.control_arm is not None
        sentences.append(
            "Every figure is what the contact adds, over what the same people do when left alone "
            f"(the group {quote_name(results.settings.control_arm)})."
        )
    sentences += describe_assumptions(results)
    if (response_count := len(results.settings.responses)) > results.max_responses:
        sentences.append(
            f"Showing the first {results.max_responses} of {response_count} responses. "
            "The warehouse has them all."
        )
    return sentences


def _recommend_from_forecast(results: CampaignResults, forecast: ResultRow) -> Recommendation:
    money, profit_label = results.money, results.label_measure("profit")
    if not forecast.contacts:
        reason = "No one on offer is expected to repay the cost of a contact."
        if results.binding_limit or forecast.held_back:
            reason = "The limits set on this campaign leave no one to contact."
        elif results.plan_forecast and results.plan_forecast[-1].contacts:
            reason = "The plan's contacts earn more in its other appeals."
        contact_all_sentence = (
            f"Contacting everybody would bring {money(forecast.contact_all_profit)} in "
            f"{profit_label}."
        )
        return Recommendation(
            "Contact nobody.", [reason, contact_all_sentence, *describe_backtest(results)]
        )

    audience = format_noun_count(forecast.audience)
    headline = f"Contact {format_count(forecast.contacts)} of the {audience}."
    if forecast.contacts == forecast.audience:
        headline = f"Contact everybody: {audience}."
    elif (
        forecast.contacts + forecast.held_back + forecast.suppressed + forecast.housemates
        == forecast.audience
    ):
        headline = (
            f"Contact everybody available: {format_count(forecast.contacts)} of the {audience}."
        )
    interval = money.format_range(forecast.profit_low, forecast.profit_high)
    qualifier = "" if results.is_unattributed else " after that cost"
    sentences = [
        f"Spend {money(forecast.cost)} and expect {money(forecast.profit)} in "
        f"{profit_label}{qualifier}. Nine times in ten it should fall in the range {interval}."
    ]
    figures = [
        KeyFigure("Contact", format_count(forecast.contacts), f"of {audience}"),
        KeyFigure(
            "Spend",
            money(forecast.cost),
            _describe_cost_per_contact(results, forecast.cost, forecast.contacts),
        ),
        KeyFigure(f"Expect in {profit_label}", money(forecast.profit), f"likely {interval}"),
    ]
    if forecast.profit_low < 0:
        sentences[0] += " A loss is possible."
    for comparison_sentences, comparison_figures in (
        compare_with_contact_all(results, forecast),
        compare_with_rule(results, forecast),
    ):
        sentences, figures = sentences + comparison_sentences, figures + comparison_figures
    income = build_income_figures(results)
    sentences += [
        *describe_later_value(results, forecast),
        format_income_sentence(income, results.is_uplift),
    ]
    sentences += (
        describe_break_even_share(results, forecast)
        + describe_offers(results)
        + describe_backtest(results)
    )
    return Recommendation(headline, sentences, figures, income)


def _recommend_from_backtest(results: CampaignResults) -> Recommendation:
    money = results.money
    chosen = results.chosen_model
    profit_label = results.label_measure("profit")
    nouns = ("contact", "contacts") if results.past_campaigns else ("person", "people")
    people = format_noun_count(results.reference_baseline.contacts, *nouns)
    if not chosen.contacts:
        return Recommendation("Contacting nobody would have been best.", describe_backtest(results))
    recipients = (
        "everybody" if chosen.is_baseline else f"{format_count(chosen.contacts)} of the {people}"
    )
    interval = money.format_range(chosen.profit_low, chosen.profit_high)
    cost, income = results.totals.cost, build_income_figures(results)
    figures = [
        KeyFigure("Contacted", format_count(chosen.contacts), f"of {people}"),
        KeyFigure("Spent", money(cost), _describe_cost_per_contact(results, cost, chosen.contacts)),
        KeyFigure(profit_label.capitalize(), money(chosen.profit), f"likely {interval}"),
    ]
    figures += build_backtest_figures(results)
    return Recommendation(
        f"Contacting {recipients} would have brought {money(chosen.profit)} in {profit_label}.",
        [
            f"That is after spending {money(cost)}. Allowing for luck, the range is {interval}.",
            format_income_sentence(income, results.is_uplift),
            *describe_backtest(results),
        ],
        figures,
        income,
    )


def _describe_cost_per_contact(results: CampaignResults, cost: float, contacts: float) -> str:
    qualifier = ", on average" if results.prices.cost is None else ""
    return f"{results.money.format_per_person(cost / contacts)} a contact{qualifier}"


def _describe_extrapolation(results: CampaignResults, forecast: ResultRow) -> list[str]:
    """Return sentences on an unseen season and out-of-support people."""
    sentences = []
    if not forecast.is_season_seen:
        sentences.append(
            "The past has nothing from this time of year, which may do much better or worse."
        )
        if results.settings.mode.is_money:
            sentences[-1] += " The range is wide to allow for that."
    if forecast.outside < MIN_OUT_OF_SUPPORT_COUNT:
        return sentences
    sentences.append(
        f"{format_noun_count(forecast.outside)} are unlike anyone contacted before. They are "
        "estimated cautiously, and left out of the comparisons in money. The list takes "
        f"{format_count(forecast.outside_contacts)} of them."
    )
    untested_count = forecast.outside - forecast.outside_contacts
    if forecast.explored:
        sentences[-1] += f" Of those, {format_count(forecast.explored)} are a random test."
    elif untested_count >= MIN_OUT_OF_SUPPORT_COUNT:
        sentences[-1] += (
            " To test some at random, set explore to "
            f"{min(untested_count, SUGGESTED_EXPLORE_COUNT)}."
        )
    return sentences


def _describe_exclusions(results: CampaignResults) -> list[str]:
    """Return a sentence for each reason that people are excluded from the list."""
    limits, forecast = results.limits, results.forecast
    assert forecast is not None
    sentences = []
    if results.binding_limit == "budget":
        sentences.append(f"The list stops at the budget of {results.money(limits.budget)}.")
    elif results.binding_limit:
        assert limits.max_contacts is not None
        sentences.append(
            f"The list stops at the limit of {format_noun_count(limits.max_contacts)}."
        )
    if forecast.held_back:
        sentences.append(
            f"The list holds back {format_noun_count(forecast.held_back)} at random, "
            "to measure later what the contact adds."
        )
    if forecast.housemates:
        sentences.append(
            "Taking the best of each household leaves out "
            f"{format_noun_count(forecast.housemates)}."
        )
    if forecast.suppressed:
        sentences.append(
            f"The list leaves out {format_noun_count(forecast.suppressed)} who must not be "
            "contacted."
        )
    return sentences


def _recommend_ranking(results: CampaignResults) -> Recommendation:
    model = results.scoring_model
    top_decile = results.backtest_curve[10]
    total = results.backtest_curve[-1]
    name = quote_name(results.response)
    top_rate, overall_rate = (
        point.cumulative_responses / point.contacts for point in (top_decile, total)
    )
    auc_percent, low, high = (
        round(100 * auc) for auc in (model.auc, model.auc_low, model.auc_high)
    )
    auc_sentence = (
        "Shown one case and one other person from the past, both new to it, the model puts the "
        f"case first {auc_percent} times in 100 (likely {low} to {high}). A coin would manage 50."
    )
    labels = " or ".join(map(quote_name, results.settings.positive[:MAX_LISTED_NAMES])) or "yes"
    if len(results.settings.positive) > MAX_LISTED_NAMES:
        labels += " or the like"
    definition = f"A case is someone whose {name} is {labels}."
    if model.auc_low <= 0.5:
        return Recommendation(
            f"No model ranks people for {name} better than chance.",
            [definition, auc_sentence, "So the test gives no reason to trust the order."],
        )
    recall = format_percent(top_decile.true_positive_rate)
    return Recommendation(
        f"The top tenth of the ranking holds {recall} of the cases of {name}.",
        [
            definition,
            f"In the top tenth, {format_percent(top_rate, 1)} are cases, against "
            f"{format_percent(overall_rate, 1)} of everybody: {top_rate / overall_rate:.1f} times "
            "as many as picking at random would find.",
            auc_sentence,
        ],
        [
            KeyFigure("The top tenth holds", recall, "of all the cases"),
            KeyFigure(
                "Cases in that tenth",
                format_percent(top_rate, 1),
                f"{format_percent(overall_rate, 1)} overall",
            ),
            KeyFigure("Put in the right order", f"{auc_percent} in 100", f"likely {low} to {high}"),
        ],
    )


def _recommend_uplift_ranking(results: CampaignResults) -> Recommendation:
    top_half, total = (
        100 * results.backtest_curve[percentile].cumulative_result for percentile in (50, 100)
    )
    people = results.backtest_curve[-1].contacts
    top_uplift = top_half / (people / 2)
    bottom_uplift = (total - top_half) / (people / 2)
    mean_uplift = total / people
    name = quote_name(results.response)
    [effect] = results.run_query(
        "select bool_or(effect_low > 0) as is_significant from treatment_effects"
    )
    headline = f"A contact adds {mean_uplift:z.1f} cases of {name} for every 100 people."
    return Recommendation(
        headline
        if effect.is_significant
        else f"No contact adds cases of {name} by more than chance.",
        [
            f"In a test on {results.backtest_description}, a contact added {top_uplift:z.1f} for "
            f"every 100 in the top half of the ranking, and {bottom_uplift:z.1f} in the bottom "
            "half."
        ],
    )


def _describe_ranked_list(results: CampaignResults) -> list[str]:
    if not (forecast := results.forecast):
        return []
    cost_sentence = (
        "" if forecast.cost is None else f" Contacting them costs {results.money(forecast.cost)}."
    )
    cases = format_noun_count(forecast.responses, "case", "cases")
    expected_clause = "" if results.is_uplift else f"; expect about {cases} among them"
    return [
        f"The list holds {format_count(forecast.contacts)} of the "
        f"{format_noun_count(forecast.audience)}, best first{expected_clause}.{cost_sentence}",
        *describe_offers(results),
    ]
