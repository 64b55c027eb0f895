"""Checks of arguments. Each raises an `InputError` that names the argument and the bad entry."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Ints, largest, require, smallest
from hmmcore.errors import InputError

MAX_EDGES = 1 << 23
"""The most edges that a graph of expanded states may have."""


def whole_numbers(name: str, value: ArrayLike, least: int, most: int, ndim: int = 1) -> Array:
    """Return `value` as an integer array, whose entries must be from `least` to `most`."""
    array = np.asarray(value)
    if array.ndim != ndim or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"{name} must be a {ndim}-D array of whole numbers")
    if array.size and (smallest(array) < least or largest(array) > most):
        require(name, array, (array >= least) & (array <= most), f"from {least} to {most}")
    return array


def sizes_of(name: str, value: ArrayLike, least: int, total: int, whole: str) -> Ints:
    """Return the sizes of the parts of the array named `whole`. They must add up to `total`."""
    sizes = whole_numbers(name, value, least, total).astype(np.int64)
    if sizes.sum() != total:
        raise InputError(f"{name} add up to {sizes.sum()}, but {whole} has {total} entries")
    return sizes


def log_scores(name: str, value: ArrayLike, dtype: type, ndim: int) -> Array:
    """Return a contiguous array of log scores, which may be `-inf`, but not NaN or `+inf`."""
    array = np.asarray(value)
    if array.ndim != ndim or array.dtype.kind not in "iuf":
        raise InputError(f"{name} must be a {ndim}-D array of real numbers")
    if array.size and not largest(array) < np.inf:
        require(name, array, array < np.inf, "a finite number or -inf")
    return np.ascontiguousarray(array, dtype)


def sized_scores(name: str, value: ArrayLike, size: int) -> Floats:
    """Return a flat array of exactly `size` log scores."""
    array = log_scores(name, value, float, 1)
    if len(array) != size:
        raise InputError(f"{name} has {len(array)} entries, but {size} are needed")
    return array


def checked_beam(beam: float) -> float:
    """Return the beam width, in log units, as a float."""
    if not (isinstance(beam, (float, Real)) and beam >= 0):
        raise InputError(f"beam is {beam!r}, but must be None, or a number, zero or more")
    return float(beam)


def check_edge_count(count: int, what: str) -> None:
    """Refuse a model whose graph of expanded states would be too large to build."""
    if count > MAX_EDGES:
        raise InputError(f"{what} would take {count:,} edges a step; the limit is {MAX_EDGES:,}")
