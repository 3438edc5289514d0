"""Helpers that run the `dbt` executable, on Breakeven's own project or on a host project."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import yaml

from breakeven.common.paths import DBT_PROJECT_DIRECTORY, PROJECT_ROOT
from tests.campaigns import CommandResult

EXAMPLE_HOST = PROJECT_ROOT / "examples" / "dbt_host"


def invoke_dbt(directory, *arguments, **environment):
    """Run `dbt` with `arguments` in `directory`, and return its result."""
    process = subprocess.run(
        [Path(sys.executable).with_name("dbt"), *arguments, "--no-use-colors"],
        cwd=directory,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
    )
    return CommandResult(directory, process.returncode, process.stdout, process.stderr)


def run_dbt(directory, *arguments, **environment):
    """Run `invoke_dbt`, and assert that it succeeds."""
    result = invoke_dbt(directory, *arguments, **environment)
    assert result.status == 0, result.stdout + result.stderr
    return result


def invoke_checkout_dbt(directory, *arguments, **environment):
    """Run `dbt` on Breakeven's own project as the manual does, with its outputs in `directory`."""
    (directory / "out").mkdir(exist_ok=True)
    result = invoke_dbt(
        PROJECT_ROOT,
        *arguments,
        *("--project-dir", "dbt_project"),
        BREAKEVEN_WAREHOUSE=directory / "out" / "warehouse.duckdb",
        DBT_TARGET_PATH=directory / "target",
        DBT_LOG_PATH=directory / "target",
        **environment,
    )
    return CommandResult(directory, result.status, result.stdout, result.stderr)


def install_package(directory, **package):
    """Install `package`, by default this checkout, in the host project in `directory`."""
    packages = [package or {"local": str(DBT_PROJECT_DIRECTORY)}]
    (directory / "packages.yml").write_text(yaml.safe_dump({"packages": packages}))
    run_dbt(directory, "deps")


def copy_example_host(directory):
    """Copy the example host project into `directory` with its simulated data, and return that."""
    ignored = shutil.ignore_patterns("data", "dbt_packages", "target", "charity*", "*lock.yml")
    shutil.copytree(EXAMPLE_HOST, directory, ignore=ignored)
    script = PROJECT_ROOT / "examples" / "write_sample_data.py"
    subprocess.run([sys.executable, script, directory / "data"], check=True)
    return directory


def query_host(directory, query):
    """Return the result of `query` on the database of the host project in `directory`."""
    with duckdb.connect(directory / "charity.duckdb", read_only=True) as database:
        return database.sql(query).pl()
