"""Tests of `write_workbook`."""

import fastexcel
import polars as pl
import pytest

from breakeven.files import writers


def test_write_workbook_continues_on_next_sheet_at_row_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "MAX_SHEET_ROWS", 2)
    writers.write_workbook(pl.DataFrame({"id": list("abc")}), tmp_path / "list.xlsx")
    workbook = fastexcel.read_excel(tmp_path / "list.xlsx")
    assert [workbook.load_sheet(index).to_polars()["id"].to_list() for index in (0, 1)] == [
        ["a", "b"],
        ["c"],
    ]


@pytest.mark.parametrize("column_name", ["note", "*", "**", "a*b*", "_all", "0"])
def test_write_workbook_preserves_text_up_to_cell_limit(column_name, tmp_path):
    cells = ["007", "1e5", "true", "2026-01-01", "{=1}", "a\x01b", "_x0041_", " a ", "<r>", None]
    table = pl.DataFrame({column_name: [*cells, "é" * 40_000], "ask": 12.5})
    writers.write_workbook(table, tmp_path / "list.xlsx")
    sheet = fastexcel.read_excel(tmp_path / "list.xlsx").load_sheet(0).to_polars()
    assert sheet.to_dict(as_series=False) == {
        column_name: [*cells, "é" * 32_767],
        "ask": [12.5] * 11,
    }
