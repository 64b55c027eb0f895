"""Scored exons on their records, as the segments of the engine's search."""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.spliced.grammar import Gaps
from hmmapps.genome.genes.model.spliced.kernels.kmers import Array
from hmmapps.genome.genes.model.spliced.lengths import RATES
from hmmcore import Segments


class Placed(NamedTuple):
    records: Array
    lefts: Array
    rights: Array
    left_kinds: Array
    right_kinds: Array
    is_reverse: Array
    phases: Array
    """How many bases of its first codon lie before it."""
    scores: Array

    def at(self, chosen: Array) -> "Placed":
        return Placed(*(column[chosen] for column in self))

    def trellis(self, lengths: Array, gaps: Gaps) -> Segments:
        """`lengths` are those of the records."""
        shifts = (np.cumsum(lengths) - lengths)[self.records]
        return Segments(
            lengths,
            self.lefts + shifts,
            self.rights + shifts,
            self.left_kinds,
            gaps.rows,
            end_kinds=self.right_kinds,
            tails=gaps.tails,
            rates=RATES,
        )
