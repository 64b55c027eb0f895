"""A stretch of steps, folded into lanes, and the scores of its observations."""

import numpy as np

from hmmcore.arrays import Array, Bools, Bytes, Floats, Ints, read_only
from hmmcore.data.sequences import Batch
from hmmcore.emissions.base import Bells, Emissions
from hmmcore.errors import InputError
from hmmcore.kernels.simd import LANES
from hmmcore.kernels.sweep import layout
from hmmcore.kernels.sweep.evidence import Source

NO_BELLS = (read_only(np.empty((0, 0))), read_only(np.empty((0, 0))), read_only(np.empty(0)))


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
        x = _shown(columns, batch)
        scores = np.asarray(emissions.log_density(x), np.float64).T
        if scores.shape != shape:
            method = f"{type(emissions).__name__}.log_density"
            raise InputError(f"{method} gave shape {scores.T.shape}, not {shape[::-1]}")
        if not scores.flags.carray:
            scores = np.array(scores, order="C")
        if missing is not None:
            scores = scores.copy()  # The family may keep its own.
            scores[:, missing] = 0.0
    if labels is not None:
        states = np.arange(len(scores))[:, None] // (len(scores) // emissions.n_states)
        scores = np.where((labels < 0) | (labels == states), scores, -np.inf)
    return scores, x, missing


def bells_for(emissions: Emissions, batch: Batch) -> Bells | None:
    return None if batch.has_missing or batch.labels is not None else emissions._bells


class Scored:
    """A tile's observations, and what gives the log density of each in each state."""

    __slots__ = ("missing", "n_states", "source", "x")

    def __init__(self, emissions: Emissions, batch: Batch, tile: Tile, masked: bool = True) -> None:
        steps, labels = slice(tile.begin, tile.end), None
        if masked and batch.labels is not None:
            labels = tile.fold(batch.labels[steps])
        columns = tile.fold(batch.values[steps])
        bells = bells_for(emissions, batch)
        self.x: Floats | None
        if bells is None:
            table, self.x, self.missing = log_densities(emissions, batch, columns, labels)
            self.source: Source = (table, *NO_BELLS)
            self.n_states = len(table)
        else:
            self.source, self.x, self.missing = (columns, *bells), _shown(columns, batch), None
            self.n_states = emissions.n_states


def _shown(columns: Floats, batch: Batch) -> Floats:
    return read_only(columns[0] if batch.values.ndim == 1 else columns.T)
