import errno
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from breakeven.errors import InputError, LockError
from breakeven.pipeline.workspace import lock_workspace, open_warehouse

TEXT_FILES = ("contact_list.csv", "model.json", "report.html")


def stage_version(workspace, version):
    """Stage a warehouse, a record and `TEXT_FILES`, each of which holds `version`."""
    (workspace.landing_directory.parent / "fits").mkdir(parents=True, exist_ok=True)
    with workspace.stage_warehouse(copy_published=False) as warehouse:
        warehouse.execute("create table versions as select ? as version", [version])
    for name in TEXT_FILES:
        (workspace.staging_directory / name).write_text(version)
    (workspace.staging_directory / "record").mkdir()
    (workspace.staging_directory / "record" / "version").write_text(version)
    (workspace.staging_directory / "record" / "record.json").write_text("{}")


def publish_version(directory, version):
    with lock_workspace(directory) as workspace:
        stage_version(workspace, version)
        return workspace.publish_outputs({"inputs": version})


def read_output_versions(directory):
    with open_warehouse(directory / "warehouse.duckdb") as warehouse:
        [(version,)] = warehouse.sql("from versions").fetchall()
    return {version, *((directory / name).read_text() for name in TEXT_FILES)}


def read_recorded_versions(directory):
    return [path.read_text() for path in sorted(directory.glob("runs/*/version"))]


def test_publishing_replaces_outputs_and_appends_record(tmp_path):
    publish_version(tmp_path, "old")
    assert publish_version(tmp_path, "new").name.startswith("0002-")
    assert read_output_versions(tmp_path) == {"new"}
    assert read_recorded_versions(tmp_path) == ["old", "new"]


def test_unpublished_run_changes_nothing(tmp_path):
    publish_version(tmp_path, "old")
    with lock_workspace(tmp_path) as workspace:
        stage_version(workspace, "new")
    assert read_output_versions(tmp_path) == {"old"}
    assert not workspace.staging_directory.exists()


@pytest.mark.parametrize(
    ("interrupted_file", "expected_versions"),
    [("contact_list.csv", ["old"]), ("report.html", ["old", "new"])],
)
def test_recovery_completes_publication_only_if_list_was_published(
    tmp_path, monkeypatch, interrupted_file, expected_versions
):
    replace_path = Path.replace

    def interrupt_move(path, target):
        if path.name == interrupted_file:
            raise KeyboardInterrupt
        return replace_path(path, target)

    publish_version(tmp_path, "old")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupt_move)
        with pytest.raises(KeyboardInterrupt):
            publish_version(tmp_path, "new")
    with lock_workspace(tmp_path):
        assert read_output_versions(tmp_path) == {expected_versions[-1]}
        assert read_recorded_versions(tmp_path) == expected_versions


def test_fingerprints_are_discarded_if_warehouse_is_modified(tmp_path):
    publish_version(tmp_path, "old")
    with lock_workspace(tmp_path) as workspace:
        assert workspace.read_fingerprints() == {"inputs": "old"}
        with open_warehouse(tmp_path / "warehouse.duckdb", read_only=False) as warehouse:
            warehouse.execute("insert into versions values ('edited')")
        assert workspace.read_fingerprints() == {}


def test_locked_workspace_rejects_second_run(tmp_path, monkeypatch):
    monkeypatch.setattr("breakeven.pipeline.workspace.LOCK_TIMEOUT_SECONDS", 0.05)
    with lock_workspace(tmp_path), pytest.raises(LockError, match="Another run is writing"):
        publish_version(tmp_path, "new")


def test_missing_or_corrupt_warehouse_is_input_error(tmp_path):
    path = tmp_path / "warehouse.duckdb"
    with pytest.raises(InputError, match="There is no warehouse"):
        open_warehouse(path)
    path.write_text("not a database")
    with pytest.raises(InputError, match="Move it away"):
        open_warehouse(path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot replace an open file")
def test_reader_in_another_process_keeps_the_replaced_warehouse(tmp_path):
    publish_version(tmp_path, "old")
    script = (
        "import duckdb, sys; db = duckdb.connect(sys.argv[1], True); print(flush=True); "
        "input(); print(db.sql('from versions').fetchall()[0][0])"
    )
    command = [sys.executable, "-c", script, tmp_path / "warehouse.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with pytest.raises(LockError), lock_workspace(tmp_path) as workspace:
            workspace.check_warehouse_closed()
        publish_version(tmp_path, "new")
        assert process.communicate(b"\n")[0] == b"old\n"
    assert read_output_versions(tmp_path) == {"new"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot replace an open file")
def test_reader_in_this_process_does_not_hide_the_new_warehouse(tmp_path):
    publish_version(tmp_path, "old")
    with duckdb.connect(tmp_path / "warehouse.duckdb", read_only=True):
        publish_version(tmp_path, "new")
        assert read_output_versions(tmp_path) == {"new"}


def test_writer_in_this_process_blocks_publication(tmp_path):
    publish_version(tmp_path, "old")
    with duckdb.connect(tmp_path / "warehouse.duckdb"), pytest.raises(LockError):
        publish_version(tmp_path, "new")
    assert read_output_versions(tmp_path) == {"old"}


def leave_write_ahead_log(directory):
    with duckdb.connect(directory / "warehouse.duckdb") as warehouse:
        warehouse.execute("pragma disable_checkpoint_on_shutdown; insert into versions values ('')")
    assert (directory / "warehouse.duckdb.wal").exists()


def test_stale_write_ahead_log_is_not_replayed_on_the_new_warehouse(tmp_path):
    publish_version(tmp_path, "old")
    leave_write_ahead_log(tmp_path)
    publish_version(tmp_path, "new")
    assert read_output_versions(tmp_path) == {"new"}


def test_check_for_readers_merges_the_write_ahead_log(tmp_path):
    publish_version(tmp_path, "old")
    leave_write_ahead_log(tmp_path)
    with lock_workspace(tmp_path) as workspace:
        workspace.check_warehouse_closed()
    assert not (tmp_path / "warehouse.duckdb.wal").exists()


def test_sharing_violation_on_an_output_is_lock_error(tmp_path, monkeypatch):
    open_path = Path.open

    def open_unless_report(path, *arguments, **options):
        if path == tmp_path / "report.html":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return open_path(path, *arguments, **options)

    publish_version(tmp_path, "old")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_unless_report)
        with pytest.raises(LockError, match=r"report\.html cannot be replaced"):
            publish_version(tmp_path, "new")
    assert read_output_versions(tmp_path) == {"old"}
