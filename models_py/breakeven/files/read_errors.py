"""Translation of the exceptions raised while reading an input into InputError."""

import errno
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import ParseError

from breakeven.errors import OUT_OF_MEMORY_PATTERN, InputError, LockError, is_file_locked
from breakeven.files.address import Address

_CORRUPTION_ERRORS = (EOFError, OSError, ParseError, UnicodeError, zipfile.BadZipFile, zlib.error)
# These are matched by name, because some are slow to import and most inputs are text.
_READER_LIBRARIES = ("duckdb", "fastexcel", "pyarrow", "sqlite3")
# These can occur while an archive is extracted.
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_MESSAGES_BY_ERRNO = {
    errno.ENOENT: "there is no such file. Check its name and its folder.",
    errno.ENOTDIR: "there is no such file. Check its name and its folder.",
    errno.EISDIR: "it is a folder. Name a file in it.",
    errno.EACCES: "it may not be read. Check its permissions, and close any program that uses it.",
}


@contextmanager
def translate_read_errors(path: Path | Address, table: str | None) -> Iterator[None]:
    """Re-raise an error caused by the input as an InputError that names `path` and `table`.

    Other errors, such as a full disk or exhausted memory, propagate unchanged.
    """
    source_name = str(path) if table is None else f"{path}#{table}"
    try:
        yield
    except InputError as error:
        raise type(error)(f"{source_name}: {error}") from None
    except Exception as error:
        error_code, cause = getattr(error, "errno", 0), str(error).partition("\n")[0]
        if error_code in _DISK_FULL_ERRNOS or re.search(OUT_OF_MEMORY_PATTERN, cause):
            raise
        if isinstance(error, OSError) and isinstance(path, Path) and is_file_locked(error, path):
            raise LockError(f"{source_name}: another program has it open. Close it.") from error
        is_library_error = type(error).__module__.lstrip("_").startswith(_READER_LIBRARIES)
        if not (is_library_error or isinstance(error, _CORRUPTION_ERRORS)):
            raise
        default_message = f"it is damaged, cut short or protected ({cause}). Export it again."
        message = _MESSAGES_BY_ERRNO.get(error_code, default_message)
        raise InputError(f"{source_name}: {message}") from error
