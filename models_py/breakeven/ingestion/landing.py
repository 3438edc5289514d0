"""Open input files, and expose each as a view of text columns."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import polars as pl
from duckdb import DuckDBPyConnection

from breakeven.common.formatting import quote_cell
from breakeven.common.macros import load_macros, quote_identifier, quote_literal
from breakeven.config.schema import Campaign, FileLayout
from breakeven.errors import InputError, suggest_name
from breakeven.features.database import to_glob_literal
from breakeven.files import ROW, read_batches
from breakeven.files.address import Address, check_no_password, is_address
from breakeven.files.digests import compute_input_digest

# The row numbers of each further file of a table are offset by this.
_ROW_OFFSET_PER_FILE = 10**9
# The name and the definition of each landed view in the current schema.
LANDED_VIEWS_QUERY = """
    select view_name, sql from duckdb_views()
    where (database_name, schema_name) = (current_database(), current_schema())
        and starts_with(view_name, 'landed__')
"""


def to_landed_view(source: str) -> str:
    """Return the quoted name of the view of the input table `source`."""
    return str(load_macros().to_landed_view(source))


def drop_landed_views(session: DuckDBPyConnection) -> None:
    """Drop the landed views in the current schema of `session`."""
    for view_name, _ in session.execute(LANDED_VIEWS_QUERY).fetchall():
        session.execute(f"drop view {quote_identifier(view_name)}")


def _build_parquet_scan(path: Path) -> str:
    return f"read_parquet({to_glob_literal(path)}, hive_partitioning = false)"


def land_frame(
    session: DuckDBPyConnection, source: str, frame: pl.DataFrame, directory: Path
) -> None:
    """Write `frame` to `directory`, and create its view in `session` as the table `source`."""
    path = directory / f"{source}.parquet"
    frame.write_parquet(path)
    session.execute(f"create view {to_landed_view(source)} as from {_build_parquet_scan(path)}")


def normalize_column_name(name: str) -> str:
    """Return the column `name` without what differs between exports: letter case and spacing."""
    return " ".join(name.replace("_", " ").split()).casefold()


def find_column(name: str, header: Sequence[str]) -> str | None:
    """Return the column of `header` that matches `name`, preferring an exact match, or None."""
    if name in header:
        return name
    normalized = normalize_column_name(name)
    return next((column for column in header if normalize_column_name(column) == normalized), None)


def resolve_location(
    file: str, directory: Path = Path(), table_paths: Mapping[str, Path] | None = None
) -> tuple[Path | Address, str | None]:
    """Return the path or address in `file`, and the sheet or table after its `#`, if any.

    A relative path is resolved against `directory`. A name in `table_paths` stands for its path.
    """
    if table_paths and file in table_paths:
        return table_paths[file], None
    check_no_password(file)
    path, delimiter, table = file.partition("#")
    if is_address(file):
        return Address(path), table or None
    # Path.expanduser fails on a name such as Excel's `~$gifts.xlsx`.
    full_path, prefix_path = (directory / os.path.expanduser(name) for name in (file, path))  # noqa: PTH111
    return (prefix_path, table) if delimiter and not full_path.exists() else (full_path, None)


def is_stored_at(file: str, path: Path, directory: Path = Path()) -> bool:
    """Return whether `path` is the same file as the input `file`, which is relative to `directory`.

    Comparing names is not enough, because a file system may ignore letter case.
    """
    location, _ = resolve_location(file, directory)
    return (
        isinstance(location, Path)
        and location.exists()
        and path.exists()
        and location.samefile(path)
    )


class InputFile:
    """An open file, or several with the same columns, of which only the first rows are read."""

    def __init__(
        self,
        source: str,
        files: str | Sequence[str],
        directory: Path = Path(),
        reference_header: Sequence[str] = (),
        layouts: Mapping[str, FileLayout] | None = None,
        table_paths: Mapping[str, Path] | None = None,
    ) -> None:
        """Open `files`, relative to `directory`, as the input table `source`.

        A column that matches one in `reference_header` takes its spelling from there. `layouts`
        holds the stated layouts by file name, and `table_paths` is as in `resolve_location`.
        """
        self.source, self._file_names = source, [files] if isinstance(files, str) else list(files)
        self.name = ", ".join(self._file_names)
        self._locations = [
            resolve_location(name, directory, table_paths) for name in self._file_names
        ]
        with ExitStack() as resources:
            self._readers = [
                resources.enter_context(
                    read_batches(*location, **dict((layouts or {}).get(name, {})))
                )
                for name, location in zip(self._file_names, self._locations, strict=True)
            ]
            self._resources = resources.pop_all()
        self.reader = self._readers[0]
        columns = self.reader.columns
        spellings = {
            normalize_column_name(name): name for name in reference_header if name not in columns
        }
        self.header = [
            name if name in reference_header else spellings.pop(normalize_column_name(name), name)
            for name in columns
        ]
        self._id_columns: list[str] = []
        # The name of each column of `header` in the first file, and the cells that a file lacks.
        self._column_names = list(columns)
        self._constants: dict[tuple[str, str], str] = {}

    @classmethod
    def from_campaign(
        cls,
        campaign: Campaign,
        source: str,
        files: str | Sequence[str],
        reference_header: Sequence[str] = (),
    ) -> Self:
        """Open `files`, which `campaign` names, as the input table `source`."""
        directory, table_paths = campaign.path.parent, campaign.table_paths
        return cls(source, files, directory, reference_header, campaign.files, table_paths)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def view(self) -> str:
        """The quoted name of the view that `land_rows` creates."""
        return to_landed_view(self.source)

    @property
    def row_count(self) -> int:
        return sum(reader.rows for reader in self._readers)

    @property
    def notes(self) -> list[str]:
        """The readers' notes for the user, each prefixed with its file's name."""
        return [
            f"{file_name}: {note}"
            for file_name, reader in zip(self._file_names, self._readers, strict=True)
            for note in reader.notes
        ]

    def compute_digests(self) -> list[tuple[str, int, str]]:
        """Return each file's name, its count of landed rows and the digest of its contents."""
        files = zip(self._file_names, self._readers, self._locations, strict=True)
        return [(name, reader.rows, compute_input_digest(*path)) for name, reader, path in files]

    def format_cell_location(self, column: str, row: int) -> str:
        """Return the file, column and row of the cell at `column` and `row` of `view`."""
        file_index, row_number = divmod(row, _ROW_OFFSET_PER_FILE)
        return f"{self._file_names[file_index]}, column {quote_cell(column)}, row {row_number}"

    def select_id_columns(self, names: list[str]) -> None:
        """Read one column of each file, as `id`: its only column, or else its one of `names`."""
        for file, reader, name in zip(self._file_names, self._readers, names, strict=True):
            column = (
                reader.columns[0] if len(reader.columns) == 1 else find_column(name, reader.columns)
            )
            if not column:
                raise InputError(
                    f"{file} has no column {name!r}.{suggest_name(name, reader.columns)}"
                )
            self._id_columns.append(column)
        self.header = ["id"]

    def list_files_without(self, column: str) -> list[str]:
        """Return the names of the files that lack `column`."""
        pairs = zip(self._file_names, self._readers, strict=True)
        return [file for file, reader in pairs if not find_column(column, reader.columns)]

    def add_constant_column(self, column: str, cell_by_file: Mapping[str, str]) -> None:
        """Read `column` as one constant cell in each of the files that `cell_by_file` names."""
        if not (name := find_column(column, self._column_names)):
            name = column
            self._column_names.append(name)
            self.header.append(name)
        self._constants |= {(file, name): cell for file, cell in cell_by_file.items()}

    def _build_file_query(self, file_index: int, target: Path) -> str:
        """Return a query of the file at `file_index`, whose rows are in the Parquet `target`."""
        reader, file = self._readers[file_index], self._file_names[file_index]
        expected = self._id_columns[file_index : file_index + 1] or self._column_names
        row_offset = file_index * _ROW_OFFSET_PER_FILE
        values = [f"{ROW} + {row_offset}"]
        for name in expected:
            if column := find_column(name, reader.columns):
                values.append(quote_identifier(column))
            elif (file, name) in self._constants:
                values.append(quote_literal(self._constants[file, name]))
            else:
                raise InputError(f"{file} has no column {name!r}, which {self._file_names[0]} has.")
        query = f"select {', '.join(values)} from {_build_parquet_scan(target)}"
        if self._id_columns:
            # In a list of ids with no header, the first id was read as the header.
            query += f" union all select {row_offset}, {quote_literal(expected[0])}"
        return query

    def land_rows(self, session: DuckDBPyConnection, directory: Path) -> None:
        """Write all rows to Parquet files in `directory`, and create `view` in `session`."""
        indices = range(len(self._readers))
        targets = [directory / f"{self.source}-{index}.parquet" for index in indices]
        query = " union all ".join(map(self._build_file_query, indices, targets))
        for reader, target in zip(self._readers, targets, strict=True):
            reader.write_parquet(target)
        names = ", ".join(map(quote_identifier, (ROW, *self.header)))
        session.execute(f"create view {self.view} ({names}) as {query}")
