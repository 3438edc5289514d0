"""A failure that the input did not cause exits with status 1 and keeps the previous outputs."""

import errno
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from tests.campaigns import (
    SMALL_KEYS,
    build_log_tables,
    copy_run,
    count_listed_contacts,
    read_outputs,
    run_command,
    write_campaign,
)

EXECUTABLE = Path(sys.executable).with_name("breakeven")


def run_with_resource_limit(program, directory, resource_id, limit_bytes):
    """Run the campaign in a child process whose `resource_id` is limited to `limit_bytes`."""
    return subprocess.run(
        [*program, "run"],
        cwd=directory,
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource_id, (limit_bytes, limit_bytes)),
    )


@pytest.mark.parametrize(
    ("error", "message"),
    [
        pytest.param(
            ValueError("an index is beyond max_depth"),
            "no fault of the input",
            marks=pytest.mark.long,
        ),
        (OSError(errno.ENOSPC, "No space left on device"), "the disk is full"),
        pytest.param(MemoryError(), "ran out of memory", marks=pytest.mark.long),
    ],
)
def test_failure_during_fit_is_explained_and_keeps_previous_list(
    small_run_directory, monkeypatch, error, message
):
    def raise_error(*_):
        raise error

    monkeypatch.setattr("breakeven.backtest.fitted_models.run_backtest", raise_error)
    previous_count = count_listed_contacts(small_run_directory)
    write_campaign(small_run_directory, **SMALL_KEYS | {"models": [{"ctree": {"max_depth": 2}}]})
    result = run_command(small_run_directory, "run")
    assert (result.status, message in result.stderr) == (1, True)
    assert count_listed_contacts(small_run_directory) == previous_count
    assert "Traceback" not in result.stderr


def test_sql_prints_no_error_when_stdout_is_closed(small_run):
    arguments = [EXECUTABLE, "sql", "--csv", "from range(1000000)"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, cwd=small_run.directory, **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.long
@pytest.mark.parametrize(
    ("resource_id", "limit_bytes", "message"),
    [
        (resource.RLIMIT_FSIZE, 300_000, "the disk is full"),
        *(
            (resource.RLIMIT_AS, megabytes * 10**6, "memory")
            for megabytes in (300, 700, 1900, 2500)
        ),
    ],
)
def test_resource_limit_is_explained_and_keeps_previous_list(
    small_run_directory, resource_id, limit_bytes, message
):
    previous_count = count_listed_contacts(small_run_directory)
    write_campaign(small_run_directory, **SMALL_KEYS, seed=1)
    process = run_with_resource_limit([EXECUTABLE], small_run_directory, resource_id, limit_bytes)
    assert (process.returncode, message in process.stderr) == (1, True), process.stderr
    assert count_listed_contacts(small_run_directory) == previous_count
    assert "Traceback" not in process.stderr


@pytest.mark.long
def test_full_disk_between_large_models_stops_run(small_run_directory):
    write_campaign(small_run_directory, **SMALL_KEYS, seed=1)
    script = (
        "from breakeven import cli; from breakeven.pipeline import runner; "
        "runner.LARGE_MODEL_SECONDS = 0; cli.run_program()"
    )
    process = run_with_resource_limit(
        [sys.executable, "-c", script], small_run_directory, resource.RLIMIT_FSIZE, 300_000
    )
    assert (process.returncode, "the disk is full" in process.stderr) == (1, True), process.stderr


@pytest.mark.long
def test_killed_run_keeps_previous_outputs_and_next_run_reads_changed_input(log_run, tmp_path):
    directory = copy_run(log_run, tmp_path).directory
    previous_outputs = read_outputs(directory)
    log = build_log_tables()["log"]
    log.with_columns(price=2 * log["price"]).write_csv(directory / "log.csv")
    arguments = [EXECUTABLE, "run"]
    with subprocess.Popen(arguments, cwd=directory, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Scoring") for line in process.stderr)
        process.kill()
    assert read_outputs(directory) == previous_outputs

    rerun = run_command(directory, "run")
    assert rerun.status == 0, rerun.stderr
    assert (
        rerun.query_row("from forecast")["profit"]
        > 2 * log_run.query_row("from forecast")["profit"]
    )
