import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from breakeven.errors import InputError
from breakeven.files import ROW, read_batches
from breakeven.pipeline.tables import write_table

FRAME = pl.DataFrame({"id": ["007", "008", None], "gift": [12.5, None, 3.0]})
CONVERTERS = {
    "eager": lambda frame: frame,
    "lazy": pl.DataFrame.lazy,
    "categorical": lambda frame: frame.cast({"id": pl.Categorical}),
    "arrow": pl.DataFrame.to_arrow,
    "pandas": pl.DataFrame.to_pandas,
    "named index": lambda frame: frame.to_pandas().set_index("id"),
    "repeated index": lambda frame: frame.to_pandas().set_index("id", drop=False),
    "unnamed index": lambda frame: frame.to_pandas().set_axis([5, 3, 9]),
    "arrow index": lambda frame: pa.Table.from_pandas(frame.to_pandas().set_axis([5, 3, 9])),
}


def read_cells(table, path):
    write_table(table, "gifts", path)
    with read_batches(path) as batches:
        return pl.concat(list(batches)).drop(ROW).to_dict(as_series=False)


@pytest.mark.parametrize("kind", CONVERTERS)
def test_each_kind_of_table_gives_the_same_cells_and_stable_bytes(kind, tmp_path):
    paths = tmp_path / "a.parquet", tmp_path / "b.parquet"
    expected = {"id": ["007", "008", None], "gift": ["12.5", None, "3"]}
    assert read_cells(CONVERTERS[kind](FRAME), paths[0]) == expected
    chunked_frame = pl.concat([FRAME[:1], FRAME[1:]], rechunk=False)
    write_table(CONVERTERS[kind](chunked_frame), "gifts", paths[1])
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_pandas_values_with_no_arrow_type_become_text(tmp_path):
    months = pd.period_range("2026-01", periods=3, freq="M")
    table = pd.DataFrame({0: [1, "A2", None], "month": months})
    assert read_cells(table, tmp_path / "a.parquet") == {
        "0": ["1", "A2", None],
        "month": ["2026-01", "2026-02", "2026-03"],
    }


@pytest.mark.parametrize("table", [FRAME.lazy().select("absent"), pl.DataFrame(), pd.DataFrame()])
def test_unusable_table_is_named_in_input_error(table, tmp_path):
    with pytest.raises(InputError, match="The table 'gifts'"):
        write_table(table, "gifts", tmp_path / "a.parquet")
