"""Generalised HMMs: paths of scored segments, with a distribution for the gaps between them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints, require, whole_number
from hmmcore.errors import ImpossibleSequenceError, InputError
from hmmcore.inference.results import Decoded
from hmmcore.kernels.segments import sweep_segments, trace_segments
from hmmcore.validation import log_scores, sized_scores, whole_numbers

_LONGEST = 1 << 44


class SegmentPosterior(NamedTuple):
    """The probabilities of segments."""

    log_totals: Floats
    """For each sequence, the log of its paths' summed scores."""
    segments: Floats
    """The probability that each segment is on the path."""


class _Gaps(NamedTuple):
    rows: Floats
    tails: Floats
    rates: Floats
    overlap: int

    def mirrored(self) -> "_Gaps":
        rows, tails = (part.swapaxes(0, 1).copy() for part in (self.rows, self.tails))
        return self._replace(rows=rows, tails=tails)


class _Sweep(NamedTuple):
    log_totals: Floats
    entering: Floats
    origins: Ints
    winners: Ints


class Segments:
    """A search over paths of whole segments.

    Candidate segments from `begins` up to `ends`, in sequences of `lengths` laid end to end.

    A path is a series of segments, perhaps none. It scores the sum of their log scores, which each
    search is given, and `gaps[a, b, overlap + g]` for each gap of `g` steps from a segment of kind
    `a` to one of kind `b`. The last score of a row also holds for all longer gaps, and the last
    kind is the sequence's boundary. A gap may be negative, down to `-overlap`, so each segment must
    be longer than `overlap`.

    With `end_kinds`, a segment is of one kind to the gap before it and of another to the gap after.
    With `tails` and `rates`, a gap that is `d` steps past its row's last entry takes any one tail
    `k`, which adds `tails[a, b, k] - rates[k] * d`. Each choice is a path of its own.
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
        self._gaps = _checked_gaps(gaps, tails, rates, overlap)
        n_kinds = len(self._gaps.rows)
        bounds = np.append(0, np.cumsum(whole_numbers("lengths", lengths, 0, _LONGEST), dtype=int))
        if bounds[-1] > _LONGEST:
            raise InputError(f"lengths add up to more than {_LONGEST}")
        begins = whole_numbers("begins", begins, 0, bounds[-1] - 1).astype(np.int64)
        ends = whole_numbers("ends", ends, 1, bounds[-1]).astype(np.int64)
        kinds = whole_numbers("kinds", kinds, 0, n_kinds - 2).astype(np.int16)
        end_kinds = kinds if end_kinds is None else end_kinds
        end_kinds = whole_numbers("end_kinds", end_kinds, 0, n_kinds - 2).astype(np.int16)
        if not len(begins) == len(ends) == len(kinds) == len(end_kinds):
            raise InputError("begins, ends and kinds must have an entry for each segment")
        sequences = bounds.searchsorted(begins, "right") - 1
        require("ends", ends, ends - begins > overlap, f"more than {overlap} after its begin")
        require("ends", ends, ends <= bounds[sequences + 1], "in the sequence of its begin")
        # A step between sequences keeps the end of one apart from the start of the next.
        self._starts = bounds + np.arange(len(bounds))
        self._given = (begins + sequences, ends + sequences, kinds, end_kinds)

    def viterbi(self, scores: ArrayLike) -> Decoded:
        """The numbers of the segments on the best paths, in order, and those paths' score."""
        order, scores = self._forward, self._checked(scores)
        sweep = order.sweep(False, scores)
        chosen = np.empty(len(scores), np.int64)
        count = trace_segments(order.last_entries, sweep.origins, sweep.winners, chosen)
        return Decoded(order.segments[chosen[:count][::-1]], float(sweep.log_totals.sum()))

    def log_totals(self, scores: ArrayLike) -> Floats:
        """For each sequence, the log of its paths' summed scores."""
        return self._forward.sweep(True, self._checked(scores)).log_totals

    def posterior(self, scores: ArrayLike) -> SegmentPosterior:
        scores = self._checked(scores)
        totals, shares = self._forward.summed(scores)
        shares += self._backward.summed(scores)[1]
        shares += scores
        shares -= totals[self._starts.searchsorted(self._given[0], "right") - 1]
        return SegmentPosterior(totals, np.exp(np.minimum(shares, 0)))

    def _checked(self, scores: ArrayLike) -> Floats:
        return sized_scores("scores", scores, len(self._given[0]))

    @cached_property
    def _forward(self) -> "_Order":
        return _Order(self._starts, *self._given, self._gaps)

    @cached_property
    def _backward(self) -> "_Order":
        """The same trellis in a mirror."""
        (begins, ends, kinds, end_kinds), size = self._given, self._starts[-1]
        starts, gaps = size - self._starts[::-1], self._gaps.mirrored()
        return _Order(starts, size - 1 - ends, size - 1 - begins, end_kinds, kinds, gaps)


def _checked_gaps(
    gaps: ArrayLike, tails: ArrayLike | None, rates: ArrayLike, overlap: int
) -> _Gaps:
    rows, overlap = log_scores("gaps", gaps, float, 3), whole_number("overlap", overlap, 0)
    n_kinds, columns, width = rows.shape
    if n_kinds != columns or not 0 < n_kinds < 1 << 12 or width <= overlap:
        raise InputError(
            f"gaps has shape {rows.shape}, but must be (kinds, kinds, more than overlap)"
        )
    rates = log_scores("rates", rates, float, 1)
    require("rates", rates, rates >= 0, "0 or more")
    shape = n_kinds, n_kinds, len(rates)
    tails = np.zeros(shape) if tails is None else log_scores("tails", tails, float, 3)
    if tails.shape != shape:
        raise InputError(f"tails has shape {tails.shape}, but must be (kinds, kinds, rates)")
    return _Gaps(rows, tails, rates, overlap)


class _Order:
    """Segments in the order of a sweep. Sequence `s` runs from `starts[s]` to before the next."""

    def __init__(
        self, starts: Ints, begins: Ints, ends: Ints, kinds: Ints, end_kinds: Ints, gaps: _Gaps
    ) -> None:
        n, n_kinds = len(begins), len(gaps.rows)

        def keys_of(places: Ints, kinds: Ints, edges: Ints) -> Ints:
            """The sequences' `edges` come last, with the boundary's kind."""
            return np.append(places * n_kinds + kinds, edges * n_kinds + n_kinds - 1)

        exits, exit_of = np.unique(keys_of(ends, end_kinds, starts[:-1]), return_inverse=True)
        self._first_exits, self._n_exits = exit_of[n:].copy(), len(exits)
        exit_of[n:] = -1
        keys = keys_of(begins, kinds, starts[1:] - 1)
        self.segments = np.argsort(keys, kind="stable")
        keys, exit_of = keys[self.segments], exit_of[self.segments]
        entries = np.empty_like(self.segments)
        entries[self.segments] = np.arange(len(keys))
        self.entries, self.last_entries = entries[:n], entries[n:]
        self._shape = (
            *gaps,
            (*np.divmod(keys, n_kinds), np.append(0, self.last_entries + 1)),
            (*np.divmod(exits, n_kinds), np.append(self._first_exits, len(exits))),
            exit_of,
        )

    def summed(self, scores: Floats) -> tuple[Floats, Floats]:
        """Each sequence's log total, and that of the paths up to each segment."""
        sweep = self.sweep(True, scores)
        return sweep.log_totals, sweep.entering[self.entries]

    def sweep(self, summing: bool, scores: Floats) -> _Sweep:
        size, by_tail = len(self.segments), self._shape[1].shape[1:]
        ordered, entering, origins = np.zeros(size), np.empty(size), np.empty(size, np.int64)
        ordered[self.entries] = scores
        leaving, winners = np.full(self._n_exits, -np.inf), np.full(self._n_exits, -1)
        leaving[self._first_exits] = 0.0
        far = (np.empty(by_tail), np.empty(by_tail, np.int64))
        sweep_segments(summing, *self._shape, ordered, entering, origins, leaving, winners, *far)
        totals = entering[self.last_entries]
        if not np.isfinite(totals).all():
            sequence = int(np.argmin(np.isfinite(totals)))
            raise ImpossibleSequenceError(f"sequence {sequence} has no path through its segments")
        return _Sweep(totals, entering, origins, winners)
