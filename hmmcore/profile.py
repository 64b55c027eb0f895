"""Profiles: left-to-right models with silent states, searched for anywhere in a sequence."""

import math
from collections.abc import Callable
from copy import copy
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Bools, Floats, Ints, finite_array, log_of, require
from .errors import InputError
from .kernels.profile.diagonals import best_diagonals
from .kernels.profile.sweep import (
    BEST,
    DD,
    DM,
    FINISHED,
    II,
    IM,
    LEAVING,
    LOG_SCALE,
    MD,
    MI,
    MM,
    N_FLANKS,
    SUM,
    WAITING,
    Cells,
    Mode,
    sweep,
)
from .kernels.profile.tally import tally_links, tally_matches
from .kernels.profile.trace import trace
from .kernels.profile.vectors import BAND, FLOOR
from .kernels.simd import LANES
from .spans import Spans
from .threads import in_threads
from .workspace import aligned

Result = TypeVar("Result")

_UNIT = np.log(2) / 4  # of the prefilter's bytes: a quarter of a bit
# Cells in a job. Those that are kept should stay in the processor's cache.
_JOB_OF_BYTES, _JOB, _KEPT_JOB = 1 << 28, 1 << 22, 1 << 17


class Passes(NamedTuple):
    """The passes through the profile that the best paths make, in order."""

    log_odds: Floats
    """For each sequence, its best path's."""
    sequences: Ints
    begins: Ints
    """Where each pass begins among the symbols."""
    states: list[Ints]
    """For each step of each pass, `2 * column` for a match, or one more for the insert after it."""


class Coverage(NamedTuple):
    log_odds: Floats
    covered: Bools
    """The sequences whose steps follow, laid end to end."""
    inside: Floats
    """The probability that a step lies in a pass."""
    continuing: Floats
    """That the next step lies in the same pass."""


class Usage(NamedTuple):
    log_odds: Floats
    matches: Floats
    """Sequences x columns: how often each match state is expected to be used."""


class ProfileCounts(NamedTuple):
    log_odds: Floats
    matches: Floats
    """Columns x symbols: the expected emissions."""
    links: Floats
    """The expected uses of the links."""


class Profile:
    """A row of columns, each with a match state, an insert state and a silent delete state.

    `odds[k, s]` is the odds of symbol `s` in column `k` against a background, which all other
    states emit. `links[k]` lead on from column `k`, in the order of `LINKS`. A *pass* enters and
    leaves by match states, with the weights `entries` and `exits`.

    A path makes one pass or more. Each flank around a pass goes on with probability `loop` at each
    step, and another pass follows one with probability `repeat`. A method takes one `loop`, or one
    for each sequence.
    """

    LINKS = ("MM", "MI", "MD", "IM", "II", "DM", "DD")
    LEAST = 1e-50
    """The least entry, exit and `repeat`. With it, what underflows can never matter."""

    def __init__(
        self, odds: ArrayLike, links: ArrayLike, entries: ArrayLike, exits: ArrayLike
    ) -> None:
        self.odds = _within("odds", finite_array("odds", odds, (2,)), 0, 1e20)
        self.n_columns, self.n_symbols = self.odds.shape
        self.links = _shaped("links", links, (self.n_columns - 1, len(self.LINKS)), 0, 1)
        self.entries = _shaped("entries", entries, (self.n_columns,), self.LEAST, 1e6)
        self.exits = _shaped("exits", exits, (self.n_columns,), self.LEAST, 1e6)

    @classmethod
    def local(cls, odds: ArrayLike, links: ArrayLike, first_match: float = 1.0) -> "Profile":
        """The profile whose passes cover any stretch of columns alike (Eddy 2008).

        A pass enters a column as often as a whole path would match there, given that the first
        column is matched with probability `first_match`. It may also leave by a delete state.
        """
        ends = np.ones(len(finite_array("odds", odds, (2,))))
        rows = cls(odds, links, ends, ends).links.tolist()
        matched = accumulate(
            rows, lambda p, to: p * (to[MM] + to[MI]) + (1 - p) * to[DM], initial=first_match
        )
        entries = np.maximum(list(matched), 1e-30)
        entries /= entries @ np.arange(len(ends), 0, -1)
        silent = list(accumulate(rows[:0:-1], lambda ways, to: 1 + to[DD] * ways, initial=1.0))
        ends[:-1] += [to[MD] * ways for to, ways in zip(rows, silent[::-1], strict=False)]
        return cls(odds, links, entries, ends)

    def best_diagonals(self, x: Spans) -> Floats:
        """For each sequence, the highest log odds of a run of matches, without links or flanks.

        This is a prefilter, some fifty times as fast as `log_odds`. It rounds each match to a
        quarter of a bit, and stops at 63.75 bits.
        """
        scores, ring = np.empty(len(self._checked(x))), self._ring

        def work(part: slice) -> None:
            best_diagonals(ring, x.symbols, x.begins[part], x.ends[part], scores[part])

        list(in_threads(work, _jobs(x, ring.shape[1], _JOB_OF_BYTES)))
        return np.asarray(scores * _UNIT)

    def log_odds(self, x: Spans, loop: ArrayLike, repeat: float) -> Floats:
        """For each sequence, the log odds of all paths together; -inf if there is none."""

        def work(job: _Job) -> Floats:
            return job.log_odds(job.sweep(self)[1])

        return np.concatenate(self._run(work, x, loop, repeat, _JOB))

    def viterbi(self, x: Spans, loop: ArrayLike, repeat: float) -> Passes:
        def work(job: _Job) -> tuple[Array, ...]:
            cells, flanks = job.sweep(self, "MID", mode=BEST)
            states = np.empty(job.lengths.sum(), np.int64)
            opens, closes = np.zeros((2, len(states)), bool)
            found = states, opens, closes
            trace(self._weights, job.lengths, job.loops, job.repeat, cells, flanks, *found)
            return job.log_odds(flanks), *found

        parts = self._run(work, x, loop, repeat, _KEPT_JOB)
        log_odds, states, opens, closes = map(np.concatenate, zip(*parts, strict=True))
        firsts, lasts = np.flatnonzero(opens), np.flatnonzero(closes)
        paths = [states[first : last + 1] for first, last in zip(firsts, lasts, strict=True)]
        return Passes(log_odds, *x.locate(firsts), paths)

    def coverage(
        self, x: Spans, loop: ArrayLike, repeat: float, least: ArrayLike = -np.inf
    ) -> Coverage:
        """Where the passes lie, in the sequences with at least these log odds.

        This takes no memory for the cells of the trellis.
        """
        floors = _for_each("least", least, x, -np.inf, np.inf)

        def work(job: _Job) -> tuple[Array, ...]:
            ahead = job.sweep(self)[1]
            log_odds = job.log_odds(ahead)
            covered = log_odds >= floors[job.part]
            ahead, job = ahead[np.repeat(covered, job.lengths + 1)], job.only(covered)
            behind = job.sweep(self._mirror, direction=-1)[1]
            rows = job.lengths + 1
            behind = behind[np.repeat(2 * job.tops - job.lengths, rows) - np.arange(len(ahead))]
            scales = ahead[:, LOG_SCALE] + behind[:, LOG_SCALE]
            factors = np.exp(scales + np.repeat(job.log_shares(ahead), rows))
            opening = np.delete(ahead[:, WAITING] * behind[:, LEAVING] * factors, job.tops)
            closing = ahead[:, LEAVING] * behind[:, WAITING] * factors
            closing = np.delete(closing, job.tops - job.lengths)
            continuing = np.cumsum(opening - closing)
            return log_odds, covered, (continuing + closing).clip(0, 1), continuing.clip(0, 1)

        parts = self._run(work, x, loop, repeat, _JOB)
        return Coverage(*map(np.concatenate, zip(*parts, strict=True)))

    def usage(self, x: Spans, loop: ArrayLike, repeat: float) -> Usage:
        def work(job: _Job) -> tuple[Floats, Floats]:
            matches = np.zeros((len(job.lengths), self.n_columns))
            return self._tally(job, 1.0, False, matches), matches

        parts = self._run(work, x, loop, repeat, _KEPT_JOB)
        return Usage(*map(np.concatenate, zip(*parts, strict=True)))

    def counts(
        self, x: Spans, loop: ArrayLike, repeat: float, weights: ArrayLike = 1.0
    ) -> ProfileCounts:
        """What Baum-Welch needs, summed over the sequences with their `weights`."""
        each = _for_each("weights", weights, x, 0, 1e20)

        def work(job: _Job) -> tuple[Floats, Floats, Floats]:
            matches, links = np.zeros(self.odds.T.shape), np.zeros(self.links.T.shape)
            return self._tally(job, each[job.part], True, matches, links), matches, links

        log_odds, matches, links = zip(*self._run(work, x, loop, repeat, _KEPT_JOB), strict=True)
        sums = reduce(np.add, matches).T, reduce(np.add, links).T * self.links
        return ProfileCounts(np.concatenate(log_odds), *sums)

    def _tally(
        self,
        job: "_Job",
        weights: Floats | float,
        by_symbol: bool,
        matches: Floats,
        links: Floats | None = None,
    ) -> Floats:
        kept = "M" if links is None else "MID"
        sweeps = job.sweep(self, kept), job.sweep(self._mirror, kept, direction=-1)
        flanks = sweeps[0][1]
        # Both sweeps have paid for entering the pass.
        factors = job.log_shares(flanks) + log_of(weights / (1 - job.loops))
        place = job.symbols, job.begins, job.lengths
        tally_matches(self._inverse_odds, *place, factors, *sweeps, by_symbol, matches)
        if links is not None:
            tally_links(job.lengths, factors, *sweeps, links)
        return job.log_odds(flanks)

    def _run(
        self, work: Callable[["_Job"], Result], x: Spans, loop: ArrayLike, repeat: float, size: int
    ) -> list[Result]:
        loops = _for_each("loop", loop, self._checked(x), 1e-6, 1 - 1e-12)
        repeat = float(_shaped("repeat", repeat, (), self.LEAST, 1 - 1e-12))
        jobs = [_Job(x, part, loops, repeat) for part in _jobs(x, self._odds.shape[1], size)]
        return list(in_threads(work, jobs))

    def _checked(self, x: Spans) -> Spans:
        if x.n_symbols > self.n_symbols:
            raise InputError(
                f"x holds the symbol {x.n_symbols - 1}, but odds has only {self.n_symbols} symbols"
            )
        return x

    @cached_property
    def _mirror(self) -> "Profile":
        links = self.links[::-1, [MM, IM, DM, MI, II, MD, DD]]
        return Profile(self.odds[::-1], links, self.exits[::-1], self.entries[::-1])

    @cached_property
    def _ring(self) -> Array:
        # Two columns of FLOOR bring the highest score down to none.
        period = -(-(self.n_columns + 2) // BAND) * BAND
        ring = np.full((self.n_symbols, period + BAND), FLOOR, np.int8)
        ring[:, : self.n_columns] = np.rint(log_of(self.odds.T) / _UNIT).clip(FLOOR, ~FLOOR)
        ring[:, period:] = ring[:, :BAND]
        return ring

    @cached_property
    def _odds(self) -> Floats:
        odds = _aligned(self.n_symbols, -(-self.n_columns // LANES) * LANES)
        odds[:, : self.n_columns], odds[:, self.n_columns :] = self.odds.T, 0
        return odds

    @cached_property
    def _inverse_odds(self) -> Floats:
        odds = self._odds
        return np.divide(1, odds, out=np.zeros(odds.shape), where=odds > 1e-300)

    @cached_property
    def _weights(self) -> Floats:
        n, width = self.n_columns, self._odds.shape[1]
        links, ends = np.zeros((len(self.LINKS), width)), np.zeros((2, width))
        links[:, : n - 1], ends[:, :n] = self.links.T, (self.entries, self.exits)
        rows = np.concatenate([links, ends])
        weights = _aligned(width // LANES, len(rows), LANES)
        weights[:] = rows.reshape(len(rows), -1, LANES).swapaxes(0, 1)
        return weights


class _Job:
    """Some sequences that are swept in one call."""

    def __init__(self, x: Spans, part: slice, loops: Floats, repeat: float) -> None:
        self.part, self.loops, self.repeat = part, loops[part], repeat
        self.symbols, self.begins = x.symbols, x.begins[part]
        self.lengths: Ints = x.lengths[part]

    def only(self, chosen: Bools) -> "_Job":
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
        self, profile: Profile, kept: str = "", *, mode: Mode = SUM, direction: int = 1
    ) -> tuple[Cells, Floats]:
        """The cells, with every row for the kinds of state that are `kept`, and the flanks."""
        rows = int(self.lengths.sum()) + len(self.lengths)
        match, insert, delete = (rows if kind in kept else 1 for kind in "MID")
        room = _aligned(match + insert + delete, profile._odds.shape[1])
        cells = room[:match], room[match : match + insert], room[match + insert :]
        flanks = np.empty((rows, N_FLANKS))
        firsts: Ints = self.begins + (self.lengths - 1) * (direction < 0)
        given = profile._odds, profile._weights, self.symbols, firsts, direction, self.lengths
        sweep(mode, *given, self.loops, self.repeat, cells, flanks)
        return cells, flanks

    def log_odds(self, flanks: Floats) -> Floats:
        return self._log_totals(flanks) + np.log((1 - self.loops) * (1 - self.repeat))

    def log_shares(self, flanks: Floats) -> Floats:
        """What turns a sum over some paths into their probability. Zero if there are none."""
        totals = self._log_totals(flanks)
        return np.where(totals > -np.inf, -totals, -np.inf)

    def _log_totals(self, flanks: Floats) -> Floats:
        return np.asarray(log_of(flanks[self.tops, FINISHED]) + flanks[self.tops, LOG_SCALE])


def _jobs(x: Spans, width: int, cells: int) -> list[slice]:
    """At least one, even for no sequences."""
    shares = (np.cumsum(x.lengths) - x.lengths) * width // cells
    cuts = np.flatnonzero(shares[1:] != shares[:-1]) + 1
    return [slice(*pair) for pair in pairwise([0, *cuts.tolist(), len(x)])]


def _aligned(*shape: int) -> Floats:
    return aligned(math.prod(shape) // LANES).reshape(shape)


def _within(name: str, array: Floats, least: float, most: float) -> Floats:
    require(name, array, (array >= least) & (array <= most), f"from {least} to {most}")
    return array


def _shaped(
    name: str, value: ArrayLike, shape: tuple[int, ...], least: float, most: float
) -> Floats:
    array = np.asarray(value)
    if array.shape != shape or array.dtype.kind not in "iuf":
        raise InputError(f"{name} must be real numbers of shape {shape}")
    return _within(name, array.astype(np.float64, order="C"), least, most)


def _for_each(name: str, value: ArrayLike, x: Spans, least: float, most: float) -> Floats:
    each = np.full(len(x), value) if np.ndim(value) == 0 else value
    return _shaped(name, each, (len(x),), least, most)
