"""Array types, and small operations on arrays."""

from functools import cache, cached_property
from inspect import signature
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Pointers = NDArray[np.int32]
Bytes = NDArray[np.uint8]
Bools = NDArray[np.bool_]
Array = NDArray[Any]

AnyArray = TypeVar("AnyArray", bound=Array)


@cache
def _list_properties(cls: type) -> set[str]:
    return {
        name
        for name in dir(cls)
        if isinstance(getattr(cls, name, None), property | cached_property)
    }


class Immutable:
    """A base class whose attributes can be set only once, so that checked values stay valid."""

    def __setattr__(self, name: str, value: object) -> None:
        if name in self.__dict__ or name in _list_properties(type(self)):  # type: ignore[arg-type]
            raise AttributeError(f"a {type(self).__name__} cannot be changed; make a new one")
        self.__dict__[name] = value

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickle through `__init__`, so that a copy's arrays are checked and read-only too."""
        return type(self), tuple(getattr(self, name) for name in signature(type(self)).parameters)


def make_read_only(array: AnyArray) -> AnyArray:
    """Mark the array as read-only, in place, and return it."""
    array.setflags(write=False)
    return array


def as_writable(array: AnyArray) -> AnyArray:
    """Return the array, or a copy if it is read-only or not contiguous, as a kernel's type asks."""
    return array if array.flags.carray else array.copy()


def safe_log(probabilities: Floats) -> Floats:
    """Return the logarithm, with `-inf` for zero and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def mirror_lower(matrices: Floats) -> Floats:
    """Return the symmetric matrices (..., D, D) that have these lower triangles."""
    return np.asarray(np.tril(matrices) + np.tril(matrices, -1).swapaxes(-1, -2))


def is_constant(values: Floats) -> bool:
    """Whether the values, NaN aside, differ by rounding errors at most.

    Those leave a few distinct values. Many are a signal, however large their offset.
    """
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if high - low > 1e-11 * max(abs(low), abs(high)):
        return False
    return len(np.unique(values[~np.isnan(values)])) <= 16


def argsort_rows(keys: Floats) -> Ints:
    """Return the order that sorts rows lexicographically, ignoring columns that barely vary."""
    varies = np.ptp(keys, axis=0) > 2e-15 * np.abs(keys).max(axis=0)
    return np.lexsort([np.arange(len(keys)), *keys.T[varies][:64][::-1]])


def compute_median(values: Floats) -> float:
    """Return `np.median` of a flat array without NaN, without its ten microseconds of overhead."""
    ordered, middle = np.sort(values), len(values) // 2
    return float(ordered[middle] / 2 + ordered[~middle] / 2)


def fast_min(array: Array) -> float:
    """Return `array.min()`, without its microsecond of overhead. Any NaN gives NaN."""
    return array.item(array.argmin())  # type: ignore[no-any-return]


def fast_max(array: Array) -> float:
    """Return `array.max()`, in the same way."""
    return array.item(array.argmax())  # type: ignore[no-any-return]
