"""A plan that allocates one budget over a simulated year of appeals."""

import numpy as np
import polars as pl
import pytest

from benchmarks.decisions import (
    APPEALS,
    compute_plan_profit,
    compute_rule_cost_and_profit,
    simulate_year_responses,
)
from tests.campaigns import (
    PROGRAMME_KEYS,
    build_programme_tables,
    copy_run,
    get_simulated_programme,
    run_campaign,
    run_command,
    write_campaign,
)

PLAN_KEYS = {
    key: PROGRAMME_KEYS[key] for key in ("transactions", "contacts", "joins", "cost", "models")
}


@pytest.fixture(scope="module")
def annual_plan_run(tmp_path_factory):
    tables = build_programme_tables()
    tables["donors"] = tables["donors"].with_columns(Home=pl.col("Donor ID").cast(int) * 9 // 10)
    keys = {"plan": {"campaigns": APPEALS[::-1], "most_per_person": 9}, "household": "Home"}
    return run_campaign(tmp_path_factory.mktemp("plan"), tables, **PLAN_KEYS, **keys, budget=20_000)


@pytest.mark.long
def test_plan_beats_baseline_and_forecast_interval_contains_true_profit(annual_plan_run):
    years = [simulate_year_responses(get_simulated_programme(), seed) for seed in range(20)]
    plan_profit = np.mean(
        [compute_plan_profit(annual_plan_run.query_table("from plan"), year) for year in years]
    )
    assert plan_profit > np.mean(
        [compute_rule_cost_and_profit(get_simulated_programme(), year)[1] for year in years]
    )
    total_forecast = annual_plan_run.query_row("from plan_forecast where campaign is null")
    assert total_forecast["profit_low"] < plan_profit < total_forecast["profit_high"]
    contact_counts = dict(
        annual_plan_run.query_table("select campaign, contacts from plan_forecast").rows()
    )
    assert contact_counts["Nov26"] > contact_counts["May27"]
    assert "is not worth spending" in annual_plan_run.stdout


@pytest.mark.long
def test_plan_respects_limits_and_lists_first_appeal(annual_plan_run, tmp_path):
    keys = {"plan": {"campaigns": APPEALS, "most_per_person": 3}, "household": "Home"}
    result = run_campaign(
        copy_run(annual_plan_run, tmp_path).directory, **PLAN_KEYS, **keys, budget=2000
    )
    plan = result.query_table("from plan").with_columns(home=pl.col("id").cast(int) * 9 // 10)
    assert 2000 - 3 * 0.85 < plan["cost"].sum() <= 2000
    assert plan["id"].value_counts()["count"].max() == 3
    assert plan.select("home", "campaign").is_unique().all()
    selected = result.query_table("from scores where is_selected")
    assert set(selected["id"]) == set(plan.filter(campaign="Nov26")["id"])
    curve = result.query_table("from plan_curve order by cost")
    assert curve["profit"].is_sorted()
    [budget_point] = curve.with_row_index().filter("is_own").to_dicts()
    assert budget_point["profit"] == pytest.approx(plan["expected_profit"].sum())
    slopes = curve["profit"].diff() / curve["cost"].diff()
    assert (
        slopes[budget_point["index"]]
        >= budget_point["last_unit"]
        >= slopes[budget_point["index"] + 1]
    )


@pytest.mark.long
def test_plan_keeps_observed_contact_frequency_and_uses_offer_costs(tmp_path):
    tables = build_programme_tables()
    offer = (
        pl.when(pl.col("Donor ID").hash(0) % 3 == 0).then(pl.lit("Pack")).otherwise(pl.lit("Card"))
    )
    tables["appeals"] = tables["appeals"].with_columns(Sent=offer)
    weekly_appeals = [{"name": f"W{day}", "date": f"2026-11-{day}"} for day in (10, 17, 24)]
    keys = PLAN_KEYS | {"contacts": PLAN_KEYS["contacts"] | {"offer": "Sent"}}
    keys |= {"cost": {"Card": 0.5, "Pack": 3}, "plan": {"campaigns": weekly_appeals}}
    result = run_campaign(tmp_path, tables, **keys)
    plan = result.query_table("from plan")
    assert plan["id"].is_unique().all()
    # Both offers have the same response rate, so the cheaper one is chosen.
    assert plan.filter(arm="Card", cost=0.5).height > 0.95 * plan.height
    assert "no evidence for more" in result.stdout
    assert "not known to have been assigned at random" in result.stdout

    single_appeal_run = run_campaign(
        tmp_path, **keys | {"cost": {"Pack": 2}, "plan": None, "as_of": {"audience": "2026-11-10"}}
    )
    options = "--with", "contacts=appeals.csv", "--with", "donor=donors.csv"
    run_command(
        tmp_path,
        "score",
        "out/model.json",
        "gifts.csv",
        "--as-of",
        "2026-11-10",
        *options,
        "--out",
        "s.parquet",
    )
    actual = single_appeal_run.query_rescored().join(
        pl.read_parquet(tmp_path / "s.parquet"), on="id"
    )
    assert set(actual["is_suppressed", "arm_right"].rows()) == {(False, "Pack"), (True, None)}
    np.testing.assert_allclose(
        actual["expected_profit_right"], actual["expected_profit"], atol=1e-9
    )


def test_run_reports_every_error_in_plan(tmp_path):
    appeals = [{"name": "A", "date": "2026-11-10", "cots": 1}]
    write_campaign(tmp_path, transactions=PLAN_KEYS["transactions"], plan={"campaigns": appeals})
    stderr = run_command(tmp_path, "run").stderr
    for message in ("plan needs contacts", "A has no cost", "Did you mean 'cost'"):
        assert message in stderr
