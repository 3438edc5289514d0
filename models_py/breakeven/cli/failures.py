"""Report any exception from a command as a short message and an exit status."""

import errno
import json
import os
import re
import sys
import traceback
from pathlib import Path

from breakeven.cli.memory import read_size_near_limit
from breakeven.errors import (
    MISSING_OPENMP_MESSAGE,
    OUT_OF_MEMORY_PATTERN,
    OUTPUTS_WRITTEN_NOTE,
    InputError,
    LockError,
    is_file_locked,
)

# The last is EX_TEMPFAIL of sysexits.h, which tells a scheduler to retry.
FAILURE_STATUS, INPUT_ERROR_STATUS, LOCKED_STATUS = 1, 2, 75
OUTPUTS_UNCHANGED_MESSAGE = "The last outputs are unchanged."
STOPPED_MESSAGE = f"Stopped. {OUTPUTS_UNCHANGED_MESSAGE}"
OUT_OF_MEMORY_MESSAGE = (
    f"Error: Breakeven ran out of memory. {OUTPUTS_UNCHANGED_MESSAGE} Close other programs, "
    "use fewer rows or columns, or run it on a larger machine."
)
DEBUG_HINT = "For the details to report, run again with BREAKEVEN_DEBUG=1."
# dbt and DuckDB keep only the text of the operating system's errors.
_DISK_FULL_PATTERN = r"No space left|not enough space|Disk quota|File too large"


def report_error(error: BaseException, as_json: bool = False) -> int:
    """Report `error` as `report_failure` does, and return its exit status.

    The traceback is printed only if `BREAKEVEN_DEBUG` is set.
    """
    if _is_broken_pipe(error):
        # The reader has stopped. Discard buffered output, which would fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILURE_STATUS
    if os.environ.get("BREAKEVEN_DEBUG"):
        traceback.print_exception(error)
    path = isinstance(error, OSError) and (error.filename2 or error.filename)
    if isinstance(error, OSError) and path and is_file_locked(error, Path(str(path))):
        error = LockError(f"Another program has {path} open. Close it there, and try again.")
    exit_status = INPUT_ERROR_STATUS if isinstance(error, InputError) else FAILURE_STATUS
    if isinstance(error, LockError):
        exit_status = LOCKED_STATUS
    message = _format_error(error)
    if OUTPUTS_WRITTEN_NOTE in getattr(error, "__notes__", ()):
        message = message.replace(OUTPUTS_UNCHANGED_MESSAGE, OUTPUTS_WRITTEN_NOTE)
    return report_failure(message, exit_status, as_json)


def report_failure(message: str, exit_status: int, as_json: bool) -> int:
    """Print `message` to stderr and, if `as_json`, in an object to stdout. Return `exit_status`."""
    print(message, file=sys.stderr)
    if as_json:
        document = {"exit_status": exit_status, "error": message.removeprefix("Error: ")}
        print(json.dumps(document), flush=True)
    return exit_status


def _is_broken_pipe(error: BaseException) -> bool:
    # Windows reports a write to a closed pipe as EINVAL.
    is_einval = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (is_einval and sys.platform == "win32")


def _format_error(error: BaseException) -> str:
    if isinstance(error, InputError):
        return f"Error: {error}"
    text = "".join(traceback.format_exception_only(error))
    text = text.replace(OUTPUTS_WRITTEN_NOTE, "").strip()
    if re.search(OUT_OF_MEMORY_PATTERN, text) or read_size_near_limit(os.getpid()):
        return OUT_OF_MEMORY_MESSAGE
    if MISSING_OPENMP_MESSAGE in text:
        return f"Error: {MISSING_OPENMP_MESSAGE}"
    if isinstance(error, KeyboardInterrupt):
        return STOPPED_MESSAGE
    if re.search(_DISK_FULL_PATTERN, text) or getattr(error, "errno", None) == errno.ENOSPC:
        return (
            f"Error: the disk is full. {OUTPUTS_UNCHANGED_MESSAGE} Free some space, and try again."
        )
    if isinstance(error, OSError) and error.filename:
        return f"Error: {error.filename}: {error.strerror}."
    lines = text.splitlines()
    first_line = lines[0].rpartition("BuildError: ")[2]
    last_line = next(line.strip() for line in reversed(lines) if line.strip())
    details = "\n".join(dict.fromkeys([first_line, last_line]))
    return (
        f"Breakeven failed, through no fault of the input. {OUTPUTS_UNCHANGED_MESSAGE}\n"
        f"{details}\n{DEBUG_HINT}"
    )
