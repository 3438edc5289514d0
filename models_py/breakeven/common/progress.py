"""A progress bar over jobs. It is shown only on a terminal, where `breakeven` logs there."""

import logging
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

Job = TypeVar("Job")


def track_progress(jobs: Iterable[Job], job_count: int) -> Iterator[Job]:
    """Yield each of `jobs`, and show how many of `job_count` are done."""
    logger = logging.getLogger("breakeven")
    # The commands add this handler. A caller of the Python API gets no output unless it does too.
    if not any(isinstance(handler, logging.StreamHandler) for handler in logger.handlers):
        yield from jobs
        return

    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    # tqdm's default lock is a semaphore, which Python reports as leaked when a worker is stopped.
    tqdm.set_lock(threading.RLock())
    with logging_redirect_tqdm([logger]):
        yield from tqdm(
            jobs,
            total=job_count,
            bar_format="{percentage:3.0f}%|{bar}| {remaining} left",
            disable=None,
            leave=False,
            miniters=1,
            smoothing=0,
            dynamic_ncols=True,
        )
