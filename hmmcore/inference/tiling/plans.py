"""Cutting a batch into tiles that stay in cache, and grouping those into jobs for threads.

The plan depends on the data and the model alone, never on the number of threads. A model's `width`
is the memory that one step takes, counted in states.
"""

from typing import Literal

import numpy as np

from hmmcore.arrays import Ints
from hmmcore.data.sequences import Batch
from hmmcore.inference.tiling.tiles import Tile
from hmmcore.kernels.simd import LANES
from hmmcore.kernels.sweep.layout import cut_tiles
from hmmcore.transitions.prepared import PreparedTransitions

_CACHED_CELLS = 3 << 16
_MAX_CELLS = 1 << 20
_MAX_JOBS = 64
_FUSED_JOB_CELLS = 1 << 19
# For each purpose: how many times less memory a step takes than for smoothing, and how many times
# smaller a fused tile is.
_MEMORY_SAVING = {"score": 8, "forward": 2, "path": 4}
_FUSED_SHRINKING = {"score": 3, "path": 4, "smoothing": 12}
_LONG_LANE = 768
_MARGIN_DURATIONS = 36  # After this many mean durations, any guess is forgotten to rounding.

Job = list[Tile]
Purpose = Literal["score", "forward", "path", "smoothing", "counting"]


def measure_width(transitions: PreparedTransitions, purpose: Purpose, makes_tables: bool) -> int:
    """`makes_tables` says that each step's log densities or transitions are stored."""
    varying = len(transitions.probabilities) // 2 if transitions.n_columns else 0
    width = max(transitions.n_expanded, varying)
    if purpose not in _MEMORY_SAVING:
        return width
    return max(-(-width // (2 if makes_tables else _MEMORY_SAVING[purpose])), 2)


def _tile_capacity(
    batch: Batch, width: int, transitions: PreparedTransitions, shrinking: int = 1
) -> int:
    """The most steps in a tile."""
    # Lanes must be long beside the time that they take to forget their guess.
    mean_length = len(batch.values) / (len(batch.bounds) - 1)
    lane = max(256, min(max(32 * transitions.mixing_time, _LONG_LANE), 16 * mean_length))
    cached = _CACHED_CELLS // shrinking // width
    capacity = max(cached, int(min(LANES * lane, _MAX_CELLS / width)), 3 * LANES)
    # So that the one place of padding in a full tile is its last, where the backward pass enters.
    return (capacity // LANES | 1) * LANES - 1


def _is_small(batch: Batch, width: int) -> bool:
    """Whether it surely fits one tile, which spares a short call the rest of the planning."""
    return (len(batch.values) + LANES) * width <= _CACHED_CELLS


def has_long_sequence(batch: Batch, width: int, transitions: PreparedTransitions) -> bool:
    """Whether a sequence is longer than a tile."""
    if _is_small(batch, width):
        return False
    return bool(np.diff(batch.bounds).max() > _tile_capacity(batch, width, transitions))


def plan(batch: Batch, width: int, transitions: PreparedTransitions) -> list[Job]:
    """Return jobs that do not depend on each other. One sequence's tiles are in one job."""
    total, bounds = len(batch.values), batch.bounds
    if 0 < total == bounds[-1] and _is_small(batch, width):
        return [[Tile(0, total, bounds)]]
    return _group_into_jobs(batch, _cut_tiles(batch, _tile_capacity(batch, width, transitions)))


def plan_overlapping(
    batch: Batch, width: int, transitions: PreparedTransitions, purpose: Purpose
) -> list[Job]:
    """Return jobs in which a long sequence's tiles overlap, so that none waits for another."""
    capacity = _tile_capacity(batch, width, transitions)
    return _group_into_jobs(batch, _cut_overlapping(batch, capacity, transitions, purpose))


def plan_fused(
    batch: Batch, width: int, transitions: PreparedTransitions, purpose: Purpose
) -> list[Ints]:
    """Return the like for `kernels.fused`, with smaller tiles. A job is rows from `cut_tiles`."""
    total, shrinking = len(batch.values), _FUSED_SHRINKING[purpose]
    if _is_small(batch, width * shrinking):
        return [np.array((0, total, 0, total, 0, len(batch.bounds)), ndmin=2)]
    capacity = _tile_capacity(batch, width, transitions, shrinking)
    tiles = _cut_overlapping(batch, capacity, transitions, purpose)
    size = _divide_evenly(len(tiles), max(_FUSED_JOB_CELLS // (width * capacity), 1))
    return [tiles[first : first + size] for first in range(0, len(tiles), size)]


def _divide_evenly(total: int, most: int) -> int:
    """Return a size of at most `most`, whose parts of `total` give two threads as much each."""
    return total if total <= most else -(-total // (2 * -(-total // (2 * most))))


def _cut_overlapping(
    batch: Batch, capacity: int, transitions: PreparedTransitions, purpose: Purpose
) -> Ints:
    margin = int(min(_MARGIN_DURATIONS * transitions.mixing_time + 32, capacity / LANES))
    size = _divide_evenly(len(batch.values), capacity)
    return _cut_tiles(batch, size, margin, 1 if purpose in ("score", "forward") else margin)


def _cut_tiles(batch: Batch, capacity: int, before: int = 0, after: int = 0) -> Ints:
    total = len(batch.values)
    tiles = np.empty((2 * total // capacity + 1, 6), np.int64)  # Any two exceed the capacity.
    return tiles[: cut_tiles(batch.bounds, total, capacity, before, after, tiles)]


def _group_into_jobs(batch: Batch, tiles: Ints) -> list[Job]:
    jobs: list[Job] = []
    size = len(batch.values) / _MAX_JOBS
    for begin, steps, first, last, low, high in tiles.tolist():
        if not jobs or (not jobs[-1][-1].is_open and begin - jobs[-1][0].begin > size):
            jobs.append([])
        jobs[-1].append(Tile(begin, begin + steps, batch.bounds[low:high], (first, last)))
    return jobs
