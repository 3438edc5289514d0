"""Write the data frames that stand for input files as Parquet. Equal frames give equal bytes."""

import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import polars as pl
import polars.selectors as cs
import pyarrow as pa
import pyarrow.parquet as pq

from breakeven.config import Campaign
from breakeven.errors import InputError, raise_input_errors, suggest_name

# Arrow gives this name to an unnamed pandas index, which must not become a feature.
_UNNAMED_INDEX_PATTERN = r"__index_level_\d+__"


class ArrowStream(Protocol):
    """A table that exports Arrow's stream interface, as those of pandas and PyArrow do."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Table = pl.DataFrame | pl.LazyFrame | ArrowStream


def check_table_names(campaign: Campaign, tables: Mapping[str, Table] | None) -> None:
    """Raise `InputError` unless `campaign` uses each name in `tables` as a file."""
    if tables is None:
        return
    if not isinstance(tables, Mapping):
        raise InputError(f"tables must be a dict of tables by name, not {type(tables).__name__}.")
    file_names = campaign.file_names
    raise_input_errors(
        f"tables has {name!r}, which the campaign does not use as a file."
        f"{suggest_name(str(name), file_names)} It uses: {', '.join(file_names)}."
        for name in tables
        if name not in file_names
    )


def stage_tables(
    campaign: Campaign, tables: Mapping[str, Table] | None, directory: Path
) -> Campaign:
    """Write `tables` into `directory`, and return `campaign` with their `table_paths`."""
    table_paths = {}
    for index, (name, table) in enumerate((tables or {}).items()):
        table_paths[name] = directory / f"{index}.parquet"
        write_table(table, name, table_paths[name])
    return campaign.model_copy(update={"table_paths": table_paths})


def write_table(table: Table, name: str, path: Path) -> None:
    """Write `table`, which error messages call `name`, to a Parquet file at `path`."""
    path.parent.mkdir(exist_ok=True)
    try:
        if isinstance(table, pl.DataFrame | pl.LazyFrame):
            # A category's code depends on the other frames of the process.
            frame = table.lazy().cast({cs.categorical(): pl.String}).collect()
            column_count = frame.width
            frame.rechunk().write_parquet(path)
        else:
            arrow_table = _to_arrow(table, name)
            column_count = arrow_table.num_columns
            pq.write_table(arrow_table.combine_chunks(), path)
    except (pl.exceptions.PolarsError, pa.ArrowException) as error:
        if isinstance(error, MemoryError):
            raise
        raise InputError(f"The table {name!r} cannot be read: {error}") from error
    if not column_count:
        raise InputError(f"The table {name!r} has no columns.")


def _to_arrow(table: Any, name: str) -> pa.Table:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(table, pandas.DataFrame):
        # A named index is data, such as the id, unless a column repeats it.
        levels = [level for level in table.index.names if level is not None and level not in table]
        columns = list((table.reset_index(levels) if levels else table).items())
        arrays = [_convert_pandas_column(column) for _, column in columns]
        return pa.table(arrays, names=[str(column_name) for column_name, _ in columns])
    if not hasattr(table, "__arrow_c_stream__"):
        raise InputError(
            f"The table {name!r} must be a Polars, pandas or Arrow table, "
            f"not {type(table).__name__}."
        )
    table = pa.table(table).replace_schema_metadata()
    return table.drop_columns(
        [column for column in table.column_names if re.fullmatch(_UNNAMED_INDEX_PATTERN, column)]
    )


def _convert_pandas_column(column: Any) -> pa.Array:
    """Return `column` as an Arrow array, which is of text if Arrow has no type for its values."""
    try:
        array = pa.array(column, from_pandas=True)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array([str(value) for value in column], pa.string(), mask=column.isna().to_numpy())
