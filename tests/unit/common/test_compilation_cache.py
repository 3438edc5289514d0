"""Tests of Numba compilation without a cache directory."""

import numba.core.caching

from breakeven.common.compilation import compile_function


def test_kernel_compiles_without_writable_cache_directory(monkeypatch):
    def raise_permission_error(_):
        raise PermissionError

    monkeypatch.setattr(
        numba.core.caching._CacheLocator, "ensure_cache_path", raise_permission_error
    )
    kernel = compile_function()(lambda number: number + 1)
    assert (kernel(1), kernel.stats.cache_path) == (2, None)
