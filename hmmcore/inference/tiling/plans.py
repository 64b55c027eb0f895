"""Cutting a batch into tiles that stay in cache, and those into jobs for threads.

The cuts depend on the data and the model alone, never on the number of threads. A model's `width`
is the room that a step takes, counted in states.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from hmmcore.arrays import Ints
from hmmcore.data.sequences import Batch
from hmmcore.inference.tiling.tiles import Tile
from hmmcore.kernels.simd import LANES
from hmmcore.transitions.base import Transitions

_CACHED_SCORES = 1 << 18
_MOST_SCORES = 1 << 20
_MOST_JOBS = 64
_LONG_LANE = 768
_FORGETTING = 36  # So many stays forget a guess to rounding, even with no evidence.

Job = list[Tile]


def _capacity(batch: Batch, width: int, links: Transitions) -> int:
    # Lanes must be long beside the time that they take to forget their guess.
    mean_length = len(batch.values) / (len(batch.bounds) - 1)
    lane = max(256, min(max(32 * links.dwell, _LONG_LANE), 16 * mean_length))
    capacity = max(_CACHED_SCORES // width, int(min(LANES * lane, _MOST_SCORES / width)), 3 * LANES)
    # So that the one place of padding in a full tile is its last, where the backward pass enters.
    return (capacity // LANES | 1) * LANES - 1


def _is_small(batch: Batch, width: int) -> bool:
    """Whether it surely fits one tile, which spares a short call the rest of the planning."""
    return len(batch.values) * width < _CACHED_SCORES // 2


def is_cut(batch: Batch, width: int, links: Transitions) -> bool:
    """Whether a sequence is longer than a tile."""
    if _is_small(batch, width):
        return False
    return bool(np.diff(batch.bounds).max() > _capacity(batch, width, links))


def plan(batch: Batch, width: int, links: Transitions) -> list[Job]:
    """Jobs that do not depend on each other, each a run of tiles."""
    total, bounds = len(batch.values), batch.bounds
    if 0 < total == bounds[-1] and _is_small(batch, width):
        return [[Tile(0, total, bounds)]]
    return _jobs(_tiles(bounds, total, _capacity(batch, width, links)), total)


def overlapping(batch: Batch, width: int, links: Transitions, looks_ahead: bool) -> list[Job]:
    """As `plan`, with long sequences cut into tiles that overlap, and need not wait in turn."""
    total, capacity = len(batch.values), _capacity(batch, width, links)
    margin = int(min(_FORGETTING * links.dwell + 32, capacity / LANES))
    even = -(-total // (2 * -(-total // (2 * capacity))))  # So that two threads get as much each.
    tiles = _tiles(batch.bounds, total, even)
    return _jobs(
        (t.widened(batch.bounds, margin, margin if looks_ahead else 1) for t in tiles), total
    )


def _tiles(bounds: Ints, total: int, capacity: int) -> Iterator[Tile]:
    begin = first = 0
    while begin < total:
        limit = min(begin + capacity, total)
        stop = int(bounds.searchsorted(limit, side="right"))
        end = last if (last := int(bounds[stop - 1])) > begin else limit
        yield (tile := Tile(begin, end, bounds[first:stop]))
        begin, first = end, stop if tile.is_open else stop - 1


def _jobs(tiles: Iterable[Tile], total: int) -> list[Job]:
    jobs: list[Job] = []
    for tile in tiles:
        if not jobs or (
            not jobs[-1][-1].is_open and tile.begin - jobs[-1][0].begin > total / _MOST_JOBS
        ):
            jobs.append([])
        jobs[-1].append(tile)
    return jobs
