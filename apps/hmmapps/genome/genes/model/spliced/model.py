"""The parameters of the finder of genes with introns."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.data.genetic_codes import STOP_CODONS
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.network import Network
from hmmapps.genome.genes.model.spliced.scores.composition import COMPOSITION_SHAPE
from hmmapps.genome.genes.model.spliced.scores.content import GC_EXCESS
from hmmapps.genome.genes.model.spliced.scores.context import CONTEXT_SHAPE
from hmmapps.genome.genes.model.spliced.scores.lengths import LengthDistribution
from hmmapps.genome.genes.model.spliced.scores.transitions import ExonTransitions, build_transitions

STANDARD_CODE = 1
"""The standard genetic code, as the number of its NCBI translation table."""
CALIBRATION_SHAPE = 3, 5


class Rescorer(NamedTuple):
    """The second pass. The earliest saved models have no networks.

    Attributes:
        correction: Adds to a likely exon's score, given `describe_surroundings`.
        hints: Adds to it too, given `describe_hints`.
        island_weight: The score of each CpG island that begins within an intron.
    """

    correction: Network | None = None
    hints: Network | None = None
    island_weight: float = 0.0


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
        code: The genetic code, as the number of an NCBI translation table.
        context: Hexamer scores of the DNA around exons, shape (4097, 8).
        repeats: The sorted 16-mers of the species' transposons.
        has_islands: Whether the species has CpG islands, as vertebrates have.
        composition: The counts of each base after each three in its DNA, shape (64, 4).
        rescorer: The networks of the second pass.
        calibration: Logistic weights that turn the posteriors of genes, starts and exons into
            confidences, shape (3, 5).
    """

    signals: Array
    content: Array
    exon_lengths: Array
    introns: LengthDistribution
    intergenic: LengthDistribution
    weights: Array
    n_genes: int
    code: int = STANDARD_CODE
    context: Array = field(default_factory=lambda: np.zeros(CONTEXT_SHAPE, np.int16))
    repeats: Array = field(default_factory=lambda: np.zeros(0, np.uint32))
    has_islands: bool = False
    composition: Array = field(default_factory=lambda: np.zeros(COMPOSITION_SHAPE))
    rescorer: Rescorer = field(default_factory=Rescorer)
    calibration: Array = field(default_factory=lambda: np.eye(CALIBRATION_SHAPE[1])[[0, 0, 0]])

    @cached_property
    def transitions(self) -> ExonTransitions:
        return build_transitions(self.introns, self.intergenic, self.code)

    @property
    def stop_codons(self) -> set[int]:
        return set(STOP_CODONS[self.code])

    def with_code(self, code: int | None) -> "SplicedModel":
        """Return the model under another genetic code. A former stop then scores as neutral."""
        if code is None or code == self.code:
            return self
        content, freed = self.content.copy(), list(self.stop_codons - set(STOP_CODONS[code]))
        content[2, np.isin(np.arange(content.shape[1]) % 64, freed), :GC_EXCESS] = 0
        return replace(self, code=code, content=content)
