"""Each test supervises a stub command in a subprocess, since the supervisor handles signals."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /proc")

PROGRAM = """
import mmap, os, resource, signal, sys, time
from breakeven.cli import supervisor

def run_stub():
    {statement}

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
if {limit_bytes}:
    resource.setrlimit(resource.RLIMIT_AS, ({limit_bytes}, {limit_bytes}))
supervisor.STALL_TIMEOUT_SECONDS = 1
sys.exit(supervisor.supervise_command(run_stub))
"""
SEGFAULT = "signal.raise_signal(signal.SIGSEGV)"
# Under a limit of 1 GB, this maps enough address space to be near it, but uses no memory.
APPROACH_LIMIT = "mapping = mmap.mmap(-1, 700_000_000)"


def supervise_statement(statement, limit_bytes=None):
    program = PROGRAM.format(statement=statement, limit_bytes=limit_bytes)
    return subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=60
    )


@pytest.mark.parametrize("status", [0, 1, 2, 75])
def test_supervisor_returns_command_status_silently(status):
    result = supervise_statement(f"return {status}")
    assert (result.returncode, result.stderr) == (status, "")


@pytest.mark.parametrize(
    ("statement", "limit_bytes", "cause"),
    [
        (SEGFAULT, None, "signal SIGSEGV"),
        (SEGFAULT, 50 * 10**9, "signal SIGSEGV"),
        ("os.abort()", None, "signal SIGABRT"),
        ("os._exit(2)", None, "exit code 2"),
        ("os._exit(0)", None, "exit code 0"),
    ],
)
def test_supervisor_reports_crash_without_memory_evidence(statement, limit_bytes, cause):
    result = supervise_statement(statement, limit_bytes)
    assert result.returncode == 1
    assert "out of memory" not in result.stderr
    assert f"Breakeven crashed ({cause}). The last outputs are unchanged." in result.stderr
    assert "BREAKEVEN_DEBUG=1" in result.stderr
    assert ("limited to 50.0 GB" in result.stderr) == bool(limit_bytes)


@pytest.mark.parametrize(
    ("statement", "limit_bytes"),
    [
        pytest.param("signal.raise_signal(signal.SIGKILL)", None, id="killed"),
        pytest.param("os.abort()", 10**9, id="abort_under_limit"),
        pytest.param(f"{APPROACH_LIMIT}; time.sleep(0.8); {SEGFAULT}", 10**9, id="crash_at_limit"),
        pytest.param(f"{APPROACH_LIMIT}; time.sleep(120)", 10**9, id="stall_at_limit"),
    ],
)
def test_supervisor_reports_out_of_memory_with_evidence(statement, limit_bytes):
    result = supervise_statement(statement, limit_bytes)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: Breakeven ran out of memory.")


def test_supervisor_reports_termination_as_stopped():
    result = supervise_statement("signal.raise_signal(signal.SIGTERM)")
    assert (result.returncode, result.stderr) == (1, "Stopped. The last outputs are unchanged.\n")
