"""Sentences and key figures that compare the list with the baselines."""

from typing import NamedTuple

from breakeven.common.formatting import format_count, format_noun_count, format_percent, quote_name
from breakeven.report.results import CampaignResults, ResultRow


class KeyFigure(NamedTuple):
    """A number that the first screen shows as a tile."""

    label: str
    value: str
    detail: str


def _format_gain(results: CampaignResults, gain: float) -> str:
    return f"{results.money(abs(gain))} {'less' if gain < 0 else 'more'}"


def _format_contact_difference(contacts: float, baseline_contacts: float) -> str:
    difference = round(contacts) - round(baseline_contacts)
    if not difference:
        return "as many contacts"
    direction = "more" if difference > 0 else "fewer"
    return format_noun_count(abs(difference), f"{direction} contact", f"{direction} contacts")


def _build_gain_figure(
    results: CampaignResults, baseline_name: str, gain: float, detail: str
) -> KeyFigure:
    sign = "+" if gain > 0 else ""
    return KeyFigure(f"Against {baseline_name}", sign + results.money(gain), detail)


def compute_backtest_gain(model: ResultRow, baseline: ResultRow) -> int:
    """Return the backtest profit of `model` minus that of `baseline`.

    Each is rounded first, so that the figures on the page add up.
    """
    return int(round(model.profit) - round(baseline.profit))


def build_backtest_figures(results: CampaignResults) -> list[KeyFigure]:
    """Return the chosen model's backtest gain over the reference baseline, if a model won."""
    chosen, baseline = results.chosen_model, results.reference_baseline
    if chosen.is_baseline:
        return []
    gain = compute_backtest_gain(chosen, baseline)
    if results.settings.mode.has_contacts:
        # Use the mean per campaign, which is comparable with the forecast of one campaign.
        campaign_count = len(results.past_campaigns) or 1
        contact_difference = _format_contact_difference(
            chosen.contacts / campaign_count, baseline.contacts / campaign_count
        )
        period = "in an average past campaign" if results.past_campaigns else "in the past"
        return [
            _build_gain_figure(
                results,
                "what was mailed",
                gain / campaign_count,
                f"{period}, with {contact_difference}",
            )
        ]
    return [
        _build_gain_figure(
            results, "contacting all", gain, f"which brought {results.money(baseline.profit)}"
        )
    ]


def compare_with_contact_all(
    results: CampaignResults, forecast: ResultRow
) -> tuple[list[str], list[KeyFigure]]:
    """Return sentences and figures for the gain of `forecast` over contacting all eligible."""
    money, contact_all_profit = results.money, results.money(forecast.contact_all_profit)
    # With a contact log, the realistic baseline is the user's past selections, not everybody.
    if results.settings.mode.has_contacts:
        return [], build_backtest_figures(results)
    gain = round(forecast.profit) - round(forecast.contact_all_profit)
    recipients, total_clause = "everybody", f", which would bring {contact_all_profit}"
    if forecast.outside:
        gain = round(forecast.lead)
        recipients = "all who are like those contacted before"
        total_clause = ""
    if gain < 0:
        reason = (
            ": the price of the limits below" if results.binding_limit or forecast.held_back else ""
        )
        return [
            f"That is {_format_gain(results, gain)} than contacting "
            f"{recipients}{total_clause}{reason}."
        ], []
    if not gain:
        return [], []
    if results.is_unattributed:
        sentence = (
            f"Against contacting {recipients}, the list saves at least {money(gain)}: that is so "
            "even if those left off would spend nothing without a contact."
        )
        return [sentence], [
            KeyFigure("Saved, at least", money(gain), f"against contacting {recipients}")
        ]
    if results.has_several_arms and not results.chosen_model.is_baseline:
        recipients += " in the way that suits each best"
    sentence = f"That is {_format_gain(results, gain)} than contacting {recipients}{total_clause}."
    return [sentence], [
        _build_gain_figure(results, "contacting all", gain, total_clause[2:] or recipients)
    ]


def compare_with_rule(
    results: CampaignResults, forecast: ResultRow
) -> tuple[list[str], list[KeyFigure]]:
    """Return sentences and figures for the gain of `forecast` over the user's `baseline`."""
    if forecast.rule_lead is None:
        return [], []
    contact_difference = (
        f"with {_format_contact_difference(forecast.contacts, forecast.rule_contacts)}"
    )
    sentence = (
        f"Your rule would contact {format_count(forecast.rule_contacts)}. The list is expected to "
        f"bring {_format_gain(results, forecast.rule_lead)}, {contact_difference}."
    )
    return [sentence], [
        _build_gain_figure(results, "your rule", forecast.rule_lead, contact_difference)
    ]


def describe_backtest(results: CampaignResults) -> list[str]:
    """Return sentences on the chosen model's backtest, and on the coverage of past forecasts."""
    money, chosen, reference = results.money, results.chosen_model, results.reference_baseline
    if chosen.is_baseline:
        recipients = "everybody" if chosen.model == "contact_all" else "nobody"
        best_profit = max(model.profit for model in results.models if not model.is_baseline)
        arm = f" with {quote_name(chosen.arm)}" if chosen.contacts and chosen.arm else ""
        advice = f"contacting {recipients}{arm} is the advice"
        if results.is_contact_all_capped:
            advice = "the list is as long as the limits allow, with the most promising first"
        return [
            f"No model beat contacting {recipients} by more than chance, so {advice}. In a test "
            f"on {results.backtest_description}, the best model brought {money(best_profit)} and "
            f"contacting everybody {money(reference.profit)}."
        ]

    def describe_comparison(baseline: ResultRow, name: str, low: float, high: float) -> str:
        gain = compute_backtest_gain(chosen, baseline)
        contact_difference = ""
        if baseline.model != "contact_all":
            contact_difference = (
                f", with {_format_contact_difference(chosen.contacts, baseline.contacts)}"
            )
        caveat = " That lead could be luck." if low <= 0 < gain else ""
        return (
            f"{money(baseline.profit)} {name}: {_format_gain(results, gain)} (likely "
            f"{money.format_range(low, high)}){contact_difference}.{caveat}"
        )

    name = "as mailed" if results.settings.mode.has_contacts else "for contacting everybody"
    name += (
        f" with {quote_name(reference.arm)}" if results.has_several_arms and reference.arm else ""
    )
    sentences = [
        f"In a test on {results.backtest_description}, the model's choice brought "
        f"{money(chosen.profit)} against "
        + describe_comparison(reference, name, chosen.gain_low, chosen.gain_high)
    ]
    selects_everybody = round(chosen.contacts) == round(reference.contacts)
    if selects_everybody and not compute_backtest_gain(chosen, reference):
        sentences = [
            f"In a test on {results.backtest_description}, the model left nobody out, and its "
            f"choice brought {money(chosen.profit)}."
        ]
    elif reference.arm and chosen.gain < 0 and not results.settings.mode.has_contacts:
        sentences[0] += " A test of this size is noisy, and the model clearly tells people apart."
    if rule := results.rule_baseline:
        comparison = describe_comparison(
            rule, "for your rule", chosen.rule_gain_low, chosen.rule_gain_high
        )
        sentences.append(f"On the same people, that is against {comparison}")
    if campaigns := [campaign for campaign in results.past_campaigns if campaign.contacts]:
        covered_count = sum(
            campaign.forecast_low <= campaign.profit <= campaign.forecast_high
            for campaign in campaigns
        )
        sentences.append(
            f"Forecast only from what came before, {covered_count} of {len(campaigns)} fell "
            "within their range."
        )
    return sentences


def describe_break_even_share(results: CampaignResults, forecast: ResultRow) -> list[str]:
    """Return the share of revenue that the contact must cause for `forecast` to break even.

    The list of sentences is empty unless the revenue is unattributed.
    """
    if not (results.is_unattributed and forecast.amount > 0):
        return []
    assert results.prices.margin is not None
    break_even_share = forecast.cost / (results.prices.margin * forecast.amount)
    share = format_percent(max(break_even_share, 0.01))
    sentence = f"The list pays if the contact causes {share} of what its people spend."
    reconciliations = results.run_query(
        "from reconciliation where caused_share is not null order by run desc"
    )
    if reconciliations:
        share = format_percent(reconciliations[0].caused_share)
        sentence += f" The last control group put that share at {share}."
    return [sentence]
