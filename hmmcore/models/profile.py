"""Profiles: left-to-right models with silent states, searched for anywhere in a sequence."""

from collections.abc import Callable
from functools import cached_property, reduce
from itertools import accumulate
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Bools, Floats, Ints, finite_array, require
from hmmcore.data.spans import Spans
from hmmcore.errors import InputError
from hmmcore.kernels.profile.diagonals import best_diagonals
from hmmcore.kernels.profile.sweep import (
    BEST,
    DD,
    DM,
    II,
    IM,
    LEAVING,
    LOG_SCALE,
    MD,
    MI,
    MM,
    WAITING,
)
from hmmcore.kernels.profile.trace import trace
from hmmcore.models.profile_sweeps import UNIT, Job, Tables, job_parts
from hmmcore.parallel.threads import in_threads

Result = TypeVar("Result")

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
    """The posterior of lying in a pass, step by step."""

    log_odds: Floats
    covered: Bools
    """The sequences whose steps follow, laid end to end."""
    inside: Floats
    """The probability that a step lies in a pass."""
    continuing: Floats
    """That the next step lies in the same pass."""


class Usage(NamedTuple):
    """The expected use of the match states by each sequence."""

    log_odds: Floats
    matches: Floats
    """Sequences x columns: how often each match state is expected to be used."""


class ProfileCounts(NamedTuple):
    """The expected counts from which Baum-Welch makes the next profile."""

    log_odds: Floats
    matches: Floats
    """Columns x symbols: the expected emissions."""
    links: Floats
    """The expected uses of the links."""


class Profile:
    """A profile HMM: a row of columns, each with a match, an insert and a silent delete state.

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
        scores, ring = np.empty(len(self._checked(x))), self._tables.ring

        def work(part: slice) -> None:
            best_diagonals(ring, x.symbols, x.begins[part], x.ends[part], scores[part])

        list(in_threads(work, job_parts(x, ring.shape[1], _JOB_OF_BYTES)))
        return np.asarray(scores * UNIT)

    def log_odds(self, x: Spans, loop: ArrayLike, repeat: float) -> Floats:
        """For each sequence, the log odds of all paths together; -inf if there is none."""

        def work(job: Job) -> Floats:
            return job.log_odds(job.sweep(self._tables)[1])

        return np.concatenate(self._run(work, x, loop, repeat, _JOB))

    def viterbi(self, x: Spans, loop: ArrayLike, repeat: float) -> Passes:
        def work(job: Job) -> tuple[Array, ...]:
            cells, flanks = job.sweep(self._tables, "MID", mode=BEST)
            states = np.empty(job.lengths.sum(), np.int64)
            opens, closes = np.zeros((2, len(states)), bool)
            found = states, opens, closes
            trace(self._tables.weights, job.lengths, job.loops, job.repeat, cells, flanks, *found)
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

        def work(job: Job) -> tuple[Array, ...]:
            ahead = job.sweep(self._tables)[1]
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
        def work(job: Job) -> tuple[Floats, Floats]:
            matches = np.zeros((len(job.lengths), self.n_columns))
            return job.tally(self._tables, self._mirror, 1.0, matches), matches

        parts = self._run(work, x, loop, repeat, _KEPT_JOB)
        return Usage(*map(np.concatenate, zip(*parts, strict=True)))

    def counts(
        self, x: Spans, loop: ArrayLike, repeat: float, weights: ArrayLike = 1.0
    ) -> ProfileCounts:
        """What Baum-Welch needs, summed over the sequences with their `weights`."""
        each = _for_each("weights", weights, x, 0, 1e20)

        def work(job: Job) -> tuple[Floats, Floats, Floats]:
            matches, links = np.zeros(self.odds.T.shape), np.zeros(self.links.T.shape)
            log_odds = job.tally(self._tables, self._mirror, each[job.part], matches, links)
            return log_odds, matches, links

        log_odds, matches, links = zip(*self._run(work, x, loop, repeat, _KEPT_JOB), strict=True)
        sums = reduce(np.add, matches).T, reduce(np.add, links).T * self.links
        return ProfileCounts(np.concatenate(log_odds), *sums)

    def _run(
        self, work: Callable[[Job], Result], x: Spans, loop: ArrayLike, repeat: float, size: int
    ) -> list[Result]:
        loops = _for_each("loop", loop, self._checked(x), 1e-6, 1 - 1e-12)
        repeat = float(_shaped("repeat", repeat, (), self.LEAST, 1 - 1e-12))
        jobs = [Job(x, part, loops, repeat) for part in job_parts(x, self._tables.width, size)]
        return list(in_threads(work, jobs))

    def _checked(self, x: Spans) -> Spans:
        if x.n_symbols > self.n_symbols:
            raise InputError(
                f"x holds the symbol {x.n_symbols - 1}, but odds has only {self.n_symbols} symbols"
            )
        return x

    @cached_property
    def _tables(self) -> Tables:
        return Tables(self.odds, self.links, self.entries, self.exits)

    @cached_property
    def _mirror(self) -> Tables:
        """Of the same profile read from right to left, for the backward sweep."""
        links = self.links[::-1, [MM, IM, DM, MI, II, MD, DD]]
        return Tables(self.odds[::-1], links, self.exits[::-1], self.entries[::-1])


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
