"""The public readers, which stream an input in batches or write it to Parquet."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import polars as pl
from polars.io.plugins import register_io_source

from breakeven.files import limits
from breakeven.files.address import Address
from breakeven.files.formats import open_table
from breakeven.files.notes import ReaderNotes
from breakeven.files.read_errors import translate_read_errors
from breakeven.files.text_table import ROW

_MAX_ROW_GROUP_CELLS = 10_000_000
_MAX_ROW_GROUP_ROWS = 250_000


@dataclass(frozen=True)
class LandedTable:
    """A description of the Parquet file that `land` wrote.

    Attributes
    ----------
    columns : list of str
        The column names, without `ROW`.
    rows : int
        The number of rows.
    separator : str or None
        The separator of a text file, or None for any other format.
    notes : list of str
        Messages about what was skipped or renamed.
    """

    columns: list[str]
    rows: int
    separator: str | None
    notes: list[str]


class BatchReader:
    """An open input that can be iterated once, as Polars frames of `ROW` and then `columns`.

    The input is closed after its last frame, by `close`, or at the end of a `with` block.

    Parameters
    ----------
    path, table, header_row, separator
        See `read_batches`.

    Attributes
    ----------
    columns : list of str
        The column names, without `ROW`. They are known before the first frame is read.
    separator : str or None
        The separator of a text file, or None for any other format.
    rows : int
        The number of rows read so far.
    notes : list of str
        Messages about what was skipped or renamed so far.
    """

    def __init__(
        self,
        path: Path | Address,
        table: str | None = None,
        *,
        header_row: int | None = None,
        separator: str | None = None,
    ) -> None:
        path = path if isinstance(path, Address) else Path(path)
        self._path, self._table = path, table
        self._notes = ReaderNotes()
        with translate_read_errors(path, table), ExitStack() as resources:
            text_table = open_table(path, table, header_row, separator, self._notes, resources)
            self._resources = resources.pop_all()
        self._frames = self._validate_frames(text_table.frames)
        self.columns = text_table.columns
        self.separator = text_table.separator
        self.rows = 0

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return self._frames

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the input, and delete any temporary files."""
        self._resources.close()

    @property
    def notes(self) -> list[str]:
        return self._notes.format_messages()

    def _validate_frames(self, frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Yield `frames`, checking cell lengths and counting rows, and then close the input."""
        with translate_read_errors(self._path, self._table), self._resources:
            for frame in frames:
                limits.check_cell_lengths(frame)
                self.rows += frame.height
                yield frame

    def write_parquet(self, target: Path) -> LandedTable:
        """Write every row to a Parquet file, and close the input. See the function `land`.

        Parameters
        ----------
        target : Path
            The file to write. It is unchanged after any error.

        Returns
        -------
        LandedTable
            The columns, row count, separator and notes of the table.
        """
        read_errors: list[Exception] = []

        def iterate_frames(*_: object) -> Iterator[pl.DataFrame]:
            try:
                yield from self
            except Exception as error:  # Polars would wrap it in another exception type.
                read_errors.append(error)

        schema = {ROW: pl.Int64, **dict.fromkeys(self.columns, pl.String)}
        row_group_size = min(_MAX_ROW_GROUP_CELLS // len(schema), _MAX_ROW_GROUP_ROWS)
        with self, TemporaryDirectory(dir=Path(target).parent) as directory:
            temporary_path = Path(directory) / "partial.parquet"
            try:
                with temporary_path.open("wb") as file:
                    lazy_frame = register_io_source(iterate_frames, schema=schema)
                    lazy_frame.sink_parquet(
                        file, compression="lz4", statistics=False, row_group_size=row_group_size
                    )
            except (OSError, pl.exceptions.PolarsError) as error:
                # Polars reports the errno only in the message.
                if match := re.search(r"os error (\d+)", str(error)):
                    error_code = int(match[1])
                    raise OSError(error_code, os.strerror(error_code), str(target)) from error
                raise
            if read_errors:
                raise read_errors[0]
            temporary_path.replace(target)
        return LandedTable(self.columns, self.rows, self.separator, self.notes)


def read_batches(
    path: Path | Address,
    table: str | None = None,
    *,
    header_row: int | None = None,
    separator: str | None = None,
) -> BatchReader:
    """Open a file or a database table, to read it as batches of text.

    Parameters
    ----------
    path : Path or Address
        A file, whose format is detected from its content, or a PostgreSQL database.
    table : str, optional
        The name of a sheet, a zip member or a database table. It is required if there are several.
    header_row : int, optional
        The one-based row number of the header in a text file or a sheet, or 0 for no header.
        By default it is detected.
    separator : str, optional
        The separator of a text file: one ASCII character, where a space means aligned columns.
        By default it is detected.

    Returns
    -------
    BatchReader
        An iterable of frames, and a context manager. A frame's first column, `ROW` (Int64), is the
        row number as a spreadsheet shows it. The other columns are String.

    Raises
    ------
    InputError
        If the input is invalid. An invalid row may raise only when iteration reaches it.
    """
    return BatchReader(path, table, header_row=header_row, separator=separator)


def land(
    path: Path | Address,
    target: Path,
    table: str | None = None,
    *,
    header_row: int | None = None,
    separator: str | None = None,
) -> LandedTable:
    """Write a file or a database table to Parquet, with the columns that `read_batches` yields.

    Parameters
    ----------
    path : Path or Address
        A file, whose format is detected from its content, or a PostgreSQL database.
    target : Path
        The Parquet file to write. It is unchanged after any error.
    table : str, optional
        The name of a sheet, a zip member or a database table. It is required if there are several.
    header_row : int, optional
        The one-based row number of the header in a text file or a sheet, or 0 for no header.
        By default it is detected.
    separator : str, optional
        The separator of a text file: one ASCII character, where a space means aligned columns.
        By default it is detected.

    Returns
    -------
    LandedTable
        The columns, row count, separator and notes of the table.

    Raises
    ------
    InputError
        If the input is invalid.
    OSError
        If `target` cannot be written, or the disk is full.
    """
    return BatchReader(path, table, header_row=header_row, separator=separator).write_parquet(
        target
    )
