import duckdb
import polars as pl
import pytest

from breakeven.profit.budgeting import choose_options, compute_plan_curve, sum_expected_profit

# Each of four people has one option, which costs 1. The last option has no objective value.
OPTIONS = """
    select
        key as option_key, key as contact_key, key / 10 as random_uniform,
        null::double as household, null::text as policy,
        'gift' as response, 0 as appeal, 'letter' as arm, false as is_holdout, 1e0 as cost,
        profit::double as objective_value, coalesce(profit, -1)::double as expected_profit
    from (values (1, 3), (2, 5), (3, 1), (4, null)) t(key, profit)
"""


def build_limits(budget="null", max_observed_contacts=1):
    return duckdb.sql(
        f"select {budget}::double as budget, null::int as max_contacts, 1 as most_per_person, "
        f"{max_observed_contacts} as observed_max_per_person, null as baseline_share"
    )


def list_chosen_keys(options_sql, budget):
    return sorted(choose_options(duckdb.sql(options_sql), build_limits(budget))["option_key"])


@pytest.mark.parametrize(("budget", "expected"), [("null", [1, 2, 3]), (2, [1, 2]), (0, [])])
def test_most_valuable_options_within_budget_are_chosen(budget, expected):
    assert list_chosen_keys(OPTIONS, budget) == expected


def test_budget_applies_to_each_response_separately():
    upgrades = (
        f"select * replace (option_key + 10 as option_key, 'up' as response) from ({OPTIONS})"
    )
    assert list_chosen_keys(f"{OPTIONS} union all {upgrades}", 1) == [2, 12]


def test_plan_curve_spans_budgets_up_to_unconstrained_cost():
    curve = compute_plan_curve(duckdb.sql(OPTIONS), build_limits(2))
    assert curve.filter("is_own").select("budget", "profit", "contacts").rows() == [(2, 8, 2)]
    grid = curve.filter(~pl.col("is_own")).sort("budget")
    assert grid["budget"].to_list() == [step / 4 for step in range(13)]
    assert grid["profit"].to_list() == [0, 0, 0, 0, 5, 5, 5, 5, 8, 8, 8, 8, 9]


def test_plan_curve_is_empty_without_plan():
    assert compute_plan_curve(duckdb.sql(OPTIONS), build_limits(2, "null")).is_empty()


def add_baseline_group(option_count):
    """Return `OPTIONS` with `option_count` more, in the baseline group, that each lose 1."""
    return f"""{OPTIONS} union all by name select * replace (
            10 + range as option_key, 10 + range as contact_key, 1 + range as random_uniform,
            'baseline' as policy, 1 as objective_value, -1 as expected_profit
        ) from (from ({OPTIONS}) limit 1), range({option_count})"""


@pytest.mark.parametrize("limit", ["budget", "max_contacts"])
@pytest.mark.parametrize(("option_count", "expected"), [(5, [1, 2, 10, 11]), (1, [1, 2, 3, 10])])
def test_baseline_group_gets_at_most_its_share_of_limit(limit, option_count, expected):
    limits = build_limits().project(f"* replace (4 as {limit}, 0.5e0 as baseline_share)")
    chosen = choose_options(duckdb.sql(add_baseline_group(option_count)), limits)
    assert sorted(chosen["option_key"]) == expected


def test_expected_profit_leaves_out_holdouts_whose_budget_goes_to_next_best():
    options = duckdb.sql(OPTIONS).project("*, 0.5e0 as later_value")
    assert sum_expected_profit(options, build_limits(2)) == (8, 7)
    with_holdout = options.project("* replace (option_key = 2 as is_holdout)")
    assert sum_expected_profit(with_holdout, build_limits(2)) == (4, 3)
