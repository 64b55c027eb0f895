"""Sets of intervals, as arrays of rows (start, end): 0-based, half-open, sorted and disjoint."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Intervals = NDArray[np.int64]

NO_INTERVALS: Intervals = np.empty((0, 2), np.int64)


def merge_intervals(rows: ArrayLike) -> Intervals:
    """Return the union of any intervals. Touching ones are merged, and empty ones dropped."""
    pairs = np.asarray(rows, dtype=np.int64).reshape(-1, 2)
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    starts, ends = np.sort(pairs, axis=0).T
    has_gap = starts[1:] > ends[:-1]
    return np.column_stack(
        [np.r_[starts[:1], starts[1:][has_gap]], np.r_[ends[:-1][has_gap], ends[-1:]]]
    )


def find_runs(mask: NDArray[np.bool_]) -> Intervals:
    """Return the runs of True in a boolean mask."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges.astype(np.int64).reshape(-1, 2)


def crop_intervals(intervals: Intervals, start: int, end: int) -> Intervals:
    """Return what lies from `start` to `end`, counted from `start`."""
    first = intervals[:, 1].searchsorted(start, side="right")
    last = intervals[:, 0].searchsorted(end)
    cropped: Intervals = intervals[first:last].clip(start, end) - start
    return cropped


def total_length(intervals: Intervals) -> int:
    return int((intervals[:, 1] - intervals[:, 0]).sum())


def count_overlaps(queries: Intervals, targets: Intervals) -> NDArray[np.int64]:
    """Return how many positions of each interval in `queries` are covered by `targets`."""
    cumulative = np.r_[0, np.cumsum(targets[:, 1] - targets[:, 0])]
    n_started = np.searchsorted(targets[:, 0], queries)
    overhang = np.maximum(np.r_[0, targets[:, 1]][n_started] - queries, 0)
    covered_before: NDArray[np.int64] = cumulative[n_started] - overhang
    return covered_before[:, 1] - covered_before[:, 0]


def split_at(intervals: Intervals, points: NDArray[np.int64]) -> Intervals:
    """Split the intervals at each of `points` that lies inside one. The parts then touch."""
    n_started = np.searchsorted(intervals[:, 0], points, side="left")
    n_ended = np.searchsorted(intervals[:, 1], points, side="right")
    cuts = np.unique(points[n_started > n_ended])
    return np.sort(np.r_[intervals.ravel(), cuts, cuts]).reshape(-1, 2)
