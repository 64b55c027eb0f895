"""Array helpers for both gene finders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def normalise(counts: Array) -> Array:
    """Scale to sum to one along the last axis."""
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def sigmoid(log_odds: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def sort_distinct(values: Array) -> Array:
    """Return `np.unique` of non-negative integers, by a plain sort."""
    ordered = np.sort(values)
    return np.asarray(ordered[np.diff(ordered, prepend=-1) != 0])


def check_table(
    content: dict[str, Any],
    name: str,
    shape: tuple[int, ...],
    bounds: tuple[float, float],
    dtype: type = np.float64,
) -> Array:
    """Return an array of a model file after checking it, since the kernels trust their input."""
    array = content[name]
    if not isinstance(array, np.ndarray) or array.shape != shape or array.dtype != dtype:
        raise ValueError(f"its {name} table has the wrong shape or type")
    if not bounds[0] <= array.min() <= array.max() <= bounds[1]:
        raise ValueError(f"its {name} table is out of range")
    return np.ascontiguousarray(array)
