"""Cutting a batch into tiles that stay in cache, and scoring the observations of one.

The cuts depend on the data and the number of states alone, never on the number of threads.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from .arrays import Array, Bools, Bytes, Floats, Ints, read_only
from .emissions.base import Emissions
from .errors import InputError
from .kernels import layout
from .kernels.simd import LANES
from .sequences import Batch

_CACHED_SCORES = 1 << 17
_MOST_SCORES = 1 << 20
_MOST_JOBS = 64
_LONG_LANE = 768
_FORGETTING = 36  # So many stays forget a guess to rounding, even with no evidence.


class Tile:
    """The steps from `begin` to `end` of a batch, which may span many sequences or part of one."""

    __slots__ = (
        "begin",
        "bounds",
        "end",
        "first",
        "is_open",
        "joins",
        "last",
        "places",
        "rows",
        "steps",
    )

    def __init__(self, begin: int, end: int, bounds: Ints) -> None:
        self.begin, self.end, self.steps = begin, end, end - begin
        self.first, self.last = 0, self.steps
        """Its own steps, counted from `begin`. Any others are there to forget a guess."""
        self.joins: tuple[int, ...] = ()
        """Those of `first` and `last` that are seams."""
        self.bounds = bounds
        """The bounds of sequences that lie in the tile or at its edges."""
        self.is_open = not len(bounds) or int(bounds[-1]) != end
        """Whether its last sequence goes on in the next tile."""
        self.rows = max(self.steps // LANES + 1, layout.FEWEST_ROWS) | 1  # Odd, for the cache.
        self.places = self.rows * LANES

    @classmethod
    def whole(cls, steps: int) -> "Tile":
        return cls(0, steps, np.array((0, steps)))

    def widened(self, bounds: Ints, before: int, after: int) -> "Tile":
        """With margins where it cuts through a sequence, and ending as if the sequence did."""
        low, high = bounds.searchsorted(self.begin, "right") - 1, bounds.searchsorted(self.end)
        begin = max(self.begin - before, int(bounds[low]))
        end = min(self.end + after, int(bounds[high]))
        tile = Tile(begin, end, np.append(bounds[low + (bounds[low] < begin) : high], end))
        tile.first, tile.last = self.begin - begin, self.end - begin
        tile.joins = (tile.first,) * (begin < self.begin) + (tile.last,) * (end > self.end)
        return tile

    def cuts(self) -> Bytes:
        cuts = np.empty(self.rows + 1, np.uint8)
        layout.mark_cuts(self.bounds, self.begin, self.steps, cuts)
        return cuts

    def fold(self, values: Array) -> Floats:
        """From (steps,) or (steps, columns) to (columns, places)."""
        table = np.ascontiguousarray(values, np.float64).reshape(self.steps, -1)
        folded = np.empty((table.shape[1], self.places))
        layout.fold(read_only(table), folded)
        return folded

    def unfold(self, folded: Array, out: Array) -> None:
        """From (columns, places) into its own rows of `out`, which covers the whole batch."""
        rows = out[self.begin + self.first : self.begin + self.last].reshape(
            self.last - self.first, -1
        )
        layout.unfold(np.asarray(folded, np.float64).reshape(-1, self.places), self.first, rows)

    def step_weights(self, batch: Batch) -> Floats:
        """The weight of each place: its sequence's, or zero for padding and margins."""
        if batch.weights is None:
            weights = np.ones((1, self.places))
        else:
            first, last = batch.bounds.searchsorted((self.begin, self.end - 1), side="right") - 1
            lengths = np.diff(batch.bounds[first : last + 2].clip(self.begin, self.end))
            weights = self.fold(np.repeat(batch.weights[first : last + 1], lengths))
        layout.clear_outside(weights, self.first, self.last)
        return weights.ravel()


Job = list[Tile]


def _capacity(batch: Batch, n_states: int, dwell: float) -> int:
    # Lanes must be long beside the time that they take to forget their guess.
    mean_length = len(batch.values) / (len(batch.bounds) - 1)
    lane = max(256, min(max(32 * dwell, _LONG_LANE), 16 * mean_length))
    capacity = max(
        _CACHED_SCORES // n_states, int(min(LANES * lane, _MOST_SCORES / n_states)), 3 * LANES
    )
    # So that the one place of padding in a full tile is its last, where the backward pass enters.
    return (capacity // LANES | 1) * LANES - 1


def is_cut(batch: Batch, n_states: int, dwell: float) -> bool:
    """Whether a sequence is longer than a tile."""
    if len(batch.values) * n_states < _CACHED_SCORES // 2:
        return False
    return bool(np.diff(batch.bounds).max() > _capacity(batch, n_states, dwell))


def plan(batch: Batch, n_states: int, dwell: float) -> list[Job]:
    """Jobs that do not depend on each other, each a run of tiles.

    `dwell` is how many steps the chain tends to stay in a state.
    """
    total, bounds = len(batch.values), batch.bounds
    if bounds[-1] == total and (0 < total * n_states < _CACHED_SCORES // 2):
        return [[Tile(0, total, bounds)]]
    return _jobs(_tiles(bounds, total, _capacity(batch, n_states, dwell)), total)


def overlapping(batch: Batch, n_states: int, dwell: float, looks_ahead: bool) -> list[Job]:
    """As `plan`, with long sequences cut into tiles that overlap, and need not wait in turn."""
    total, capacity = len(batch.values), _capacity(batch, n_states, dwell)
    margin = int(min(_FORGETTING * dwell + 32, capacity / LANES))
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


def log_densities(
    emissions: Emissions, batch: Batch, columns: Floats, labels: Array | None
) -> tuple[Floats, Floats | None, Bools | None]:
    """The scores (states, steps) of `columns`, what the family was shown, and the missing steps.

    The family never sees a missing step: it is shown an observed one in its place, to which
    the engine gives no evidence and no weight. A labelled step is impossible in other states.
    """
    shape = (emissions.n_states ** (1 + emissions.memory), columns.shape[1])
    x = missing = None
    if batch.has_missing and (is_missing := np.asarray(np.isnan(columns).all(axis=0))).any():
        missing = is_missing
        columns[:, missing] = columns[:, [np.argmin(missing)]]
    if missing is not None and missing.all():
        scores = np.zeros(shape)
    else:
        x = read_only(columns[0] if batch.values.ndim == 1 else columns.T)
        scores = np.asarray(emissions.log_density(x), np.float64).T
        if scores.shape != shape:
            method = f"{type(emissions).__name__}.log_density"
            raise InputError(f"{method} gave shape {scores.T.shape}, not {shape[::-1]}")
        if not scores.flags.carray:
            scores = np.array(scores, order="C")
        if missing is not None:
            scores[:, missing] = 0.0
    if labels is not None:
        states = np.arange(len(scores))[:, None] // (len(scores) // emissions.n_states)
        scores = np.where((labels < 0) | (labels == states), scores, -np.inf)
    return scores, x, missing


class Scored:
    """A tile's observations, and the log density of each in each state."""

    __slots__ = ("missing", "scores", "x")

    def __init__(self, emissions: Emissions, batch: Batch, tile: Tile, masked: bool = True) -> None:
        steps, labels = slice(tile.begin, tile.end), None
        if masked and batch.labels is not None:
            labels = tile.fold(batch.labels[steps])
        columns = tile.fold(batch.values[steps])
        self.scores, self.x, self.missing = log_densities(emissions, batch, columns, labels)
