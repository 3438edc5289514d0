"""A change of prices or limits rebuilds only the dbt models downstream of them."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.campaigns import (
    MONEY_KEYS,
    SMALL_KEYS,
    build_small_tables,
    copy_run,
    run_campaign,
    run_command,
    simulate_donors,
)

COST = MONEY_KEYS["cost"]

# These tables also hold each directory's earlier runs, and name each run.
CURRENT_RUN_QUERIES = {
    "runs": "select * exclude (run, built_on, built_at) from runs where is_current",
    "score_history": "select * exclude (run) from score_history "
    "where run = (select run from runs where is_current)",
}


@pytest.mark.long
def test_incremental_run_skips_upstream_models_and_equals_full_run(small_run_directory, tmp_path):
    run_campaign(small_run_directory, **SMALL_KEYS)
    limited_run = run_campaign(small_run_directory, **SMALL_KEYS, budget=1e20, max_contacts=10**30)
    assert limited_run.stderr == "Writing the lists and the report\n"
    keys = SMALL_KEYS | {"cost": 3, "margin": 0.8, "budget": 90, "control_share": 0.2}
    incremental_run, full_run = (
        run_campaign(small_run_directory, **keys),
        run_campaign(tmp_path, build_small_tables(), **keys),
    )
    assert incremental_run.stderr.startswith("Comparing")
    for (table,) in full_run.query_table("show tables").rows():
        if table != "ml_fitted_models":
            query = CURRENT_RUN_QUERIES.get(table, f"from {table} order by all")
            assert_frame_equal(
                incremental_run.query_table(query),
                full_run.query_table(query),
                check_row_order=False,
            )
    for name in ("contact_list.csv", "model.json", "report.html"):
        assert (incremental_run.output_directory / name).read_bytes() == (
            full_run.output_directory / name
        ).read_bytes()
    # The edit keeps the file's size, and may keep its modification time.
    (small_run_directory / "audience.csv").write_text(
        (small_run_directory / "audience.csv").read_text().replace("\n01", "\n02")
    )
    assert run_command(small_run_directory, "run").query_row("from scores")["id"].startswith("02")


@pytest.mark.long
def test_new_budget_refits_nothing_and_earlier_run_reconciles_from_its_record(money_run, tmp_path):
    directory = copy_run(money_run, tmp_path).directory
    [first_record] = (directory / "out" / "runs").iterdir()
    keys = MONEY_KEYS | {"cost": 0.7, "budget": 70, "carry": ["name"], "exclude": ["joined"]}
    rerun = run_campaign(directory, **keys)
    assert "Fitting" not in rerun.stderr
    assert rerun.query_row("from forecast")["contacts"] == 100
    assert (first_record / "contact_list.csv").read_bytes() == (
        money_run.output_directory / "contact_list.csv"
    ).read_bytes()

    gifts = simulate_donors(3000, 2)[0].filter(pl.col("gift") > 0).select("donor_id", "gift")
    # Each gift is split into two rows, in a CSV file with German separators.
    instalments = pl.concat([gifts.with_columns(pl.col("gift") / 2)] * 2)
    instalments.write_csv(directory / "responses.csv", separator=";", decimal_comma=True)
    result = run_command(directory, "reconcile", "responses.csv", "--run", "1")
    assert result.status == 0, result.stderr

    listed_ids = pl.read_csv(first_record / "contact_list.csv", infer_schema=False)["id"]
    control_ids = pl.read_csv(first_record / "control_group.csv", infer_schema=False)["id"]
    listed_revenue, control_revenue = (
        gifts.filter(pl.col("donor_id").is_in(ids.implode()))["gift"].sum()
        for ids in (listed_ids, control_ids)
    )
    reconciliation = result.query_row("from reconciliation")
    assert (reconciliation["contacts"], reconciliation["profit"]) == (
        len(listed_ids),
        pytest.approx(listed_revenue - COST * len(listed_ids)),
    )
    assert reconciliation["forecast_profit"] == pytest.approx(
        money_run.query_row("from forecast")["profit"]
    )
    assert reconciliation["incremental_profit"] == pytest.approx(
        reconciliation["profit"] - control_revenue / len(control_ids) * len(listed_ids)
    )
    assert result.query_table("from reconciliation_deciles")["profit"].sum() == pytest.approx(
        reconciliation["profit"]
    )

    gifts.with_columns(pl.col("donor_id").cast(pl.Int64)).write_csv(directory / "responses.csv")
    result = run_command(directory, "reconcile", "responses.csv")
    assert (result.status, "spelling" in result.stderr) == (2, True)


def test_published_warehouse_reads_no_landed_text(small_run):
    names = small_run.query_table("show tables")["name"]
    assert "scores" in names
    assert not names.str.contains("^landed__|^stg_(people|inputs|campaign)$").any()
