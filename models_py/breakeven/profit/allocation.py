"""Choose the options (person, campaign and offer) that maximize value under the constraints.

The method is Lagrangian relaxation. Given a shadow price for each constraint, every household is
an independent subproblem. The price at which a constraint just binds gives the optimum of the
linear program, except for the fractional part of one household.

A constraint is identified by its column of the households' totals: COST or CONTACTS.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.profit.households import (
    CONTACTS,
    COST,
    MICROS_PER_UNIT,
    PAID_CONTACTS,
    PAID_COST,
    TOTAL_COLUMN_COUNT,
    VALUE,
    copy_choices,
    solve_households,
)

# The column of the totals that each constraint's limit applies to.
PAID_COLUMN = {COST: PAID_COST, CONTACTS: PAID_CONTACTS}
# At this shadow price, every option that consumes any of the limit has a negative surplus.
PROHIBITIVE_PRICE = 1e200


class OptionArrays(NamedTuple):
    """Parallel arrays with one row per option.

    The rows of a household are contiguous, and so are those of a person. Ties between households
    go to the earlier one.
    """

    household: NDArray[Any]
    person: NDArray[np.integer[Any]]
    campaign: NDArray[np.integer[Any]]  # zero-based
    value: FloatArray  # net of the cost
    cost: FloatArray
    # A holdout row is selected like any other but is not contacted, so it consumes no limit.
    is_holdout: BoolArray


@dataclass
class Allocation:
    """The chosen option rows, and each household's totals."""

    is_chosen: BoolArray
    totals: FloatArray = field(repr=False)  # (households, TOTAL_COLUMN_COUNT)
    # The shadow price of the budget: the value that one more unit of it would add.
    budget_price: float = 0.0

    def copy(self) -> "Allocation":
        return Allocation(self.is_chosen.copy(), self.totals.copy(), self.budget_price)


class _LagrangianSolver:
    """Searches for the shadow prices at which an allocation of `options` satisfies `limits`."""

    def __init__(
        self, options: OptionArrays, max_per_person: int, limits: dict[int, float]
    ) -> None:
        self.options, self.max_per_person, self.limits = options, max_per_person, limits
        is_boundary = options.household[1:] != options.household[:-1]
        self.row_offsets = np.concatenate(
            [[0], np.flatnonzero(is_boundary) + 1, [len(is_boundary) + 1]]
        )
        self.all_households = np.arange(len(self.row_offsets) - 1)
        self.campaign_count = int(options.campaign.max()) + 1

    def solve_at_prices(
        self, prices: dict[int, float], households: Any = None, out: Allocation | None = None
    ) -> Allocation:
        """Return the best choices of `households` (default: all) at `prices`, written to `out`."""
        out = out or Allocation(
            np.zeros(self.row_offsets[-1], np.bool_),
            np.zeros((len(self.all_households), TOTAL_COLUMN_COUNT)),
        )
        out.budget_price = prices.get(COST, 0.0)
        solve_households(
            self.all_households if households is None else households,
            self.row_offsets,
            *self.options[1:],
            self.campaign_count,
            self.max_per_person,
            out.budget_price,
            prices.get(CONTACTS, 0.0),
            out.is_chosen,
            out.totals,
        )
        return out

    def is_feasible(self, allocation: Allocation, constraint: int) -> bool:
        return allocation.totals[:, PAID_COLUMN[constraint]].sum() <= self.limits[constraint]

    def copy_households(self, households: Any, source: Allocation, target: Allocation) -> None:
        copy_choices(households, self.row_offsets, source.is_chosen, target.is_chosen)
        target.totals[households] = source.totals[households]

    def solve_one_constraint(self, constraint: int, prices: dict[int, float]) -> Allocation:
        """Return the best allocation that satisfies `constraint`, at the other's fixed `prices`.

        Each iteration tries the price at which the best feasible and infeasible allocations tie.
        A household that consumes the same in both is fixed, so later iterations are cheap.
        """
        infeasible = self.solve_at_prices(prices)
        if self.is_feasible(infeasible, constraint):
            return infeasible
        feasible = self.solve_at_prices(prices | {constraint: PROHIBITIVE_PRICE})
        trial, active = feasible.copy(), self.all_households
        surplus_weights = np.array(
            [1, -prices.get(COST, 0) / MICROS_PER_UNIT, -prices.get(CONTACTS, 0), 0, 0]
        )
        scale = MICROS_PER_UNIT if constraint == COST else 1
        while True:
            active = active[
                infeasible.totals[active, constraint] != feasible.totals[active, constraint]
            ]
            gap = (infeasible.totals[active] - feasible.totals[active]).sum(axis=0)
            if not gap[constraint]:
                break
            price = gap @ surplus_weights / gap[constraint] * scale
            self.solve_at_prices(prices | {constraint: price}, active, trial)
            feasible.budget_price = trial.budget_price
            step = (trial.totals[active, constraint] - feasible.totals[active, constraint]).sum()
            if not 0 < step < gap[constraint]:
                break
            bound = feasible if self.is_feasible(trial, constraint) else infeasible
            self.copy_households(active, trial, bound)
        return self.fill_slack(feasible, infeasible, constraint)

    def fill_slack(
        self, feasible: Allocation, infeasible: Allocation, *constraints: int
    ) -> Allocation:
        """Copy households from `infeasible` into `feasible`, and return `feasible`.

        The households that differ are ordered, and the prefix that adds the most value while
        satisfying `constraints` is copied.
        """
        differing = np.flatnonzero((infeasible.totals != feasible.totals).any(axis=1))
        deltas = infeasible.totals[differing] - feasible.totals[differing]
        # Interleave the households that release budget with those that consume it.
        sort_key = np.zeros(len(deltas))
        for in_group in (deltas[:, COST] < 0, deltas[:, COST] >= 0):
            weight = np.abs(deltas[in_group, COST]) + 1
            sort_key[in_group] = (weight.cumsum() - weight) / weight.sum()
        order = np.argsort(sort_key, kind="stable")
        prefix_sums = np.vstack([np.zeros(TOTAL_COLUMN_COUNT), deltas[order].cumsum(axis=0)])
        is_within_limits = np.ones(len(prefix_sums), np.bool_)
        for constraint in constraints:
            column = PAID_COLUMN[constraint]
            slack = self.limits[constraint] - feasible.totals[:, column].sum()
            is_within_limits &= prefix_sums[:, column] <= slack
        prefix_length = np.where(is_within_limits, prefix_sums[:, VALUE], -1).argmax()
        self.copy_households(differing[order[:prefix_length]], infeasible, feasible)
        return feasible

    def solve_both_constraints(self) -> Allocation:
        """Bisect on the shadow price of a contact, and satisfy the budget at each price."""
        infeasible = self.solve_one_constraint(COST, {})
        if self.is_feasible(infeasible, CONTACTS):
            return infeasible
        if self.is_feasible(without_budget := self.solve_one_constraint(CONTACTS, {}), COST):
            return without_budget
        low, high = 0.0, float(self.options.value.max())
        feasible = self.solve_one_constraint(COST, {CONTACTS: high})
        while high - low > 1e-5 * high > 1e-18:
            price = (low + high) / 2 if low else high / 4
            trial = self.solve_one_constraint(COST, {CONTACTS: price})
            if self.is_feasible(trial, CONTACTS):
                feasible, high = trial, price
            else:
                infeasible, low = trial, price
        return self.fill_slack(feasible, infeasible, COST, CONTACTS)


def allocate_options(
    options: OptionArrays,
    budget: float | None = None,
    max_contacts: int | None = None,
    max_per_person: int = 1,
) -> Allocation:
    """Return the allocation of `options` that maximizes value within `budget` and `max_contacts`.

    A limit of None does not apply. A household receives at most one option in each campaign, and
    a person at most `max_per_person` options in total.
    """
    if not len(options.value):
        return Allocation(np.zeros(0, np.bool_), np.zeros((0, TOTAL_COLUMN_COUNT)))
    limits = {}
    if budget is not None:
        limits[COST] = float(np.rint(budget * MICROS_PER_UNIT))
    if max_contacts is not None:
        limits[CONTACTS] = float(max_contacts)
    solver = _LagrangianSolver(options, max_per_person, limits)
    if len(limits) == 2:
        return solver.solve_both_constraints()
    return solver.solve_one_constraint(min(limits), {}) if limits else solver.solve_at_prices({})
