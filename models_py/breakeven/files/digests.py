"""Content digests, which detect a change to an input without parsing it."""

import hashlib
from contextlib import suppress
from pathlib import Path

from breakeven.files.address import Address
from breakeven.files.read_errors import translate_read_errors

# DuckDB and SQLite keep their latest changes in a separate write-ahead log.
_FILE_SUFFIXES = ("", ".wal", "-wal")


def compute_input_digests(path: Path | Address, table: str | None) -> list[str]:
    """Return strings that change whenever the content of `table` at `path` changes.

    An unreadable file contributes no digest. The reader reports it later, with the cause.
    """
    if isinstance(path, Address):
        from breakeven.files.postgres import compute_postgres_digests

        with translate_read_errors(path, table):
            return compute_postgres_digests(path, table)
    digests = []
    for suffix in _FILE_SUFFIXES:
        with suppress(OSError), Path(f"{path.resolve()}{suffix}").open("rb") as file:
            if file.peek(1):  # Reading a SQLite file can leave an empty write-ahead log.
                digests.append(hashlib.file_digest(file, "sha1").hexdigest())
    return digests


def compute_input_digest(path: Path | Address, table: str | None) -> str:
    """Return one hash of `compute_input_digests`. For a plain file it is the file's SHA-1."""
    digests = compute_input_digests(path, table)
    if len(digests) == 1:
        return digests[0]
    return hashlib.sha1("\n".join(digests).encode(), usedforsecurity=False).hexdigest()
