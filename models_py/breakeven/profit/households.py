"""Each household's subproblem: its best options at given shadow prices of cost and contacts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from breakeven.common.compilation import compile_function

Array = NDArray[Any]

# Costs are summed as whole millionths, which is exact, so a list that costs exactly the budget is
# feasible.
MICROS_PER_UNIT = 1e6
UNASSIGNED = -1
# The columns of a household's totals. Holdout rows count in the first three only.
TOTAL_COLUMN_COUNT = 5
VALUE, COST, CONTACTS, PAID_COST, PAID_CONTACTS = range(TOTAL_COLUMN_COUNT)


@compile_function()
def solve_households(
    households: Array,
    row_offsets: Array,
    person: Array,
    campaign: Array,
    value: Array,
    cost: Array,
    is_holdout: Array,
    campaign_count: int,
    max_per_person: int,
    budget_price: float,
    contact_price: float,
    is_chosen: Array,
    totals: Array,
) -> None:
    """Write the best choice of each of `households` into `is_chosen` and `totals`.

    Household `h` has the option rows from `row_offsets[h]` to `row_offsets[h + 1]`. An option's
    surplus is `value - budget_price * cost - contact_price`. The choice maximizes total surplus,
    with at most one option per campaign and `max_per_person` options per person. `totals` has the
    shape (households, TOTAL_COLUMN_COUNT).
    """
    # For each member and campaign, the surplus and the row of the best offer.
    surplus, best_row = np.zeros((4, campaign_count)), np.zeros((4, campaign_count), np.int64)
    assignee = np.empty(campaign_count, np.int64)
    for household in households:
        member_count = 0
        for row in range(row_offsets[household], row_offsets[household + 1]):
            if member_count == 0 or person[row] != person[row - 1]:
                if member_count == len(surplus):
                    surplus = np.vstack((surplus, surplus))
                    best_row = np.vstack((best_row, best_row))
                for campaign_index in range(campaign_count):
                    surplus[member_count, campaign_index] = 0
                member_count += 1
            is_chosen[row] = False
            member = member_count - 1
            row_surplus = value[row] - budget_price * cost[row] - contact_price
            if row_surplus > surplus[member, campaign[row]]:
                surplus[member, campaign[row]], best_row[member, campaign[row]] = row_surplus, row
        _assign_campaigns(surplus, member_count, max_per_person, assignee)
        for column in range(TOTAL_COLUMN_COUNT):
            totals[household, column] = 0
        for campaign_index in range(campaign_count):
            if assignee[campaign_index] != UNASSIGNED:
                row = best_row[assignee[campaign_index], campaign_index]
                is_chosen[row], cost_micros = True, np.rint(cost[row] * MICROS_PER_UNIT)
                totals[household, VALUE] += value[row]
                totals[household, COST] += cost_micros
                totals[household, CONTACTS] += 1
                if not is_holdout[row]:
                    totals[household, PAID_COST] += cost_micros
                    totals[household, PAID_CONTACTS] += 1


@compile_function(inline="always")
def _assign_campaigns(
    surplus: Array, member_count: int, max_per_person: int, assignee: Array
) -> None:
    """Write into `assignee` the member who receives each campaign, or UNASSIGNED.

    The greedy assignment is optimal unless it can exceed `max_per_person`.
    """
    assigned_count = 0
    for campaign in range(len(assignee)):
        assignee[campaign], max_surplus = UNASSIGNED, 0.0
        for member in range(member_count):
            if surplus[member, campaign] > max_surplus:
                assignee[campaign], max_surplus = member, surplus[member, campaign]
        assigned_count += max_surplus > 0
    if member_count > 1 and assigned_count > max_per_person:
        _solve_matching(surplus, member_count, max_per_person, assignee)
        return
    # A single member loses the campaigns with the lowest surplus.
    for _ in range(assigned_count - max_per_person):
        worst = UNASSIGNED
        for campaign in range(len(assignee)):
            if assignee[campaign] != UNASSIGNED and (
                worst == UNASSIGNED or surplus[0, campaign] <= surplus[0, worst]
            ):
                worst = campaign
        assignee[worst] = UNASSIGNED


@compile_function()
def _solve_matching(
    surplus: Array, member_count: int, max_per_person: int, assignee: Array
) -> None:
    """Write into `assignee` the maximum-weight b-matching of members to campaigns.

    Apply the longest augmenting path, found by Bellman-Ford, while its length is positive. On a
    path, a member below `max_per_person` takes a campaign from a second member, who takes another
    campaign, and so on.
    """
    assignee[:] = UNASSIGNED
    load, released_campaign = np.zeros(member_count, np.int64), np.empty(member_count, np.int64)
    member_distance, campaign_distance = np.empty(member_count), np.empty(len(assignee))
    new_assignee = np.empty(len(assignee), np.int64)
    # Rounding error must not give a cycle of swaps a positive length.
    tolerance = 1e-12 * surplus[:member_count].max()
    while True:
        campaign_distance[:] = -np.inf
        for member in range(member_count):
            member_distance[member] = 0 if load[member] < max_per_person else -np.inf
            released_campaign[member] = UNASSIGNED
        has_changed = True
        while has_changed:
            has_changed = False
            for campaign in range(len(assignee)):
                current = assignee[campaign]
                for member in range(member_count):
                    distance = member_distance[member] + surplus[member, campaign]
                    has_edge = member != current and surplus[member, campaign] > 0
                    if has_edge and distance > campaign_distance[campaign] + tolerance:
                        campaign_distance[campaign], new_assignee[campaign] = distance, member
                if current != UNASSIGNED:
                    distance = campaign_distance[campaign] - surplus[current, campaign]
                    if distance > member_distance[current] + tolerance:
                        member_distance[current], released_campaign[current] = distance, campaign
                        has_changed = True
        path_end, max_distance = UNASSIGNED, 0.0
        for campaign in range(len(assignee)):
            if assignee[campaign] == UNASSIGNED and campaign_distance[campaign] > max_distance:
                path_end, max_distance = campaign, campaign_distance[campaign]
        if path_end == UNASSIGNED:
            return
        while path_end != UNASSIGNED:
            assignee[path_end] = member = new_assignee[path_end]
            path_end = released_campaign[member]
        load[member] += 1


@compile_function()
def copy_choices(households: Array, row_offsets: Array, source: Array, target: Array) -> None:
    """Copy the option rows of `households` from `source` to `target`."""
    for household in households:
        for row in range(row_offsets[household], row_offsets[household + 1]):
            target[row] = source[row]
