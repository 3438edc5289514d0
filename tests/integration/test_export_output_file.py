"""`breakeven export --out`."""

from breakeven.common.paths import PROJECT_ROOT
from tests.campaigns import run_command

STORED_MODEL = (
    PROJECT_ROOT / "tests/compatibility/format_1/history/kept/runs/0001-2027-01-02/model.json"
)


def test_export_writes_printed_query_to_file_and_rejects_invalid_path(tmp_path):
    model_path = tmp_path / "model.json"
    model_path.write_bytes(STORED_MODEL.read_bytes())
    arguments = (tmp_path, "export", "model.json", "--table", '"Łódź"', "--as-of", "2026-04-01")
    assert run_command(*arguments, "--out", "scores.sql").stdout == ""
    assert (tmp_path / "scores.sql").read_bytes() == run_command(*arguments).stdout.encode()
    for invalid_path in ("model.json", "no/scores.sql"):
        result = run_command(*arguments, "--out", invalid_path)
        assert (result.status, "Name another" in result.stderr) == (2, True)
    assert model_path.read_bytes() == STORED_MODEL.read_bytes()
