"""The microbial finder's parameters: a prior for any microbe, and a model of one pool of DNA."""

from dataclasses import dataclass

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.scores.coding import GcCodingModel
from hmmapps.genome.genes.model.microbial.scores.proteins import ProteinModel
from hmmapps.genome.genes.model.microbial.scores.start_sites import StartSiteModel
from hmmapps.genome.genes.model.network import Network


@dataclass(frozen=True)
class PriorModel:
    """Parameters fitted once to annotated genomes. Training starts from them and shrinks to them.

    Attributes:
        coding: Hexamer probabilities as a function of domain and GC content.
        proteins: What real proteins look like.
        start_sites: For each domain, the model of start codons and ribosome-binding sites.
        distances: Probabilities of intergenic distances, shape (2, 2, N_DISTANCES).
        correction: Adds to each candidate's score, given `describe_candidates`.
        confidence: Gives the log odds that an ORF is a gene, given `describe_orfs`.
        rna_kmers: A Bloom filter of the k-mers of ribosomal and transfer RNA that microbes share.
        eukaryote: Gives the log odds that DNA is a eukaryote's, given `describe_records`.
    """

    coding: GcCodingModel
    proteins: ProteinModel
    start_sites: tuple[StartSiteModel, ...]
    distances: Array
    correction: Network
    confidence: Network
    rna_kmers: Array
    eukaryote: Network


@dataclass(frozen=True)
class MicrobialModel:
    """A model of one species' genes without introns.

    Attributes:
        code: The genetic code, as the number of an NCBI translation table.
        coding: Hexamer log odds for each fold, shape (N_FOLDS, N_CODONS, N_CODONS).
        start_sites: The model of start codons and ribosome-binding sites.
        distances: Probabilities of intergenic distances, by the strands of the two genes:
            shape (2, 2, N_DISTANCES).
        n_genes: The size of the training set.
        coding_density: The fraction of the DNA that those genes cover.
    """

    code: int
    coding: Array
    start_sites: StartSiteModel
    distances: Array
    n_genes: int
    coding_density: float
