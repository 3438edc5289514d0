import json
import os
import subprocess
import sys

import pytest

# This replaces the module of `breakeven run` with a stub that crashes.
CRASHING_PROGRAM = """
import resource, runpy, signal, sys, types

def crash_worker(**options):
    signal.raise_signal(signal.SIGSEGV)

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
sys.modules["breakeven.cli.commands.run"] = types.SimpleNamespace(run_campaign=crash_worker)
runpy.run_module("breakeven.cli", run_name="__main__")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the worker must be forked")
def test_crash_prints_python_traceback_when_debugging():
    result = subprocess.run(
        [sys.executable, "-c", CRASHING_PROGRAM, "run", "--json"],
        env=os.environ | {"BREAKEVEN_DEBUG": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "in crash_worker" in result.stderr
    assert "Breakeven crashed (signal SIGSEGV)" in result.stderr
    assert "Breakeven crashed" in json.loads(result.stdout)["error"]
