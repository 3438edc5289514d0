"""Run a command in a worker process, so that its parent can report an abnormal exit.

Native libraries abort or crash when an allocation fails, and the kernel may kill the process first.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from breakeven.cli.failures import (
    DEBUG_HINT,
    FAILURE_STATUS,
    INPUT_ERROR_STATUS,
    LOCKED_STATUS,
    OUT_OF_MEMORY_MESSAGE,
    OUTPUTS_UNCHANGED_MESSAGE,
    STOPPED_MESSAGE,
    report_failure,
)
from breakeven.cli.memory import read_address_space_limit, read_size_near_limit

POLL_INTERVAL_SECONDS = 0.1
# OpenBLAS retries a failed allocation forever, so a worker that stalls at the limit is killed.
STALL_TIMEOUT_SECONDS = 10
# The worker adds this to the command's exit status, to distinguish it from a library's `exit`.
_EXIT_STATUS_OFFSET = 70
_SIGKILL = 9  # Windows has no `signal.SIGKILL`.


def supervise_command(command: Callable[[], int], as_json: bool = False) -> int:
    """Run `command` in a worker process, and return its exit status, or 1 if the worker dies.

    `as_json` is as in `report_failure`.
    """
    worker = multiprocessing.Process(target=_run_worker, args=(command,))
    worker.start()
    # Ctrl-C also reaches the worker, which handles it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: worker.terminate())
    has_reached_limit = _monitor_worker(worker)
    exit_code = worker.exitcode or 0
    if exit_code - _EXIT_STATUS_OFFSET in (0, FAILURE_STATUS, INPUT_ERROR_STATUS, LOCKED_STATUS):
        return exit_code - _EXIT_STATUS_OFFSET
    limit_bytes = read_address_space_limit(os.getpid())  # The worker inherited this limit.
    message = format_abnormal_exit(exit_code, limit_bytes, has_reached_limit)
    return report_failure(message, FAILURE_STATUS, as_json)


def format_abnormal_exit(exit_code: int, limit_bytes: int | None, has_reached_limit: bool) -> str:
    """Return the message for a worker that died with `exit_code`, which is negative for a signal.

    `limit_bytes` is its address-space limit, if any, and `has_reached_limit` whether it was seen
    near that limit. Memory is blamed only on evidence: the limit was reached, the worker got
    SIGKILL (which the kernel's OOM killer sends), or it aborted under a limit.
    """
    if exit_code == -signal.SIGTERM:
        return STOPPED_MESSAGE
    is_abort = exit_code == -signal.SIGABRT
    if has_reached_limit or exit_code == -_SIGKILL or (is_abort and limit_bytes):
        return OUT_OF_MEMORY_MESSAGE
    lines = [f"Breakeven crashed ({_format_exit_code(exit_code)}). {OUTPUTS_UNCHANGED_MESSAGE}"]
    # One large allocation can fail far below the limit, or between two polls.
    if limit_bytes:
        lines.append(f"Its memory is limited to {limit_bytes / 1e9:,.1f} GB, which may be why.")
    elif is_abort or exit_code > 0:
        lines.append("If a line above says that an allocation failed, it needs more memory.")
    return "\n".join([*lines, DEBUG_HINT])


def _format_exit_code(exit_code: int) -> str:
    if exit_code >= 0:
        return f"exit code {exit_code}"
    signal_names = {member.value: member.name for member in signal.Signals}
    return f"signal {signal_names.get(-exit_code, -exit_code)}"


def _run_worker(command: Callable[[], int]) -> None:
    def exit_with_parent() -> None:
        parent: Any = multiprocessing.parent_process()
        parent.join()
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    try:
        sys.exit(_EXIT_STATUS_OFFSET + command())
    except (MemoryError, SystemError):
        # No memory was left to report the command's error, so the parent reports the exit.
        os._exit(FAILURE_STATUS)


def _monitor_worker(worker: multiprocessing.Process) -> bool:
    """Wait for `worker` to exit, and return whether it was seen near its address-space limit."""
    has_reached_limit = False
    previous_size, last_change_time = None, time.monotonic()
    while worker.is_alive():
        size = read_size_near_limit(worker.pid or 0)
        has_reached_limit = has_reached_limit or size is not None
        if size is None or size != previous_size:
            previous_size, last_change_time = size, time.monotonic()
        elif time.monotonic() - last_change_time >= STALL_TIMEOUT_SECONDS:
            worker.kill()
        worker.join(POLL_INTERVAL_SECONDS)
    return has_reached_limit
