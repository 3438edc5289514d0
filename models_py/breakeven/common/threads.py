"""The maximum thread count of any task: `BREAKEVEN_THREADS`, or else the number of cores."""

import os

from joblib import cpu_count

from breakeven.errors import InputError

_REQUESTED_THREADS = os.environ.get("BREAKEVEN_THREADS", "").strip()
if _REQUESTED_THREADS and not (_REQUESTED_THREADS.isdecimal() and int(_REQUESTED_THREADS)):
    raise InputError(
        f"BREAKEVEN_THREADS is {_REQUESTED_THREADS!r}. Set it to a number of threads, or unset it."
    )
MAX_THREADS = int(_REQUESTED_THREADS or cpu_count())
if _REQUESTED_THREADS:  # Polars reads this variable when it starts its thread pool.
    os.environ.setdefault("POLARS_MAX_THREADS", _REQUESTED_THREADS)
