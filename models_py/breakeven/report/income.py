"""The measures that a fundraiser reports: gross income, response rate, average gift, return."""

from breakeven.common.formatting import format_noun_count, format_percent
from breakeven.report.comparisons import KeyFigure
from breakeven.report.results import CampaignResults


def build_income_figures(results: CampaignResults) -> list[KeyFigure]:
    """Return income figures for the list in `results`, or with no audience for the backtest."""
    settings, totals, money = results.settings, results.totals, results.money
    gross_income, detail = totals.amount, "before the cost"
    if results.prices.margin != 1:
        detail = f"of which {format_percent(results.prices.margin)} is margin"
    elif settings.has_later_value:
        detail = "before the cost and any later value"
    else:  # Sum the rounded figures, so that those on the page add up.
        gross_income = round((results.forecast or results.chosen_model).profit) + round(totals.cost)
    responses = format_noun_count(totals.responses)
    if results.forecast:
        responses = f"about {responses}"
    if results.is_uplift or results.is_unattributed:
        responses += ", with any who would anyway"
    figures = [
        KeyFigure(results.label_measure("gross income").capitalize(), money(gross_income), detail),
        KeyFigure(
            "Response rate", format_percent(totals.responses / totals.contacts, 1), responses
        ),
    ]
    if totals.responses:
        is_one_gift = settings.mode.has_amounts and not (
            results.is_all_revenue or settings.mode.has_holdouts
        )
        label = "Average gift" if is_one_gift else "Average amount"
        figures.append(
            KeyFigure(
                label, money.format_per_person(totals.gifts / totals.responses), "of a response"
            )
        )
    # Unattributed revenue is not a return on the contact's cost.
    if totals.cost and not results.is_unattributed:
        ratio = totals.amount / totals.cost
        detail = f"{money(ratio, 2)} of {results.label_measure('income')} for each {money(1)}"
        figures.append(KeyFigure("Return on spend", f"{ratio:z,.2f} to 1", detail))
    return figures


def format_income_sentence(figures: list[KeyFigure], is_uplift: bool) -> str:
    """Return `figures` as a sentence and, if `is_uplift`, one on whom the response rate counts."""
    first, *rest = (f"{figure.label.lower()} {figure.value}" for figure in figures)
    sentence = f"{first[0].upper()}{first[1:]}; {'; '.join(rest)}."
    if is_uplift:
        sentence += " The response rate and the average include those who would respond anyway."
    return sentence
