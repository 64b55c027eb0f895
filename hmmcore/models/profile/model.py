"""The profile HMM and its algorithms."""

from collections.abc import Callable
from functools import cached_property, reduce
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Bools, Floats, Ints, fast_max, fast_min, safe_log
from hmmcore.data.spans import Spans
from hmmcore.errors import InputError
from hmmcore.kernels.profile.local import weigh_ends
from hmmcore.kernels.profile.sweep import (
    BEFORE,
    DD,
    DM,
    EXITING,
    II,
    IM,
    LOG_SCALE,
    MD,
    MI,
    MM,
    SUM,
    VITERBI,
)
from hmmcore.kernels.profile.traceback import N_SEEDS
from hmmcore.models.profile.prefilter import best_diagonals
from hmmcore.models.profile.results import (
    Alignments,
    Coverage,
    Passes,
    ProfileCounts,
    SampledPaths,
    Usage,
)
from hmmcore.models.profile.sweeps import ProfileJob, ProfileTables, check_symbols, split_into_jobs
from hmmcore.parallel.threads import map_in_threads
from hmmcore.validation import check_entries, check_finite_array, check_whole_number

Result = TypeVar("Result")

# The trellis cells in a job. Those that are stored should stay in the processor's cache.
_JOB_CELLS, _STORED_JOB_CELLS = 1 << 22, 1 << 17


class Profile:
    """A profile HMM: a row of columns, each with a match, an insert and a silent delete state.

    A *pass* through the profile (a hit, or domain) enters and leaves by match states. A path makes
    one pass or more, with flanks before, between and after them. Flanks and insert states emit
    the background distribution, against which all scores are natural log odds.

    Args:
        odds: (columns, symbols) each match state's emission probabilities over the background's.
        links: (columns - 1, 7) the transition probabilities out of each column but the last, in
            the order of `LINKS`.
        entries: (columns,) the weight of entering the profile at each match state.
        exits: (columns,) the weight of leaving it from each match state.

    Attributes:
        n_columns: The number of columns.
        n_symbols: The size of the alphabet.
    """

    LINKS = ("MM", "MI", "MD", "IM", "II", "DM", "DD")
    """The order of a column's transitions, between match, insert and delete states."""
    LEAST = 1e-50
    """The lower limit on entries, exits and `repeat`, which keeps underflow from mattering."""

    def __init__(
        self, odds: ArrayLike, links: ArrayLike, entries: ArrayLike, exits: ArrayLike
    ) -> None:
        self.odds = _check_range("odds", check_finite_array("odds", odds, (2,)), 0, 1e20)
        self.n_columns, self.n_symbols = self.odds.shape
        self.links = _check_array("links", links, (self.n_columns - 1, len(self.LINKS)), 0, 1)
        self.entries = _check_array("entries", entries, (self.n_columns,), self.LEAST, 1e6)
        self.exits = _check_array("exits", exits, (self.n_columns,), self.LEAST, 1e6)
        self._match_exits = self._sampled_exits = np.outer([1.0, 0.0], self.exits)

    @classmethod
    def local(cls, odds: ArrayLike, links: ArrayLike, first_match: float = 1.0) -> "Profile":
        """Make a profile for local alignment: a pass covers any stretch of columns (Eddy 2008).

        A pass enters a column as often as a path through the whole profile would match there. It
        may also leave by a delete state.

        Args:
            odds: (columns, symbols), as for `Profile`.
            links: (columns - 1, 7), as for `Profile`.
            first_match: The probability that a path through the whole profile matches its first
                column.

        Returns:
            The profile with those entry and exit weights.
        """
        n = len(check_finite_array("odds", odds, (2,)))
        transitions = _check_array("links", links, (n - 1, len(cls.LINKS)), 0, 1)
        matched, ends = np.full(n, float(first_match)), np.ones(n)
        weigh_ends(transitions, matched, ends)
        entries = np.maximum(matched, 1e-30)
        profile = cls(odds, transitions, entries / (entries @ np.arange(n, 0, -1)), ends)
        # `ends` folds in the exits by delete states, which sampling takes one by one, like HMMER.
        profile._sampled_exits = np.ones((2, n))
        return profile

    def best_diagonals(self, x: Spans) -> Floats:
        """Score each sequence's best ungapped alignment, without transitions or flanks.

        This is a prefilter, some fifty times as fast as `log_odds`. It rounds each match to a
        quarter of a bit, and saturates at 63.75 bits.

        Args:
            x: The sequences.

        Returns:
            (sequences,) natural log odds.
        """
        return np.asarray(best_diagonals(safe_log(self.odds.T), [self.n_columns], x)[0])

    def log_odds(self, x: Spans, loop: ArrayLike, repeat: float) -> Floats:
        """Run the forward algorithm.

        Args:
            x: The sequences.
            loop: The self-transition probability of a flank: one number, or (sequences,).
            repeat: The probability that another pass follows a pass.

        Returns:
            (sequences,) the log odds summed over all paths, or -inf where there is no path.
        """

        def work(job: ProfileJob) -> Floats:
            return job.log_odds(job.sweep(self._tables)[1])

        return np.concatenate(self._run(work, x, loop, repeat, _JOB_CELLS))

    def viterbi(self, x: Spans, loop: ArrayLike, repeat: float) -> Passes:
        """Find the best path through each sequence. This keeps 24 bytes for each step and column.

        Args:
            x: The sequences.
            loop: The self-transition probability of a flank: one number, or (sequences,).
            repeat: The probability that another pass follows a pass.

        Returns:
            The passes that those paths make, with their alignments to the columns.
        """

        def work(job: ProfileJob) -> tuple[Array, ...]:
            log_odds, states, opens = job.trace(self._tables, VITERBI, self._match_exits)
            return log_odds, states[0], opens[0]

        parts = self._run(work, x, loop, repeat, _STORED_JOB_CELLS)
        log_odds, states, opens = map(np.concatenate, zip(*parts, strict=True))
        return Passes(log_odds, *_split_passes(x, states, opens))

    def sample_paths(
        self, x: Spans, loop: ArrayLike, repeat: float, n_paths: int, seed: int = 0
    ) -> SampledPaths:
        """Draw paths from the posterior. This keeps 24 bytes for each step and column.

        Args:
            x: The sequences.
            loop: The self-transition probability of a flank: one number, or (sequences,).
            repeat: The probability that another pass follows a pass.
            n_paths: How many to draw through each sequence.
            seed: With a sequence, it fixes that sequence's paths, whatever the others are.

        Returns:
            The state of each step on each path.
        """
        count = check_whole_number("n_paths", n_paths, 1)
        start = check_whole_number("seed", seed, 0) % N_SEEDS

        def work(job: ProfileJob) -> tuple[Array, ...]:
            return job.trace(self._tables, SUM, self._sampled_exits, count, start)[1:]

        parts = self._run(work, x, loop, repeat, _STORED_JOB_CELLS)
        return SampledPaths(*map(np.hstack, zip(*parts, strict=True)))

    def align(self, x: Spans, loop: ArrayLike) -> Alignments:
        """Align each sequence in one pass, with the most steps expected to be in the right state.

        This is HMMER's optimal accuracy alignment. It keeps 32 bytes for each step and column. It
        looks at the states' posteriors alone, so it may join two by a transition of weight zero.

        Args:
            x: The sequences. An empty one gets no pass.
            loop: The self-transition probability of a flank: one number, or (sequences,).

        Returns:
            The passes, and what `usage` gives when `repeat` is `LEAST`.
        """

        def work(job: ProfileJob) -> tuple[Array, ...]:
            return job.align(self._tables, job.sweep_both_ways(self._tables, self._mirror, "MI"))

        parts = self._run(work, x, loop, self.LEAST, _STORED_JOB_CELLS)
        log_odds, matches, gains, states, opens = map(np.concatenate, zip(*parts, strict=True))
        accuracy = gains / np.maximum(x.lengths, 1)
        return Alignments(log_odds, matches, accuracy, *_split_passes(x, states, opens))

    def coverage(
        self, x: Spans, loop: ArrayLike, repeat: float, least: ArrayLike = -np.inf
    ) -> Coverage:
        """Find where the passes lie, by forward-backward, storing no cells of the trellis.

        Args:
            x: The sequences.
            loop: The self-transition probability of a flank: one number, or (sequences,).
            repeat: The probability that another pass follows a pass.
            least: Skip the sequences with lower log odds: one number, or (sequences,).

        Returns:
            The posterior probability that each step lies in a pass.
        """
        floors = _check_per_sequence("least", least, x, -np.inf, np.inf)

        def work(job: ProfileJob) -> tuple[Array, ...]:
            forward = job.sweep(self._tables)[1]
            log_odds = job.log_odds(forward)
            covered = log_odds >= floors[job.part]
            forward, job = forward[np.repeat(covered, job.lengths + 1)], job.select(covered)
            backward = job.sweep(self._mirror, direction=-1)[1]
            rows = job.lengths + 1
            backward = backward[
                np.repeat(2 * job.last_rows - job.lengths, rows) - np.arange(len(forward))
            ]
            scales = forward[:, LOG_SCALE] + backward[:, LOG_SCALE]
            factors = np.exp(scales + np.repeat(job.log_normalisers(forward), rows))
            opening = np.delete(forward[:, BEFORE] * backward[:, EXITING] * factors, job.last_rows)
            closing = forward[:, EXITING] * backward[:, BEFORE] * factors
            closing = np.delete(closing, job.last_rows - job.lengths)
            continuing = np.cumsum(opening - closing)
            return log_odds, covered, (continuing + closing).clip(0, 1), continuing.clip(0, 1)

        parts = self._run(work, x, loop, repeat, _JOB_CELLS)
        return Coverage(*map(np.concatenate, zip(*parts, strict=True)))

    def usage(self, x: Spans, loop: ArrayLike, repeat: float) -> Usage:
        """Count each sequence's expected matches. This keeps 16 bytes for each step and column.

        Args:
            x: The sequences.
            loop: The self-transition probability of a flank: one number, or (sequences,).
            repeat: The probability that another pass follows a pass.

        Returns:
            The expected number of visits to each match state by each sequence.
        """

        def work(job: ProfileJob) -> tuple[Floats, Floats]:
            matches = np.zeros((len(job.lengths), self.n_columns))
            sweeps = job.sweep_both_ways(self._tables, self._mirror, "M")
            return job.add_counts(self._tables, sweeps, 1.0, matches), matches

        parts = self._run(work, x, loop, repeat, _STORED_JOB_CELLS)
        return Usage(*map(np.concatenate, zip(*parts, strict=True)))

    def counts(
        self, x: Spans, loop: ArrayLike, repeat: float, weights: ArrayLike = 1.0
    ) -> ProfileCounts:
        """Run the E-step of Baum-Welch. This keeps 48 bytes for each step and column.

        Args:
            x: The sequences.
            loop: The self-transition probability of a flank: one number, or (sequences,).
            repeat: The probability that another pass follows a pass.
            weights: The weight of each sequence: one number, or (sequences,).

        Returns:
            The expected emission and transition counts, summed over the sequences.
        """
        each = _check_per_sequence("weights", weights, x, 0, 1e20)

        def work(job: ProfileJob) -> tuple[Floats, Floats, Floats]:
            matches, transitions = np.zeros(self.odds.T.shape), np.zeros(self.links.T.shape)
            sweeps = job.sweep_both_ways(self._tables, self._mirror, "MID")
            log_odds = job.add_counts(self._tables, sweeps, each[job.part], matches, transitions)
            return log_odds, matches, transitions

        log_odds, matches, transitions = zip(
            *self._run(work, x, loop, repeat, _STORED_JOB_CELLS), strict=True
        )
        sums = reduce(np.add, matches).T, reduce(np.add, transitions).T * self.links
        return ProfileCounts(np.concatenate(log_odds), *sums)

    def _run(
        self,
        work: Callable[[ProfileJob], Result],
        x: Spans,
        loop: ArrayLike,
        repeat: float,
        size: int,
    ) -> list[Result]:
        check_symbols(x, self.n_symbols)
        loops = _check_per_sequence("loop", loop, x, 1e-6, 1 - 1e-12)
        repeat = float(_check_array("repeat", repeat, (), self.LEAST, 1 - 1e-12))
        jobs = [
            ProfileJob(x, part, loops, repeat)
            for part in split_into_jobs(x, self._tables.width, size)
        ]
        return list(map_in_threads(work, jobs))

    @cached_property
    def _tables(self) -> ProfileTables:
        return ProfileTables(self.odds, self.links, self.entries, self.exits)

    @cached_property
    def _mirror(self) -> ProfileTables:
        """The tables of the same profile read from right to left, for the backward sweep."""
        transitions = self.links[::-1, [MM, IM, DM, MI, II, MD, DD]]
        return ProfileTables(self.odds[::-1], transitions, self.exits[::-1], self.entries[::-1])


def _split_passes(x: Spans, states: Array, opens: Bools) -> tuple[Ints, Ints, list[Ints]]:
    """Return the sequence, the beginning and the states of each pass of a traced path."""
    firsts, breaks = np.flatnonzero(opens), np.flatnonzero(np.append(opens | (states < 0), True))
    ends = breaks[breaks.searchsorted(firsts, "right")]
    paths = [states[first:end].astype(np.int64) for first, end in zip(firsts, ends, strict=True)]
    return *x.locate(firsts), paths


def _check_range(name: str, array: Floats, least: float, most: float) -> Floats:
    if array.size and not least <= fast_min(array) <= fast_max(array) <= most:
        check_entries(name, array, (array >= least) & (array <= most), f"from {least} to {most}")
    return array


def _check_array(
    name: str, value: ArrayLike, shape: tuple[int, ...], least: float, most: float
) -> Floats:
    array = np.asarray(value)
    if array.shape != shape or array.dtype.kind not in "iuf":
        raise InputError(f"{name} must be real numbers of shape {shape}")
    return _check_range(name, array.astype(np.float64, order="C"), least, most)


def _check_per_sequence(name: str, value: ArrayLike, x: Spans, least: float, most: float) -> Floats:
    each = np.full(len(x), value) if np.ndim(value) == 0 else value
    return _check_array(name, each, (len(x),), least, most)
