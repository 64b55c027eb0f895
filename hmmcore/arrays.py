"""Array types, small array helpers, and checks of parameters."""

from collections.abc import Hashable, Iterable
from functools import cache, cached_property
from inspect import signature
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmcore.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Pointers = NDArray[np.int32]
Bytes = NDArray[np.uint8]
Bools = NDArray[np.bool_]
Array = NDArray[Any]

AnyArray = TypeVar("AnyArray", bound=Array)

_SUM_TOLERANCE = 1e-6  # Wide enough for rows that were normalised in float32.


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


def read_only(array: AnyArray) -> AnyArray:
    """Mark the array as read-only, in place, and return it."""
    array.setflags(write=False)
    return array


def log_of(probabilities: Floats) -> Floats:
    """Return the logarithm, with `-inf` for zero and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def require(name: str, values: Array, is_valid: Bools | np.bool_, requirement: str) -> None:
    """Raise an `InputError` that names the first entry of `values` that is not valid."""
    if np.count_nonzero(is_valid) < is_valid.size:  # Quicker than `all` on small arrays.
        position = np.unravel_index(np.argmin(is_valid), values.shape)
        subscript = f"[{', '.join(map(str, position))}]" if position else ""
        raise InputError(f"{name}{subscript} is {values[position]}, but must be {requirement}")


def finite_array(name: str, value: ArrayLike, dimensions: tuple[int, ...]) -> Floats:
    """Return a read-only float copy of `value`. It must be finite, with `ndim` in `dimensions`."""
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "biufO":
            raise TypeError
        array = array.astype(np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a rectangular array of real numbers") from None
    if array.ndim not in dimensions or not array.size:
        allowed = " or ".join(map(str, dimensions[:4])) + " or higher" * (len(dimensions) > 4)
        raise InputError(f"{name} has shape {array.shape}, but must be {allowed}-D and not empty")
    require(name, array, np.isfinite(array), "finite")
    return read_only(array)


def for_each_state(name: str, value: ArrayLike, n_states: int) -> Floats:
    """Return a checked array (n_states,), from one number for all states or one for each."""
    given = finite_array(name, value, (0, 1))
    if given.ndim and len(given) != n_states:
        raise InputError(f"{name} has {len(given)} entries, but there are {n_states} states")
    return read_only(given * np.ones(n_states))


def row_divisors(name: str, sums: Floats) -> Floats | None:
    """Check that row sums are nearly one. Return divisors that make them one, if any are needed."""
    errors = np.abs(sums - 1)
    # Rounding is left alone, so that checking a second time changes no bit.
    if largest(errors) <= 1e-13:
        return None
    require(f"the sum of {name}", sums, errors <= _SUM_TOLERANCE, "1")
    return np.where(errors > 1e-13, sums, 1.0)


def distributions(name: str, value: ArrayLike, dimensions: int) -> Floats:
    """Return a read-only copy of probabilities, which must sum to one along the last axis."""
    array = finite_array(name, value, (dimensions,))
    if smallest(array) < 0:
        require(name, array, array >= 0, "zero or more")
    divisors = row_divisors(name, np.asarray(np.add.reduce(array, -1)))
    return array if divisors is None else read_only(array / divisors[..., None])


def whole_number(name: str, value: object, least: int) -> int:
    """Return `value` as an int. It must be an integer, not a bool, and at least `least`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} is {value!r}, but must be a whole number, {least} or more")
    return int(value)


def listed(name: str, values: Iterable[Hashable]) -> list[Hashable]:
    """Return names as a list of Python values. A set is refused, since its order varies."""
    if not isinstance(values, Iterable) or isinstance(values, set | frozenset):
        raise InputError(f"{name} must be a list of names, in order")
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def distinct_names(name: str, values: Iterable[Hashable], count: int) -> tuple[Hashable, ...]:
    """Return `count` distinct names of states or symbols, as values that a model file can hold."""
    names = tuple(listed(name, values))
    if len(names) != count:
        raise InputError(f"{name} has {len(names)} names, but {count} are needed")
    seen: set[Hashable] = set()
    for position, value in enumerate(names):
        if not isinstance(value, str | int | float) or value != value:
            raise InputError(f"{name}[{position}] is {value!r}, but must be a string or a number")
        if value in seen:
            raise InputError(f"{name}[{position}] repeats the name {value!r}")
        seen.add(value)
    return names


def generator(seed: int | np.random.Generator | None) -> np.random.Generator:
    """Return `numpy.random.default_rng(seed)`, or raise an `InputError` for a bad seed."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"seed is {seed!r}, but must be a whole number, 0 or more") from None


def order_by(keys: Floats) -> Ints:
    """Return the order that sorts rows lexicographically, ignoring columns that barely vary."""
    varies = np.ptp(keys, axis=0) > 1e-9 * np.abs(keys).max(axis=0)
    return np.lexsort([np.arange(len(keys)), *keys.T[varies][:64][::-1]])


def smallest(array: Array) -> float:
    """Return `array.min()`, without its microsecond of overhead. Any NaN gives NaN."""
    return array.item(array.argmin())  # type: ignore[no-any-return]


def largest(array: Array) -> float:
    """Return `array.max()`, in the same way."""
    return array.item(array.argmax())  # type: ignore[no-any-return]
