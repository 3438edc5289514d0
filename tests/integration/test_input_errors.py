"""Invalid input exits with status 2, names its cause and leaves the previous outputs unchanged."""

import subprocess
import sys
from contextlib import contextmanager

import polars as pl
import pytest

from breakeven.datasets.demo import write_demo
from tests.campaigns import (
    LOG_KEYS,
    MONEY_KEYS,
    SMALL_KEYS,
    build_log_tables,
    run_command,
    simulate_donors,
    write_campaign,
)

HISTORY = simulate_donors(400, 1, 4, rate=0.2)[0].cast(pl.String)
TABLES = {"history": HISTORY, "audience": HISTORY.drop("gift")}
PREVIOUS_OUTPUTS = {
    "contact_list.csv": "the previous list",
    "model.json": "{}",
    "report.html": "the previous report",
}


@pytest.fixture
def directory(tmp_path):
    """A directory that has glob characters in its name and holds a previous run's outputs."""
    directory = tmp_path / "bad [input]"
    (directory / "out").mkdir(parents=True)
    for name, text in PREVIOUS_OUTPUTS.items():
        (directory / "out" / name).write_text(text)
    return directory


def run_expecting_input_error(
    directory, tables=None, base_keys=MONEY_KEYS, *, exit_status=2, **keys
):
    """Run the campaign, assert that it is rejected with no output changed, and return stderr."""
    write_campaign(directory, TABLES | (tables or {}), **base_keys | keys)
    result = run_command(directory, "run")
    assert result.status == exit_status
    assert "Traceback" not in result.stderr
    assert {
        name: (directory / "out" / name).read_text() for name in PREVIOUS_OUTPUTS
    } == PREVIOUS_OUTPUTS
    return result.stderr


def replace_cell(column, row_index, value, table=HISTORY):
    return table.with_columns(table[column].clone().scatter(row_index, value))


def test_run_names_every_missing_file(directory):
    message = run_expecting_input_error(directory, history="gone.csv", audience="lost.csv")
    assert "gone.csv" in message
    assert "lost.csv" in message


def test_run_suggests_names_for_missing_columns(directory):
    message = run_expecting_input_error(
        directory, amount="gifts", exclude=["mean_gif"], keep=["donor_id"]
    )
    assert "history.csv has no column 'gifts'. Did you mean 'gift'?" in message
    assert "Did you mean 'mean_gift'?" in message
    assert "never a feature" in message


def test_run_rejects_non_numeric_amount(directory):
    message = run_expecting_input_error(directory, {"history": replace_cell("gift", 7, "pledged")})
    assert "history.csv, column 'gift', row 9: 'pledged' is not a number" in message


def test_run_reports_id_and_response_errors_together(directory):
    history = replace_cell("donor_id", 5, "01000000").with_columns(gift=pl.lit("0"))
    message = run_expecting_input_error(
        directory, {"history": history, "audience": replace_cell("donor_id", 3, None)}
    )
    assert "the id '01000000' is in both row 2 and row 7" in message
    assert "no responders" in message
    assert "audience.csv, column 'donor_id', row 5: the id is blank" in message


@pytest.mark.long
def test_run_rejects_history_with_too_few_rows(directory):
    assert "too small to learn" in run_expecting_input_error(
        directory, {"history": HISTORY.head(30)}
    )


@pytest.mark.long
def test_run_rejects_join_keys_that_differ_only_in_format(directory):
    unpadded_ids = HISTORY.select(pl.col("donor_id").cast(pl.Int64), "last_gift")
    joins = [{"name": "extra", "file": "extra.csv", "key": "donor_id"}]
    message = run_expecting_input_error(directory, {"extra": unpadded_ids}, joins=joins)
    assert "extra: 400 keys of extra.csv fail to match only because of their spelling" in message


def test_run_rejects_audience_with_missing_or_non_numeric_feature(directory):
    audience = replace_cell("mean_gift", 0, "lots").drop("gift_count")
    message = run_expecting_input_error(directory, {"audience": audience})
    assert "audience.csv lacks a column that the history has: 'gift_count'" in message
    assert "audience.csv, column 'mean_gift', row 2: 'lots' is not a number" in message


@pytest.mark.long
def test_run_rejects_response_window_past_log_end(directory):
    base_keys = {key: LOG_KEYS[key] for key in ("transactions", "cost")}
    message = run_expecting_input_error(
        directory, build_log_tables(), base_keys, as_of={"history": "2024-08-01"}
    )
    assert "runs past the log's end on 2024-09-11" in message


def test_run_rejects_input_that_an_output_would_overwrite(directory):
    assert "would overwrite" in run_expecting_input_error(
        directory, audience="out/contact_list.csv"
    )


@contextmanager
def lock_warehouse(path):
    """Hold a write lock on the DuckDB file at `path` from a child process."""
    script = "import duckdb, sys; db = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as process:
        process.stdout.readline()
        yield
        process.communicate(b"\n")


def test_run_rejects_locked_warehouse(directory):
    with lock_warehouse(directory / "out" / "warehouse.duckdb"):
        assert "locked by another program" in run_expecting_input_error(directory, exit_status=75)


@pytest.mark.long
def test_run_rejects_date_column_without_as_of(directory):
    history = HISTORY.with_columns(joined=pl.date(2001, 1, 1) + pl.duration(days=pl.int_range(400)))
    assert "column 'joined' holds dates" in run_expecting_input_error(
        directory, {"history": history}
    )


def test_demo_does_not_overwrite_modified_file(tmp_path):
    write_demo(tmp_path / "demo")
    (tmp_path / "demo" / "gifts.csv").write_text("my own donors")
    assert run_command(tmp_path, "demo").status == 2
    assert (tmp_path / "demo" / "gifts.csv").read_text() == "my own donors"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"types": {"last_gift": "%Q"}}, "not a date format"),
        ({"cost": 1e20}, "must be from 0"),
        ({"models": [{"stumps": {"learning_rate": "fast"}}]}, "learning_rate must be"),
        ({"files": {"history.csv": {"separator": ";"}}}, "no column 'gift'"),
        ({"files": {"history.cvs": {"header_row": 1}}}, "Did you mean 'history.csv'"),
    ],
)
def test_run_rejects_invalid_setting(small_run_directory, keys, message):
    write_campaign(small_run_directory, **SMALL_KEYS | keys)
    result = run_command(small_run_directory, "run")
    assert (result.status, message in result.stderr) == (2, True), result.stderr


def test_score_rejects_directory_as_output_file(small_run, tmp_path):
    (tmp_path / "s.csv").mkdir()
    options = ["--out", tmp_path / "s.csv"]
    assert (
        run_command(small_run.directory, "score", "out/model.json", "audience.csv", *options).status
        == 2
    )
