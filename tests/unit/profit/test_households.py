import itertools

import numpy as np
import pytest

from breakeven.profit.households import TOTAL_COLUMN_COUNT, VALUE, solve_households


def solve_household(value, max_per_person, budget_price=0.0, holdout_rows=()):
    """Solve one household. `value` has the shape (members, campaigns), and each option costs 2."""
    member_count, campaign_count = value.shape
    is_chosen, totals = np.zeros(value.size, np.bool_), np.zeros((1, TOTAL_COLUMN_COUNT))
    solve_households(
        np.arange(1),
        np.array([0, value.size]),
        np.repeat(np.arange(member_count, dtype=np.int32), campaign_count),
        np.tile(np.arange(campaign_count, dtype=np.int8), member_count),
        value.ravel(),
        np.full(value.size, 2.0),
        np.isin(np.arange(value.size), holdout_rows),
        campaign_count,
        max_per_person,
        budget_price,
        0.0,
        is_chosen,
        totals,
    )
    return is_chosen.reshape(value.shape), totals[0]


def test_matching_beats_greedy_assignment():
    is_chosen, _ = solve_household(np.array([[10.0, 9], [8, 1]]), max_per_person=1)
    assert is_chosen.tolist() == [[False, True], [True, False]]


@pytest.mark.parametrize("member_count", [1, 2, 5])
@pytest.mark.parametrize("max_per_person", [1, 2])
def test_household_value_equals_exhaustive_search(member_count, max_per_person):
    value = np.random.default_rng(member_count).normal(1, 1, (member_count, 4))
    expected = max(
        sum(value[member, index] for index, member in enumerate(assignment) if member is not None)
        for assignment in itertools.product([None, *range(member_count)], repeat=4)
        if all(assignment.count(member) <= max_per_person for member in range(member_count))
    )
    assert solve_household(value, max_per_person)[1][VALUE] == pytest.approx(expected)


def test_totals_exclude_negative_surplus_and_do_not_charge_for_holdout():
    _, totals = solve_household(np.array([[5.0, 4, 3]]), 3, budget_price=1.5, holdout_rows=[0])
    assert totals.tolist() == [9, 4e6, 2, 2e6, 1]
