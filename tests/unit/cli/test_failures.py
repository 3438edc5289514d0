import errno

import pytest

from breakeven.cli.failures import report_error
from breakeven.errors import OUTPUTS_WRITTEN_NOTE, InputError, LockError, extract_input_error
from breakeven.pipeline.runner import BuildError


@pytest.fixture(autouse=True)
def without_debugging(monkeypatch):
    monkeypatch.delenv("BREAKEVEN_DEBUG", raising=False)


@pytest.mark.parametrize(
    ("error", "expected_status", "expected_prefix"),
    [
        (InputError("Out of memory is no column."), 2, "Error: Out of memory is no column."),
        (LockError("Another run."), 75, "Error: Another run."),
        (extract_input_error("Model failed. LockError: Held."), 75, "Error: Held."),
        (OSError(errno.EBUSY, "Busy", "a.csv"), 75, "Error: Another program has a.csv open."),
        (MemoryError(), 1, "Error: Breakeven ran out of memory."),
        (RuntimeError("can't start new thread"), 1, "Error: Breakeven ran out of memory."),
        (KeyboardInterrupt(), 1, "Stopped. The last outputs are unchanged."),
        (OSError(errno.ENOSPC, "Kein Platz"), 1, "Error: the disk is full."),
        (RuntimeError("IO Error: Disk quota exceeded"), 1, "Error: the disk is full."),
        (OSError(errno.EACCES, "Permission denied", "a.csv"), 1, "Error: a.csv: Permission denied"),
        (ValueError("invalid index"), 1, "Breakeven failed, through no fault of the input."),
    ],
)
def test_error_determines_message_and_exit_status(error, expected_status, expected_prefix, capsys):
    assert report_error(error) == expected_status
    assert capsys.readouterr().err.startswith(expected_prefix)


def test_interruption_after_the_files_are_published_says_so(capsys):
    error = KeyboardInterrupt()
    error.add_note(OUTPUTS_WRITTEN_NOTE)
    report_error(error)
    assert capsys.readouterr().err == "Stopped. The run wrote its files and its record.\n"


def test_build_error_is_reduced_to_first_and_last_lines(capsys):
    report_error(BuildError("scores failed.\nTraceback\n  KeyError: 'x'\n"))
    assert capsys.readouterr().err.splitlines()[1:] == [
        "scores failed.",
        "KeyError: 'x'",
        "For the details to report, run again with BREAKEVEN_DEBUG=1.",
    ]


@pytest.mark.parametrize(("debug_value", "has_traceback"), [("", False), ("1", True)])
def test_traceback_is_printed_only_when_debugging(debug_value, has_traceback, monkeypatch, capsys):
    monkeypatch.setenv("BREAKEVEN_DEBUG", debug_value)
    try:
        raise ValueError("invalid index")
    except ValueError as error:
        report_error(error)
    assert ("Traceback" in capsys.readouterr().err) == has_traceback
