"""Format detection, and dispatch to the reader of each format.

Magic bytes decide the format, because exports often have the wrong file extension.
"""

import gzip
import zipfile
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, cast

from breakeven.errors import InputError, LayoutError
from breakeven.files import limits
from breakeven.files.address import Address
from breakeven.files.names import resolve_name
from breakeven.files.notes import ReaderNotes
from breakeven.files.text import read_text
from breakeven.files.text_table import TextTable

_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}
_ARCHIVE_FORMATS = ("gzip", "zip")


def open_table(
    path: Path | Address,
    table: str | None,
    header_row: int | None,
    separator: str | None,
    notes: ReaderNotes,
    resources: ExitStack,
) -> TextTable:
    """Open `table` at `path`, and return it. It is readable until `resources` is closed.

    `header_row` and `separator` override detection, and are errors for a format that has neither.
    Skipped rows and renamed columns are recorded in `notes`.
    """
    if isinstance(path, Address):
        from breakeven.files.postgres import read_postgres

        _reject_layout_options(header_row, separator)
        return read_postgres(path, table, notes, resources)
    stream: IO[bytes] = resources.enter_context(path.open("rb"))
    source_name, byte_count = path.name, path.stat().st_size
    max_bytes = limits.compute_max_text_bytes(byte_count)
    file_format = _detect_format(stream)
    if file_format == "gzip":
        stream = cast(IO[bytes], resources.enter_context(gzip.GzipFile(fileobj=stream)))
    elif file_format == "zip":
        archive = resources.enter_context(zipfile.ZipFile(stream))
        member, table = _resolve_zip_member(archive, table, source_name)
        byte_count = archive.getinfo(member).file_size
        try:
            stream = resources.enter_context(archive.open(member))
        except RuntimeError as error:  # The member is encrypted, or its compression is unsupported.
            raise InputError(f"it cannot be unpacked ({error}). Unpack it first.") from error
        source_name = f"{source_name}#{member}"
    if file_format in _ARCHIVE_FORMATS:
        file_format = _detect_format(stream)
        if file_format in _ARCHIVE_FORMATS:
            raise InputError("it is an archive inside an archive. Unpack it first.")
        if file_format != "text":
            path = _copy_to_temporary_file(stream, resources)

    if table is not None and file_format in ("text", "parquet"):
        raise InputError(f"it holds one table only. Remove `#{table}` from its name.")
    if file_format == "text":
        limits.check_limit(byte_count, max_bytes, "bytes once unpacked")
        return read_text(stream, max_bytes, notes, header_row, separator)
    _reject_layout_options(None if file_format.endswith("workbook") else header_row, separator)
    from breakeven.files import sqlite, typed_tables, workbook

    if file_format == "parquet":
        return typed_tables.read_parquet(path, notes, resources)
    if file_format == "duckdb":
        return typed_tables.read_duckdb(path, table, source_name, notes, resources)
    if file_format == "sqlite":
        return sqlite.read_sqlite(path, table, source_name, notes, resources)
    if file_format == "workbook":
        with zipfile.ZipFile(path) as package:
            byte_count = sum(part.file_size for part in package.infolist())
        limits.check_limit(byte_count, limits.MAX_UNCOMPRESSED_BYTES, "bytes once unpacked")
    return workbook.read_workbook(path, table, source_name, notes, header_row)


def _resolve_zip_member(
    archive: zipfile.ZipFile, table: str | None, source_name: str
) -> tuple[str, str | None]:
    """Resolve `table`, written `member` or `member#inner_table`, to those two parts."""
    member, _, inner_table = (table or "").partition("#")
    if table in archive.namelist():
        member, inner_table = table, ""
    # macOS adds metadata members whose names start with a dot.
    members = [
        entry.filename
        for entry in archive.infolist()
        if entry.file_size and not PurePosixPath(entry.filename).name.startswith(".")
    ]
    return resolve_name("file", members, member or None, source_name), inner_table or None


def _reject_layout_options(header_row: int | None, separator: str | None) -> None:
    if separator is not None:
        raise LayoutError("it is not a text file, so it has no separator. Remove that key.")
    if header_row is not None:
        raise LayoutError("it names its own columns, so it has no header_row. Remove that key.")


def _detect_format(stream: IO[bytes]) -> str:
    """Return the format that the magic bytes of `stream` indicate, and rewind `stream`."""
    magic = stream.read(16)
    file_format = "text"
    if magic.startswith(b"\x1f\x8b"):
        file_format = "gzip"
    elif magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with zipfile.ZipFile(stream) as archive:
            file_format = "zip" if _WORKBOOK_MEMBERS.isdisjoint(archive.namelist()) else "workbook"
    elif magic.startswith(b"\xd0\xcf\x11\xe0"):
        file_format = "legacy_workbook"
    # "PAR1" before a printable character is the start of a column name in a text file.
    elif magic.startswith(b"PAR1") and not b" " <= magic[4:5] <= b"~":
        file_format = "parquet"
    elif magic[8:12] == b"DUCK" and b"\0" in magic[12:]:
        file_format = "duckdb"
    elif magic == b"SQLite format 3\0":
        file_format = "sqlite"
    stream.seek(0)
    return file_format


def _copy_to_temporary_file(stream: IO[bytes], resources: ExitStack) -> Path:
    """Copy `stream` to a file, for readers that need random access. `resources` deletes it."""
    path = Path(resources.enter_context(TemporaryDirectory())) / "unpacked"
    with path.open("wb") as file:
        while block := stream.read(1 << 20):
            limits.check_limit(stream.tell(), limits.MAX_UNCOMPRESSED_BYTES, "bytes once unpacked")
            file.write(block)
    return path
