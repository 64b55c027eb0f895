"""Turning names, of symbols or of states, into numbers."""

from collections.abc import Hashable, Iterator, Mapping
from itertools import repeat

import numpy as np

from hmmcore.arrays import Array, Pointers
from hmmcore.errors import InputError

MISSING, UNKNOWN = -1, -2

_CHUNK = 1 << 18


def _is_missing(item: object) -> bool:
    return item is None or (isinstance(item, float | np.floating) and item != item)


def _chunks(values: Array) -> Iterator[Array]:
    return (values[begin : begin + _CHUNK] for begin in range(0, len(values), _CHUNK))


def _items(chunk: Array) -> list[Hashable]:
    """Bytes are read as text, since no name is bytes and all would count as unseen."""
    items: list[Hashable] = chunk.tolist()
    return [item.decode("latin-1") for item in chunk] if chunk.dtype.kind == "S" else items


def numbers_of(values: Array, numbers: Mapping[Hashable, int], name: str) -> Pointers:
    """Each value's number: `MISSING` for None or NaN, and `UNKNOWN` for a name not listed."""
    codes = np.empty(len(values), np.int32)
    for chunk, out in zip(_chunks(values), _chunks(codes), strict=True):
        items = _items(chunk)
        try:
            out[:] = np.fromiter(map(numbers.get, items, repeat(UNKNOWN)), np.int32, len(items))
        except TypeError:
            raise InputError(f"{name} must hold strings or numbers, one for each step") from None
        unknown = np.flatnonzero(out == UNKNOWN).tolist()
        out[[step for step in unknown if _is_missing(items[step])]] = MISSING
    return codes


def distinct_values(values: Array, name: str) -> list[Hashable]:
    """The values that occur, sorted, without None and NaN."""
    found: set[Hashable] = set()
    try:
        for chunk in _chunks(values):
            found.update(_items(chunk if chunk.dtype == object else np.unique(chunk)))
        present = [item for item in found if not _is_missing(item)]
        return sorted(present, key=lambda item: (isinstance(item, str), item))
    except TypeError:
        raise InputError(f"{name} must hold strings or numbers, one for each step") from None


def code_span(names: list[Hashable]) -> int:
    """One more than the largest name, if all are whole numbers from zero up; otherwise zero."""
    numbers = [float(name) for name in names if isinstance(name, int | float | np.number)]
    are_codes = len(numbers) == len(names) and all(n >= 0 and n.is_integer() for n in numbers)
    return int(max(numbers, default=-1)) + 1 if are_codes else 0
