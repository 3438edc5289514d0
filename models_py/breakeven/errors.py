"""The errors that a user can fix, and functions that build their messages."""

import errno
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

# Matches the messages of allocation failures, since many libraries keep only the error's text.
OUT_OF_MEMORY_PATTERN = (
    r"(?i)MemoryError|Out of Memory|bad_alloc|(cannot|failed to|unable to) allocate|"
    r"can't start new thread|failed to map segment|Resource temporarily unavailable|"
    r"paging file is too small|Not enough memory"
)
# DuckDB's messages for another process, on POSIX and Windows, and for this one; and SQLite's.
_LOCKED_DATABASE_PATTERN = (
    r"set lock on|another process|already open in|Resource In Use|different configuration|"
    r"database is locked"
)
# The note on an exception that a run raises after it has published its files.
OUTPUTS_WRITTEN_NOTE = "The run wrote its files and its record."
MISSING_OPENMP_MESSAGE = (
    "LightGBM needs the OpenMP library, which could not be loaded. On macOS, run "
    "`brew install libomp`; on Debian or Ubuntu, `apt install libgomp1`; on Fedora, "
    "`dnf install libgomp`; on Windows, install the Microsoft Visual C++ Redistributable."
)


class InputError(ValueError):
    """The user's input is invalid. The message gives the location, the cause and the fix."""


class LayoutError(InputError):
    """A file's header row or separator may be wrong. Each command says how to state them."""


class LockError(InputError):
    """Another run or program holds a file that is needed. The same call may succeed later."""


class HyperparameterError(ValueError):
    """An estimator was given an invalid hyperparameter value."""


def suggest_name(name: str, known_names: Iterable[str]) -> str:
    """Return " Did you mean ...?" for the closest of `known_names` to `name`, ignoring case.

    The result is empty if no name is close, so it can be appended to any message.
    """
    spellings = {known_name.casefold(): known_name for known_name in known_names}
    matches = get_close_matches(name.casefold(), spellings, n=1)
    return f" Did you mean {spellings[matches[0]]!r}?" if matches else ""


def raise_input_errors(messages: Iterable[str | None]) -> None:
    """Raise one `InputError` with a line for each distinct non-empty message, if there is any."""
    if distinct_messages := dict.fromkeys(filter(None, messages)):
        raise InputError("\n".join(distinct_messages))


def extract_input_error(message: str) -> InputError | None:
    """Return the `InputError` whose text dbt or DuckDB wrapped in `message`, or else None."""
    match = re.search(r"(Input|Lock)Error: ", message)
    if not match:
        return None
    # dbt indents every line of a message, including the one with the marker.
    marker_line = message[: match.start()].rpartition("\n")[2]
    indentation = marker_line[: len(marker_line) - len(marker_line.lstrip())]
    error_type = LockError if match[1] == "Lock" else InputError
    return error_type(message[match.end() :].replace(f"\n{indentation}", "\n").strip())


def is_database_locked(error: Exception) -> bool:
    """Return whether `error`, from DuckDB or SQLite, means that a connection holds the file."""
    return bool(re.search(_LOCKED_DATABASE_PATTERN, str(error)))


def is_file_locked(error: OSError, path: Path) -> bool:
    """Return whether `error`, from opening or replacing `path`, means that a program has it open.

    Windows reports a sharing violation as a denied permission, on a file that is writable.
    """
    if error.errno in (errno.EBUSY, errno.ETXTBSY):
        return True
    is_writable = os.access(path, os.R_OK | os.W_OK) and os.access(path.parent, os.W_OK)
    return isinstance(error, PermissionError) and is_writable and path.is_file()


@contextmanager
def translate_output_errors(output_path: Path) -> Iterator[None]:
    """Raise an `OSError` from the block as an `InputError` about `--out`, given `output_path`."""
    try:
        yield
    except OSError as error:
        if is_file_locked(error, output_path):
            raise LockError(
                f"--out {output_path} cannot be written, as another program has it open. "
                "Close it there, and try again."
            ) from None
        raise InputError(
            f"--out {output_path} cannot be written: {error.strerror}. Name another."
        ) from None
