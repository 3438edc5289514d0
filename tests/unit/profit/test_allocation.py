import numpy as np
import pytest

from benchmarks.allocation import generate_random_options, solve_linear_relaxation
from breakeven.profit.allocation import OptionArrays, allocate_options


def build_options(value, cost, holdout_rows=()):
    """Return one option per person, all in one campaign and in separate households."""
    rows = np.arange(len(value))
    float_columns = np.array(value, float), np.array(cost, float)
    return OptionArrays(rows, rows, 0 * rows, *float_columns, np.isin(rows, holdout_rows))


@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(8, 24))]
)
def test_allocation_reaches_linear_optimum_within_all_limits(seed):
    rng, person_count = np.random.default_rng(seed), 4000
    options = generate_random_options(person_count, rng.integers(2, 6), rng.integers(1, 4), seed)
    if seed % 3 == 0:  # Large households.
        options = options._replace(household=options.household // 3)
    if seed % 8 >= 4:  # Many ties, as a tree gives.
        options = options._replace(value=options.value.round())
    max_per_person = int(rng.integers(1, 5))
    is_chosen_unconstrained = allocate_options(options, max_per_person=max_per_person).is_chosen
    budget = (
        rng.uniform(0.4, 0.7) * options.cost[is_chosen_unconstrained].sum() if seed & 1 else None
    )
    max_contacts = int(rng.uniform(0.6, 0.8) * is_chosen_unconstrained.sum()) if seed & 2 else None

    is_chosen = allocate_options(options, budget, max_contacts, max_per_person).is_chosen
    expected_value = solve_linear_relaxation(options, budget, max_contacts, max_per_person)
    assert options.value[is_chosen].sum() == pytest.approx(expected_value, rel=1e-3)
    assert options.cost[is_chosen].sum() <= (budget or np.inf) + 1e-6
    assert is_chosen.sum() <= (max_contacts or np.inf)
    assert np.bincount(options.person[is_chosen]).max() <= max_per_person
    assert np.bincount(8 * options.household[is_chosen] + options.campaign[is_chosen]).max() == 1


def test_allocation_prefers_value_per_cost_and_can_spend_exact_budget():
    allocation = allocate_options(build_options([9, 4, 3], [1, 0.2, 0.1]), budget=0.3)
    assert allocation.is_chosen.tolist() == [False, True, True]
    assert allocation.budget_price == pytest.approx(9)


def test_holdout_rows_consume_no_limit_and_ties_go_to_earlier_row():
    allocation = allocate_options(
        build_options([8, 7, 6, 6, 6], [1] * 5, holdout_rows=[1]), max_contacts=2
    )
    assert allocation.is_chosen.tolist() == [True, True, True, False, False]


@pytest.mark.parametrize("limit", [{"budget": 0}, {"max_contacts": 0}])
def test_zero_limit_chooses_no_option(limit):
    assert not allocate_options(build_options([3, 2], [1, 1]), **limit).is_chosen.any()
