"""Parsing of delimited text into cells. Arrow's CSV parser does all of the splitting."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from breakeven.errors import InputError, LayoutError
from breakeven.files import limits
from breakeven.files.row_filter import CELL_COUNT, OVERFLOW, format_cell_name
from breakeven.files.text_table import LAYOUT_HINT, ROW, trim_text

_UNCLOSED_QUOTE = "opens a quote that is not closed"
_TEXT_AFTER_QUOTE = "has text after a closing quote"
_QUOTE_HINT = "Put the whole value in quotes, and double each quote inside it."
# In these patterns a comma is a placeholder for the separator. See `_bind_separator`.
_OPEN_QUOTE_PATTERN = r'"[^"]*(?:""[^"]*)*'
_CELL_PATTERN = rf' *(?:{_OPEN_QUOTE_PATTERN}" *|[^ ",\n][^,\n]*)?'


def parse_blocks(
    blocks: Iterable[str], separator: str, column_count: int
) -> Iterator[pl.DataFrame]:
    """Split `blocks` of complete lines at `separator`, and yield a frame for each block.

    A frame has ROW and `column_count` cell columns, as `row_filter.filter_data_rows` expects.
    """
    row_count, remainder = 0, ""
    for block in blocks:
        text, remainder = _split_complete_rows(remainder + block, separator)
        if text:
            frame, ragged_rows = _parse_text(text, separator, column_count)
            block_row_count = frame.height + len(ragged_rows)
            row_numbers = pl.int_range(1, block_row_count + 1, eager=True).alias(ROW)
            frame.insert_column(0, row_numbers.filter(~row_numbers.is_in(list(ragged_rows))))
            if ragged_rows:
                ragged_frames = (
                    _merge_overflow_cells(ragged_frame, column_count)
                    for ragged_frame in _parse_ragged_rows(ragged_rows, separator)
                )
                frame = pl.concat([frame, *ragged_frames], how="diagonal").sort(ROW)
            yield frame.with_columns(pl.col(ROW) + row_count)
            row_count += frame.height
            limits.check_limit(row_count - 1, limits.MAX_ROWS, "rows")
        is_too_long = len(remainder) > limits.MAX_ROW_BYTES
        _check_quoting(remainder, separator, row_count + 1, is_final=is_too_long)
    _check_quoting(remainder, separator, row_count + 1, is_final=True)


def parse_rows(lines: str, separator: str, is_lenient: bool = False) -> list[list[str]]:
    """Return the complete rows in a file's first `lines`, split at `separator`.

    An empty cell is "". A malformed quote raises InputError, or only ends the rows if `is_lenient`.
    """
    text, remainder = _split_complete_rows(lines, separator)
    single_cell_rows, ragged_rows = _parse_text(text, separator, 1)
    if not is_lenient:
        next_row_number = single_cell_rows.height + len(ragged_rows) + 1
        _check_quoting(remainder, separator, next_row_number, is_final=not text.strip())
    rows = single_cell_rows.rows()
    ragged_frames = _parse_ragged_rows(ragged_rows, separator)
    for row in sorted(row for frame in ragged_frames for row in frame.rows()):
        rows.insert(row[0] - 1, row[1:])
    return [[cell or "" for cell in row] for row in rows]


def _parse_text(
    text: str, separator: str, column_count: int
) -> tuple[pl.DataFrame, dict[int, csv.InvalidRow]]:
    """Return the rows of `text` that are blank or have `column_count` cells, and the ragged rows.

    The ragged rows are unparsed, and keyed by their one-based row number within `text`.
    """
    ragged_rows = {}

    def collect_ragged_row(row: csv.InvalidRow) -> str:
        ragged_rows[row.number] = row
        return "skip"

    schema = dict.fromkeys(map(format_cell_name, range(column_count)), pa.large_string())
    # Arrow reports row numbers only when it is single-threaded.
    read_options = csv.ReadOptions(
        column_names=schema, use_threads=False, block_size=limits.MAX_ROW_BYTES
    )
    parse_options = csv.ParseOptions(delimiter=separator, ignore_empty_lines=False)
    parse_options.newlines_in_values = '"' in text
    parse_options.invalid_row_handler = collect_ragged_row
    convert_options = csv.ConvertOptions(
        column_types=schema, null_values=["", " "], strings_can_be_null=True, check_utf8=False
    )
    try:
        buffer = pa.py_buffer(text.encode() or b"\n")
        table = csv.read_csv(buffer, read_options, parse_options, convert_options)
    except pa.ArrowInvalid as error:
        # Quotes and cell counts are already handled, so the only cause left is an oversized row.
        raise InputError(
            f"it has a row of over {read_options.block_size:,} bytes. Export less."
        ) from error
    table = table.combine_chunks()
    padded_columns = pl.col([name for name in schema if _is_padded(table[name].chunk(0))])
    frame = pl.DataFrame(table if text else table[:0])
    return frame.with_columns(trim_text(padded_columns)), ragged_rows


def _parse_ragged_rows(
    ragged_rows: dict[int, csv.InvalidRow], separator: str
) -> Iterator[pl.DataFrame]:
    """Yield a frame of ROW and cells for each distinct cell count in `ragged_rows`.

    Arrow parses only one cell count at a time.
    """
    rows_by_cell_count: dict[int, dict[int, str]] = defaultdict(dict)
    for row_number, row in ragged_rows.items():
        rows_by_cell_count[row.actual_columns][row_number] = row.text
    for cell_count, rows in rows_by_cell_count.items():
        limits.check_limit(cell_count, limits.MAX_COLUMNS, "columns")
        frame, _ = _parse_text("\n".join(rows.values()), separator, cell_count)
        yield frame.insert_column(0, pl.Series(ROW, list(rows)))


def _merge_overflow_cells(frame: pl.DataFrame, column_count: int) -> pl.DataFrame:
    """Join the cells of `frame` beyond `column_count` into OVERFLOW, and add CELL_COUNT."""
    kept_columns = frame.columns[: column_count + 1]
    extra_columns = frame.columns[column_count + 1 :]
    overflow = pl.concat_str(extra_columns or pl.lit(""), separator=" ", ignore_nulls=True)
    return frame.select(
        *kept_columns,
        trim_text(overflow).alias(OVERFLOW),
        pl.lit(frame.width - 1).alias(CELL_COUNT),
    )


def _split_complete_rows(lines: str, separator: str) -> tuple[str, str]:
    """Split `lines` before the first row with an unclosed or misplaced quote.

    Arrow would accept such a row silently. Return the well-formed rows and the remainder.
    """
    if '"' not in lines:
        return lines, ""
    text = pl.Series([lines]).str
    rows_pattern = _bind_separator(rf"^(?:{_CELL_PATTERN}(?:,{_CELL_PATTERN})*\n)*", separator)
    remainder = text.replace(rows_pattern, "").item()
    lines = lines.removesuffix(remainder)
    # Arrow does not recognize an opening quote after spaces, so those spaces are removed.
    if text.contains(_bind_separator(r'(?:^|[,\n]) +"', separator)).item():
        padded_pattern = _bind_separator(rf'(^|[,\n]) *({_OPEN_QUOTE_PATTERN}")', separator)
        lines = pl.Series([lines]).str.replace_all(padded_pattern, "$1$2").item()
    return lines, remainder


def _check_quoting(remainder: str, separator: str, row_number: int, is_final: bool) -> None:
    """Raise InputError for the `remainder` of `_split_complete_rows`, which starts at `row_number`.

    An open quote is accepted unless `is_final`, because later lines may close it.
    """
    pattern = _bind_separator(rf"^(?:{_CELL_PATTERN},)* *({_OPEN_QUOTE_PATTERN})", separator)
    quoted_value = remainder and pl.Series([remainder]).str.extract(pattern).item()
    if remainder and (is_final or not remainder.endswith(quoted_value)):
        cause = _UNCLOSED_QUOTE if "\n" in quoted_value else _TEXT_AFTER_QUOTE
        raise LayoutError(f"row {row_number} {cause}. {_QUOTE_HINT} {LAYOUT_HINT}")


def _is_padded(cells: pa.LargeStringArray) -> bool:
    """Return whether the first or last byte of any of `cells` may be whitespace.

    This check avoids trimming every cell, which is slow.
    """
    offsets = np.frombuffer(cells.buffers()[1], np.int64, len(cells) + 1)
    data = np.frombuffer(cells.buffers()[2], np.int8, offsets[-1])  # Non-ASCII bytes are negative.
    return data.size > 0 and data.take(np.r_[offsets, offsets - 1], mode="clip").min() <= ord(" ")


def _bind_separator(pattern: str, separator: str) -> str:
    """Return the regular expression `pattern` with each comma replaced by `separator`."""
    return pattern.replace(",", rf"\x{ord(separator):02x}")
