"""Tiles, and the log densities of their observations."""

import numpy as np

from hmmcore.arrays import Array, Bools, Bytes, Floats, Ints, make_read_only
from hmmcore.data.sequences import Batch
from hmmcore.emissions.base import DiagonalGaussians, Emissions
from hmmcore.errors import InputError
from hmmcore.kernels.jit import uncompiled
from hmmcore.kernels.simd import LANES
from hmmcore.kernels.sweep import layout
from hmmcore.kernels.sweep.emission import EmissionSource

NO_GAUSSIANS = (
    make_read_only(np.empty((0, 0))),
    make_read_only(np.empty((0, 0))),
    make_read_only(np.empty(0)),
)

count_rows = uncompiled(layout.count_rows)


class Tile:
    """The steps from `begin` to `end` of a batch, which may span many sequences or part of one."""

    __slots__ = (
        "begin",
        "bounds",
        "end",
        "first",
        "is_open",
        "junctions",
        "last",
        "places",
        "rows",
        "steps",
    )

    def __init__(
        self, begin: int, end: int, bounds: Ints, own: tuple[int, int] | None = None
    ) -> None:
        self.begin, self.end, self.steps = begin, end, end - begin
        self.first, self.last = first, last = own or (0, self.steps)
        """The range of its own steps, counted from `begin`. Any others are margins."""
        self.junctions = (first,) * (first > 0) + (last,) * (last < self.steps)
        """Those of `first` and `last` at which it overlaps a neighbour; see `overlaps`."""
        self.bounds = bounds
        """The bounds of sequences that lie in the tile or at its edges."""
        self.is_open = last == self.steps and (not len(bounds) or int(bounds[-1]) != end)
        """Whether its last sequence goes on in the next tile, with no margin."""
        self.rows = count_rows(self.steps)
        self.places = self.rows * LANES

    @classmethod
    def whole(cls, steps: int) -> "Tile":
        """Return the tile that holds one whole sequence."""
        return cls(0, steps, np.array((0, steps)))

    def cuts(self) -> Bytes:
        """Return (rows + 1,) bit masks of the lanes in which a sequence starts."""
        cuts = np.empty(self.rows + 1, np.uint8)
        layout.mark_cuts(self.bounds, self.begin, self.steps, self.is_open, cuts)
        return cuts

    def fold(self, values: Array) -> Floats:
        """Fold `values`, (steps,) or (steps, columns), into lanes: (columns, places)."""
        table = np.ascontiguousarray(values, np.float64).reshape(self.steps, -1)
        folded = np.empty((table.shape[1], self.places))
        layout.fold(make_read_only(table), folded)
        return folded

    def unfold(self, folded: Array, out: Array) -> None:
        """Write `folded` (columns, places) to the tile's own steps of `out`, the whole batch's."""
        rows = out[self.begin + self.first : self.begin + self.last].reshape(
            self.last - self.first, -1
        )
        layout.unfold(np.asarray(folded, np.float64).reshape(-1, self.places), self.first, rows)

    def locate(self, steps: Ints) -> Ints:
        """Return the places of these steps of the batch."""
        lanes, rows = np.divmod(steps - self.begin, self.rows)
        return np.asarray(rows * LANES + lanes)

    def step_weights(self, batch: Batch) -> Floats:
        """Return the weight of each place: its sequence's, or zero for padding and margins."""
        low, folded = int(batch.bounds.searchsorted(self.begin)), np.empty(self.places)
        own = (self.begin, self.first, self.last)
        layout.weigh_steps(batch.bounds, get_weights(batch), low, *own, folded)
        return folded


def get_weights(batch: Batch) -> Floats:
    """Return the sequences' weights as the kernels take them, which is empty if there are none."""
    return NO_GAUSSIANS[2] if batch.weights is None else make_read_only(batch.weights.view())


def log_densities(
    emissions: Emissions, batch: Batch, columns: Floats, labels: Array | None
) -> tuple[Floats, Floats | None, Bools | None]:
    """Return log b (states, steps), the observations given to the family, and the missing mask.

    `columns` is (features, steps). The family never sees a missing step: it gets an observed one
    in its place, whose log density is then set to zero. A labelled step is impossible in every
    other state.
    """
    shape = (emissions.n_states ** (1 + emissions.memory), columns.shape[1])
    x = missing = None
    if batch.has_missing and (is_missing := np.asarray(np.isnan(columns).all(axis=0))).any():
        missing = is_missing
        columns[:, missing] = columns[:, [np.argmin(missing)]]
    if missing is not None and missing.all():
        scores = np.zeros(shape)
    else:
        x = _as_observations(columns, batch)
        # A density that overflows to -inf is rightly zero, and NaN gets an error of its own.
        with np.errstate(all="ignore"):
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


def get_diagonal_gaussians(emissions: Emissions, batch: Batch) -> DiagonalGaussians | None:
    """Return the parameters with which a sweep can compute the densities itself, if it can."""
    return None if batch.has_missing or batch.labels is not None else emissions._diagonal_gaussians


class TileEmissions:
    """A tile's folded observations `x`, and the `source` of their log densities in each state."""

    __slots__ = ("missing", "n_states", "source", "x")

    def __init__(
        self,
        emissions: Emissions,
        batch: Batch,
        tile: Tile,
        masked: bool = True,
        tabled: bool = False,
    ) -> None:
        steps, labels = slice(tile.begin, tile.end), None
        if masked and batch.labels is not None:
            labels = tile.fold(batch.labels[steps])
        columns = tile.fold(batch.values[steps])
        gaussians = None if tabled else get_diagonal_gaussians(emissions, batch)
        self.x: Floats | None
        if gaussians is None:
            table, self.x, self.missing = log_densities(emissions, batch, columns, labels)
            self.source: EmissionSource = (table, *NO_GAUSSIANS)
            self.n_states = len(table)
        else:
            self.source = (columns, *gaussians)
            self.x = _as_observations(columns, batch)
            self.missing = None
            self.n_states = emissions.n_states


def _as_observations(columns: Floats, batch: Batch) -> Floats:
    return make_read_only(columns[0] if batch.values.ndim == 1 else columns.T)
