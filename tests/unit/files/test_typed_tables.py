import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import polars as pl
import pytest

from breakeven.errors import InputError


@pytest.mark.parametrize(
    ("values", "expected_texts"),
    [
        (
            [17850.0, 1e16, 0.1 + 0.2, np.nan, -np.inf],
            ["17850", "10000000000000000", "0.30000000000000004", None, "-inf"],
        ),
        (np.array([0.1], np.float32), ["0.1"]),
        ([2**62 + 1, None], [str(2**62 + 1), None]),
        ([Decimal("12.50")], ["12.50"]),
        ([True, False], ["true", "false"]),
        ([" a\xa0", ""], ["a", None]),
        ([dt.date(2024, 2, 1)], ["2024-02-01"]),
        (
            [dt.datetime(2024, 2, 1), dt.datetime(2024, 2, 1, 0, 0, 0, 250)],
            ["2024-02-01", "2024-02-01 00:00:00.000250"],
        ),
        ([dt.datetime(2024, 2, 1, 9, tzinfo=dt.UTC)], ["2024-02-01 09:00:00+00:00"]),
        ([dt.time(9, 30)], ["09:30:00"]),
        ([[1, 2], None], ["[1,2]", None]),
        ([b"\xff\x00"], ["ff00"]),
        (pl.Series(["a", None], dtype=pl.Categorical), ["a", None]),
        ([None], [None]),
        (pl.Series([], dtype=pl.Int8), []),
    ],
)
def test_read_parquet_formats_typed_values_as_text(land_and_read, tmp_path, values, expected_texts):
    pl.DataFrame({"*": values}).write_parquet(tmp_path / "table")
    landed, rows = land_and_read(tmp_path / "table")
    assert (landed.columns, landed.separator) == (["*"], None)
    assert rows == list(enumerate(expected_texts, 1))


def test_format_float_round_trips_exactly(land_and_read, tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=2_000) * 10.0 ** rng.integers(-50, 50, 2_000)
    pl.DataFrame({"x": values}).write_parquet(tmp_path / "table")
    assert [float(text) for _, text in land_and_read(tmp_path / "table")[1]] == list(values)


def test_read_duckdb_reads_table_and_leaves_file_unchanged(land_and_read, tmp_path):
    path = tmp_path / "crm.duckdb"
    with duckdb.connect(path) as connection:
        connection.sql("""
            create schema sales;
            create table sales."it's ""x" as select 5.0::double as gift, 1.50 as fee,
                timestamp '2024-02-01' as day, timestamptz '2024-02-01 09:00:00+00' as moment;
            create view people as select 170141183460469231731687303715884105727 as id
        """)
    original_bytes = path.read_bytes()
    landed, rows = land_and_read(path, "sales.it's \"x")
    assert landed.columns == ["gift", "fee", "day", "moment"]
    assert rows == [(1, "5", "1.50", "2024-02-01", "2024-02-01 09:00:00+00:00")]
    assert land_and_read(path, "people")[1] == [(1, str(2**127 - 1))]
    with pytest.raises(InputError, match=r"`crm.duckdb#people`"):
        land_and_read(path)
    assert path.read_bytes() == original_bytes
