"""Cutting a batch into tiles that stay in cache, and grouping those into jobs for threads.

The plan depends on the data and the model alone, never on the number of threads. A model's `width`
is the memory that one step takes, counted in states.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from hmmcore.arrays import Ints
from hmmcore.data.sequences import Batch
from hmmcore.inference.tiling.tiles import Tile
from hmmcore.kernels.simd import LANES
from hmmcore.transitions.prepared import PreparedTransitions

_CACHED_CELLS = 3 << 16
_MAX_CELLS = 1 << 20
_MAX_JOBS = 64
_LONG_LANE = 768
_MARGIN_DURATIONS = 36  # After this many mean durations, any guess is forgotten to rounding.

Job = list[Tile]


def _tile_capacity(batch: Batch, width: int, transitions: PreparedTransitions) -> int:
    """The most steps in a tile."""
    # Lanes must be long beside the time that they take to forget their guess.
    mean_length = len(batch.values) / (len(batch.bounds) - 1)
    lane = max(256, min(max(32 * transitions.mixing_time, _LONG_LANE), 16 * mean_length))
    capacity = max(_CACHED_CELLS // width, int(min(LANES * lane, _MAX_CELLS / width)), 3 * LANES)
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
    return _group_into_jobs(
        _cut_tiles(bounds, total, _tile_capacity(batch, width, transitions)), total
    )


def plan_overlapping(
    batch: Batch, width: int, transitions: PreparedTransitions, looks_ahead: bool
) -> list[Job]:
    """Return jobs in which a long sequence's tiles overlap, so that none waits for another."""
    total, capacity = len(batch.values), _tile_capacity(batch, width, transitions)
    margin = int(min(_MARGIN_DURATIONS * transitions.mixing_time + 32, capacity / LANES))
    even = -(-total // (2 * -(-total // (2 * capacity))))  # So that two threads get as much each.
    tiles = _cut_tiles(batch.bounds, total, even)
    return _group_into_jobs(
        (t.add_margins(batch.bounds, margin, margin if looks_ahead else 1) for t in tiles), total
    )


def _cut_tiles(bounds: Ints, total: int, capacity: int) -> Iterator[Tile]:
    begin = first = 0
    while begin < total:
        limit = min(begin + capacity, total)
        stop = int(bounds.searchsorted(limit, side="right"))
        end = last if (last := int(bounds[stop - 1])) > begin else limit
        yield (tile := Tile(begin, end, bounds[first:stop]))
        begin, first = end, stop if tile.is_open else stop - 1


def _group_into_jobs(tiles: Iterable[Tile], total: int) -> list[Job]:
    jobs: list[Job] = []
    for tile in tiles:
        if not jobs or (
            not jobs[-1][-1].is_open and tile.begin - jobs[-1][0].begin > total / _MAX_JOBS
        ):
            jobs.append([])
        jobs[-1].append(tile)
    return jobs
