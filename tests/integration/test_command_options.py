"""Command-line options and their errors, tested on stored campaigns so that nothing is fitted."""

import ntpath
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.campaigns import drop_unknown_status, run_command

STORED_CAMPAIGNS = Path(__file__).parents[1] / "compatibility" / "format_1"
MODEL_FILE = "kept/runs/0001-2027-01-02/model.json"


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(STORED_CAMPAIGNS / "history", tmp_path / "history")


@pytest.fixture
def log_directory(tmp_path):
    return shutil.copytree(STORED_CAMPAIGNS / "log", tmp_path / "log")


def score_audience(directory, *options, file_name="audience.csv"):
    return run_command(directory, "score", MODEL_FILE, file_name, "--as-of", "2026-04-01", *options)


def score_log(directory, *options):
    model_options = ["--as-of=2024-09-01", "--with=person=people.csv", "--with=call=calls.csv"]
    return run_command(directory, "score", MODEL_FILE, "log.csv", *model_options, *options)


def prepend_summary_table(path):
    """Put a table of three rows above that in `path`, so that the inferred header row is wrong."""
    text = path.read_text("utf-8")
    column_count = text.partition("\n")[0].count(",") + 1
    header = ",".join(f"total {letter}" for letter in "abcdefgh"[:column_count])
    totals = ",".join(["1"] * column_count)
    path.write_text(f"{header}\n{totals}\n{totals}\n{text}", "utf-8")


def replace_separator(path, separator):
    pl.read_csv(path, infer_schema=False).write_csv(path, separator=separator)


def test_score_rejects_invalid_date_format(directory):
    result = score_audience(directory, "--out", "s.csv", "--type", "last_gift_on=%Q")
    assert result.status == 2
    assert "--type last_gift_on=%Q: '%Q' is not a date format" in result.stderr


def test_score_rejects_output_that_is_its_input_under_another_name(directory):
    # This simulates `Audience.csv` on a case-insensitive file system.
    (directory / "same.csv").hardlink_to(directory / "audience.csv")
    assert "would overwrite an input" in score_audience(directory, "--out", "same.csv").stderr


def test_score_and_export_name_unwritable_output(directory):
    export_options = ["--table=t", "--as-of=2026-04-01", "--out=no/s.csv"]
    for result in (
        score_audience(directory, "--out", "no/s.csv"),
        run_command(directory, "export", MODEL_FILE, *export_options),
    ):
        assert (result.status, "s.csv cannot be written" in result.stderr) == (2, True)


def test_score_names_output_locked_by_another_program(directory, monkeypatch):
    def raise_windows_error(source, target):
        raise PermissionError(13, "Access is denied", str(source))

    (directory / "s.csv").touch()
    monkeypatch.setattr(Path, "replace", raise_windows_error)
    result = score_audience(directory, "--out", "s.csv")
    assert (result.status, "--out s.csv cannot be written" in result.stderr) == (75, True)


def test_score_accepts_file_name_starting_with_tilde(directory):
    (directory / "audience.csv").rename(directory / "~$audience.csv")
    assert score_audience(directory, "--out", "s.csv", file_name="./~$audience.csv").status == 0


def test_init_writes_absolute_path_for_file_on_another_drive(directory, monkeypatch):
    monkeypatch.setattr("os.path.relpath", lambda *_: ntpath.relpath("C:/gifts", "D:/work"))
    assert run_command(directory, "init", "audience.csv", "--campaign", "kept/new.yml").status == 0
    campaign_text = (directory / "kept/new.yml").read_text("utf-8")
    assert f"history: {directory / 'audience.csv'}" in campaign_text


@pytest.mark.parametrize(
    ("gift", "advice"), [("1x5", "leave it blank."), ("1.500", "no thousands separator.")]
)
def test_reconcile_error_does_not_suggest_type_option(directory, gift, advice):
    (directory / "results.csv").write_text(f"donor_id;gift\n1;40\n2;{gift}\n")
    result = run_command(directory, "reconcile", "results.csv")
    assert result.status == 2
    assert advice in result.stderr
    assert "--type" not in result.stderr


def test_score_reports_skipped_rows_of_log(log_directory):
    log_path = log_directory / "log.csv"
    log_path.write_bytes(b"Gift report\n\n" + log_path.read_bytes())
    result = score_log(log_directory, "--out=s.csv")
    assert result.status == 0, result.stderr
    assert "log.csv: Skipped row 1, above the table" in result.stderr


@pytest.mark.parametrize("option", ["--header-row=4", "--separator=^"])
def test_score_layout_option_overrides_wrong_inference(directory, option):
    assert score_audience(directory, "--out=expected.csv").status == 0
    if option == "--header-row=4":
        prepend_summary_table(directory / "audience.csv")
    else:
        replace_separator(directory / "audience.csv", "^")
    assert score_audience(directory, "--out=actual.csv").status == 2
    result = score_audience(directory, "--out=actual.csv", option)
    assert result.status == 0, result.stderr
    assert (directory / "actual.csv").read_bytes() == (directory / "expected.csv").read_bytes()


def test_score_layout_options_apply_to_log_and_to_named_tables(log_directory):
    prepend_summary_table(log_directory / "log.csv")
    prepend_summary_table(log_directory / "people.csv")
    replace_separator(log_directory / "calls.csv", "^")
    options = ["--header-row=4", "--header-row=person=4", "--separator=call=^"]
    result = score_log(log_directory, "--out=s.parquet", *options)
    assert result.status == 0, result.stderr
    actual, expected = (
        pl.read_parquet(log_directory / name) for name in ("s.parquet", "scores.parquet")
    )
    assert_frame_equal(drop_unknown_status(actual), expected, rel_tol=0, abs_tol=1e-9)


def test_score_layout_error_names_the_options(directory):
    with (directory / "audience.csv").open("a") as file:
        file.write("1,2,3,4,5,Web,2024-08-09,N,surplus\n")
    result = score_audience(directory, "--out=s.csv")
    assert result.status == 2
    assert "--header-row and --separator" in result.stderr.splitlines()[-1]


def test_score_rejects_layout_option_for_parquet_file(directory):
    pl.read_csv(directory / "audience.csv").write_parquet(directory / "a.parquet")
    result = score_audience(directory, "--out=s.csv", "--separator=tab", file_name="a.parquet")
    assert result.status == 2
    assert "it has no separator" in result.stderr
    assert "--separator" in result.stderr
