"""Whether DNA is of the kind that its model is for: with introns, or without."""

from collections.abc import Iterable
from itertools import pairwise

from hmmapps import BadInputError, warn
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.app import adapter
from hmmapps.genome.genes.formats.gene import Gene
from hmmapps.genome.genes.model.microbial.finder import (
    FOR_EUKARYOTES,
    LEAST_CODING,
    find_genes,
    sample_of,
)
from hmmapps.genome.genes.model.spliced.calling import spliced_genes
from hmmapps.genome.genes.model.spliced.model import SplicedModel

_SURELY_DENSE, _FEWEST_BASES = 0.8, 2_000
# In stretches of five bacteria, the fly model was sure of one intron in 25 kb at most.
_SURE, _FEWEST_INTRONS, _BASES_AN_INTRON = 0.9, 2, 10_000
_PIECE = 20_000
# In stretches of 20 kb, genes without introns cover a median of 0.76 to 0.97 in five bacteria,
# and of 0.31 in the fly. A compact eukaryote is as dense, but its own model finds those genes.
_BASES_TO_TELL, _DENSE, _LEAST_SHARED = 20_000, 0.6, 0.75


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
    n_introns = _sure_introns(spliced_genes(fly, sample, _SURE))
    if _are_many(n_introns, n_bases):
        raise BadInputError(
            f"this DNA seems to have introns, {n_introns:,} in {n_bases:,} bases, so it is "
            f"unlikely to be a prokaryote's; {FOR_EUKARYOTES}; --force goes on anyway"
        )
    if coding_share < LEAST_CODING:
        warn(f"genes without introns cover only {coding_share:.0%} of this DNA; {FOR_EUKARYOTES}")


def check_not_prokaryotic(model: SplicedModel, records: list[Record], genes: list[Gene]) -> None:
    """`genes` are what the model found in the records."""
    n_bases = sum(len(record.letters) - record.letters.count(b"N") for record in records)
    if n_bases < _BASES_TO_TELL or _are_many(_sure_introns(genes), n_bases):
        return
    sample = sample_of(records, _PIECE // 2)
    own, found = find_genes(sample, force=True)
    if own.coding_share < _DENSE:
        return
    ends = zip(found.starts.tolist(), found.ends.tolist(), found.strands.tolist(), strict=True)
    stops = {(end if strand > 0 else start, strand) for start, end, strand in ends}
    shared = stops & {
        (gene.end if gene.strand > 0 else gene.start, gene.strand)
        for gene in spliced_genes(model, sample, 0)
    }
    if len(shared) < _LEAST_SHARED * len(stops):
        raise BadInputError(
            f"this DNA seems to be a prokaryote's: genes without introns cover "
            f"{own.coding_share:.0%} of it, and the model, which is for genes with introns, misses "
            f"{1 - len(shared) / len(stops):.0%} of them; leave out -m, or add --force"
        )


def _sure_introns(genes: Iterable[Gene]) -> int:
    return sum(min(pair) > _SURE for gene in genes for pair in pairwise(gene.exon_confidences))


def _are_many(n_introns: int, n_bases: int) -> bool:
    return n_introns >= max(_FEWEST_INTRONS, n_bases / _BASES_AN_INTRON)
