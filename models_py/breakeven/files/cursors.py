"""Conversion of a DB-API cursor to a table of text, for the SQLite and PostgreSQL readers."""

from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from types import NoneType
from typing import Any

import polars as pl
import pyarrow as pa

from breakeven.files import limits
from breakeven.files.notes import ReaderNotes
from breakeven.files.text_table import TextTable
from breakeven.files.typed_tables import build_text_table, compute_batch_size, format_column

# Python objects take about this many times the memory of Arrow cells.
_OBJECT_MEMORY_FACTOR = 10


def read_cursor(
    column_names: list[str],
    cursor_context: AbstractContextManager[Any],
    notes: ReaderNotes,
    resources: ExitStack,
) -> TextTable:
    """Return the rows of the cursor that `cursor_context` yields, under `column_names`.

    The context is entered only when the first batch is requested, so that no database lock is held
    while other inputs are read. Closing `resources` exits it. Repairs are recorded in `notes`.
    """
    batch_size = compute_batch_size(column_names) // _OBJECT_MEMORY_FACTOR

    def fetch_batches() -> Generator[pa.RecordBatch]:
        row_count = 0
        with cursor_context as cursor:
            while rows := cursor.fetchmany(batch_size):
                row_count += len(rows)
                limits.check_limit(row_count, limits.MAX_ROWS, "rows")
                arrays = [_to_arrow_array(values) for values in zip(*rows, strict=True)]
                yield pa.record_batch(arrays, column_names)

    return build_text_table(column_names, resources.enter_context(closing(fetch_batches())), notes)


def _to_arrow_array(values: Sequence[Any]) -> pa.Array:
    """Return `values` as an Arrow array, formatted as text if their types differ."""
    value_types = set(map(type, values)) - {NoneType}
    if len(value_types) < 2:
        return pa.array(values)
    # SQLite types each cell, not each column.
    columns = [
        pl.Series(
            value_type.__name__, [value if type(value) is value_type else None for value in values]
        )
        for value_type in value_types
    ]
    text = pl.coalesce(map(format_column, columns))
    return pl.DataFrame(columns).select(text).to_series().to_arrow()
