"""The documented size limits of an input, and their checks."""

import polars as pl

from breakeven.errors import InputError

MAX_ROWS = 100_000_000
MAX_COLUMNS = 5_000
MAX_CELL_CHARACTERS = 100_000
# This is also the block size of Arrow's parser, which is slower with larger blocks.
MAX_ROW_BYTES = 1_000_000
MAX_TEXT_BYTES = 50_000_000_000
# The limit on what must be decompressed whole: a workbook, or an archive member that is not text.
MAX_UNCOMPRESSED_BYTES = 2_000_000_000
# The limit on compressed text beyond that size. Real tables have far lower ratios.
MAX_COMPRESSION_RATIO = 200


def check_limit(count: int, limit: int, unit: str) -> None:
    """Raise InputError if `count` exceeds `limit`. `unit` is the plural noun in the message."""
    if count > limit:
        raise InputError(
            f"it has at least {count:,} {unit}, and the limit is {limit:,}. Export less."
        )


def compute_max_text_bytes(file_bytes: int) -> int:
    """Return the limit on the uncompressed text, in bytes, of a file of `file_bytes` on disk."""
    return min(MAX_TEXT_BYTES, max(MAX_UNCOMPRESSED_BYTES, MAX_COMPRESSION_RATIO * file_bytes))


def check_cell_lengths(frame: pl.DataFrame) -> None:
    """Raise InputError if a cell is too long in `frame`, which has ROW and then text columns."""
    # Byte lengths need no scan of the text, and are an upper bound on character counts.
    byte_counts = frame.select(pl.col(pl.String).str.len_bytes().max().fill_null(0)).row(0)
    for column, byte_count in zip(frame.get_columns()[1:], byte_counts, strict=True):
        if byte_count > MAX_CELL_CHARACTERS:
            lengths = column.str.len_chars()
            index = lengths.arg_max() or 0
            if lengths[index] > MAX_CELL_CHARACTERS:
                raise InputError(
                    f"row {frame[index, 0]}, column {column.name!r} holds {lengths[index]:,} "
                    f"characters, and the limit is {MAX_CELL_CHARACTERS:,}. Shorten it, or leave "
                    "the column out."
                )
