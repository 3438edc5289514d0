import io
import logging
import re
import time

import pytest

from breakeven.common.progress import track_progress


@pytest.fixture(autouse=True)
def log_handler(monkeypatch):
    monkeypatch.setattr(logging.getLogger("breakeven"), "handlers", [logging.StreamHandler()])


class Terminal(io.StringIO):
    def isatty(self):
        return True


def capture_progress(monkeypatch, stream, job_seconds=0.0):
    """Run two jobs of `job_seconds` each, and return what was written to `stream` as stderr."""
    monkeypatch.setattr("sys.stderr", stream)
    finished = []
    for job in track_progress(iter("ab"), 2):
        time.sleep(job_seconds)
        finished.append(job)
    assert finished == ["a", "b"]
    return stream.getvalue()


def test_bar_counts_finished_jobs_on_a_terminal(monkeypatch):
    # tqdm redraws at most every 0.1 seconds.
    output = capture_progress(monkeypatch, Terminal(), job_seconds=0.11)
    assert re.findall(r"(\d+)%", output) == ["0", "50", "100"]


def test_bar_is_silent_when_stderr_is_redirected(monkeypatch):
    assert capture_progress(monkeypatch, io.StringIO()) == ""


def test_bar_is_silent_without_a_log_handler(monkeypatch):
    logging.getLogger("breakeven").handlers.clear()
    assert capture_progress(monkeypatch, Terminal()) == ""


def test_bar_is_shown_before_the_first_job_ends(monkeypatch):
    monkeypatch.setattr("sys.stderr", terminal := Terminal())

    def run_job():
        yield terminal.getvalue()

    [output_during_job] = track_progress(run_job(), 1)
    assert "0%" in output_during_job


def test_log_handlers_are_restored_after_the_last_job():
    handlers = list(logging.getLogger("breakeven").handlers)
    list(track_progress(range(2), 2))
    assert logging.getLogger("breakeven").handlers == handlers
