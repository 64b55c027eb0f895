"""What a profile's kernels are handed: its numbers in their layout, and sequences in jobs."""

import math
from copy import copy
from functools import cached_property
from itertools import pairwise

import numpy as np

from hmmcore.arrays import Array, Bools, Floats, Ints, log_of
from hmmcore.data.spans import Spans
from hmmcore.inference.tiling.workspace import aligned
from hmmcore.kernels.profile.sweep import FINISHED, LOG_SCALE, N_FLANKS, SUM, Cells, Mode, sweep
from hmmcore.kernels.profile.tally import tally_links, tally_matches
from hmmcore.kernels.profile.vectors import BAND, FLOOR
from hmmcore.kernels.simd import LANES

UNIT = np.log(2) / 4  # of the prefilter's bytes: a quarter of a bit


class Tables:
    """A profile's numbers, padded to whole vectors and laid out as the kernels read them."""

    def __init__(self, odds: Floats, links: Floats, entries: Floats, exits: Floats) -> None:
        self._odds, self._links, self._entries, self._exits = odds, links, entries, exits
        self._n = len(odds)
        self.width = -(-self._n // LANES) * LANES

    @cached_property
    def ring(self) -> Array:
        # Two columns of FLOOR bring the highest score down to none.
        period = -(-(self._n + 2) // BAND) * BAND
        ring = np.full((self._odds.shape[1], period + BAND), FLOOR, np.int8)
        ring[:, : self._n] = np.rint(log_of(self._odds.T) / UNIT).clip(FLOOR, ~FLOOR)
        ring[:, period:] = ring[:, :BAND]
        return ring

    @cached_property
    def odds(self) -> Floats:
        odds = _aligned(self._odds.shape[1], self.width)
        odds[:, : self._n], odds[:, self._n :] = self._odds.T, 0
        return odds

    @cached_property
    def inverse_odds(self) -> Floats:
        odds = self.odds
        return np.divide(1, odds, out=np.zeros(odds.shape), where=odds > 1e-300)

    @cached_property
    def weights(self) -> Floats:
        n, width = self._n, self.width
        links, ends = np.zeros((self._links.shape[1], width)), np.zeros((2, width))
        links[:, : n - 1], ends[:, :n] = self._links.T, (self._entries, self._exits)
        rows = np.concatenate([links, ends])
        weights = _aligned(width // LANES, len(rows), LANES)
        weights[:] = rows.reshape(len(rows), -1, LANES).swapaxes(0, 1)
        return weights


class Job:
    """Some sequences that are swept in one call."""

    def __init__(self, x: Spans, part: slice, loops: Floats, repeat: float) -> None:
        self.part, self.loops, self.repeat = part, loops[part], repeat
        self.symbols, self.begins = x.symbols, x.begins[part]
        self.lengths: Ints = x.lengths[part]

    def only(self, chosen: Bools) -> "Job":
        job = copy(self)
        job.begins, job.lengths, job.loops = (
            self.begins[chosen],
            self.lengths[chosen],
            self.loops[chosen],
        )
        return job

    @property
    def tops(self) -> Ints:
        """Each sequence's last row."""
        return np.asarray((self.lengths + 1).cumsum() - 1)

    def sweep(
        self, tables: Tables, kept: str = "", *, mode: Mode = SUM, direction: int = 1
    ) -> tuple[Cells, Floats]:
        """The cells, with every row for the kinds of state that are `kept`, and the flanks."""
        rows = int(self.lengths.sum()) + len(self.lengths)
        match, insert, delete = (rows if kind in kept else 1 for kind in "MID")
        room = _aligned(match + insert + delete, tables.width)
        cells = room[:match], room[match : match + insert], room[match + insert :]
        flanks = np.empty((rows, N_FLANKS))
        firsts: Ints = self.begins + (self.lengths - 1) * (direction < 0)
        given = tables.odds, tables.weights, self.symbols, firsts, direction, self.lengths
        sweep(mode, *given, self.loops, self.repeat, cells, flanks)
        return cells, flanks

    def tally(
        self,
        tables: Tables,
        mirror: Tables,
        weights: Floats | float,
        matches: Floats,
        links: Floats | None = None,
    ) -> Floats:
        """Add the expected uses to `matches` and `links`, and give the log odds.

        With `links`, matches are tallied by symbol, and without, by sequence.
        """
        kept, by_symbol = "M" if links is None else "MID", links is not None
        sweeps = self.sweep(tables, kept), self.sweep(mirror, kept, direction=-1)
        flanks = sweeps[0][1]
        # Both sweeps have paid for entering the pass.
        factors = self.log_shares(flanks) + log_of(weights / (1 - self.loops))
        place = self.symbols, self.begins, self.lengths
        tally_matches(tables.inverse_odds, *place, factors, *sweeps, by_symbol, matches)
        if links is not None:
            tally_links(self.lengths, factors, *sweeps, links)
        return self.log_odds(flanks)

    def log_odds(self, flanks: Floats) -> Floats:
        return self._log_totals(flanks) + np.log((1 - self.loops) * (1 - self.repeat))

    def log_shares(self, flanks: Floats) -> Floats:
        """What turns a sum over some paths into their probability. Zero if there are none."""
        totals = self._log_totals(flanks)
        return np.where(totals > -np.inf, -totals, -np.inf)

    def _log_totals(self, flanks: Floats) -> Floats:
        last = flanks[self.tops]
        return np.asarray(log_of(last[:, FINISHED]) + last[:, LOG_SCALE])


def job_parts(x: Spans, width: int, cells: int) -> list[slice]:
    """At least one, even for no sequences."""
    shares = (np.cumsum(x.lengths) - x.lengths) * width // cells
    cuts = np.flatnonzero(shares[1:] != shares[:-1]) + 1
    return [slice(*pair) for pair in pairwise([0, *cuts.tolist(), len(x)])]


def _aligned(*shape: int) -> Floats:
    return aligned(math.prod(shape) // LANES).reshape(shape)
