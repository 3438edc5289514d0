"""The cost and budget calculator, and the data from which page.js computes its figures."""

from collections.abc import Iterator

import numpy as np

from breakeven.common.formatting import format_count
from breakeven.report import charts
from breakeven.report.blocks import CalculatorBlock, ReportBlock, TextBlock
from breakeven.report.charts import MONEY_FORMAT, Axis, round_for_json
from breakeven.report.results import CampaignResults, ResultRow

# The number of contacts, their cost, their expected revenue and their displayed revenue. Revenue
# is after the margin. The displayed revenue is the actual one in a backtest, else the expected one.
CalculatorPoint = tuple[float, float, float, float]


def build_calculator_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield the calculator, unless the campaign is a ranking, or has a plan or two policies."""
    if not results.settings.mode.is_money or results.plan_forecast or results.prices.baseline_share:
        return
    limits, forecast, money = results.limits, results.forecast, results.money
    curve, initial = (
        _build_forecast_curve(results, forecast) if forecast else _build_backtest_curve(results)
    )
    if not curve or not curve[-1][0]:
        return
    people_count = curve[-1][0]
    mean_cost = _compute_mean_cost(results, initial if all(initial[:2]) else curve[-1])
    text = (
        "Change either figure to see the best list and what to expect from it. "
        "To get that list, put the same figures in the campaign's file and run it again."
        if forecast
        else "Change either figure to see whom the model would have picked in the past, "
        "and what they really brought."
    )
    if results.is_unattributed:
        text += " The figures count only the people on the list: the others go on spending too."
    if results.prices.cost is None:
        text += " Costs differ from person to person; changing their average scales them all."
    if _is_all_or_none(results):
        text += (
            " No model proved itself, so the choice is between all and none: all, within any "
            "limit, for as long as that paid in the test."
        )
    elif results.chosen_model.is_baseline:
        text += (
            " At another cost these figures follow the model's order. It told people apart in "
            "the test, though that earned nothing at the campaign's own cost."
        )
    yield TextBlock(text)

    # If a limit truncates the list, the profitable depth is greater, and page.js computes it.
    profitable_contacts = None if results.binding_limit else initial[0]
    if results.chosen_model.model == "contact_all":
        profitable_contacts = people_count
    best_alphas = results.run_query(
        "from alpha_curves where is_best and model = ?", results.chosen_model.model
    )
    data = {
        "curve": [
            [round_for_json(float(value)) for value in point] for point in sorted({*curve, initial})
        ],
        "cost": mean_cost,
        "budget": limits.budget if forecast else None,
        "maxContacts": limits.max_contacts if forecast else None,
        "profitableContacts": round_for_json(profitable_contacts),
        "alpha": round_for_json(best_alphas[0].alpha) if best_alphas else 1,
        "breakEvenCost": round_for_json(_compute_break_even_cost(results, mean_cost)),
        "initial": {
            "point": {
                "contacts": round_for_json(initial[0]),
                "profit": round_for_json(initial[3] - initial[1]),
            },
            "labels": [format_count(initial[0]), money(initial[1]), money(initial[3] - initial[1])],
        },
    }
    profit_label = (
        f"{'Expected ' if forecast else ''}{results.label_measure('profit')}".capitalize()
    )
    yield CalculatorBlock(
        profit_label,
        charts.plot_calculator_curve(Axis("People contacted"), Axis(profit_label, MONEY_FORMAT)),
        data,
    )


def _compute_mean_cost(results: CampaignResults, point: CalculatorPoint) -> float:
    """Return the cost per contact at `point`, rounded as on the first screen if costs vary."""
    exact: float = round_for_json(point[1] / point[0])
    return exact if results.prices.cost is not None else round(exact, 2) or exact


def _is_all_or_none(results: CampaignResults) -> bool:
    """Return whether a run at any other cost would also choose a baseline.

    In a randomized test, models are selected by log-likelihood, which does not depend on the cost.
    """
    is_cost_independent = (
        results.reference_baseline.arm is not None or results.scoring_model.auc_low <= 0.5
    )
    return results.chosen_model.is_baseline and is_cost_independent


def _build_contact_all_point(results: CampaignResults) -> CalculatorPoint:
    """Return the point at which all tested people are contacted, with the best single arm."""
    baseline = results.reference_baseline
    offer_costs = results.run_query(
        "from int_offer_costs where arm = ? and cost is not null", baseline.arm
    )
    cost = (
        offer_costs[0].cost * baseline.contacts
        if offer_costs
        else results.backtest_curve[-1].cumulative_cost
    )
    return baseline.contacts, cost, baseline.profit + cost, baseline.profit + cost


def _compute_break_even_cost(results: CampaignResults, mean_cost: float) -> float | None:
    """Return the `mean_cost` at which contact-all breaks even, or None unless `_is_all_or_none`."""
    if not _is_all_or_none(results):
        return None
    people, cost, revenue, _ = _build_contact_all_point(results)
    return revenue * mean_cost / cost if cost else revenue / people


def _build_forecast_curve(
    results: CampaignResults, forecast: ResultRow
) -> tuple[list[CalculatorPoint], CalculatorPoint]:
    """Return the forecast's curve, and the point of the campaign's list."""
    curve = [
        (point.contacts, point.cost, point.profit + point.cost, point.profit + point.cost)
        for point in results.select_rows("forecast_curve", "contact_share")
    ]
    revenue = forecast.profit + forecast.cost
    return curve, (forecast.contacts, forecast.cost, revenue, revenue)


def _build_backtest_curve(
    results: CampaignResults,
) -> tuple[list[CalculatorPoint], CalculatorPoint]:
    """Return the backtest's curve, and the point of the chosen model."""
    chosen = results.chosen_model
    if _is_all_or_none(results):
        endpoints = [(0.0, 0.0, 0.0, 0.0), _build_contact_all_point(results)]
        return endpoints, endpoints[1] if chosen.contacts else endpoints[0]
    contacts = np.array([point.contacts for point in results.backtest_curve])
    expected_revenues = _compute_expected_revenue(results)
    curve = [
        (
            point.contacts,
            point.cumulative_cost,
            expected_revenue,
            point.cumulative_profit + point.cumulative_cost,
        )
        for point, expected_revenue in zip(results.backtest_curve, expected_revenues, strict=True)
    ]
    cost = results.totals.cost
    expected_revenue = float(np.interp(chosen.contacts, contacts, expected_revenues))
    return curve, (chosen.contacts, cost, expected_revenue, chosen.profit + cost)


def _compute_expected_revenue(results: CampaignResults) -> np.ndarray:
    """Return the expected revenue at each point of the backtest curve, which has only actuals."""
    repeats = results.settings.repeats
    steps = results.warehouse.sql(
        """select if(?, split, 0) as repetition, sum(weight) as people,
            sum(weight * (expected_profit + cost)) as revenue
        from scoring_backtest where response = ?
        group by repetition, score order by repetition, score desc""",
        params=[repeats is not None, results.response],
    ).pl()
    shares = [point.contact_share for point in results.backtest_curve]
    curves = []
    for repetition in steps.partition_by("repetition"):
        people, revenue = (
            np.r_[0, repetition[column].cum_sum()] for column in ("people", "revenue")
        )
        curves.append(np.interp(shares, people / people[-1], revenue))
    return np.asarray(np.mean(curves, axis=0))
