"""The readers of Parquet and DuckDB, and the lossless conversion of typed values to text."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from breakeven.errors import InputError, LockError, is_database_locked
from breakeven.files import limits
from breakeven.files.names import deduplicate_names, quote_qualified_name, resolve_name
from breakeven.files.notes import BLANK_ROW_NOTE, ReaderNotes
from breakeven.files.text_table import ROW, TextTable, trim_text

_CELLS_PER_BATCH = 2_000_000
# DuckDB casts every other type to text itself.
_NATIVE_TYPE_PATTERN = r"FLOAT|DOUBLE|TIMESTAMP.*"


def read_parquet(path: Path, notes: ReaderNotes, resources: ExitStack) -> TextTable:
    """Return the Parquet file at `path`, readable until `resources` is closed.

    Repairs are recorded in `notes`.
    """
    file = pq.ParquetFile(
        resources.enter_context(path.open("rb")), buffer_size=1 << 16, pre_buffer=False
    )
    limits.check_limit(file.metadata.num_rows, limits.MAX_ROWS, "rows")
    column_names = file.schema_arrow.names
    batches = file.iter_batches(compute_batch_size(column_names))
    return build_text_table(column_names, batches, notes)


def read_duckdb(
    path: Path, table: str | None, source_name: str, notes: ReaderNotes, resources: ExitStack
) -> TextTable:
    """Return `table` of the DuckDB file at `path`, readable until `resources` is closed.

    Error messages call the file `source_name`. Repairs are recorded in `notes`.
    """
    try:
        connection = duckdb.connect(path, read_only=True)
    except (duckdb.IOException, duckdb.ConnectionException) as error:
        error_type = LockError if is_database_locked(error) else InputError
        raise error_type(
            f"it cannot be opened ({error}). Close any program that is using it, or copy it."
        ) from error
    # A view in the database must not be able to read other files.
    resources.enter_context(connection).execute(
        "set TimeZone = 'UTC'; set enable_external_access = false"
    )
    tables = connection.sql("select table_schema, table_name from information_schema.tables")
    tables_by_name = {
        ".".join(parts).removeprefix("main."): parts for parts in sorted(tables.fetchall())
    }
    requested_name = table and table.removeprefix("main.")
    table_name = resolve_name("table", list(tables_by_name), requested_name, source_name)
    relation = connection.sql(f"from {quote_qualified_name(*tables_by_name[table_name])}")
    return build_text_table(relation.columns, _read_relation_batches(relation), notes)


def write_relation(relation: duckdb.DuckDBPyRelation, path: Path) -> None:
    """Write `relation` to the Parquet file `path`, which is read as a DuckDB table would be."""
    batches = _read_relation_batches(relation)
    with pq.ParquetWriter(path, batches.schema, compression="lz4") as writer:
        for batch in batches:
            writer.write_batch(batch)


def _read_relation_batches(relation: duckdb.DuckDBPyRelation) -> pa.RecordBatchReader:
    """Return the rows of `relation`, with each column as text or in a type that loses nothing."""
    limits.check_limit(relation.shape[0], limits.MAX_ROWS, "rows")
    select_list = ", ".join(
        f"#{ordinal}{'' if re.fullmatch(_NATIVE_TYPE_PATTERN, str(dtype)) else '::varchar'} "
        f"as {quote_qualified_name(name)}"
        for ordinal, (name, dtype) in enumerate(
            zip(relation.columns, relation.types, strict=True), 1
        )
    )
    return relation.select(select_list).to_arrow_reader(compute_batch_size(relation.columns))


def format_column(column: pl.Series) -> pl.Expr:
    """Return an expression that formats the values of `column` as human-readable text."""
    value, dtype = pl.col(column.name), column.dtype
    if dtype.is_float():
        return format_float(value)
    if isinstance(dtype, pl.Datetime):
        if dtype.time_zone:
            return value.dt.to_string("%Y-%m-%d %H:%M:%S%.f%:z")
        return value.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    if dtype.is_temporal():
        return value.dt.to_string("iso")
    if dtype.is_nested():
        json_object = pl.struct(value.alias("v")).struct.json_encode()
        return pl.when(value.is_not_null()).then(json_object.str.slice(len('{"v":')).str.head(-1))
    if dtype == pl.Binary:
        try:
            column.cast(pl.String)
        except pl.exceptions.PolarsError:
            return value.bin.encode("hex")
    text = value.cast(pl.String)
    return text if dtype.is_numeric() else trim_text(text)


def format_float(value: pl.Expr) -> pl.Expr:
    """Return the shortest text that round-trips to `value`, in integer notation if integral."""
    integer = pl.when(value == value.floor()).then(value).cast(pl.Int128, strict=False)
    return pl.coalesce(integer.cast(pl.String), value.fill_nan(None).cast(pl.String))


def compute_batch_size(column_names: list[str]) -> int:
    """Return the rows per batch for a table with `column_names`, after checking their count."""
    limits.check_limit(len(column_names), limits.MAX_COLUMNS, "columns")
    return _CELLS_PER_BATCH // max(len(column_names), 10)


def build_text_table(
    column_names: list[str], batches: Iterable[pa.RecordBatch], notes: ReaderNotes
) -> TextTable:
    """Return a table that lazily converts `batches`, whose columns are `column_names`, to text.

    Renamed columns and dropped blank rows are recorded in `notes`.
    """
    if not column_names:
        raise InputError("it has no columns. Export the table again.")
    columns = deduplicate_names(dict(enumerate(column_names)), notes)

    def convert_batches() -> Iterator[pl.DataFrame]:
        row_count = 0
        for batch in batches:
            # Polars would interpret a name such as `*` or `^a$` as a pattern.
            frame = pl.DataFrame(batch.rename_columns(list(map(str, range(len(columns))))))
            text = frame.select(format_column(column).alias(column.name) for column in frame)
            # In a single-column table, a null is a missing value rather than a blank row.
            is_blank = text.select(pl.all_horizontal(pl.all().is_null(), text.width > 1))[:, 0]
            text.columns = columns
            row_numbers = pl.int_range(row_count + 1, row_count + 1 + text.height, eager=True)
            notes.add_rows(BLANK_ROW_NOTE, row_numbers.filter(is_blank))
            row_count += text.height
            yield text.insert_column(0, row_numbers.alias(ROW)).filter(~is_blank)
        if not row_count:
            yield pl.DataFrame(schema={ROW: pl.Int64, **dict.fromkeys(columns, pl.String)})

    return TextTable(columns, None, convert_batches())
