"""Encoding the names of symbols or states as integers."""

import sys
from collections.abc import Hashable, Iterator, Mapping
from itertools import repeat

import numpy as np

from hmmcore.arrays import Array, Pointers
from hmmcore.errors import InputError

MISSING, UNKNOWN = -1, -2

_CHUNK = 1 << 18


def is_missing(item: object) -> bool:
    """Whether an item is None, NaN, NaT or pandas's NA."""
    if isinstance(item, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(item != item)
    pandas = sys.modules.get("pandas")
    return item is None or (pandas is not None and (item is pandas.NA or item is pandas.NaT))


def _split(values: Array) -> Iterator[Array]:
    return (values[begin : begin + _CHUNK] for begin in range(0, len(values), _CHUNK))


def _to_list(chunk: Array) -> list[Hashable]:
    """Bytes are decoded: no name is bytes, so they would all count as unknown."""
    items: list[Hashable] = chunk.tolist()
    return [item.decode("latin-1") for item in chunk] if chunk.dtype.kind == "S" else items


def encode_names(values: Array, numbers: Mapping[Hashable, int], name: str) -> Pointers:
    """Return each value's number: `MISSING` if it is, and `UNKNOWN` for an unlisted name."""
    codes = np.empty(len(values), np.int32)
    for chunk, out in zip(_split(values), _split(codes), strict=True):
        items = _to_list(chunk)
        try:
            out[:] = np.fromiter(map(numbers.get, items, repeat(UNKNOWN)), np.int32, len(items))
        except TypeError:
            raise InputError(f"{name} must hold strings or numbers, one for each step") from None
        unknown = np.flatnonzero(out == UNKNOWN).tolist()
        out[[step for step in unknown if is_missing(items[step])]] = MISSING
    return codes


def find_distinct(values: Array, name: str) -> list[Hashable]:
    """Return the values that occur, sorted, without missing ones."""
    found: set[Hashable] = set()
    try:
        for chunk in _split(values):
            found.update(_to_list(chunk if chunk.dtype == object else np.unique(chunk)))
        present = [item for item in found if not is_missing(item)]
        return sorted(present, key=lambda item: (isinstance(item, str), item))
    except TypeError:
        raise InputError(f"{name} must hold strings or numbers, one for each step") from None


def count_codes(names: list[Hashable]) -> int:
    """Return the largest name plus one, if all are non-negative integers, or else zero."""
    numbers = [float(name) for name in names if isinstance(name, int | float | np.number)]
    are_codes = len(numbers) == len(names) and all(n >= 0 and n.is_integer() for n in numbers)
    return int(max(numbers, default=-1)) + 1 if are_codes else 0
