"""Run a program as a user would, and measure its time and memory for each stage."""

import io
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import psutil
import yaml

from breakeven.cli import dispatch_command
from breakeven.common.paths import DBT_PROJECT_DIRECTORY, PROJECT_ROOT

BIN_DIRECTORY = Path(sys.executable).parent


@dataclass
class ResourceUsage:
    """Wall-clock time and peak resident memory."""

    seconds: float = 0
    gigabytes: float = 0

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


@dataclass
class ProcessProfile:
    """A process's resource usage by stage, and its lines of output."""

    stages: dict[str, ResourceUsage] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)

    @property
    def total(self) -> ResourceUsage:
        stages = self.stages.values()
        return ResourceUsage(
            sum(usage.seconds for usage in stages), max(usage.gigabytes for usage in stages)
        )


def profile_process(
    arguments: list[Any],
    parse_stage: Callable[[str], str | None] = lambda line: None,
    **environment: Any,
) -> ProcessProfile:
    """Run the command `arguments` with the extra variables `environment`, and return its profile.

    A line of output for which `parse_stage` returns a name starts that stage. If the command fails,
    exit with its last 40 lines.
    """
    profile, stage = ProcessProfile(), "start"
    process = subprocess.Popen(
        [str(argument) for argument in arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ
        | {"PYTHONUNBUFFERED": "1"}
        | {name: str(value) for name, value in environment.items()},
    )

    def read_output() -> None:
        nonlocal stage
        for line in process.stdout or ():
            profile.lines.append(line)
            stage = parse_stage(line) or stage

    reader = threading.Thread(target=read_output)
    reader.start()
    child, last_sample_time = psutil.Process(process.pid), time.perf_counter()
    while process.poll() is None:
        usage = profile.stages.setdefault(stage, ResourceUsage())
        with suppress(psutil.Error):
            process_tree = [child, *child.children()]
            resident_bytes = sum(member.memory_info().rss for member in process_tree)
            usage.gigabytes = max(usage.gigabytes, resident_bytes / 1e9)
        time.sleep(0.01)
        usage.seconds, last_sample_time = (
            usage.seconds + time.perf_counter() - last_sample_time,
            time.perf_counter(),
        )
    reader.join()
    if process.returncode:
        sys.exit("".join(profile.lines[-40:]))
    return profile


def run_breakeven(*arguments: Any) -> ProcessProfile:
    """Profile the `breakeven` command with `arguments`. Each progress line starts a stage."""
    steps = ("Reading", "Building", "Fitting", "Comparing", "Scoring", "Writing")
    return profile_process(
        [BIN_DIRECTORY / "breakeven", *arguments],
        lambda line: next((step.lower() for step in steps if line.startswith(step)), None),
    )


def run_in_process(campaign: Path) -> None:
    """Run `campaign` in this process with output suppressed, which avoids the start-up time."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        status = dispatch_command(["run", str(campaign)])
    if status:
        raise RuntimeError(errors.getvalue())


def run_dbt(campaign: Path, *arguments: str) -> ProcessProfile:
    """Profile plain dbt with `arguments` on `campaign`. Each model starts a stage."""
    directory = campaign.parent
    return profile_process(
        [
            BIN_DIRECTORY / "dbt",
            *arguments,
            "--project-dir",
            DBT_PROJECT_DIRECTORY,
            "--profiles-dir",
            PROJECT_ROOT,
        ],
        lambda line: (
            line.split("main.")[1].split()[0] if " START " in line and "main." in line else None
        ),
        BREAKEVEN_CAMPAIGN=campaign,
        BREAKEVEN_WAREHOUSE=directory / "plain.duckdb",
        DBT_TARGET_PATH=directory / "target",
        DBT_LOG_PATH=directory / "target",
    )


def write_campaign(directory: Path, **settings: Any) -> Path:
    """Write `settings` to `campaign.yml` in `directory`, and return its path."""
    (directory / "campaign.yml").write_text(yaml.safe_dump(settings))
    return directory / "campaign.yml"


def query_warehouse(directory: Path, query: str) -> pl.DataFrame:
    """Return the result of `query` on the warehouse of the campaign in `directory`."""
    with duckdb.connect(directory / "out" / "warehouse.duckdb", read_only=True) as warehouse:
        return warehouse.sql(query).pl()
