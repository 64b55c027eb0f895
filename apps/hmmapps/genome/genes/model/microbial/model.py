"""What the finder knows: about bacteria at large, and about one genome."""

from dataclasses import dataclass

from hmmapps.genome.genes.model.microbial.coding import TypicalCoding
from hmmapps.genome.genes.model.microbial.kernels.orfs import Array
from hmmapps.genome.genes.model.microbial.sites import Sites


@dataclass(frozen=True)
class Typical:
    """Fitted once to annotated genomes. Training starts from it, and falls back on it."""

    coding: TypicalCoding
    sites: Sites
    gaps: Array
    judgement: Array
    """The weights of `confidence.evidence`."""


@dataclass(frozen=True)
class GeneModel:
    """A model of one species' genes without introns."""

    code: int
    """NCBI's number for the genetic code."""
    coding: Array
    """Log odds for each pair of codons, by fold."""
    sites: Sites
    gaps: Array
    n_genes: int
    coding_share: float
    """How many genes it learnt from, and how much of the DNA they cover."""
    typical: Typical
