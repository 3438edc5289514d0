import duckdb
import pytest

from breakeven.pipeline import workspace
from tests.campaigns import run_command
from tests.stored_text import read_file_bytes


@pytest.fixture
def output_directory(tmp_path):
    (tmp_path / "campaign.yml").write_text("history: a.csv\nid: id\namount: gift\ncost: 1\n")
    (tmp_path / "a.csv").write_text("id,gift\n7,5\n8,0\n")
    (tmp_path / "out" / ".build").mkdir(parents=True)
    (tmp_path / "out" / "contact_list.csv").write_text("id,rank\n7,1\n8,7\n")
    return tmp_path / "out"


def test_forget_names_inputs_and_unmanaged_files_and_edits_neither(tmp_path, output_directory):
    (output_directory / "mine.csv").write_text("id,rank\n7,1\n")
    result = run_command(tmp_path, "forget", "007")
    assert (output_directory / "contact_list.csv").read_text() == "id,rank\n8,7\n"
    assert "a.csv still has '7'" in result.stdout
    assert "check them yourself: mine.csv." in result.stdout
    assert (tmp_path / "a.csv").read_text() == "id,gift\n7,5\n8,0\n"
    assert (output_directory / "mine.csv").read_text() == "id,rank\n7,1\n"


def test_forget_erases_when_input_is_missing(tmp_path, output_directory):
    (tmp_path / "a.csv").unlink()
    assert "An input was not checked" in run_command(tmp_path, "forget", "7").stdout
    assert (output_directory / "contact_list.csv").read_text() == "id,rank\n8,7\n"


@pytest.mark.parametrize(("person_id", "is_kept"), [("7", False), ("8", True)])
def test_forget_deletes_report_only_if_it_names_id(tmp_path, output_directory, person_id, is_kept):
    path = output_directory / "report.html"
    path.write_text("<script>f('8')</script><p>8 gifts, one from &#39;7&#39;.</p>")
    assert run_command(tmp_path, "forget", person_id).status == 0
    assert path.exists() == is_kept


def test_forget_changes_nothing_if_list_is_unreadable(tmp_path, output_directory):
    (output_directory / "mailing_file.csv").write_text("id;name\n7;Jo\n")
    original_files = read_file_bytes(output_directory)
    result = run_command(tmp_path, "forget", "7")
    assert result.status == 2
    assert "mailing_file.csv cannot be read" in result.stderr
    assert original_files.items() <= read_file_bytes(output_directory).items()


def test_forget_rejects_blank_id(tmp_path, output_directory):
    assert run_command(tmp_path, "forget", " ").status == 2


def test_forget_needs_workspace_lock(tmp_path, output_directory, monkeypatch):
    monkeypatch.setattr(workspace, "LOCK_TIMEOUT_SECONDS", 0)
    with workspace.lock_workspace(output_directory):
        assert "Another run is writing" in run_command(tmp_path, "forget", "7").stderr
    assert "7,1" in (output_directory / "contact_list.csv").read_text()


def test_forget_erases_nothing_while_warehouse_has_a_reader(tmp_path, output_directory):
    duckdb.connect(output_directory / "warehouse.duckdb").close()
    with duckdb.connect(output_directory / "warehouse.duckdb", read_only=True):
        assert run_command(tmp_path, "forget", "7").status == 75
        assert run_command(tmp_path, "forget", "7", "--dry-run").status == 0
    assert "7,1" in (output_directory / "contact_list.csv").read_text()
