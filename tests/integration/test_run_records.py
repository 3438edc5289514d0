"""Every published list has one record, which belongs to its own campaign file."""

from pathlib import Path

import pytest

from breakeven.config import load_campaign
from breakeven.pipeline.workspace import Workspace
from breakeven.runs.record import list_runs
from tests.campaigns import SMALL_KEYS, count_listed_contacts, run_command, write_campaign


@pytest.mark.long
@pytest.mark.parametrize(
    ("interrupted_file", "run_count"),
    [("contact_list.csv", 1), ("report.html", 2)],
)
def test_interrupted_run_is_recorded_only_if_its_list_was_published(
    small_run_directory, monkeypatch, interrupted_file, run_count
):
    original_replace, previous_count = Path.replace, count_listed_contacts(small_run_directory)

    def replace_or_interrupt(path, target):
        if path.parent.name == "ready" and path.name == interrupted_file:
            raise KeyboardInterrupt
        return original_replace(path, target)

    write_campaign(small_run_directory, **SMALL_KEYS, max_contacts=7)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_or_interrupt)
        # A killed process runs no cleanup.
        patch.setattr(Workspace, "_remove_temporary_files", lambda self: None)
        assert run_command(small_run_directory, "run").status == 1
    result = run_command(small_run_directory, "reconcile", "responses.csv")
    assert len(list_runs(load_campaign(small_run_directory / "campaign.yml"))) == run_count
    assert (
        result.query_row("from reconciliation")["contacts"]
        == count_listed_contacts(small_run_directory)
        == [previous_count, 7][run_count - 1]
    )


@pytest.mark.long
def test_campaigns_sharing_a_directory_reconcile_their_own_runs(small_run_directory):
    previous_count = count_listed_contacts(small_run_directory)
    (small_run_directory / "other.yml").write_text(
        (small_run_directory / "campaign.yml").read_text() + "max_contacts: 7\n"
    )
    assert (
        run_command(
            small_run_directory, "reconcile", "responses.csv", "--campaign", "other.yml"
        ).status
        == 2
    )
    assert run_command(small_run_directory, "run", "other.yml").status == 0
    assert (
        f"of the {previous_count} contacted"
        in run_command(small_run_directory, "reconcile", "responses.csv").stdout
    )
    assert run_command(small_run_directory, "reconcile", "responses.csv", "--run", "2").status == 2
    assert "other.yml" in run_command(small_run_directory, "sql", "best_prospects").stderr
    (small_run_directory / "other.yml").rename(small_run_directory / "renamed.yml")
    assert [
        record.name[:4] for record in list_runs(load_campaign(small_run_directory / "renamed.yml"))
    ] == ["0002"]
