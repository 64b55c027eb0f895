"""Sets of intervals, as arrays of rows (start, end): 0-based, half-open, sorted and disjoint."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Intervals = NDArray[np.int64]


def merged(rows: ArrayLike) -> Intervals:
    """The union of any rows. Those that touch become one, and empty ones are dropped."""
    pairs = np.asarray(rows, dtype=np.int64).reshape(-1, 2)
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    starts, ends = np.sort(pairs, axis=0).T
    apart = starts[1:] > ends[:-1]
    return np.column_stack(
        [np.r_[starts[:1], starts[1:][apart]], np.r_[ends[:-1][apart], ends[-1:]]]
    )


def runs(inside: NDArray[np.bool_]) -> Intervals:
    edges = np.flatnonzero(np.diff(inside, prepend=False, append=False))
    return edges.astype(np.int64).reshape(-1, 2)


def total_length(intervals: Intervals) -> int:
    return int((intervals[:, 1] - intervals[:, 0]).sum())


def shared_lengths(these: Intervals, those: Intervals) -> NDArray[np.int64]:
    """For each of `these`, how many of its positions lie in `those`."""
    cumulative = np.r_[0, np.cumsum(those[:, 1] - those[:, 0])]
    begun = np.searchsorted(those[:, 0], these)
    overhang = np.maximum(np.r_[0, those[:, 1]][begun] - these, 0)
    covered_before: NDArray[np.int64] = cumulative[begun] - overhang
    return covered_before[:, 1] - covered_before[:, 0]


def split_at(intervals: Intervals, points: NDArray[np.int64]) -> Intervals:
    """Cut in two each interval that has one of `points` inside it. The parts then touch."""
    begun = np.searchsorted(intervals[:, 0], points, side="left")
    ended = np.searchsorted(intervals[:, 1], points, side="right")
    cuts = np.unique(points[begun > ended])
    return np.sort(np.r_[intervals.ravel(), cuts, cuts]).reshape(-1, 2)
