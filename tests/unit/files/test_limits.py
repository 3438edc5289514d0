import gzip

import polars as pl
import pytest

from breakeven.errors import InputError
from breakeven.files import limits
from tests.unit.files.inputs import SMALL_CSV, SMALL_CSV_ROWS, write_sheets, write_zip


@pytest.mark.parametrize("length", [100_001, 200_000])
@pytest.mark.parametrize("preceding_row_count", [1, 2_000])
def test_cell_over_character_limit_is_rejected(land_and_read, length, preceding_row_count):
    prefix = "id,note\n" + "1,a\n" * preceding_row_count
    with pytest.raises(InputError, match=f"row {preceding_row_count + 2}.* 100,000"):
        land_and_read(f"{prefix}2,{'x' * length}\n")


@pytest.mark.parametrize("length", [3_000_000, 10_000_000])
def test_row_over_byte_limit_is_rejected(land_and_read, length):
    with pytest.raises(InputError, match=r"row.* 1,000,000"):
        land_and_read(f"id,note\n1,a\n2,{'x' * length}\n3,b\n")


def test_cell_and_column_limits_are_inclusive(land_and_read):
    def build_wide_csv(column_count):
        return (
            ",".join(f"c{index}" for index in range(column_count))
            + "\n"
            + ",".join(["1"] * column_count)
        )

    assert land_and_read("id,note\n1," + "é" * 100_000)[1] == [(2, "1", "é" * 100_000)]
    assert len(land_and_read(build_wide_csv(5_000))[0].columns) == 5_000
    with pytest.raises(InputError, match="5,001 columns, and the limit is 5,000"):
        land_and_read(build_wide_csv(5_001))


def test_row_count_and_uncompressed_size_limits_are_enforced(land_and_read, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    monkeypatch.setattr(limits, "MAX_UNCOMPRESSED_BYTES", 1_000)
    assert land_and_read(SMALL_CSV)[1] == SMALL_CSV_ROWS
    pl.DataFrame({"id": [1, 2, 3]}).write_parquet(tmp_path / "table")
    for source in (SMALL_CSV + b"3,7\n", tmp_path / "table"):
        with pytest.raises(InputError, match="3 rows, and the limit is 2"):
            land_and_read(source)
    oversized_csv = SMALL_CSV * 200_000
    workbook_path = write_sheets(tmp_path / "book.xlsx", A=[["id"]])
    for source in (
        gzip.compress(oversized_csv),
        write_zip(tmp_path / "a.zip", a=oversized_csv),
        workbook_path,
    ):
        with pytest.raises(InputError, match="once unpacked"):
            land_and_read(source)
