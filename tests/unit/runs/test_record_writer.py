import re

from breakeven.runs.record_writer import build_next_name, commit_record


def test_first_name_is_number_one_and_a_date(tmp_path):
    assert re.fullmatch(r"0001-\d{4}-\d\d-\d\d", build_next_name(tmp_path))


def test_committed_record_is_numbered_after_highest_existing_one(tmp_path):
    for name in ("runs/0001-2026-01-01", "runs/0007-2025-01-01", "runs/notes", "staged"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "staged" / "record.json").write_text("{}")
    directory = commit_record(tmp_path / "staged", tmp_path)
    assert (directory.parent, directory.name[:5]) == (tmp_path / "runs", "0008-")
    assert (directory / "record.json").read_text() == "{}"
