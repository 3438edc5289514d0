"""The decorator that declares every Numba kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


def compile_function(**options: Any) -> Callable[[FunctionT], FunctionT]:
    """Return Numba's `njit` decorator with `options`, and with the GIL released.

    The machine code is cached on disk if Numba finds a writable cache directory.
    """

    def decorate_function(function: FunctionT) -> FunctionT:
        try:
            return cast(FunctionT, njit(cache=True, nogil=True, **options)(function))
        except RuntimeError:  # Neither the package nor the home directory is writable.
            return cast(FunctionT, njit(nogil=True, **options)(function))

    return decorate_function
