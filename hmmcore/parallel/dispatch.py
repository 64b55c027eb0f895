"""An ordered `map` over the workers, which holds little at a time and outlives any of them."""

import hashlib
import sys
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakSet, WeakValueDictionary

from distributed import Client, Future, wait

from hmmcore.errors import ClusterError
from hmmcore.parallel.connection import Roster
from hmmcore.parallel.serialisation import Sealed, run_sealed

Result = TypeVar("Result")

TASKS_A_THREAD = 2  # One to run, and one on its way.
MOST_BYTES_UNDER_WAY = 2**30
_MOST_BYTES_IN_A_TASK = 2**21  # The scheduler holds a task, but only passes other data on.
_MOST_LOSSES = 5
_SECONDS_TO_FETCH = 600


class Kept:
    """A value that goes to one worker when first needed, and again only if it is lost.

    Other workers that need it get it from that one.
    """

    def __init__(self, value: object) -> None:
        self.value = value
        self.future: Future | None = None
        self.home: str | None = None


@dataclass(eq=False)
class _Task:
    work: Kept | Sealed
    item: Kept | Sealed
    size: int
    losses: int = 0
    worker: str | None = None
    future: Any = None
    needs: tuple[Future, ...] = ()


class Cluster:
    def __init__(self, client: Client) -> None:
        self._client, self._roster = client, Roster(client)
        self._by_content: WeakValueDictionary[bytes, Kept] = WeakValueDictionary()
        self._sent: WeakSet[Kept] = WeakSet()
        self._residents: WeakSet[Kept] = WeakSet()
        self._held: dict[type, tuple[object, Any]] = {}
        self.tasks_done = 0

    @property
    def n_threads(self) -> int:
        return sum(self._roster.threads().values())

    def keep(self, value: object) -> Kept:
        """Leave a value on the workers while the result is referred to. Equal ones go once."""
        sealed, digest = Sealed.of(value), hashlib.sha256()
        for part in sealed.data, *sealed.arrays:
            digest.update(part)
        return self._by_content.setdefault(digest.digest(), Kept(value))

    def held_for(self, owner: object, make: Callable[[], Result]) -> Result:
        """What `make` returned, until another owner of the same type asks."""
        if self._held.get(type(owner), [None])[0] is not owner:
            self._held[type(owner)] = (owner, make())
        held: Result = self._held[type(owner)][1]
        return held

    def map(self, work: Callable[[Any], Result] | Kept, items: Iterable[Any]) -> Iterator[Result]:
        """`map(work, items)`, with errors in their turn too. Either may be what `keep` returned."""
        sent_work, waiting = _for_travel(work)[0], iter(items)
        tasks: deque[_Task] = deque()
        fault = None
        while True:
            try:
                task = _Task(sent_work, *_for_travel(next(waiting)))
            except StopIteration:
                break
            except Exception as error:  # The items before it have their say first.
                fault = error
                break
            self._start(task, tasks)
            tasks.append(task)
            while tasks and (tasks[0].future.done() or self._is_full(tasks)):
                yield self._first_result(tasks)
        while tasks:
            yield self._first_result(tasks)
        if fault is not None:
            raise fault

    def close(self) -> None:
        """Outright, since a traceback may refer to a task until garbage is next collected."""
        for kept in self._sent:
            if kept.future is not None:
                kept.future.release()
            kept.future = None

    def _is_full(self, tasks: deque[_Task]) -> bool:
        is_heavy = sum(task.size for task in tasks) > MOST_BYTES_UNDER_WAY
        return is_heavy or len(tasks) > TASKS_A_THREAD * self.n_threads

    def _start(self, task: _Task, others: Iterable[_Task]) -> None:
        while True:
            task.worker = self._worker_for(task, others)
            try:
                parts = [self._placed(part, task.worker) for part in (task.work, task.item)]
                task.future = self._client.submit(
                    run_sealed,
                    *parts,
                    key=f"hmmsuite-{uuid.uuid4().hex}",
                    workers=[task.worker],
                    allow_other_workers=True,
                )
            except Exception as error:  # Dask has no one error for a worker that has gone.
                self._note_loss(task, error)
            else:
                task.needs = tuple(part for part in parts if isinstance(part, Future))
                return

    def _worker_for(self, task: _Task, others: Iterable[_Task]) -> str:
        """Left to itself, Dask would heap the tasks on the worker that was sent the model."""
        threads = self._roster.threads()
        if isinstance(task.item, Kept) and not task.size:  # It stays for later tasks.
            self._residents.add(task.item)
            if task.item.home in threads:
                return task.item.home
            loads = Counter(kept.home for kept in self._residents)
        else:
            loads = Counter(other.worker for other in others if not other.future.done())
        return min(threads, key=lambda worker: (loads[worker] + 1) / threads[worker])

    def _placed(self, part: Kept | Sealed, worker: str) -> Future | Sealed:
        if isinstance(part, Sealed):
            return part
        if part.future is None or part.future.status != "finished":
            sealed = part.value if isinstance(part.value, Sealed) else Sealed.of(part.value)
            part.future = self._client.scatter(sealed, [worker], hash=False, timeout=2)
            part.home = worker
            self._sent.add(part)
        return part.future

    def _first_result(self, tasks: deque[_Task]) -> Any:
        while True:
            try:
                sealed = self._awaited(tasks[0])
                break
            except ClusterError:
                raise
            except Exception as error:
                self._note_loss(tasks[0], error)
                for task in tasks:
                    if task is tasks[0] or task.future.status == "cancelled":
                        self._start(task, tasks)
        tasks.popleft().future.release()
        self.tasks_done += 1
        result, fault = sealed.opened()
        if fault is not None:
            raise fault
        return result

    def _awaited(self, task: _Task) -> Any:
        """Dask runs a dead worker's tasks again, but cannot get back the data that it held."""
        while not task.future.done() or task.future.status == "lost":
            self._roster.threads()
            if any(needed.status != "finished" for needed in task.needs):
                raise CancelledError("its data was lost")
            with suppress(TimeoutError), self._client.as_current():
                wait([task.future], timeout=1)
        return task.future.result(_SECONDS_TO_FETCH)

    def _note_loss(self, task: _Task, error: Exception) -> None:
        self._roster.threads(afresh=True)
        task.losses += 1
        if task.losses > _MOST_LOSSES:
            raise ClusterError(
                f"one part of the work was lost {task.losses} times ({type(error).__name__}); "
                "the workers may be running out of memory"
            ) from error


def _for_travel(value: object) -> tuple[Kept | Sealed, int]:
    """And the bytes that this adds to the client's memory."""
    if isinstance(value, Kept):
        return value, 0
    size = sys.getsizeof(sealed := Sealed.of(value))
    return sealed if size <= _MOST_BYTES_IN_A_TASK else Kept(sealed), size
