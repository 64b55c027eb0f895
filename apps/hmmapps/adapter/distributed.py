"""`label` on a cluster. This machine reads and writes; the workers predict, a parcel at a time."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from hmmapps.console.messages import Message, overheard, tell

if TYPE_CHECKING:
    from hmmcore.parallel.dispatch import Cluster

Item = TypeVar("Item")
Result = TypeVar("Result")
Predictor = Callable[[Iterable[Item]], Iterable[Result]]

PARCEL_BYTES = 2**20
GROWTH = 32  # a parcel has an item more for so many before it, so that few items spread evenly


class _Outcome(NamedTuple):
    messages: list[Message]
    results: list[Any]
    fault: Exception | None


def parcels_by_size(items: Iterable[Item]) -> Iterator[list[Item]]:
    parcel: list[Item] = []
    size = 0
    try:
        for count, item in enumerate(items):
            parcel.append(item)
            size += _bytes_of(item)
            if size >= PARCEL_BYTES or len(parcel) > count // GROWTH:
                yield parcel
                parcel, size = [], 0
    except Exception:
        yield parcel  # what came before the fault is labelled, as it is on one machine
        raise
    if parcel:
        yield parcel


def predicted_on(
    cluster: "Cluster", predict: Predictor[Item, Result], parcels: Iterable[list[Item]]
) -> Iterator[Result]:
    """Results, messages and faults, in the order of the parcels."""
    outcomes: Iterator[_Outcome] = cluster.map(
        cluster.keep(partial(_outcome, predict)), _at_least_one(parcels)
    )
    for messages, results, fault in outcomes:
        for level, message in messages:
            tell(level, message)
        yield from results
        if fault is not None:
            raise fault


def _at_least_one(parcels: Iterable[list[Item]]) -> Iterator[list[Item]]:
    """So that options are checked even if the input is empty."""
    rest = iter(parcels)
    return chain([next(rest, [])], rest)


def _outcome(predict: Predictor[Item, Any], parcel: list[Item]) -> _Outcome:
    from hmmcore.parallel.serialisation import portable

    results: list[Any] = []
    with overheard() as messages:
        try:
            results.extend(predict(parcel))  # which keeps those before a fault
        except Exception as error:
            return _Outcome(messages, results, portable(error))
    return _Outcome(messages, results, None)


def _bytes_of(item: object) -> int:
    with suppress(AttributeError, TypeError, pickle.PicklingError):
        return len(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
    return PARCEL_BYTES  # it goes alone, and sending may yet succeed or will say why not
