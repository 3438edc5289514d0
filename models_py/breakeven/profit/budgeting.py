"""Run the allocator on the audience's options, at the campaign's budget and at other budgets.

The allocator is imported inside the functions, because importing it loads Numba.
"""

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.common.arrays import BoolArray
from breakeven.common.macros import quote_literal
from breakeven.common.relations import fetch_single_row

if TYPE_CHECKING:
    from breakeven.profit.allocation import OptionArrays

CURVE_SCHEMA = {
    **dict.fromkeys(("budget", "cost", "profit", "last_unit"), pl.Float64),
    "contacts": pl.Int64,
    "is_own": pl.Boolean,
}
CURVE_POINTS = 12


def _read_options(relation: DuckDBPyRelation, *extra_columns: str) -> tuple[Any, ...]:
    """Return the rows of `relation` that have an objective value, as arrays.

    These are the `OptionArrays`, the mask of the baseline group's rows, and `extra_columns`.
    The rows are ordered by the pseudorandom key of the household, which breaks ties.
    """
    from breakeven.profit.allocation import OptionArrays

    arrays = (
        relation.filter("objective_value is not null")
        .order("coalesce(household, random_uniform), random_uniform, contact_key, appeal, arm")
        .project(
            "coalesce(household, random_uniform) as household, contact_key::int as person, "
            "appeal::tinyint as campaign, objective_value, coalesce(cost, 0) as cost, is_holdout, "
            + ", ".join(["policy is not distinct from 'baseline' as is_baseline", *extra_columns])
        )
        .fetchnumpy()
    )
    columns, field_count = list(map(np.asarray, arrays.values())), len(OptionArrays._fields)
    return OptionArrays(*columns[:field_count]), *columns[field_count:]


def _allocate_by_policy(
    options: "OptionArrays", is_baseline: BoolArray, limits: SimpleNamespace, budget: float | None
) -> tuple[BoolArray, float]:
    """Return the mask of the chosen `options`, and the shadow price of the model's budget.

    The rows of `is_baseline` get at most `limits.baseline_share` of `budget` and of
    `limits.max_contacts`, which is what their policy could spend on them if it had the whole
    audience. The other rows get what remains.
    """
    from breakeven.profit.allocation import OptionArrays, allocate_options

    is_chosen, max_contacts = np.zeros(len(is_baseline), np.bool_), limits.max_contacts
    for in_group, share in ((is_baseline, limits.baseline_share or 0), (~is_baseline, 1)):
        group = OptionArrays._make(array[in_group] for array in options)
        allocation = allocate_options(
            group,
            budget and budget * share,
            max_contacts and round(max_contacts * share),
            limits.most_per_person,
        )
        is_chosen[in_group] = allocation.is_chosen
        paid_costs = group.cost[allocation.is_chosen & ~group.is_holdout]
        budget = budget and max(budget - paid_costs.sum(), 0)
        max_contacts = max_contacts and max_contacts - len(paid_costs)
    return is_chosen, allocation.budget_price


def choose_options(
    audience_options: DuckDBPyRelation, limits_relation: DuckDBPyRelation
) -> pl.DataFrame:
    """Return the `option_key` of each chosen row of `audience_options`.

    `limits_relation` is `int_limits`. The limits apply to each response separately.
    """
    limits, chosen_keys = fetch_single_row(limits_relation), [np.zeros(0, np.int64)]
    for (response,) in audience_options.project("response").distinct().fetchall():
        response_options = audience_options.filter(f"response = {quote_literal(response)}")
        options, is_baseline, keys = _read_options(response_options, "option_key")
        is_chosen, _ = _allocate_by_policy(options, is_baseline, limits, limits.budget)
        chosen_keys.append(keys[is_chosen])
    return pl.DataFrame({"option_key": np.concatenate(chosen_keys)})


def sum_expected_profit(
    response_options: DuckDBPyRelation, limits_relation: DuckDBPyRelation
) -> tuple[float, float]:
    """Return the profit of the best allocation of one response's `response_options`.

    The first value covers all appeals. The second is the first appeal's, without later value.
    `limits_relation` is `int_limits`.
    """
    limits = fetch_single_row(limits_relation)
    options, is_baseline, profit, cash_profit = _read_options(
        response_options, "expected_profit", "expected_profit - coalesce(later_value, 0)"
    )
    is_chosen, _ = _allocate_by_policy(options, is_baseline, limits, limits.budget)
    is_contacted = is_chosen & ~options.is_holdout
    first_cash_profit = cash_profit[is_contacted & (options.campaign == 0)].sum()
    return float(profit[is_contacted].sum()), float(first_cash_profit)


def compute_plan_curve(
    audience_options: DuckDBPyRelation, limits_relation: DuckDBPyRelation
) -> pl.DataFrame:
    """Return the cost, profit and contacts of the best plan of `audience_options`, by budget.

    One row has the budget in `limits_relation`, which is `int_limits`. The others are evenly
    spaced from 0 to the cost of the unconstrained plan. Without a plan, there are no rows.
    """
    if (limits := fetch_single_row(limits_relation)).observed_max_per_person is None:
        return pl.DataFrame(schema=CURVE_SCHEMA)
    options, is_baseline, profit = _read_options(audience_options, "expected_profit")

    def evaluate_budget(budget: float | None, is_configured: bool = False) -> tuple[Any, ...]:
        is_chosen, price = _allocate_by_policy(options, is_baseline, limits, budget)
        is_contacted = is_chosen & ~options.is_holdout
        totals = options.cost[is_contacted].sum(), profit[is_contacted].sum()
        # If the budget runs out within the exploration sample, whose objective values are not
        # amounts of money, then neither is the shadow price.
        is_monetary = price * options.cost.min(initial=1) <= profit.max(initial=0)
        return budget, *totals, price if is_monetary else None, is_contacted.sum(), is_configured

    unconstrained_cost = evaluate_budget(None)[1]
    budgets = np.linspace(0, unconstrained_cost, CURVE_POINTS + 1)
    rows = [evaluate_budget(limits.budget, is_configured=True), *map(evaluate_budget, budgets)]
    return pl.DataFrame(rows, CURVE_SCHEMA, orient="row").sort("cost", "is_own")
