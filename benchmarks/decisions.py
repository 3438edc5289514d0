"""Evaluate plans and later value against simulated truth: `python -m benchmarks.decisions`."""

import argparse
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
import yaml

from benchmarks.harness import print_table
from benchmarks.processes import query_warehouse, run_in_process, write_campaign
from breakeven.datasets import simulate_programme
from breakeven.datasets.demo import DEMO_COST, write_programme
from breakeven.datasets.programme import Programme
from breakeven.datasets.recruitment import MAILING_DATE, simulate_recruitment

RECRUITMENT_SETTINGS: dict[str, Any] = {
    **{"history": "history.csv", "audience": "audience.csv", "id": "id", "amount": "gift"},
    "transactions": {"file": "gifts.csv", "id": "id", "date": "date", "amount": "amount"},
    "as_of": {"history": str(MAILING_DATE), "audience": "2026-03-01"},
    "later_value": {"span": "3 years", "yearly_cost": 3},
    "cost": 0.85,
}
APPEAL_DATES = [date(2026, 11, 10), *(date(2027, month, 10) for month in (1, 3, 5, 7, 9))]
APPEALS = [{"name": f"{day:%b%y}", "date": str(day)} for day in APPEAL_DATES]
SIMULATED_YEAR_COUNT = 60


def simulate_year_responses(programme: Programme, seed: int) -> list[pl.DataFrame]:
    """Return, for each of `APPEAL_DATES`, the gifts that `programme`'s donors give if contacted."""
    return [
        programme.answers(len(APPEAL_DATES) * seed + index, day)
        for index, day in enumerate(APPEAL_DATES)
    ]


def compute_rule_cost_and_profit(
    programme: Programme, year_responses: list[pl.DataFrame]
) -> tuple[float, float]:
    """Return the cost and profit of the baseline rule, given `year_responses`.

    The rule selects living, non-recurring donors with a gift in the last three years. It is
    evaluated again before each appeal.
    """
    donor_id, gift_date = pl.col("Donor ID"), pl.col("Gift Date")
    recurring_ids = programme.gifts.filter(pl.col("Gift Type") == "Recurring")["Donor ID"].implode()
    deceased_ids = programme.donors.filter(Deceased="Yes")["Donor ID"].implode()
    gifts, spend, revenue = (
        programme.gifts.filter(~donor_id.is_in(recurring_ids), ~donor_id.is_in(deceased_ids)),
        0.0,
        0.0,
    )
    for day, responses in zip(APPEAL_DATES, year_responses, strict=False):
        contacted_ids = gifts.filter(gift_date >= day.replace(day.year - 3))["Donor ID"].unique()
        received_gifts = responses.filter(donor_id.is_in(contacted_ids.implode()))
        spend, revenue = (
            spend + DEMO_COST * len(contacted_ids),
            revenue + received_gifts["Amount"].sum(),
        )
        gifts = pl.concat([gifts, received_gifts])
    return spend, revenue - spend


def compute_plan_profit(plan: pl.DataFrame, year_responses: list[pl.DataFrame]) -> float:
    """Return the profit of the contacts in `plan`, given `year_responses`."""
    potential_gifts = pl.concat(
        responses.with_columns(date=day)
        for day, responses in zip(APPEAL_DATES, year_responses, strict=True)
    )
    received_gifts = plan.join(
        potential_gifts, left_on=["id", "date"], right_on=["Donor ID", "date"]
    )
    return received_gifts["Amount"].sum() - plan["cost"].sum()


def evaluate_plan(directory: Path, seed: int) -> dict[str, float]:
    """Return ratios of a plan's results to the baseline rule's, and its forecast's accuracy."""
    rng = np.random.default_rng([seed, 9])
    programme = simulate_programme(
        int(rng.integers(4_000, 12_000)),
        int(rng.integers(2, 5)),
        seed=seed,
        peak_month=int(rng.integers(1, 13)),
        season=rng.uniform(0.3, 1.2),
        trend=rng.uniform(-0.15, 0.05),
        shock=rng.uniform(0.04, 0.16),
    )
    simulated_years = [
        simulate_year_responses(programme, year_seed) for year_seed in range(SIMULATED_YEAR_COUNT)
    ]
    spend, rule_profit = np.mean(
        [
            compute_rule_cost_and_profit(programme, year_responses)
            for year_responses in simulated_years
        ],
        axis=0,
    )
    settings = yaml.load(write_programme(directory, programme).read_text(), yaml.BaseLoader)
    settings |= {"plan": {"campaigns": APPEALS}, "budget": round(spend), "models": "auto"}
    run_in_process(write_campaign(directory, **settings))
    plan = query_warehouse(directory, "from plan")
    total_forecast = query_warehouse(directory, "from plan_forecast where campaign is null").row(
        0, named=True
    )
    actual_profit = np.array(
        [compute_plan_profit(plan, year_responses) for year_responses in simulated_years]
    )
    first_appeal_profit = np.mean(
        [
            compute_plan_profit(plan.filter(date=APPEAL_DATES[0]), year_responses)
            for year_responses in simulated_years
        ]
    )
    return {
        "plan / rule": actual_profit.mean() / rule_profit,
        "first list / rule": first_appeal_profit
        / np.mean(
            [
                compute_rule_cost_and_profit(programme, year_responses[:1])[1]
                for year_responses in simulated_years
            ]
        ),
        "spend / rule's": total_forecast["cost"] / spend,
        "forecast / true": total_forecast["profit"] / actual_profit.mean(),
        "range held": np.mean(
            (total_forecast["profit_low"] <= actual_profit)
            & (actual_profit <= total_forecast["profit_high"])
        ),
    }


def evaluate_recruitment(directory: Path, seed: int) -> dict[str, float]:
    """Return the list's share of the optimal profit, and its ratio of forecast to true profit."""
    programme = simulate_recruitment(seed=seed)
    for name in ("history", "audience", "gifts"):
        getattr(programme, name).write_csv(directory / f"{name}.csv")
    run_in_process(write_campaign(directory, **RECRUITMENT_SETTINGS))
    is_selected = query_warehouse(
        directory, "select is_selected from scores order by contact_key"
    ).to_series()
    net_value = programme.true_value(3, 0.05, 3) - RECRUITMENT_SETTINGS["cost"]
    actual_profit, forecast = (
        net_value @ is_selected.to_numpy(),
        query_warehouse(directory, "from forecast")["profit"][0],
    )
    return {
        "share of the best": actual_profit / net_value.clip(0).sum(),
        "forecast / true": forecast / actual_profit,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programmes", type=int, default=30)
    parser.add_argument("--recruitments", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=200)
    arguments = parser.parse_args()
    for title, evaluate_seed, run_count in (
        ("planned", evaluate_plan, arguments.programmes),
        ("recruited", evaluate_recruitment, arguments.recruitments),
    ):
        results = []
        for seed in range(arguments.first_seed, arguments.first_seed + run_count):
            with TemporaryDirectory() as temporary_directory:
                results.append(evaluate_seed(Path(temporary_directory), seed))
        summary = pl.DataFrame(results).describe(percentiles=0.5).to_dicts() if results else []
        print_table(
            title, [{column: f"{value:.6}" for column, value in row.items()} for row in summary]
        )
