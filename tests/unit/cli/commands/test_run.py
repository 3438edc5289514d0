import json
from importlib.metadata import version

import pytest

from breakeven.cli import dispatch_command
from breakeven.pipeline import workspace
from tests.campaigns import SMALL_KEYS, run_command, write_campaign


def test_json_reports_input_error(tmp_path):
    result = run_command(tmp_path, "run", "--json")
    document = json.loads(result.stdout)
    assert result.status == document["exit_status"] == 2
    assert document["error"].startswith("There is no campaign file")


def test_json_reports_lock(tmp_path, monkeypatch):
    write_campaign(tmp_path, **SMALL_KEYS)
    monkeypatch.setattr(workspace, "LOCK_TIMEOUT_SECONDS", 0)
    with workspace.lock_workspace(tmp_path / "out"):
        result = run_command(tmp_path, "run", "--json")
    assert result.status == json.loads(result.stdout)["exit_status"] == 75


def test_json_reports_usage_error(capsys):
    with pytest.raises(SystemExit, match="2"):
        dispatch_command(["run", "--set", "cost", "--json"])
    assert "--set takes KEY=VALUE" in json.loads(capsys.readouterr().out)["error"]


def test_version_is_that_of_the_distribution(capsys):
    with pytest.raises(SystemExit, match="0"):
        dispatch_command(["--version"])
    assert capsys.readouterr().out == f"breakeven {version('breakeven')}\n"
