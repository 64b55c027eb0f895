"""Second-order search when each step has only a few candidates among many labels."""

import copy
import heapq
import math
from collections.abc import Iterator
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints, Pointers, fast_max
from hmmcore.errors import ImpossibleSequenceError, InputError
from hmmcore.inference.results import Decoded
from hmmcore.kernels import lattice as kernels
from hmmcore.validation import (
    check_beam,
    check_log_scores,
    check_score_vector,
    check_sizes,
    check_whole_number,
    check_whole_numbers,
)

_NO_SCORES = np.zeros(0)


class SecondOrder:
    """Second-order transition scores: label `c` after `a` and `b` scores `table[rows[a, b], c]`.

    With L labels, label L is the boundary, which stands twice before a sequence and once after it.

    Args:
        rows: (L + 1, L + 1) integers: the row of `table` for each context of two labels. Contexts
            may share a row, so backing off costs no memory.
        table: (contexts, L + 1) log scores. A float32 or float64 array is not copied, and may be
            learnt in place.

    Attributes:
        table: The log scores.
        n_labels: L, the number of labels without the boundary.
    """

    def __init__(self, rows: ArrayLike, table: ArrayLike) -> None:
        scores = np.asarray(table)
        dtype = np.float32 if scores.dtype == np.float32 else float
        self.table = check_log_scores("table", scores, dtype, 2)
        self._rows = check_whole_numbers("rows", rows, 0, len(self.table) - 1, 2).astype(np.int32)
        self.n_labels = self.table.shape[1] - 1
        if self._rows.shape != (self.n_labels + 1,) * 2 or self.n_labels < 1:
            raise InputError(f"rows has shape {self._rows.shape}, but table {self.table.shape}")
        self.arrays = (self._rows, self.table.view())

    @property
    def rows(self) -> Pointers:
        """A copy of the (L + 1, L + 1) row numbers."""
        return self._rows.copy()


class Posterior(NamedTuple):
    """The posterior probabilities of a lattice's candidates and pairs.

    Attributes:
        log_totals: (sequences,) the log of each sequence's summed path scores, which in a true
            HMM is its log-likelihood.
        candidates: (candidates,) the probability of each candidate, in the order of `scores`.
        pairs: (pairs,) the probability of each pair, in the order of `pair_scores`.
        cells: (uses,) flat indices into the chain's table, one for each possible use of an entry,
            so they repeat. It is empty unless asked for.
        cell_counts: (uses,) the probability of each use. Summed by cell, these are the expected
            transition counts.
    """

    log_totals: Floats
    candidates: Floats
    pairs: Floats
    cells: Ints
    cell_counts: Floats


class Lattice:
    """A second-order trellis with a few candidate labels at each step, as in tagging.

    Searches are exact unless they are given a `beam`. Scores are logarithms, and need not be
    those of probabilities.

    Args:
        chain: The transition scores.
        lengths: (sequences,) the number of steps in each sequence.
        counts: (steps,) the number of candidates at each step.
        labels: (candidates,) the label of each candidate, step after step.
        scores: (candidates,) the log emission score of each candidate.
        pair_scores: (pairs,) a further log score for each candidate of a step with each of the
            step before (or with the boundary), ordered by step, earlier candidate and later
            candidate.
        check: False saves some microseconds, for arrays that are sure to be right: contiguous,
            with int64 sizes, int32 labels and float64 scores. Wrong ones may crash the process.

    Attributes:
        bounds: (sequences + 1,) the first step of each sequence, and then the number of steps.
        offsets: (steps + 1,) likewise, the first candidate of each step.
        pair_offsets: (steps + 1,) likewise, the first pair of each step.
    """

    def __init__(
        self,
        chain: SecondOrder,
        lengths: ArrayLike,
        counts: ArrayLike,
        labels: ArrayLike,
        scores: ArrayLike,
        pair_scores: ArrayLike | None = None,
        *,
        check: bool = True,
    ) -> None:
        args: tuple[Any, ...] = lengths, counts, labels
        lengths, counts, labels = _check_candidates(chain, *args) if check else args
        self.chain = chain
        self.labels: Pointers = labels
        self.bounds = np.empty(len(lengths) + 1, np.int64)
        self.offsets = np.empty(len(counts) + 1, np.int64)
        self.pair_offsets = np.empty(len(counts) + 1, np.int64)
        self._layout = (self.bounds, self.offsets, self.pair_offsets, self.labels)
        kernels.lay_out(lengths, counts, self._layout)
        if check:
            scores = check_score_vector("scores", scores, len(labels))
            if pair_scores is not None:
                pair_scores = check_score_vector("pair_scores", pair_scores, self.pair_offsets[-1])
        self.scores: Floats = scores  # type: ignore[assignment]
        self.pair_scores: Floats = _NO_SCORES
        if pair_scores is not None:
            self.pair_scores = pair_scores  # type: ignore[assignment]

    def restricted(self, allowed: ArrayLike) -> "Lattice":
        """Rule out some candidates, to learn from labels or to pin them.

        Args:
            allowed: (candidates,) booleans, true for those that stay possible.

        Returns:
            A copy of the lattice in which the other candidates score -inf.
        """
        if np.shape(allowed) != self.scores.shape:
            raise InputError(
                f"allowed has shape {np.shape(allowed)}, but scores {self.scores.shape}"
            )
        lattice = copy.copy(self)
        lattice.scores = np.where(allowed, self.scores, -np.inf)
        return lattice

    def viterbi(self, beam: float | None = None) -> Decoded:
        """Find the best path through each sequence.

        Args:
            beam: Drop paths whose log score falls this far behind a step's best. If that leaves a
                sequence without a path, the search is repeated without a beam.

        Returns:
            The (steps,) labels of the paths, laid end to end, and their summed log score.

        Raises:
            ImpossibleSequenceError: A sequence has no path.
        """
        forward, _, total = self._sweep(False, beam)
        path = np.empty(len(self.offsets) - 1, np.int32)
        kernels.trace_pairs(self._layout, self.chain.arrays, forward, path)
        return Decoded(path, total)

    def posterior(self, beam: float | None = None, cells: bool = False) -> Posterior:
        """Run forward-backward.

        Args:
            beam: As in `viterbi`.
            cells: Whether to list the expected uses of the chain's table too, for learning it.

        Returns:
            The probability of each candidate and each pair.
        """
        forward, totals, _ = self._sweep(True, beam)
        counts, capacity = self.offsets[1:] - self.offsets[:-1], 0
        if cells:  # Enough for every triple, also where the step before is another sequence's.
            pair_counts = self.pair_offsets[1:] - self.pair_offsets[:-1]
            capacity = int(pair_counts[:-1] @ counts[1:]) + 2 * len(forward)
        widest = int(fast_max(counts)) if len(counts) else 1
        found = (np.zeros(len(self.labels)), np.zeros(len(forward)))
        uses, buffer = (np.empty(capacity, np.int64), np.empty(capacity)), np.empty(widest)
        used = kernels.smooth_pairs(
            self._layout, self.chain.arrays, forward, totals, *found, *uses, buffer
        )
        return Posterior(totals, *found, uses[0][:used], uses[1][:used])

    def n_best(self, k: int, beam: float | None = None) -> list[list[Decoded]]:
        """Find the `k` best paths through each sequence.

        Args:
            k: The number of paths.
            beam: As in `viterbi`.

        Returns:
            For each sequence its paths, best first; fewer than `k` if fewer are possible.
        """
        k, (forward, _, _) = check_whole_number("k", k, 1), self._sweep(False, beam)
        spans = zip(self.bounds[:-1].tolist(), self.bounds[1:].tolist(), strict=True)
        return [list(islice(self._rank_paths(forward, *span), k)) for span in spans]

    def _sweep(self, summing: bool, beam: float | None) -> tuple[Floats, Floats, float]:
        forward, totals = np.empty(self.pair_offsets[-1]), np.empty(len(self.bounds) - 1)
        args = (self._layout, self.chain.arrays, self.scores, self.pair_scores)
        total = kernels.sweep_pairs(
            summing, *args, math.inf if beam is None else check_beam(beam), forward, totals
        )
        if not math.isfinite(total):
            if beam is not None:  # The beam may have dropped the only paths that go on.
                return self._sweep(summing, None)
            sequence = int(np.argmin(np.isfinite(totals)))
            raise ImpossibleSequenceError(f"sequence {sequence} has no path through its candidates")
        return forward, totals, total

    def _rank_paths(self, forward: Floats, begin: int, end: int) -> Iterator[Decoded]:
        """Yield one sequence's paths from best to worst, by A* search from its end.

        The Viterbi scores say exactly how good a suffix can become, so each path is completed
        greedily, and the choices that it passed over wait in a heap.
        """
        rows, table = self.chain.arrays
        boundary, order = [self.chain.n_labels], count()
        spans = (self.labels[self.offsets[t] : self.offsets[t + 1]] for t in range(begin, end))
        labels = [boundary, boundary, *(span.tolist() for span in spans), boundary]

        def score_predecessors(position: int, b: int, c: int) -> list[float]:
            """For each candidate two before `position`, the best score through `b` to `c`."""
            first, width = self.pair_offsets[begin + position - 3] + b, len(labels[position - 1])
            middle, label = labels[position - 1][b], labels[position][c]
            return [
                forward[first + a * width] + table[rows[oldest, middle], label]
                for a, oldest in enumerate(labels[position - 2])
            ]

        if begin == end:
            yield Decoded(np.zeros(0, np.int32), 0.0)
            return
        last = len(labels) - 1
        heap: list[tuple[Any, ...]] = [
            (-max(score_predecessors(last, b, 0)), next(order), last, b, 0, None)
            for b in range(len(labels[-2]))
        ]
        heapq.heapify(heap)
        while heap and heap[0][0] < math.inf:
            cost, _, top, b, c, tail = heapq.heappop(heap)
            for position in range(top, 2, -1):
                tail, scores = (labels[position - 1][b], tail), score_predecessors(position, b, c)
                best = scores.index(max(scores))
                for a, score in enumerate(scores):
                    if a != best and score > -math.inf:
                        heapq.heappush(
                            heap,
                            (cost + scores[best] - score, next(order), position - 1, a, b, tail),
                        )
                b, c = best, b
            path = []
            while tail is not None:
                label, tail = tail
                path.append(label)
            yield Decoded(np.array(path, np.int32), -float(cost))


def _check_candidates(
    chain: SecondOrder, lengths: ArrayLike, counts: ArrayLike, labels: ArrayLike
) -> tuple[Ints, Ints, Pointers]:
    labels = check_whole_numbers("labels", labels, 0, chain.n_labels - 1).astype(np.int32)
    counts = check_sizes("counts", counts, 1, len(labels), "labels")
    return check_sizes("lengths", lengths, 0, len(counts), "counts"), counts, labels
