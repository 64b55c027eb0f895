"""Second-order search when each step has only a few candidates among many labels."""

import copy
import heapq
import math
from collections.abc import Iterator
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints, Pointers, largest, whole_number
from hmmcore.errors import ImpossibleSequenceError, InputError
from hmmcore.inference.results import Decoded
from hmmcore.kernels import lattice as kernels
from hmmcore.validation import checked_beam, log_scores, sized_scores, sizes_of, whole_numbers

_NO_SCORES = np.zeros(0)


class SecondOrder:
    """Log scores of a label given the two before it: `table[rows[a, b], c]`.

    With L labels, `rows` is (L + 1, L + 1) and `table` has L + 1 columns: label L is the boundary,
    which stands twice before a sequence and once after it. Contexts may share a row, so backing
    off costs no memory. A float32 or float64 `table` is not copied, and may be learnt in place.
    """

    def __init__(self, rows: ArrayLike, table: ArrayLike) -> None:
        given = np.asarray(table)
        self.table = log_scores(
            "table", given, np.float32 if given.dtype == np.float32 else float, 2
        )
        self._rows = whole_numbers("rows", rows, 0, len(self.table) - 1, 2).astype(np.int32)
        self.n_labels = self.table.shape[1] - 1
        if self._rows.shape != (self.n_labels + 1,) * 2 or self.n_labels < 1:
            raise InputError(f"rows has shape {self._rows.shape}, but table {self.table.shape}")
        self.moves = (self._rows, self.table.view())

    @property
    def rows(self) -> Pointers:
        return self._rows.copy()


class Posterior(NamedTuple):
    """The probabilities of a lattice's candidates and pairs."""

    log_totals: Floats
    """For each sequence, the log of its paths' summed scores: the likelihood, in a true HMM."""
    candidates: Floats
    pairs: Floats
    cells: Ints
    """If asked for: flat positions in the chain's table, which repeat, one for each use."""
    cell_counts: Floats
    """The probability of each of those uses."""


class Lattice:
    """A second-order search over a few candidates a step.

    Sequences of `lengths` steps, in which step `t` has `counts[t]` candidates.

    `labels` and the log `scores` list the candidates of all steps in order. `pair_scores` may add a
    score for each candidate of a step with each of the step before (or with the boundary), in the
    order of step, earlier candidate, later candidate.

    Searches are exact unless given a `beam`, which drops what falls that far behind a step's best.

    `check=False` saves some microseconds, for arrays that are sure to be right: contiguous, with
    int64 sizes, int32 labels and float64 scores. Wrong ones may then crash the process.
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
        given: tuple[Any, ...] = lengths, counts, labels
        lengths, counts, labels = _checked(chain, *given) if check else given
        self.chain = chain
        self.labels: Pointers = labels
        self.bounds = np.empty(len(lengths) + 1, np.int64)
        self.offsets = np.empty(len(counts) + 1, np.int64)
        self.pair_offsets = np.empty(len(counts) + 1, np.int64)
        self._shape = (self.bounds, self.offsets, self.pair_offsets, self.labels)
        kernels.lay_out(lengths, counts, self._shape)
        if check:
            scores = sized_scores("scores", scores, len(labels))
            if pair_scores is not None:
                pair_scores = sized_scores("pair_scores", pair_scores, self.pair_offsets[-1])
        self.scores: Any = scores
        self.pair_scores: Any = _NO_SCORES if pair_scores is None else pair_scores

    def restricted(self, allowed: ArrayLike) -> "Lattice":
        """The same lattice, in which only the candidates that are `allowed` are possible."""
        if np.shape(allowed) != self.scores.shape:
            raise InputError(
                f"allowed has shape {np.shape(allowed)}, but scores {self.scores.shape}"
            )
        lattice = copy.copy(self)
        lattice.scores = np.where(allowed, self.scores, -np.inf)
        return lattice

    def viterbi(self, beam: float | None = None) -> Decoded:
        """The best label of every step, packed, and the summed score of those paths."""
        forward, _, total = self._sweep(False, beam)
        path = np.empty(len(self.offsets) - 1, np.int32)
        kernels.trace_pairs(self._shape, self.chain.moves, forward, path)
        return Decoded(path, total)

    def posterior(self, beam: float | None = None, cells: bool = False) -> Posterior:
        """The probability of each candidate and pair, in the order of their scores."""
        forward, totals, _ = self._sweep(True, beam)
        counts, room = self.offsets[1:] - self.offsets[:-1], 0
        if cells:  # Enough for every triple, also where the step before is another sequence's.
            pair_counts = self.pair_offsets[1:] - self.pair_offsets[:-1]
            room = int(pair_counts[:-1] @ counts[1:]) + 2 * len(forward)
        widest = int(largest(counts)) if len(counts) else 1
        found = (np.zeros(len(self.labels)), np.zeros(len(forward)))
        uses, odds = (np.empty(room, np.int64), np.empty(room)), np.empty(widest)
        used = kernels.share_out(
            self._shape, self.chain.moves, forward, totals, *found, *uses, odds
        )
        return Posterior(totals, *found, uses[0][:used], uses[1][:used])

    def n_best(self, k: int, beam: float | None = None) -> list[list[Decoded]]:
        """For each sequence its `k` best paths, best first; fewer if fewer are possible."""
        k, (forward, _, _) = whole_number("k", k, 1), self._sweep(False, beam)
        spans = zip(self.bounds[:-1].tolist(), self.bounds[1:].tolist(), strict=True)
        return [list(islice(self._ranked(forward, *span), k)) for span in spans]

    def _sweep(self, summing: bool, beam: float | None) -> tuple[Floats, Floats, float]:
        forward, totals = np.empty(self.pair_offsets[-1]), np.empty(len(self.bounds) - 1)
        given = (self._shape, self.chain.moves, self.scores, self.pair_scores)
        total = kernels.sweep_pairs(
            summing, *given, math.inf if beam is None else checked_beam(beam), forward, totals
        )
        if not math.isfinite(total):
            if beam is not None:  # The beam may have dropped the only paths that go on.
                return self._sweep(summing, None)
            sequence = int(np.argmin(np.isfinite(totals)))
            raise ImpossibleSequenceError(f"sequence {sequence} has no path through its candidates")
        return forward, totals, total

    def _ranked(self, forward: Floats, begin: int, end: int) -> Iterator[Decoded]:
        """Paths from best to worst, built from the end.

        The forward scores say exactly how good an ending can become, so each path is completed
        greedily, and the choices that it passed over wait in a heap.
        """
        rows, table = self.chain.moves
        boundary, order = [self.chain.n_labels], count()
        spans = (self.labels[self.offsets[t] : self.offsets[t + 1]] for t in range(begin, end))
        labels = [boundary, boundary, *(span.tolist() for span in spans), boundary]

        def origins(place: int, b: int, c: int) -> list[float]:
            """For each candidate two before `place`, the best score up to the move to `c`."""
            first, width = self.pair_offsets[begin + place - 3] + b, len(labels[place - 1])
            middle, label = labels[place - 1][b], labels[place][c]
            return [
                forward[first + a * width] + table[rows[oldest, middle], label]
                for a, oldest in enumerate(labels[place - 2])
            ]

        if begin == end:
            yield Decoded(np.zeros(0, np.int32), 0.0)
            return
        last = len(labels) - 1
        heap: list[tuple[Any, ...]] = [
            (-max(origins(last, b, 0)), next(order), last, b, 0, None)
            for b in range(len(labels[-2]))
        ]
        heapq.heapify(heap)
        while heap and heap[0][0] < math.inf:
            cost, _, top, b, c, tail = heapq.heappop(heap)
            for place in range(top, 2, -1):
                tail, scores = (labels[place - 1][b], tail), origins(place, b, c)
                best = scores.index(max(scores))
                for a, score in enumerate(scores):
                    if a != best and score > -math.inf:
                        heapq.heappush(
                            heap, (cost + scores[best] - score, next(order), place - 1, a, b, tail)
                        )
                b, c = best, b
            path = []
            while tail is not None:
                label, tail = tail
                path.append(label)
            yield Decoded(np.array(path, np.int32), -float(cost))


def _checked(
    chain: SecondOrder, lengths: ArrayLike, counts: ArrayLike, labels: ArrayLike
) -> tuple[Ints, Ints, Pointers]:
    labels = whole_numbers("labels", labels, 0, chain.n_labels - 1).astype(np.int32)
    counts = sizes_of("counts", counts, 1, len(labels), "labels")
    return sizes_of("lengths", lengths, 0, len(counts), "counts"), counts, labels
