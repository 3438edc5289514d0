"""The package's imports, and the command as installed from a wheel."""

import os
import shutil
import subprocess
import sys

import pytest

from breakeven.common.paths import PROJECT_ROOT
from tests.campaigns import OUTPUT_NAMES

MISSING_OPENMP_SCRIPT = """
import ctypes, sys
from breakeven.cli.failures import report_error

def load_library(name, load=ctypes.cdll.LoadLibrary):
    if "lightgbm" in name:
        raise OSError("libgomp.so.1: cannot open shared object file: No such file or directory")
    return load(name)

ctypes.cdll.LoadLibrary = load_library
try:
    from breakeven import ProfitModel
except OSError as error:
    sys.exit(report_error(error))
"""


def test_importing_estimators_loads_neither_dbt_nor_altair():
    script = "import sys; from breakeven import *; assert not {'dbt', 'altair'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.long
def test_demo_runs_from_read_only_wheel_and_home_with_cp1252(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=PROJECT_ROOT,
        check=True,
    )
    site_directory, home_directory = tmp_path / "site", tmp_path / "home"
    working_directory = tmp_path / "Łódź [1]"
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site_directory, "zip")
    home_directory.mkdir()
    working_directory.mkdir()
    original_paths = {site_directory, home_directory, *site_directory.rglob("*")}
    for path in original_paths:
        path.chmod(0o555)
    environment = {
        name: value
        for name, value in os.environ.items()
        if "CACHE" not in name and "DEBUG" not in name
    }
    environment |= {
        "HOME": str(home_directory),
        "PYTHONPATH": str(site_directory),
        "PYTHONIOENCODING": "cp1252",
    }
    # Without its capabilities, root is subject to directory permissions too.
    command_prefix = (
        ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    )

    def run_installed_command(*arguments):
        command_line = [*command_prefix, sys.executable, "-m", "breakeven.cli", *arguments]
        process = subprocess.run(
            command_line,
            cwd=working_directory,
            env=environment,
            capture_output=True,
            encoding="utf-8",
        )
        assert process.returncode == 0, process.stderr
        assert "Warning" not in process.stderr
        return process

    assert "set NUMBA_CACHE_DIR" in run_installed_command("demo", ".").stderr
    with (working_directory / "campaign.yml").open("a", encoding="utf-8") as campaign_file:
        campaign_file.write("currency: ₹\n")
    assert "Spend ₹" in run_installed_command("run").stdout
    assert "₹" in (working_directory / "out" / "report.html").read_text("utf-8")
    assert run_installed_command("sql", "best_prospects").stdout
    assert all((working_directory / "out" / name).exists() for name in OUTPUT_NAMES)
    final_paths = {*site_directory.rglob("*"), *home_directory.rglob("*")}
    assert {site_directory, home_directory, *final_paths} == original_paths


@pytest.mark.long
def test_missing_openmp_is_explained_in_one_line():
    process = subprocess.run(
        [sys.executable, "-c", MISSING_OPENMP_SCRIPT], capture_output=True, text=True
    )
    assert process.returncode == 1
    [message] = process.stderr.splitlines()
    assert "brew install libomp" in message
