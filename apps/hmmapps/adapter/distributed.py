"""`label` on workers: this process reads and writes, and they predict chunks of items."""

from __future__ import annotations

import pickle
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from hmmapps.console.messages import Message, capture_messages, log
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import loky

    import hmmcore
    from hmmcore.parallel import dispatch, serialisation

Item = TypeVar("Item")
Result = TypeVar("Result")
Predictor = Callable[[Iterable[Item]], Iterable[Result]]

CHUNK_BYTES = 2**20
# Chunks grow by one item for each so many read, so that a short input reaches every worker.
GROWTH_INTERVAL = 32


class _Outcome(NamedTuple):
    """A worker's reply for one chunk."""

    messages: list[Message]
    results: list[Any]
    error: Exception | None


def chunk_by_size(
    items: Iterable[Item],
    measure: Callable[[Item], int] | None = None,
    limit: int = CHUNK_BYTES,
    grows: bool = True,
) -> Iterator[list[Item]]:
    """Group consecutive items into chunks of up to about `limit` bytes, by default as pickled."""
    chunk: list[Item] = []
    size = 0
    try:
        for count, item in enumerate(items):
            chunk.append(item)
            size += (measure or _measure_bytes)(item)
            if size >= limit or (grows and len(chunk) > count // GROWTH_INTERVAL):
                yield chunk
                chunk, size = [], 0
    except Exception:
        yield chunk  # the items before the error are labelled, as they are on one machine
        raise
    if chunk:
        yield chunk


def predict_on_cluster(
    cluster: dispatch.Cluster, predict: Predictor[Item, Result], chunks: Iterable[list[Item]]
) -> Iterator[Result]:
    """Yield the workers' results, replaying their messages and errors, in the chunks' order."""
    outcomes: Iterator[_Outcome] = cluster.map(
        cluster.keep(partial(_predict_chunk, predict)), _ensure_one_chunk(chunks)
    )
    yield from _replay(outcomes)


def predict_in_processes(
    predict: Predictor[Item, Result], chunks: Iterable[list[Item]]
) -> Iterator[Result]:
    """Do the same in a process for each thread here, for work that holds Python's lock."""
    one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    pool = loky.ProcessPoolExecutor(hmmcore.get_threads(), initializer=_set_up, env=one_thread)
    try:
        futures = [pool.submit(_predict_chunk, predict, chunk) for chunk in chunks]
        yield from _replay(future.result() for future in futures)
    finally:
        pool.shutdown(kill_workers=True)


def _set_up() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent stops its workers.
    hmmcore.set_threads(1)


def _replay(outcomes: Iterable[_Outcome]) -> Iterator[Any]:
    for messages, results, error in outcomes:
        for level, message in messages:
            log(level, message)
        yield from results
        if error is not None:
            raise error


def _ensure_one_chunk(chunks: Iterable[list[Item]]) -> Iterator[list[Item]]:
    """Give an empty input one empty chunk, so that the options are still checked."""
    rest = iter(chunks)
    return chain([next(rest, [])], rest)


def _predict_chunk(predict: Predictor[Item, Any], chunk: list[Item]) -> _Outcome:
    results: list[Any] = []
    with capture_messages() as messages:
        try:
            results.extend(predict(chunk))  # `extend` keeps the results before an error
        except Exception as error:
            return _Outcome(messages, results, serialisation.make_picklable(error))
    return _Outcome(messages, results, None)


def _measure_bytes(item: object) -> int:
    with suppress(AttributeError, TypeError, pickle.PicklingError):
        return len(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
    return CHUNK_BYTES  # sent alone: cloudpickle may still manage it, or will say why not
