import gzip

import polars as pl
import pytest

from breakeven.errors import InputError
from tests.unit.files.inputs import SMALL_CSV, SMALL_CSV_ROWS, write_sheets, write_zip


def test_open_table_accepts_only_layout_options_of_the_format(land_and_read, tmp_path):
    workbook_path = write_sheets(tmp_path / "book.xlsx", A=[[], ["Spring"], ["name"], ["Ann"]])
    landed, rows = land_and_read(workbook_path, header_row=3)
    assert (landed.columns, rows) == (["name"], [(4, "Ann")])
    assert len(land_and_read(workbook_path, header_row=0)[1]) == 3
    with pytest.raises(InputError, match="has no separator"):
        land_and_read(workbook_path, separator=";")
    pl.DataFrame({"id": [1]}).write_parquet(tmp_path / "table")
    with pytest.raises(InputError, match="has no header_row"):
        land_and_read(tmp_path / "table", header_row=0)


def test_open_table_reads_gzip_and_zip_members(land_and_read, tmp_path):
    assert land_and_read(gzip.compress(SMALL_CSV))[1] == SMALL_CSV_ROWS
    assert (
        land_and_read(
            write_zip(tmp_path / "one.zip", **{"a.csv": SMALL_CSV, "__MACOSX/._a.csv": "x"})
        )[1]
        == SMALL_CSV_ROWS
    )
    workbook_path = write_sheets(tmp_path / "book.xlsx", A=[["id"], [1]], B=[["id"], [2]])
    path = write_zip(tmp_path / "two.zip", text=SMALL_CSV, book=workbook_path.read_bytes())
    with pytest.raises(InputError, match=r"`two.zip#text`"):
        land_and_read(path)
    assert land_and_read(path, "text")[1] == SMALL_CSV_ROWS
    assert land_and_read(path, "book#B")[1] == [(2, "2")]


def test_open_table_reads_row_with_zlib_signature_as_text(land_and_read):
    assert land_and_read("term,gift\nx^2,5\n")[1] == [(2, "x^2", "5")]
