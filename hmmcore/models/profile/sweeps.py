"""Running the profile kernels: parameters in the kernels' layout, and sequences in jobs."""

import math
from copy import copy
from functools import cached_property
from itertools import pairwise

import numpy as np

from hmmcore.arrays import Array, Bools, Floats, Ints, safe_log
from hmmcore.data.spans import Spans
from hmmcore.errors import InputError
from hmmcore.kernels.profile.accuracy import maximise_accuracy
from hmmcore.kernels.profile.counts import count_matches, count_transitions
from hmmcore.kernels.profile.sweep import (
    AFTER,
    ENTRY,
    LOG_SCALE,
    N_FLANKS,
    N_WEIGHTS,
    SUM,
    Cells,
    Mode,
    sweep,
)
from hmmcore.kernels.profile.traceback import OUTSIDE, STRIPES, trace_back
from hmmcore.kernels.simd import LANES, allocate_aligned

Sweep = tuple[Cells, Floats]  # The cells and the flanks.


class ProfileTables:
    """A profile's parameters, padded to whole vectors and laid out as the kernels read them."""

    def __init__(self, odds: Floats, transitions: Floats, entries: Floats, exits: Floats) -> None:
        self._odds, self._transitions, self._ends = odds, transitions, (entries, exits)
        self.n_columns = len(odds)
        self.width = -(-self.n_columns // LANES) * LANES

    @cached_property
    def odds(self) -> Floats:
        odds = _allocate_aligned(self._odds.shape[1], self.width)
        odds[:, : self.n_columns], odds[:, self.n_columns :] = self._odds.T, 0
        return odds

    @cached_property
    def inverse_odds(self) -> Floats:
        odds = self.odds
        return np.divide(1, odds, out=np.zeros(odds.shape), where=odds > 1e-300)

    @cached_property
    def weight_rows(self) -> Floats:
        n, rows = self.n_columns, np.zeros((N_WEIGHTS, self.width))
        rows[:ENTRY, : n - 1], rows[ENTRY:, :n] = self._transitions.T, self._ends
        return rows

    @cached_property
    def weights(self) -> Floats:
        weights = _allocate_aligned(self.width // LANES, N_WEIGHTS, LANES)
        weights[:] = self.weight_rows.reshape(N_WEIGHTS, -1, LANES).swapaxes(0, 1)
        return weights


class ProfileJob:
    """The sequences that one thread takes in one call of a kernel."""

    def __init__(self, x: Spans, part: slice, loops: Floats, repeat: float) -> None:
        self.part, self.loops, self.repeat = part, loops[part], repeat
        self.symbols, self.begins = x.symbols, x.begins[part]
        self._set_lengths(x.lengths[part])

    def select(self, chosen: Bools) -> "ProfileJob":
        job = copy(self)
        job.begins, job.loops = self.begins[chosen], self.loops[chosen]
        job._set_lengths(self.lengths[chosen])
        return job

    def sweep(
        self, tables: ProfileTables, kept: str = "", *, mode: Mode = SUM, direction: int = 1
    ) -> Sweep:
        """Return the cells, with all rows for the kinds of state in `kept`, and the flanks."""
        rows = int(self.lengths.sum()) + len(self.lengths)
        match, insert, delete = (rows if kind in kept else 1 for kind in "MID")
        buffer = _allocate_aligned(match + insert + delete, tables.width)
        cells = buffer[:match], buffer[match : match + insert], buffer[match + insert :]
        flanks = np.empty((rows, N_FLANKS))
        firsts: Ints = self.begins + (self.lengths - 1) * (direction < 0)
        args = tables.odds, tables.weights, self.symbols, firsts, direction, self.lengths
        sweep(mode, *args, self.loops, self.repeat, cells, flanks)
        return cells, flanks

    def sweep_both_ways(
        self, tables: ProfileTables, mirror: ProfileTables, kept: str
    ) -> tuple[Sweep, Sweep]:
        return self.sweep(tables, kept), self.sweep(mirror, kept, direction=-1)

    def trace(
        self, tables: ProfileTables, mode: Mode, exits: Floats, n_paths: int = 1, seed: int = 0
    ) -> tuple[Floats, Array, Bools]:
        """Return the log odds, and the `states` and `opens` of `trace_back`.

        `exits` is (2, columns): the weights of leaving from match and from delete states.
        """
        striped = np.zeros((2, max(-(-tables.n_columns // STRIPES), 2) * STRIPES))
        striped[:, : tables.n_columns] = exits
        cells, flanks = self.sweep(tables, "MID", mode=mode)
        states, opens = self._allocate_paths(n_paths)
        model = tables.weight_rows, striped, self.lengths, self.loops, self.repeat
        trace_back(mode, *model, cells, flanks, seed, states, opens)
        return self.log_odds(flanks), states, opens

    def align(self, tables: ProfileTables, sweeps: tuple[Sweep, Sweep]) -> tuple[Array, ...]:
        """Return the log odds, and what `maximise_accuracy` finds. It overwrites the cells."""
        n, flanks = tables.n_columns, sweeps[0][1]
        counts, gains = np.zeros((len(self.lengths), tables.width)), np.empty(len(self.lengths))
        [states], [opens] = self._allocate_paths(1)
        sequences = (
            self.symbols,
            self.begins,
            self.lengths,
            self.loops,
            self.log_normalisers(flanks),
        )
        maximise_accuracy(tables.inverse_odds, n, *sequences, *sweeps, counts, gains, states, opens)
        return self.log_odds(flanks), counts[:, :n], gains, states, opens

    def add_counts(
        self,
        tables: ProfileTables,
        sweeps: tuple[Sweep, Sweep],
        weights: Floats | float,
        matches: Floats,
        transitions: Floats | None = None,
    ) -> Floats:
        """Add the expected counts to `matches` and `transitions`, and return the log odds.

        With `transitions`, matches are counted by symbol, and without, by sequence.
        """
        flanks, by_symbol = sweeps[0][1], transitions is not None
        # Both sweeps include the factor 1 - loop for entering the profile.
        factors = self.log_normalisers(flanks) + safe_log(weights / (1 - self.loops))
        sequences = self.symbols, self.begins, self.lengths
        count_matches(tables.inverse_odds, *sequences, factors, *sweeps, by_symbol, matches)
        if transitions is not None:
            count_transitions(self.lengths, factors, *sweeps, transitions)
        return self.log_odds(flanks)

    def log_odds(self, flanks: Floats) -> Floats:
        return self._log_totals(flanks) + np.log((1 - self.loops) * (1 - self.repeat))

    def log_normalisers(self, flanks: Floats) -> Floats:
        """Minus the log of each sequence's sum over all paths, or -inf if it has no path."""
        totals = self._log_totals(flanks)
        return np.where(totals > -np.inf, -totals, -np.inf)

    def _set_lengths(self, lengths: Ints) -> None:
        self.lengths = lengths
        self.last_rows: Ints = (lengths + 1).cumsum() - 1  # of each sequence, in a sweep's arrays

    def _log_totals(self, flanks: Floats) -> Floats:
        last = flanks[self.last_rows]
        return np.asarray(safe_log(last[:, AFTER]) + last[:, LOG_SCALE])

    def _allocate_paths(self, n_paths: int) -> tuple[Array, Bools]:
        shape = n_paths, int(self.lengths.sum())
        return np.full(shape, OUTSIDE, np.int32), np.zeros(shape, bool)


def check_symbols(x: Spans, n_symbols: int) -> None:
    if x.n_symbols > n_symbols:
        raise InputError(
            f"x holds the symbol {x.n_symbols - 1}, but odds has only {n_symbols} symbols"
        )


def split_into_jobs(x: Spans, width: int, cells: int) -> list[slice]:
    """Split the sequences into runs of about `cells` trellis cells. There is always one run."""
    if x.lengths.sum() * width < cells:
        return [slice(0, len(x))]
    job_numbers = (np.cumsum(x.lengths) - x.lengths) * width // cells
    cuts = np.flatnonzero(job_numbers[1:] != job_numbers[:-1]) + 1
    return [slice(*pair) for pair in pairwise([0, *cuts.tolist(), len(x)])]


def _allocate_aligned(*shape: int) -> Floats:
    return allocate_aligned(math.prod(shape) // LANES).reshape(shape)
