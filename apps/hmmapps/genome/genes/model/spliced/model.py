"""The parameters of the finder of genes with introns."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.spliced.scores.lengths import LengthDistribution
from hmmapps.genome.genes.model.spliced.transitions import ExonTransitions, build_transitions

STANDARD_CODE = 1
"""The standard genetic code, as the number of its NCBI translation table."""


@dataclass(frozen=True)
class SplicedModel:
    """A model of one species' genes with introns.

    Attributes:
        signals: A position weight matrix over 4-mers each for starts, splice acceptors, splice
            donors and stops: shape (4, 160, 257).
        content: Hexamer scores by codon position, shape (3, 4097, 4).
        exon_lengths: Log densities of the lengths of single, initial, terminal and internal
            exons, at each of `LOG_LENGTHS`.
        introns: The distribution of intron lengths.
        intergenic: The distribution of intergenic distances.
        weights: The weight of each of `compute_exon_features`.
        n_genes: The size of the training set.
        code: The genetic code, which is always the standard one.
    """

    signals: Array
    content: Array
    exon_lengths: Array
    introns: LengthDistribution
    intergenic: LengthDistribution
    weights: Array
    n_genes: int
    code: ClassVar[int] = STANDARD_CODE

    @cached_property
    def transitions(self) -> ExonTransitions:
        return build_transitions(self.introns, self.intergenic)
