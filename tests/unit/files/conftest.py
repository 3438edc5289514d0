import zipfile

import polars as pl
import pytest
import xlsxwriter

from breakeven.files import land


@pytest.fixture
def land_and_read(tmp_path):
    """Return a function that lands a path, text or bytes, and returns the result and its rows."""

    def land_and_read(source, table=None, **options):
        path = source
        if isinstance(source, str | bytes):
            path = tmp_path / "gifts.csv"
            path.write_bytes(source.encode() if isinstance(source, str) else source)
        target = tmp_path / "landed.parquet"
        landed = land(path, target, table, **options)
        frame = pl.read_parquet(target)
        assert frame.schema == {"__row": pl.Int64, **dict.fromkeys(landed.columns, pl.String)}
        assert frame.height == landed.rows
        return landed, frame.rows()

    return land_and_read


@pytest.fixture
def write_patched_workbook(tmp_path):
    """Return a function that writes `rows` to a sheet from cell B1, and patches the file's XML.

    `cell_xml` replaces each cell that holds 777, and `transform_xml` is applied to every part.
    `hidden_row` is the content of a second, hidden sheet.
    """

    def write_patched_workbook(rows, merges=(), cell_xml=None, transform_xml=str, hidden_row=()):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as workbook:
            hidden_sheet = workbook.add_worksheet("Other")
            sheet = workbook.add_worksheet("Gifts & more")
            sheet.activate()
            hidden_sheet.hide()
            hidden_sheet.write_row(0, 0, hidden_row)
            for merge in merges:
                sheet.merge_range(merge, None)
            for index, row in enumerate(rows):
                sheet.write_row(index, 1, row)
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name).decode() for name in archive.namelist()}
        with zipfile.ZipFile(path, "w") as archive:
            for name, xml in parts.items():
                patched_xml = xml.replace("><v>777</v>", cell_xml) if cell_xml else xml
                archive.writestr(name, transform_xml(patched_xml))
        return path

    return write_patched_workbook
