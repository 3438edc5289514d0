"""Campaigns whose contact log has random holdouts, so that they decide on what a contact adds."""

from datetime import timedelta

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from benchmarks.holdouts import COST, build_charity_settings, compute_true_profit
from breakeven.datasets.cannibalization import NEXT_APPEAL_DATE, simulate_cannibalization
from tests import campaigns

SCORE_COLUMNS = ["id", "p_response", "expected_amount", "expected_profit"]


@pytest.fixture(scope="module")
def charity():
    return simulate_cannibalization()


@pytest.fixture(scope="module")
def holdout_run(tmp_path_factory, charity):
    tables = {"gifts": charity.gifts, "appeals": charity.appeals}
    keys = build_charity_settings() | {"control_share": 0.1, "source_code": "NEXT"}
    return campaigns.run_campaign(tmp_path_factory.mktemp("holdout_run"), tables, **keys)


def test_added_profit_is_forecast_despite_cannibalization(holdout_run, charity):
    forecast = holdout_run.query_row("from forecast")
    true_profit = compute_true_profit(charity, holdout_run.query_table("from scores"))
    assert forecast["profit"] == pytest.approx(true_profit, rel=0.15)
    assert "Every figure is what the contact adds to all revenue in 90 days" in holdout_run.stdout


def test_held_out_rows_are_no_contacts(holdout_run, charity):
    totals = holdout_run.query_row("select sum(contacts) as contacts from past_campaigns")
    assert totals["contacts"] == charity.appeals.filter(Group="Mailed").height
    assert " contacts and their holdouts, in " in holdout_run.stdout
    mailing_file = pl.read_csv(holdout_run.output_directory / "mailing_file.csv")
    assert "offer" not in mailing_file
    assert mailing_file["ask_1"].null_count() == 0


def test_score_and_export_reproduce_run_scores(holdout_run, tmp_path):
    expected = holdout_run.query_table("from scores order by id")[SCORE_COLUMNS]
    directory, model, output_path = holdout_run.directory, "out/model.json", tmp_path / "s.parquet"
    options = ["--as-of", NEXT_APPEAL_DATE, "--with=contacts=appeals"]
    export = campaigns.run_command(directory, "export", model, "--table", "gifts", *options)
    options[-1] += ".csv"
    score = campaigns.run_command(
        directory, "score", model, "gifts.csv", "--out", output_path, *options
    )
    assert (export.status, score.status) == (0, 0), export.stderr + score.stderr
    with duckdb.connect() as session:
        for path in directory.glob("*.csv"):
            session.execute(f"create table {path.stem} as from read_csv(?)", [str(path)])
        exported = session.sql(export.stdout).pl()
    for actual in (exported, pl.read_parquet(output_path)):
        assert_frame_equal(actual[SCORE_COLUMNS].sort("id"), expected, rel_tol=1e-9, abs_tol=1e-9)


def test_reconcile_measures_added_profit_on_all_gifts(holdout_run, charity, tmp_path):
    run = campaigns.copy_run(holdout_run, tmp_path)
    scores = run.query_table("from scores")
    listed, controls = (scores.filter(column)["id"] for column in ("is_selected", "is_control"))

    def build_gifts(ids, amount, code, days):
        day = NEXT_APPEAL_DATE + timedelta(days)
        columns = {"Gift Date": day, "Amount": amount, "Appeal": code}
        return pl.DataFrame({"Donor ID": ids.cast(pl.Int64), **columns})

    gifts = [
        build_gifts(listed, 7.0, "NEXT", 10),
        build_gifts(listed, 1.0, "WEB", 40),
        build_gifts(controls, 3.0, "LATER", 89),
        build_gifts(controls, 99.0, "LATER", 90),
    ]
    pl.concat(gifts).write_csv(run.directory / "results.csv")
    pl.concat(gifts).select("Donor ID", "Amount").write_csv(run.directory / "undated.csv")
    refused = campaigns.run_command(run.directory, "reconcile", "undated.csv")
    assert (refused.status, "Export every payment" in refused.stderr) == (2, True)

    result = campaigns.run_command(run.directory, "reconcile", "results.csv")
    assert result.status == 0, result.stderr
    expected = len(listed) * (7 + 1 - 3 - COST)
    assert result.query_row("from reconciliation")["incremental_profit"] == pytest.approx(expected)
    deciles = result.query_table("from reconciliation_deciles")
    assert deciles["profit"].sum() == pytest.approx(expected)
    assert "The forecast for what contacting would add" in result.stdout


@pytest.fixture(scope="module")
def retailer_run(real_data, tmp_path_factory):
    """The forecast for the retailer case, from `init`, and what its list truly adds."""
    case_directory = real_data.parent / "cases" / "retailer"
    if not case_directory.is_dir():
        pytest.skip(f"{case_directory} does not exist")
    directory, exports = tmp_path_factory.mktemp("retailer_run"), case_directory.glob("*.csv.gz")
    options = ["--cost", 0.9, "--on", "2026-10-05"]
    init = campaigns.run_command(directory, "init", *sorted(exports), *options)
    assert "holdout: {column: Group, value: Holdout}" in init.stdout
    run = campaigns.run_command(directory, "run", "--set", "margin=0.45")
    assert run.status == 0, run.stderr
    listed = run.query_table("select id from scores where is_selected")
    truth = pl.read_csv(case_directory / "truth.csv").join(listed, on="id")
    return run.query_row("from forecast"), truth["added_profit"].sum()


def test_retailer_range_holds_true_profit(retailer_run):
    forecast, true_profit = retailer_run
    assert forecast["profit_low"] <= true_profit <= forecast["profit_high"]


def test_retailer_list_beats_hand_built_r_learner(retailer_run):
    assert retailer_run[1] > 3550
