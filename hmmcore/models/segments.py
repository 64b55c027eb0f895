"""Generalised HMMs: paths of scored segments, with a distribution for the gaps between them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints
from hmmcore.errors import ImpossibleSequenceError, InputError
from hmmcore.inference.results import Decoded
from hmmcore.kernels.segments import sweep_segments, trace_segments
from hmmcore.validation import (
    check_entries,
    check_log_scores,
    check_score_vector,
    check_whole_number,
    check_whole_numbers,
)

_LONGEST = 1 << 44


class SegmentPosterior(NamedTuple):
    """The posterior probabilities of candidate segments.

    Attributes:
        log_totals: (sequences,) the log of each sequence's summed path scores.
        segments: (segments,) the probability that each segment is on the path.
    """

    log_totals: Floats
    segments: Floats


class _Gaps(NamedTuple):
    rows: Floats
    tails: Floats
    rates: Floats
    overlap: int

    def mirror(self) -> "_Gaps":
        rows, tails = (part.swapaxes(0, 1).copy() for part in (self.rows, self.tails))
        return self._replace(rows=rows, tails=tails)


class _SweepResult(NamedTuple):
    log_totals: Floats
    entering: Floats
    origins: Ints
    best_entries: Ints


class Segments:
    """A generalised (semi-Markov) HMM whose paths are series of candidate segments, such as genes.

    A path may have no segment. Its log score is the sum of its segments' scores, which each search
    is given, and of the scores of the gaps around them. The searches are exact.

    Args:
        lengths: (sequences,) the lengths of the sequences. Positions count through all of them,
            laid end to end.
        begins: (segments,) the first position of each candidate.
        ends: (segments,) the position after its last.
        kinds: (segments,) its kind, from 0 to K - 1. Kind K is the sequence's boundary.
        gaps: (K + 1, K + 1, width) log scores. `gaps[a, b, overlap + g]` scores a gap of `g` steps
            from a segment of kind `a` to one of kind `b`. A row's last entry also holds for all
            longer gaps.
        overlap: How far segments may overlap, which is a negative gap. Each segment must be
            longer than this.
        end_kinds: (segments,) each segment's kind to the gap after it, if that differs from its
            kind to the gap before, as with an exon's two phases.
        tails: (K + 1, K + 1, tails) log weights of a mixture of geometric lengths for long gaps.
            A gap `d` steps past its row's last entry takes any one tail `k`, which adds
            `tails[a, b, k] - rates[k] * d`. Each choice is a path of its own.
        rates: (tails,) the rate of decay of each tail, 0 or more.
    """

    def __init__(
        self,
        lengths: ArrayLike,
        begins: ArrayLike,
        ends: ArrayLike,
        kinds: ArrayLike,
        gaps: ArrayLike,
        overlap: int = 0,
        *,
        end_kinds: ArrayLike | None = None,
        tails: ArrayLike | None = None,
        rates: ArrayLike = (0.0,),
    ) -> None:
        self._gaps = _check_gaps(gaps, tails, rates, overlap)
        n_kinds = len(self._gaps.rows)
        bounds = np.append(
            0, np.cumsum(check_whole_numbers("lengths", lengths, 0, _LONGEST), dtype=int)
        )
        if bounds[-1] > _LONGEST:
            raise InputError(f"lengths add up to more than {_LONGEST}")
        begins = check_whole_numbers("begins", begins, 0, bounds[-1] - 1).astype(np.int64)
        ends = check_whole_numbers("ends", ends, 1, bounds[-1]).astype(np.int64)
        kinds = check_whole_numbers("kinds", kinds, 0, n_kinds - 2).astype(np.int16)
        end_kinds = kinds if end_kinds is None else end_kinds
        end_kinds = check_whole_numbers("end_kinds", end_kinds, 0, n_kinds - 2).astype(np.int16)
        if not len(begins) == len(ends) == len(kinds) == len(end_kinds):
            raise InputError("begins, ends and kinds must have an entry for each segment")
        sequences = bounds.searchsorted(begins, "right") - 1
        check_entries("ends", ends, ends - begins > overlap, f"more than {overlap} after its begin")
        check_entries("ends", ends, ends <= bounds[sequences + 1], "in the sequence of its begin")
        # A step between sequences keeps the end of one apart from the start of the next.
        self._starts = bounds + np.arange(len(bounds))
        self._candidates = (begins + sequences, ends + sequences, kinds, end_kinds)

    def viterbi(self, scores: ArrayLike) -> Decoded:
        """Find the best path through each sequence.

        Args:
            scores: (segments,) the log score of each candidate.

        Returns:
            The indices of the segments on those paths, in order, and the paths' summed log score.

        Raises:
            ImpossibleSequenceError: A sequence has no path.
        """
        order, scores = self._forward, self._check_scores(scores)
        sweep = order.sweep(False, scores)
        chosen = np.empty(len(scores), np.int64)
        count = trace_segments(order.last_entries, sweep.origins, sweep.best_entries, chosen)
        return Decoded(order.segments[chosen[:count][::-1]], float(sweep.log_totals.sum()))

    def log_totals(self, scores: ArrayLike) -> Floats:
        """Run the forward algorithm.

        Args:
            scores: (segments,) the log score of each candidate.

        Returns:
            (sequences,) the log of each sequence's summed path scores.
        """
        return self._forward.sweep(True, self._check_scores(scores)).log_totals

    def posterior(self, scores: ArrayLike) -> SegmentPosterior:
        """Run forward-backward.

        Args:
            scores: (segments,) the log score of each candidate.

        Returns:
            Each segment's probability of being on the path, and each sequence's log total.
        """
        scores = self._check_scores(scores)
        totals, log_posteriors = self._forward.run_forward(scores)
        log_posteriors += self._backward.run_forward(scores)[1]
        log_posteriors += scores
        log_posteriors -= totals[self._starts.searchsorted(self._candidates[0], "right") - 1]
        return SegmentPosterior(totals, np.exp(np.minimum(log_posteriors, 0)))

    def _check_scores(self, scores: ArrayLike) -> Floats:
        return check_score_vector("scores", scores, len(self._candidates[0]))

    @cached_property
    def _forward(self) -> "_SortedSegments":
        return _SortedSegments(self._starts, *self._candidates, self._gaps)

    @cached_property
    def _backward(self) -> "_SortedSegments":
        """The same segments read from right to left, so that a forward sweep gives beta."""
        (begins, ends, kinds, end_kinds), size = self._candidates, self._starts[-1]
        starts, gaps = size - self._starts[::-1], self._gaps.mirror()
        return _SortedSegments(starts, size - 1 - ends, size - 1 - begins, end_kinds, kinds, gaps)


def _check_gaps(gaps: ArrayLike, tails: ArrayLike | None, rates: ArrayLike, overlap: int) -> _Gaps:
    rows = check_log_scores("gaps", gaps, float, 3)
    overlap = check_whole_number("overlap", overlap, 0)
    n_kinds, columns, width = rows.shape
    if n_kinds != columns or not 0 < n_kinds < 1 << 12 or width <= overlap:
        raise InputError(
            f"gaps has shape {rows.shape}, but must be (kinds, kinds, more than overlap)"
        )
    rates = check_log_scores("rates", rates, float, 1)
    check_entries("rates", rates, rates >= 0, "0 or more")
    shape = n_kinds, n_kinds, len(rates)
    tails = np.zeros(shape) if tails is None else check_log_scores("tails", tails, float, 3)
    if tails.shape != shape:
        raise InputError(f"tails has shape {tails.shape}, but must be (kinds, kinds, rates)")
    return _Gaps(rows, tails, rates, overlap)


class _SortedSegments:
    """Segments in the order of a sweep. Sequence `s` spans `starts[s]` to before the next."""

    def __init__(
        self, starts: Ints, begins: Ints, ends: Ints, kinds: Ints, end_kinds: Ints, gaps: _Gaps
    ) -> None:
        n, n_kinds = len(begins), len(gaps.rows)

        def make_keys(positions: Ints, kinds: Ints, boundaries: Ints) -> Ints:
            """Sort keys by position and kind. The sequences' `boundaries` come last."""
            return np.append(positions * n_kinds + kinds, boundaries * n_kinds + n_kinds - 1)

        exits, exit_of = np.unique(make_keys(ends, end_kinds, starts[:-1]), return_inverse=True)
        self._first_exits, self._n_exits = exit_of[n:].copy(), len(exits)
        exit_of[n:] = -1
        keys = make_keys(begins, kinds, starts[1:] - 1)
        self.segments = np.argsort(keys, kind="stable")
        keys, exit_of = keys[self.segments], exit_of[self.segments]
        entries = np.empty_like(self.segments)
        entries[self.segments] = np.arange(len(keys))
        self.entries, self.last_entries = entries[:n], entries[n:]
        self._layout = (
            *gaps,
            (*np.divmod(keys, n_kinds), np.append(0, self.last_entries + 1)),
            (*np.divmod(exits, n_kinds), np.append(self._first_exits, len(exits))),
            exit_of,
        )

    def run_forward(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return each sequence's log total, and that of the paths up to each segment."""
        sweep = self.sweep(True, scores)
        return sweep.log_totals, sweep.entering[self.entries]

    def sweep(self, summing: bool, scores: Floats) -> _SweepResult:
        size, by_tail = len(self.segments), self._layout[1].shape[1:]
        ordered, entering, origins = np.zeros(size), np.empty(size), np.empty(size, np.int64)
        ordered[self.entries] = scores
        leaving, best_entries = np.full(self._n_exits, -np.inf), np.full(self._n_exits, -1)
        leaving[self._first_exits] = 0.0
        far = (np.empty(by_tail), np.empty(by_tail, np.int64))
        sweep_segments(
            summing, *self._layout, ordered, entering, origins, leaving, best_entries, *far
        )
        totals = entering[self.last_entries]
        if not np.isfinite(totals).all():
            sequence = int(np.argmin(np.isfinite(totals)))
            raise ImpossibleSequenceError(f"sequence {sequence} has no path through its segments")
        return _SweepResult(totals, entering, origins, best_entries)
