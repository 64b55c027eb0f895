"""What the finder of spliced genes knows about a species."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from hmmapps.genome.genes.model.spliced.grammar import Gaps, gaps_of
from hmmapps.genome.genes.model.spliced.kernels.kmers import Array
from hmmapps.genome.genes.model.spliced.lengths import GapLengths

CODE = 1
"""NCBI's number for the standard genetic code."""


@dataclass(frozen=True)
class SplicedModel:
    """A model of one species' genes with introns."""

    signals: Array
    """A table each for starts, acceptors, donors and stops."""
    content: Array
    exon_lengths: Array
    """For single, first, last and inner exons."""
    introns: GapLengths
    intergenic: GapLengths
    weights: Array
    """Of the columns of `evidence`."""
    n_genes: int
    """How many it learnt from."""
    code: ClassVar[int] = CODE

    @cached_property
    def gaps(self) -> Gaps:
        return gaps_of(self.introns, self.intergenic)
