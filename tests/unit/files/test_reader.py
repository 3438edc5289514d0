import errno
import gzip

import duckdb
import polars as pl
import psutil
import pytest

from breakeven.errors import InputError
from breakeven.files import land, read_batches, text
from tests.unit.files.inputs import SMALL_CSV, SMALL_CSV_ROWS


def test_read_batches_closes_file_without_iteration(tmp_path):
    path = tmp_path / "gifts.csv"
    path.write_bytes(SMALL_CSV)

    def is_file_open():
        return str(path) in [file.path for file in psutil.Process().open_files()]

    with read_batches(path) as batches:
        assert (batches.columns, is_file_open()) == (["id", "gift"], True)
    assert not is_file_open()


@pytest.mark.parametrize("row_count", [100, 100_000])
@pytest.mark.parametrize("is_compressed", [False, True])
def test_land_raises_os_error_on_write_failure(tmp_path, row_count, is_compressed):
    resource = pytest.importorskip("resource")
    path, frame = tmp_path / "gifts", pl.DataFrame({"id": range(row_count)})
    (frame.write_parquet if is_compressed else frame.write_csv)(path)
    if is_compressed:
        path.write_bytes(gzip.compress(path.read_bytes()))
    with pytest.raises(FileNotFoundError):
        land(path, tmp_path / "nowhere" / "landed")
    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, original_limits[1]))
    try:
        with pytest.raises(OSError, match="too large") as error_info:
            land(path, tmp_path / "landed")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)
    assert (error_info.value.errno, list(tmp_path.iterdir())) == (errno.EFBIG, [path])


def test_land_treats_glob_characters_in_paths_literally(land_and_read, tmp_path):
    directory = tmp_path / "it's [2024] *?"
    directory.mkdir()
    (directory / "a.csv").write_bytes(SMALL_CSV)
    with (directory / "a.parquet").open("wb") as file:
        pl.DataFrame({"id": [1]}).write_parquet(file)
    with duckdb.connect(tmp_path / "a.db") as connection:
        connection.sql("create table gifts as select 1 as id")
    assert land_and_read((tmp_path / "a.db").rename(directory / "a.db"))[1] == [(1, "1")]
    assert land_and_read(directory / "a.csv")[1] == SMALL_CSV_ROWS
    assert land(directory / "a.csv", directory / "a[1].parquet").rows == 2
    assert land_and_read(directory / "a.parquet")[1] == [(1, "1")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("\n \n,,\n", "it is empty"),
        (bytes(range(256)) * 9, "not a table"),
        (bytes(500), "not a table"),
        ('id,name\n1,Ann\n2,"Bo\n3,Cy\n', "row 3 opens a quote"),
        ('id,name\n1,"Ann\n2,"Bo"\n', "row 2 opens a quote"),
        ('id,"name\n1,Ann\n', "row 1 opens a quote"),
        ('id,name\n1,"Ann "Nan" Lee"\n', "row 2 has text after a closing quote"),
        ("id,name,gift\n1,Ann,5\n2,Lee, Bo,6\n3,Cy,7\n", "row 3 has more values"),
        ("id,name,gift\n1,Ann,5\n2,Lee, Bo,\n3,Cy,7\n", "row 3 has 4 cells for 3 columns"),
        ("id,name,gift\n1,Ann,5\n2,Bo\nLee,6\n3,Cy,7\n", "row 4 has 2 cells for 3 columns"),
        ("id,gift\n1,5\ngift,id\n6,2\n", "row 3 repeats the header .* in another order"),
        ("name\nLee, 1\nRay, 2\n", "row 2 has more values"),
        (" customer_id  day  gift\n 1  2  3\n 4  5\n 6  7  8\n", "row 3 has 2 cells"),
        ("id,a\n" + '1,"b\nc"\n' * 2_000 + '2,"d\n3,"e"\n', "row 2002 opens a quote"),
        (b"id,a\n1,\x81\xe9\n", "not in UTF-8, UTF-16 or Windows-1252"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_land_rejects_malformed_text_and_writes_nothing(land_and_read, tmp_path, content, message):
    with pytest.raises(InputError, match=f"gifts.csv: .*{message}"):
        land_and_read(content)
    assert [path.name for path in tmp_path.iterdir()] == ["gifts.csv"]


def test_read_batches_yields_bounded_frames_with_columns_known_on_opening(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1_000)
    path = tmp_path / "log.csv"
    path.write_text("id;gift\n" + "10;5\n" * 1_001 + "\nTotal;5005\nPrinted today\n")
    batches = read_batches(path)
    assert (batches.columns, batches.separator) == (["id", "gift"], ";")
    frames = list(batches)
    assert max(frame.height for frame in frames) < 250
    assert [number for frame in frames for number in frame["__row"]] == list(range(2, 1_003))
    assert len(batches.notes) == 3
