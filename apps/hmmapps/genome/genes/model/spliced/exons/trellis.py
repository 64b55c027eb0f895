"""Scored exons in record coordinates, as the segments of the generalised HMM."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.spliced.scores.lengths import TAIL_RATES
from hmmapps.genome.genes.model.spliced.scores.transitions import ExonTransitions
from hmmcore import Segments


class ScoredExons(NamedTuple):
    """Candidate exons. Each array has shape (exons,).

    Attributes:
        records: The index of the exon's record.
        lefts: Its left end there.
        rights: The position after its right end.
        left_kinds: The kind of its left end, as `transitions` defines them.
        right_kinds: The kind of its right end.
        is_reverse: Whether it is on the reverse strand.
        phases: How many bases of its first codon lie before it.
        scores: Its weighted sum of features.
    """

    records: Array
    lefts: Array
    rights: Array
    left_kinds: Array
    right_kinds: Array
    is_reverse: Array
    phases: Array
    scores: Array

    def select(self, chosen: Array) -> "ScoredExons":
        return ScoredExons(*(column[chosen] for column in self))

    def build_trellis(self, lengths: Array, transitions: ExonTransitions) -> Segments:
        """Make them the segments of a generalised HMM, on records of these `lengths`."""
        shifts = (np.cumsum(lengths) - lengths)[self.records]
        return Segments(
            lengths,
            self.lefts + shifts,
            self.rights + shifts,
            self.left_kinds,
            transitions.rows,
            end_kinds=self.right_kinds,
            tails=transitions.tails,
            rates=TAIL_RATES,
        )


def join_exons(parts: Iterable[ScoredExons]) -> ScoredExons:
    return ScoredExons(*map(np.concatenate, zip(*parts, strict=True)))
