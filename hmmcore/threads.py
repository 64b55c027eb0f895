"""Running independent jobs on threads. The jobs, and so the results, do not depend on how many."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TypeVar

import numba

from .arrays import whole_number

Job = TypeVar("Job")
Result = TypeVar("Result")

_NAME = "hmmcore"
_threads: int = numba.config.NUMBA_NUM_THREADS


def set_threads(count: int) -> None:
    """Use up to `count` threads. The default is `NUMBA_NUM_THREADS`, or else every usable core."""
    global _threads
    _threads = whole_number("threads", count, 1)


def get_threads() -> int:
    """How many threads the engine may use."""
    return _threads


@lru_cache(maxsize=1)
def _pool(size: int, process: int) -> ThreadPoolExecutor:
    """`process` is part of the key because a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(size, _NAME)


def in_threads(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """`map(work, jobs)`, in order."""
    # A job that waited for jobs of its own could take the thread that they need.
    if len(jobs) < 2 or _threads == 1 or threading.current_thread().name.startswith(_NAME):
        return map(work, jobs)
    return _pool(_threads, os.getpid()).map(work, jobs)
