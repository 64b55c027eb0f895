"""The checks on lists of candidates and their scores, as lattices and segments take them."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Ints, largest, require, smallest
from hmmcore.errors import InputError


def whole_numbers(name: str, value: ArrayLike, least: int, most: int, ndim: int = 1) -> Array:
    array = np.asarray(value)
    if array.ndim != ndim or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"{name} must be a {ndim}-D array of whole numbers")
    if array.size and (smallest(array) < least or largest(array) > most):
        require(name, array, (array >= least) & (array <= most), f"from {least} to {most}")
    return array


def sizes_of(name: str, value: ArrayLike, least: int, total: int, whole: str) -> Ints:
    sizes = whole_numbers(name, value, least, total).astype(np.int64)
    if sizes.sum() != total:
        raise InputError(f"{name} add up to {sizes.sum()}, but {whole} has {total} entries")
    return sizes


def log_scores(name: str, value: ArrayLike, dtype: type, ndim: int) -> Array:
    array = np.asarray(value)
    if array.ndim != ndim or array.dtype.kind not in "iuf":
        raise InputError(f"{name} must be a {ndim}-D array of real numbers")
    if array.size and not largest(array) < np.inf:
        require(name, array, array < np.inf, "a finite number or -inf")
    return np.ascontiguousarray(array, dtype)


def sized_scores(name: str, value: ArrayLike, size: int) -> Floats:
    array = log_scores(name, value, float, 1)
    if len(array) != size:
        raise InputError(f"{name} has {len(array)} entries, but {size} are needed")
    return array


def checked_beam(beam: float) -> float:
    if not (isinstance(beam, (float, Real)) and beam >= 0):
        raise InputError(f"beam is {beam!r}, but must be None, or a number, zero or more")
    return float(beam)
