"""Whole campaigns on a transaction log that contains extraneous rows and regular payments."""

from datetime import date, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.campaigns import run_campaign, run_command
from tests.raw_exports import (
    EXTRANEOUS_ROW_GENERATORS,
    RAW_LOG_KEYS,
    add_extraneous_rows,
    build_monthly_debits,
    simulate_clean_log,
)


@pytest.mark.long
def test_extraneous_rows_change_no_list_forecast_score_or_reconciliation(tmp_path_factory):
    log = simulate_clean_log(7)
    clean_run, raw_run = (
        run_campaign(tmp_path_factory.mktemp("log"), {"log": table}, **RAW_LOG_KEYS)
        for table in (log, add_extraneous_rows(log, EXTRANEOUS_ROW_GENERATORS, 7))
    )
    for query in (
        "select id, is_selected, expected_profit from scores order by id",
        "from forecast",
    ):
        assert_frame_equal(raw_run.query_table(query), clean_run.query_table(query))
    assert "250,000.00" in raw_run.stdout

    later_log = simulate_clean_log(8).with_columns(pl.col("Date") + timedelta(700))
    score_tables = []
    for result, table in (
        (clean_run, later_log),
        (raw_run, add_extraneous_rows(later_log, ["statuses", "duplicates"], 8)),
    ):
        table.write_csv(result.directory / "later.csv")
        assert run_command(result.directory, "reconcile", "later.csv").status == 0
        options = ("--as-of", "2027-01-01", "--out", "scores.csv")
        assert (
            run_command(result.directory, "score", "out/model.json", "later.csv", *options).status
            == 0
        )
        score_tables.append(pl.read_csv(result.directory / "scores.csv").sort("id"))
    assert_frame_equal(*score_tables)
    assert_frame_equal(
        raw_run.query_table("from reconciliation"), clean_run.query_table("from reconciliation")
    )


@pytest.mark.long
def test_reconcile_excludes_regular_payments_in_short_export(tmp_path):
    log = simulate_clean_log(0)
    debits = build_monthly_debits(log, "Cash")
    # A payment with a mistyped year must not mark the other regular payments as ended.
    misdated_payment = build_monthly_debits(log, "Recurring")[:1].with_columns(
        Date=date(2052, 1, 10), **{"Gift ID": pl.lit("X1")}
    )
    run_campaign(tmp_path, {"log": pl.concat([log, debits, misdated_payment])}, **RAW_LOG_KEYS)
    result = run_campaign(tmp_path, **RAW_LOG_KEYS | {"cost": 0.01})
    gifts = log[:40].with_columns(Date=date(2026, 1, 20))
    later_log = pl.concat([gifts, debits[::24].with_columns(Date=date(2026, 1, 10))])
    later_log.write_csv(tmp_path / "later.csv")
    assert run_command(tmp_path, "reconcile", "later.csv").status == 0
    responses = pl.read_parquet(next(result.output_directory.glob("runs/*/results/*.parquet")))
    assert responses["amount"].sum() == gifts["Amount"].sum()
