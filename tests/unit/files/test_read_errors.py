import gzip
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest

from breakeven.cli.failures import report_error
from breakeven.errors import InputError
from breakeven.files.read_errors import translate_read_errors
from tests.unit.files.inputs import SMALL_CSV, write_sheets


def test_unreadable_input_raises_input_error_with_cause(land_and_read, tmp_path):
    with pytest.raises(InputError, match=r"nothing\.csv: there is no such file"):
        land_and_read(tmp_path / "nothing.csv")
    with pytest.raises(InputError, match="it is a folder"):
        land_and_read(tmp_path)
    with pytest.raises(InputError, match="Remove `#Gifts`"):
        land_and_read(SMALL_CSV, "Gifts")
    with pytest.raises(InputError, match="it is empty"):
        land_and_read(write_sheets(tmp_path / "empty.xlsx", A=[]))
    pl.DataFrame({"id": [1]}).write_parquet(tmp_path / "table")
    workbook_path = write_sheets(tmp_path / "book.xlsx", A=[["id"]])
    for content in (
        gzip.compress(SMALL_CSV),
        (tmp_path / "table").read_bytes(),
        workbook_path.read_bytes(),
    ):
        with pytest.raises(InputError, match="damaged, cut short"):
            land_and_read(content[:-30] or content[:-9])


@pytest.mark.parametrize(
    ("cause", "expected_status", "expected_message"),
    [
        ("Failed to launch worker thread: Resource temporarily unavailable", 1, "out of memory"),
        ("Out of memory: malloc of size 1024 failed", 1, "out of memory"),
        ("Parquet magic bytes not found in footer", 2, "damaged"),
    ],
)
def test_translate_read_errors_distinguishes_memory_errors_from_corruption(
    cause, expected_status, expected_message, capsys
):
    with (
        pytest.raises(Exception, match=cause) as error_info,
        translate_read_errors(Path("gifts.csv"), None),
    ):
        raise pa.ArrowException(cause)
    assert report_error(error_info.value) == expected_status
    assert expected_message in capsys.readouterr().err
