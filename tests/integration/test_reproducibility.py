"""A campaign's outputs are byte-identical across runs and thread counts."""

import os
import subprocess
import sys

import pytest

from tests.campaigns import (
    LOG_KEYS,
    MONEY_KEYS,
    build_log_tables,
    read_outputs,
    run_campaign,
    simulate_donors,
    write_campaign,
)


@pytest.mark.long
def test_thread_count_does_not_change_contact_list(tmp_path):
    tables = {
        "history": simulate_donors(3000, 1)[0],
        "audience": simulate_donors(500, 2)[0].drop("gift"),
    }
    contact_lists = []
    for thread_count in ("1", "5"):
        write_campaign(tmp_path, tables, **MONEY_KEYS, output=thread_count)
        environment = os.environ | {"BREAKEVEN_THREADS": thread_count}
        arguments = [sys.executable, "-m", "breakeven.cli", "run"]
        subprocess.run(arguments, cwd=tmp_path, env=environment, check=True)
        contact_lists.append((tmp_path / thread_count / "contact_list.csv").read_bytes())
    assert contact_lists[0] == contact_lists[1]


@pytest.mark.long
def test_repeated_run_writes_identical_list_and_model(log_run, tmp_path):
    rerun = run_campaign(tmp_path, build_log_tables(), **LOG_KEYS)
    names = ("contact_list.csv", "model.json")
    assert read_outputs(rerun.directory, names) == read_outputs(log_run.directory, names)
