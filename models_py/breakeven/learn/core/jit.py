"""The decorator for allocation-free Numba kernels, and the warning that kernels are compiling."""

import hashlib
import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core import event
from numba.extending import is_jitted

from breakeven.common.compilation import FunctionT, compile_function


def compile_kernel(function: FunctionT) -> FunctionT:
    """Compile `function`, which must allocate nothing and return no array.

    Numba's reference counting is disabled, so a call that passes arrays or slices needs no atomic
    operations, and compilation is faster.
    """
    function.__qualname__ += _hash_imported_kernels(function)
    return compile_function(error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)


def _hash_imported_kernels(function: Callable[..., Any]) -> str:
    """Return a suffix for the cache file of `function` that hashes the kernels its module imports.

    Numba invalidates a cached kernel only when the file that defines it changes.
    """
    callees = [value.py_func for value in function.__globals__.values() if is_jitted(value)]
    digest = hashlib.sha256()
    for callee in callees:
        if callee.__module__ != function.__module__:
            digest.update(callee.__qualname__.encode() + Path(inspect.getfile(callee)).read_bytes())
    return f"_{digest.hexdigest()[:8]}"


class _CompileListener(event.Listener):
    """Logs one warning when any Numba function of this package misses the disk cache."""

    has_warned = False

    def on_start(self, start_event: event.Event) -> None:
        dispatcher = start_event.data["dispatcher"]
        if (dispatcher.py_func.__module__ or "").startswith("breakeven.") and not self.has_warned:
            self.has_warned = True
            cache_hint = (
                "Later runs load them from disk."
                if dispatcher.stats.cache_path
                else "To keep them for later runs, set NUMBA_CACHE_DIR to a writable folder."
            )
            logging.getLogger("breakeven").warning(
                f"Compiling kernels for this machine, which can take half a minute. {cache_hint}"
            )

    def on_end(self, end_event: event.Event) -> None:
        """Do nothing. The method is abstract in Numba's `Listener`."""


event.register("numba:compile", _CompileListener())
