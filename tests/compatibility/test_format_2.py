"""Files stored in format 2 must load completely in every release. Never regenerate `format_2/`.

The command line of commit cf497d6 wrote `kept/` and `expected/` from simulated data. The campaign
has a contact log, a join, two priced offers, a learned later value and a control group. Its run was
reconciled twice: with `gifts_partial.parquet`, which ends 17 days after the campaign, and then with
`gifts_complete.parquet`.
"""

import shutil
from datetime import date
from pathlib import Path

import duckdb
import polars as pl
import pytest
import yaml
from polars.testing import assert_frame_equal

from breakeven.config import load_campaign
from tests import campaigns

STORED_DIRECTORY = Path(__file__).parent / "format_2"
RUN_PATH = Path("kept", "runs", "0001-2027-01-08")


@pytest.fixture
def campaign_directory(tmp_path):
    """Return a writable copy of the stored campaign."""
    return shutil.copytree(STORED_DIRECTORY, tmp_path / "campaign")


def run_command(directory, *arguments):
    result = campaigns.run_command(directory, *arguments)
    assert result.status == 0, result.stderr


def query_warehouse(directory, query):
    with duckdb.connect(directory / "kept" / "warehouse.duckdb") as warehouse:
        return warehouse.sql(query).pl()


def assert_matches_stored(actual, stored_path, sort_column):
    """Assert that `actual` has the columns and values in `stored_path`; it may add columns."""
    expected = pl.read_parquet(stored_path).sort(sort_column)
    actual = actual.select(expected.columns).sort(sort_column)
    assert_frame_equal(actual, expected, rel_tol=0, abs_tol=1e-9)


def assert_reconciliation_matches_stored(directory, stage):
    for table_name, sort_column in (
        ("reconciliation", "run"),
        ("reconciliation_deciles", "decile"),
    ):
        stored_path = STORED_DIRECTORY / "expected" / f"{table_name}_{stage}.parquet"
        actual = query_warehouse(directory, f"from {table_name}")
        assert_matches_stored(actual, stored_path, sort_column)


def assert_stored_record_is_unchanged(directory):
    for stored_path in (STORED_DIRECTORY / RUN_PATH).rglob("*.*"):
        copy_path = directory / stored_path.relative_to(STORED_DIRECTORY)
        assert copy_path.read_bytes() == stored_path.read_bytes(), stored_path.name


def test_campaign_file_loads():
    campaign = load_campaign(STORED_DIRECTORY / "campaign.yml")
    assert campaign.name == "November appeal"
    assert campaign.cost == {"Card": 0.5, "Pack": 1.5}
    assert campaign.control_share == 0.15
    assert campaign.contacts.offer == "Package"
    assert [join.name for join in campaign.joins] == ["donor"]
    assert campaign.later_value is not None


def test_model_reproduces_stored_scores(campaign_directory):
    paths = [RUN_PATH / "model.json", "gifts.parquet"]
    table_options = ["--with=contacts=appeals.parquet", "--with=donor=donors.parquet"]
    options = ["--as-of", "2026-11-10", "--out", "scores.parquet", *table_options]
    run_command(campaign_directory, "score", *paths, *options)
    actual = campaigns.drop_unknown_status(pl.read_parquet(campaign_directory / "scores.parquet"))
    expected = pl.read_parquet(STORED_DIRECTORY / "expected" / "scores.parquet")
    assert set(actual["arm"]) == {"Card", "Pack"}
    assert actual["later_value"].max() > 0
    assert_frame_equal(actual, expected, rel_tol=0, abs_tol=1e-9)


@pytest.mark.parametrize(
    ("stage", "results_index"),
    [("partial", 0), pytest.param("complete", 1, marks=pytest.mark.long)],
)
def test_record_reproduces_stored_reconciliation(campaign_directory, stage, results_index):
    """The partial export also exercises `arrivals.parquet`, from which profit is projected."""
    run_command(campaign_directory, "reconcile", f"gifts_{stage}.parquet")
    assert_reconciliation_matches_stored(campaign_directory, stage)
    *stored_paths, new_path = sorted((campaign_directory / RUN_PATH / "results").iterdir())
    assert len(stored_paths) == 2
    assert_matches_stored(pl.read_parquet(new_path), stored_paths[results_index], "id")
    assert_stored_record_is_unchanged(campaign_directory)


@pytest.mark.long
def test_new_run_keeps_stored_record_and_trains_on_its_contacts(campaign_directory):
    campaign_path = campaign_directory / "campaign.yml"
    config = yaml.safe_load(campaign_path.read_text())
    config["transactions"]["file"] = "gifts_complete.parquet"
    config["as_of"]["audience"] = date(2027, 2, 1)
    campaign_path.write_text(yaml.safe_dump(config))
    run_command(campaign_directory, "run")

    run_directories = sorted((campaign_directory / RUN_PATH.parent).iterdir())
    assert [directory.name[:4] for directory in run_directories] == ["0001", "0002"]
    assert_stored_record_is_unchanged(campaign_directory)
    assert_reconciliation_matches_stored(campaign_directory, "complete")

    # `appeals.parquet` ends before the stored run, so only the record can supply these contacts.
    query = "from past_campaigns where sent_on = '2026-11-10'"
    [stored_campaign] = query_warehouse(campaign_directory, query).to_dicts()
    people = pl.read_parquet(STORED_DIRECTORY / RUN_PATH / "people.parquet")
    assert stored_campaign["contacts"] == people.filter(~pl.col("is_control")).height
    assert stored_campaign["status"] == "complete"
