"""Records that hold only the list and the control group must appear in the history of runs."""

import json
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from breakeven.config import load_campaign
from breakeven.runs.history import read_decisions, read_run_row
from breakeven.runs.record import list_runs
from tests.campaigns import run_command


@pytest.fixture(params=["format_1/history", "format_1/log", "format_2"])
def run_directory(request):
    return list_runs(load_campaign(Path(__file__).parent / request.param / "campaign.yml"))[0]


def test_old_record_has_its_counts_and_every_stored_row(run_directory):
    [forecast] = json.loads((run_directory / "record.json").read_bytes())["forecast"]
    run = read_run_row(run_directory)
    assert (run.contact_count, run.control_count) == (forecast["contacts"], forecast["held_back"])
    assert (str(run.built_on), run.built_at, run.inputs) == (run_directory.name[5:], None, None)

    people, decisions = (
        pl.read_parquet(run_directory / "people.parquet"),
        read_decisions(run_directory),
    )
    actual = decisions.select(
        "id",
        "rank",
        "p_response",
        expected_profit="cash_profit",
        is_control=pl.col("status") == "control",
    )
    assert_frame_equal(actual, people[actual.columns])
    listed = pl.read_csv(run_directory / "contact_list.csv", infer_schema_length=None)
    actual_profits = decisions.filter(status="contact")["expected_profit"].to_list()
    assert actual_profits == pytest.approx(listed["expected_profit"].to_list(), abs=2e-4)


def test_old_record_is_explained_and_compared(run_directory):
    directory = run_directory.parents[2]
    person_id = pl.read_csv(run_directory / "contact_list.csv", infer_schema=False)["id"][0]
    text = run_command(directory, "explain", person_id).stdout
    assert text.startswith("You are on the list")
    assert "What most raised our estimate" in text
    text = run_command(directory, "diff", "1", "1").stdout
    assert "0 joined, 0 left" in text
    assert "Inputs: not known" in text
    assert "Settings: the same.\nCode: not known" in text
