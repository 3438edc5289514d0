"""The encoding and the stderr output of the command's worker process."""

import os
import subprocess
import sys

# Replaces `cli.dispatch_command` with a stub, and spawns the worker, as Windows and macOS do.
SPAWNED_WORKER_SCRIPT = """
import logging, multiprocessing, sys, warnings
from breakeven import cli

def main():
    warnings.warn("a library's warning")
    logging.getLogger("library").warning("a library's log")
    print("₹ Łódź")
    print("Łódź", file=sys.stderr)
    return 2

cli.dispatch_command = main
if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    cli.run_program()
"""


def run_spawned_worker(directory, **environment):
    (directory / "program.py").write_text(SPAWNED_WORKER_SCRIPT, "utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "BREAKEVEN_DEBUG": ""} | environment
    arguments = [sys.executable, directory / "program.py", "run"]
    return subprocess.run(arguments, env=environment, capture_output=True, encoding="utf-8")


def test_spawned_worker_writes_utf8_and_hides_library_warnings(tmp_path):
    process = run_spawned_worker(tmp_path)
    assert (process.returncode, process.stdout, process.stderr) == (2, "₹ Łódź\n", "Łódź\n")


def test_spawned_worker_shows_library_warnings_in_debug_mode(tmp_path):
    assert run_spawned_worker(tmp_path, BREAKEVEN_DEBUG="1").stderr.count("a library's") >= 2
