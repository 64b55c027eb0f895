"""Running independent jobs on threads. The jobs, and so the results, do not depend on how many."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import TypeVar

import numba

from hmmcore.arrays import whole_number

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
    if len(jobs) < 2 or _threads == 1 or threading.current_thread().name.startswith(_NAME):
        return map(work, jobs)
    return _shared(work, jobs, _pool(_threads - 1, os.getpid()))


def _shared(
    work: Callable[[Job], Result], jobs: Sequence[Job], pool: ThreadPoolExecutor
) -> Iterator[Result]:
    """The caller takes jobs too. If it only waited, each result would wake it and halt another."""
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
