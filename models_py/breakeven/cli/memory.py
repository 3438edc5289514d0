"""Compare a process's address space with its limit (`ulimit -v`). Only Linux reports these."""

import re
from pathlib import Path

# An allocation can fail while the address space is still this far below its limit.
LIMIT_MARGIN_BYTES = 300_000_000


def _read_process_file(pid: int, name: str) -> str:
    try:
        return Path(f"/proc/{pid}/{name}").read_text("utf-8")
    except OSError:
        return ""


def read_address_space_limit(pid: int) -> int | None:
    """Return the address-space limit of the process `pid` in bytes, or None if none is known."""
    match = re.search(r"Max address space\s+(\d+)", _read_process_file(pid, "limits"))
    return int(match[1]) if match else None


def read_size_near_limit(pid: int) -> int | None:
    """Return the address-space size of `pid` in bytes if its peak neared the limit, else None."""
    limit_bytes = read_address_space_limit(pid)
    if limit_bytes is None:
        return None
    kilobytes = re.findall(r"Vm(?:Peak|Size):\s+(\d+)", _read_process_file(pid, "status"))
    if not kilobytes:  # The process has exited.
        return None
    peak_bytes, size_bytes = (1024 * int(value) for value in kilobytes)
    return size_bytes if peak_bytes > limit_bytes - LIMIT_MARGIN_BYTES else None
