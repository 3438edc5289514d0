from datetime import date
from types import SimpleNamespace

import duckdb
import numpy as np
import polars as pl
import pytest

from benchmarks.power import (
    AMOUNT_LOG_SD,
    measure_baseline_power,
    measure_control_power,
    simulate_people,
)
from breakeven.forecasting.experiments import (
    ExperimentPlanner,
    OutcomeNoise,
    RandomizedTest,
    build_control_test,
    evaluate_test,
    measure_outcome_noise,
)


@pytest.mark.parametrize(("expected_difference", "is_large_enough"), [(4.9, False), (-5.0, True)])
def test_detectable_difference_is_textbook_multiple_of_error(expected_difference, is_large_enough):
    row = evaluate_test(RandomizedTest(90, 10, 7, expected_difference, lambda _: 2))
    assert row["detectable_difference"] == pytest.approx(2 * (1.6449 + 0.8416), rel=1e-4)
    assert row["power"] == pytest.approx(0.8, abs=0.02)
    assert row["is_large_enough"] is is_large_enough


@pytest.mark.parametrize("person_count", [0, 10])
def test_control_group_of_under_two_people_detects_nothing(person_count):
    people = simulate_people(10, 0.1, np.random.default_rng(0)).head(person_count)
    people = people.with_columns(is_control="is_reference", is_selected=~pl.col("is_reference"))
    row = evaluate_test(build_control_test(people, 1, OutcomeNoise(1, 0), 0))
    assert (row.get("detectable_difference"), row["is_large_enough"]) == (None, False)


def test_planner_counts_responses_that_a_contact_does_not_cause():
    session = duckdb.connect()
    # One in five gives 10, and a contact causes a quarter of those gifts.
    rows = session.sql("""
        select
            range as contact_key, range as id, date '2025-01-01' as as_of_date, 1 as weight,
            0.05::double as p_response, 10 as expected_amount, 0.5::double as expected_value,
            range % 5 = 0 as has_responded, 10 * has_responded::int as actual_amount, 1 as cost,
            true as is_selected, false as is_control, null as policy, range as policy_uniform
        from range(100)
    """)
    orders = rows.project("id, as_of_date as order_date, actual_amount as amount")
    mode = SimpleNamespace(is_money=True, has_amounts=True)
    planner = ExperimentPlanner(
        SimpleNamespace(mode=mode, window_days=30),
        prices=None,
        limits=None,
        options=None,
        allocations=rows,
        backtest=rows.project("* exclude (id, as_of_date)").set_alias("backtest"),
        contacts=rows,
        orders=orders.set_alias("orders"),
        incrementality=session.sql("select 0.25::double as prompted_share"),
    )
    people = planner._read_people("true")
    assert people.select("p_response", "expected_value").row(0) == pytest.approx((0.2, 0.5))
    assert planner._measure_noise("true", "amount", is_list_only=False) == pytest.approx((1, 0))


@pytest.mark.long
def test_simulated_control_groups_detect_the_difference_four_times_in_five():
    assert measure_control_power(10000, 0.1, 1000) == pytest.approx(0.8, abs=0.05)


@pytest.mark.long
def test_simulated_policy_tests_have_the_stated_power_and_level():
    power, false_positive_rate = measure_baseline_power(10000, 0.2, 600)
    assert power == pytest.approx(0.8, abs=0.05)
    assert false_positive_rate == pytest.approx(0.1, abs=0.04)


@pytest.mark.long
def test_noise_recovers_dispersion_and_variance_of_other_gifts_in_window():
    rng, count = np.random.default_rng(0), 600_000
    people = simulate_people(count, 0, rng)
    factors = rng.lognormal(-(AMOUNT_LOG_SD**2) / 2, AMOUNT_LOG_SD, count)
    people = people.with_columns(
        actual_amount=pl.col("expected_amount")
        * factors
        * (pl.col("p_response") > rng.random(count)),
        contact_key=pl.row_index(),
        id=pl.row_index(),
        as_of_date=date(2026, 1, 1),
        weight=1.0,
    )
    other_gifts = people.sample(fraction=0.1, seed=0).select("id", amount=30.0)
    orders = pl.concat(
        table.with_columns(order_date=date(2026, 1, day))
        for table, day in (
            (people.select("id", amount="actual_amount"), 2),
            (other_gifts, 10),
            (other_gifts, 11),
        )
    )
    session = duckdb.connect()
    backtest, contacts, orders = map(session.from_arrow, (people, people, orders))
    noise = measure_outcome_noise(backtest, contacts, orders, "amount", 10)
    assert noise == pytest.approx((np.exp(AMOUNT_LOG_SD**2), 30**2 * 0.1 * 0.9), rel=0.1)
