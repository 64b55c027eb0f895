"""Running independent jobs on threads. The results do not depend on the number of threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import TypeVar

import numba

from hmmcore.validation import check_whole_number

Job = TypeVar("Job")
Result = TypeVar("Result")

_THREAD_PREFIX = "hmmcore"
_threads: int = numba.config.NUMBA_NUM_THREADS


def set_threads(count: int) -> None:
    """Set how many threads the engine may use. Results are the same for any number.

    Args:
        count: One or more. Until it is set, it is `NUMBA_NUM_THREADS`, or else every usable core.
    """
    global _threads
    _threads = check_whole_number("threads", count, 1)


def get_threads() -> int:
    """Return how many threads the engine may use."""
    return _threads


@lru_cache(maxsize=1)
def _get_pool(size: int, process: int) -> ThreadPoolExecutor:
    """`process` is in the cache key because a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(size, _THREAD_PREFIX)


def map_in_threads(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """Return `map(work, jobs)`, in order, from the thread pool. Nested calls run serially."""
    if len(jobs) < 2 or _threads == 1 or threading.current_thread().name.startswith(_THREAD_PREFIX):
        return map(work, jobs)
    return _map_on_pool(work, jobs, _get_pool(_threads - 1, os.getpid()))


def _map_on_pool(
    work: Callable[[Job], Result], jobs: Sequence[Job], pool: ThreadPoolExecutor
) -> Iterator[Result]:
    """The caller runs jobs too: if it waited, each result would wake it and stall a worker."""
    futures = deque(pool.submit(work, job) for job in jobs)
    untried = iter(range(len(jobs)))
    try:
        for done in range(len(jobs)):
            while not futures[0].done() and (number := next(untried, None)) is not None:
                if number >= done and futures[number - done].cancel():
                    own: Future[Result] = Future()
                    futures[number - done] = own
                    try:
                        own.set_result(work(jobs[number]))
                    except Exception as error:  # An earlier job's error comes first.
                        own.set_exception(error)
            yield futures.popleft().result()
    finally:
        for future in futures:
            future.cancel()
