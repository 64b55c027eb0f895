"""An ordered `map` over Dask workers, with bounded memory, that retries work if a worker dies."""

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
from hmmcore.parallel.connection import WorkerRegistry
from hmmcore.parallel.serialisation import Serialised

Result = TypeVar("Result")

TASKS_PER_THREAD = 2  # One running, and one in transit.
MAX_BYTES_IN_FLIGHT = 2**30
_MAX_TASK_BYTES = 2**21  # Larger data is scattered, since the scheduler stores tasks.
_MAX_RETRIES = 5
_SECONDS_TO_FETCH = 600


class Scattered:
    """A value that is sent to one worker when first needed, and again only if it is lost.

    Other workers that need it fetch it from that one.
    """

    def __init__(self, value: object) -> None:
        self.value = value
        self.future: Future | None = None
        self.worker: str | None = None


@dataclass(eq=False)
class _Task:
    work: Scattered | Serialised
    item: Scattered | Serialised
    size: int
    losses: int = 0
    worker: str | None = None
    future: Any = None
    needs: tuple[Future, ...] = ()


class Cluster:
    """A connection to Dask workers. `run_task(work, item)` is the function that they run."""

    def __init__(
        self, client: Client, run_task: Callable[[Serialised, Serialised], Serialised]
    ) -> None:
        self._run_task = run_task
        self._client, self._workers = client, WorkerRegistry(client)
        self._by_content: WeakValueDictionary[bytes, Scattered] = WeakValueDictionary()
        self._sent: WeakSet[Scattered] = WeakSet()
        self._residents: WeakSet[Scattered] = WeakSet()
        self._cache: dict[type, tuple[object, Any]] = {}
        self.tasks_done = 0

    @property
    def n_threads(self) -> int:
        return sum(self._workers.count_threads().values())

    def keep(self, value: object) -> Scattered:
        """Keep a value on the workers while the result is referenced. Equal ones are sent once."""
        serialised, digest = Serialised.from_value(value), hashlib.sha256()
        for part in serialised.data, *serialised.arrays:
            digest.update(part)
        return self._by_content.setdefault(digest.digest(), Scattered(value))

    def cache_for(self, owner: object, make: Callable[[], Result]) -> Result:
        """Return `make()`, cached until another owner of the same type asks."""
        if self._cache.get(type(owner), [None])[0] is not owner:
            self._cache[type(owner)] = (owner, make())
        value: Result = self._cache[type(owner)][1]
        return value

    def map(
        self, work: Callable[[Any], Result] | Scattered, items: Iterable[Any]
    ) -> Iterator[Result]:
        """Yield results, or raise errors, in order. `work` and items may come from `keep`."""
        sent_work, waiting = _prepare_to_send(work)[0], iter(items)
        tasks: deque[_Task] = deque()
        failure = None
        while True:
            try:
                task = _Task(sent_work, *_prepare_to_send(next(waiting)))
            except StopIteration:
                break
            except Exception as error:  # Earlier items' results and errors come first.
                failure = error
                break
            self._submit(task, tasks)
            tasks.append(task)
            while tasks and (tasks[0].future.done() or self._is_full(tasks)):
                yield self._pop_result(tasks)
        while tasks:
            yield self._pop_result(tasks)
        if failure is not None:
            raise failure

    def close(self) -> None:
        """Release the data at once, since a traceback may keep tasks alive until collection."""
        for scattered in self._sent:
            if scattered.future is not None:
                scattered.future.release()
            scattered.future = None

    def _is_full(self, tasks: deque[_Task]) -> bool:
        is_heavy = sum(task.size for task in tasks) > MAX_BYTES_IN_FLIGHT
        return is_heavy or len(tasks) > TASKS_PER_THREAD * self.n_threads

    def _submit(self, task: _Task, others: Iterable[_Task]) -> None:
        while True:
            task.worker = self._choose_worker(task, others)
            try:
                parts = [self._scatter(part, task.worker) for part in (task.work, task.item)]
                task.future = self._client.submit(
                    self._run_task,
                    *parts,
                    key=f"hmmsuite-{uuid.uuid4().hex}",
                    workers=[task.worker],
                    allow_other_workers=True,
                )
            except Exception as error:  # A lost worker raises errors of many types.
                self._record_loss(task, error)
            else:
                task.needs = tuple(part for part in parts if isinstance(part, Future))
                return

    def _choose_worker(self, task: _Task, others: Iterable[_Task]) -> str:
        """Balance the load here, since Dask would put every task on the worker with the model."""
        threads = self._workers.count_threads()
        if isinstance(task.item, Scattered) and not task.size:  # It stays for later tasks.
            self._residents.add(task.item)
            if task.item.worker in threads:
                return task.item.worker
            loads = Counter(scattered.worker for scattered in self._residents)
        else:
            loads = Counter(other.worker for other in others if not other.future.done())
        return min(threads, key=lambda worker: (loads[worker] + 1) / threads[worker])

    def _scatter(self, part: Scattered | Serialised, worker: str) -> Future | Serialised:
        if isinstance(part, Serialised):
            return part
        if part.future is None or part.future.status != "finished":
            serialised = (
                part.value
                if isinstance(part.value, Serialised)
                else Serialised.from_value(part.value)
            )
            part.future = self._client.scatter(serialised, [worker], hash=False, timeout=2)
            part.worker = worker
            self._sent.add(part)
        return part.future

    def _pop_result(self, tasks: deque[_Task]) -> Any:
        while True:
            try:
                serialised = self._wait_for(tasks[0])
                break
            except ClusterError:
                raise
            except Exception as error:
                self._record_loss(tasks[0], error)
                for task in tasks:
                    if task is tasks[0] or task.future.status == "cancelled":
                        self._submit(task, tasks)
        tasks.popleft().future.release()
        self.tasks_done += 1
        result, failure = serialised.load()
        if failure is not None:
            raise failure
        return result

    def _wait_for(self, task: _Task) -> Any:
        """Wait for a result. Dask reruns a dead worker's tasks, but cannot restore its data."""
        while not task.future.done() or task.future.status == "lost":
            self._workers.count_threads()
            if any(needed.status != "finished" for needed in task.needs):
                raise CancelledError("its data was lost")
            with suppress(TimeoutError), self._client.as_current():
                wait([task.future], timeout=1)
        return task.future.result(_SECONDS_TO_FETCH)

    def _record_loss(self, task: _Task, error: Exception) -> None:
        self._workers.count_threads(refresh=True)
        task.losses += 1
        if task.losses > _MAX_RETRIES:
            raise ClusterError(
                f"one part of the work was lost {task.losses} times ({type(error).__name__}); "
                "the workers may be running out of memory"
            ) from error


def _prepare_to_send(value: object) -> tuple[Scattered | Serialised, int]:
    """Return the value in a form to send, and the bytes that this adds to the client's memory."""
    if isinstance(value, Scattered):
        return value, 0
    size = sys.getsizeof(serialised := Serialised.from_value(value))
    return serialised if size <= _MAX_TASK_BYTES else Scattered(serialised), size
