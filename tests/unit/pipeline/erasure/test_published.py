import sqlite3
from contextlib import closing

from breakeven.pipeline.publication import transaction
from tests.campaigns import run_command
from tests.publication import SCORES, load_publishing_campaign, publish_scores
from tests.stored_text import find_files_with_text


def test_forget_leaves_no_bytes_of_id_in_sqlite_file(tmp_path):
    (tmp_path / "out").mkdir()
    publish_scores(tmp_path, "out/scores.db", SCORES.with_columns(id="status").select("id", "rank"))
    assert find_files_with_text(tmp_path / "out", "control") == {"scores.db"}
    result = run_command(tmp_path, "forget", "control")
    assert result.status == 0
    assert "check them yourself" not in result.stdout
    assert not find_files_with_text(tmp_path / "out", "control")


def test_forget_erases_files_and_fails_if_destination_is_locked(tmp_path, monkeypatch):
    monkeypatch.setattr(transaction, "LOCK_TIMEOUT_SECONDS", 0.05)
    publish_scores(tmp_path, "scores.db")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "contact_list.csv").write_text("id,rank\n007,1\n")
    with closing(sqlite3.connect(tmp_path / "scores.db")) as connection:
        connection.execute("begin immediate")
        result = run_command(tmp_path, "forget", "7")
    assert result.status != 0
    assert "may still have '007', '7'" in result.stderr
    assert "scores.db" not in result.stdout
    assert (tmp_path / "out" / "contact_list.csv").read_text() == "id,rank\n"
    assert "crm_scores: remove 1 row." in run_command(tmp_path, "forget", "7").stdout


def test_forget_lists_destination_of_earlier_run(tmp_path):
    run_directory = tmp_path / "out" / "runs" / "0001"
    run_directory.mkdir(parents=True)
    (run_directory / "record.json").write_text('{"format": 2}')
    load_publishing_campaign(run_directory, "old.db")
    load_publishing_campaign(tmp_path, "new.db")
    assert "published to old.db, which was not changed" in run_command(tmp_path, "forget", 7).stdout
    assert not (tmp_path / "new.db").exists()
