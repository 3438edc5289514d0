"""The thread pool for the folds or columns of one fit, whose kernels release the GIL."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

from breakeven.common.threads import MAX_THREADS

_THREADPOOL_CONTROLLER = ThreadpoolController()


@cache
def _get_pool(process_id: int) -> ThreadPoolExecutor:
    """Return the pool that concurrent fits share.

    It is cached by `process_id`, because a forked process does not inherit the pool's threads.
    """
    return ThreadPoolExecutor(MAX_THREADS)


@contextmanager
def use_thread_pool() -> Iterator[ThreadPoolExecutor]:
    """Yield the shared pool, with BLAS limited to one thread.

    A task of the pool must not wait for another task of the pool, which could deadlock.
    """
    with _THREADPOOL_CONTROLLER.limit(limits=1, user_api="blas"):
        yield _get_pool(os.getpid())
