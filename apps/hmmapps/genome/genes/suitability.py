"""Whether DNA has introns, though it is as rich in genes as a prokaryote's can be."""

from itertools import pairwise

from hmmapps import BadInputError, warn
from hmmapps.genome.genes import adapter
from hmmapps.genome.genes.finder import FOR_EUKARYOTES, LEAST_CODING, sample_of
from hmmapps.genome.genes.spliced.calling import spliced_genes
from hmmapps.genome.genes.spliced.model import SplicedModel
from hmmapps.genome.records import Record

_SURELY_DENSE, _FEWEST_BASES = 0.8, 2_000
# In stretches of five bacteria, the fly model was sure of one intron in 25 kb at most.
_SURE, _FEWEST_INTRONS, _BASES_AN_INTRON = 0.9, 2, 10_000
_PIECE = 20_000


def check_no_introns(records: list[Record], coding_share: float) -> None:
    """`coding_share` is how much of the DNA the genes without introns cover."""
    if coding_share >= _SURELY_DENSE:
        return
    sample = sample_of(records, _PIECE)
    n_bases = len(sample[0].letters) - sample[0].letters.count(b"N")
    if n_bases < _FEWEST_BASES:
        return
    fly = adapter.load("fly")
    assert isinstance(fly, SplicedModel)
    n_introns = sum(
        min(pair) > _SURE
        for gene in spliced_genes(fly, sample, _SURE)
        for pair in pairwise(gene.exon_confidences)
    )
    if n_introns >= max(_FEWEST_INTRONS, n_bases / _BASES_AN_INTRON):
        raise BadInputError(
            f"this DNA seems to have introns, {n_introns:,} in {n_bases:,} bases, so it is "
            f"unlikely to be a prokaryote's; {FOR_EUKARYOTES}; --force goes on anyway"
        )
    if coding_share < LEAST_CODING:
        warn(f"genes without introns cover only {coding_share:.0%} of this DNA; {FOR_EUKARYOTES}")
