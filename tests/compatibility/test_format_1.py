"""Files stored in format 1 must load completely in every release. Never regenerate `format_1/`.

The data is simulated. `format_1/log/` also holds the features, scores and reconciliation that the
release of format 1 computed.
"""

import shutil
from datetime import date
from pathlib import Path

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from breakeven.config import load_campaign
from breakeven.runs.record import list_runs, read_record
from breakeven.runs.results import read_past_results
from breakeven.scoring.saved_model import SavedModel
from tests import campaigns
from tests.engines.engines import DuckDBEngine
from tests.recipes import compute_exported_features

HISTORY_DIRECTORY = Path(__file__).parent / "format_1" / "history"
LOG_DIRECTORY = HISTORY_DIRECTORY.with_name("log")
TABLE_NAMES_BY_SOURCE = {"transactions": "log", "person": "people", "call": "calls"}


def test_history_model_reproduces_recorded_scores(tmp_path):
    [run_directory] = list_runs(load_campaign(HISTORY_DIRECTORY / "campaign.yml"))
    paths = [run_directory / "model.json", HISTORY_DIRECTORY / "audience.csv"]
    options = ["--as-of", "2026-04-01", "--out", "scores.parquet"]
    assert campaigns.run_command(tmp_path, "score", *paths, *options).status == 0
    recorded_scores = read_record(run_directory)[1]
    joined_scores = recorded_scores.join(pl.read_parquet(tmp_path / "scores.parquet"), on="id")
    assert joined_scores.height > 10
    assert joined_scores["expected_profit_right"].to_list() == pytest.approx(
        joined_scores["expected_profit"].to_list()
    )


def test_history_record_keeps_stored_results_and_accepts_new_results(tmp_path):
    directory = shutil.copytree(HISTORY_DIRECTORY, tmp_path / "campaign")
    campaign = load_campaign(directory / "campaign.yml")
    assert read_past_results(campaign)["amount"].sum() == 15
    contact_list = pl.read_csv(list_runs(campaign)[0] / "contact_list.csv", infer_schema=False)
    (directory / "responses.csv").write_text(f"donor_id,gift\n{contact_list['id'][0]},40\n")
    assert campaigns.run_command(directory, "reconcile", "responses.csv").status == 0
    assert read_past_results(campaign)["amount"].sum() == 40
    assert len(list(list_runs(campaign)[0].glob("results/*"))) == 2


def test_log_model_with_joins_and_as_of_date_reproduces_stored_scores(tmp_path):
    [run_directory] = list_runs(load_campaign(LOG_DIRECTORY / "campaign.yml"))
    paths = [run_directory / "model.json", LOG_DIRECTORY / "log.csv"]
    join_options = [
        f"--with={source}={LOG_DIRECTORY / TABLE_NAMES_BY_SOURCE[source]}.csv"
        for source in ("person", "call")
    ]
    options = ["--as-of", "2024-09-01", "--out", "scores.parquet", *join_options]
    result = campaigns.run_command(tmp_path, "score", *paths, *options)
    assert result.status == 0, result.stderr
    actual = campaigns.drop_unknown_status(pl.read_parquet(tmp_path / "scores.parquet"))
    expected = pl.read_parquet(LOG_DIRECTORY / "scores.parquet")
    assert_frame_equal(actual, expected, rel_tol=0, abs_tol=1e-9)


def test_every_feature_kind_reproduces_stored_values():
    engine = DuckDBEngine()
    for table_name in TABLE_NAMES_BY_SOURCE.values():
        path = LOG_DIRECTORY / f"{table_name}.csv"
        engine.load_table(table_name, pl.read_csv(path, schema_overrides={"donor": pl.String}))
    people = pl.read_csv(LOG_DIRECTORY / "people.csv", infer_schema=False)
    engine.load_table("people", people.with_columns(pl.col("joined").str.to_date("%d/%m/%Y")))
    recipe = SavedModel.load(LOG_DIRECTORY / "every_feature.json").recipe
    actual = compute_exported_features(engine, recipe, TABLE_NAMES_BY_SOURCE, date(2024, 9, 1))
    assert actual.width > 40
    expected = pl.read_parquet(LOG_DIRECTORY / "features.parquet")[actual.columns]
    assert_frame_equal(actual, expected, rel_tol=0, abs_tol=1e-9)


def test_log_record_reproduces_stored_reconciliation(tmp_path):
    directory = shutil.copytree(LOG_DIRECTORY, tmp_path / "campaign")
    result = campaigns.run_command(directory, "reconcile", "log.csv")
    assert result.status == 0, result.stderr
    with duckdb.connect(directory / "kept" / "warehouse.duckdb") as warehouse:
        actual = warehouse.sql("from reconciliation").pl()
    expected = pl.read_parquet(LOG_DIRECTORY / "reconciliation.parquet")
    assert_frame_equal(actual[expected.columns], expected, abs_tol=1e-9)
