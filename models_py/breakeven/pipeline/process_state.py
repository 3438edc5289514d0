"""Shield the calling program from the process-wide state that dbt and other libraries change."""

import logging
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

# dbt keeps its flags, its adapter and its working directory for the whole process.
_PROCESS_LOCK = threading.RLock()


@contextmanager
def preserve_environment() -> Iterator[None]:
    """Restore the environment variables after the block."""
    original = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - original.keys():
            del os.environ[name]
        os.environ.update(original)


@contextmanager
def preserve_process_state() -> Iterator[None]:
    """Run the block in one thread at a time, and then restore the state of the process.

    That is the environment, the working directory, the standard streams and the warning filters.
    Within the block, warnings are logged, and a log record with no handler is not printed.
    """
    with (
        _PROCESS_LOCK,
        preserve_environment(),
        chdir(Path.cwd()),
        redirect_stdout(sys.stdout),
        redirect_stderr(sys.stderr),
        warnings.catch_warnings(),
    ):
        warnings.showwarning = _log_warning
        # While the root logger has a handler, a library's `logging.basicConfig` does nothing.
        null_handler = logging.NullHandler()
        logging.root.addHandler(null_handler)
        try:
            yield
        finally:
            logging.root.removeHandler(null_handler)


def _log_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any
) -> None:
    text = warnings.formatwarning(message, category, filename, lineno)
    logging.getLogger("py.warnings").warning(text)
