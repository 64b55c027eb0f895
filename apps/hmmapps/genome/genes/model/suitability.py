"""Check that DNA is of the kind that its model is for: with introns, or without."""

from collections.abc import Iterable
from itertools import pairwise

from hmmapps import BadInputError, warn
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.gene import Gene
from hmmapps.genome.genes.model.microbial.checks import EUKARYOTE_ADVICE, MIN_CODING_DENSITY
from hmmapps.genome.genes.model.microbial.finder import find_genes
from hmmapps.genome.genes.model.microbial.pooling.sampling import sample_dna
from hmmapps.genome.genes.model.spliced.calling import call_spliced_genes
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.storage import load_fly_model
from hmmapps.genome.genes.model.strands import ASSEMBLY_GAP

_SURELY_PROKARYOTIC_DENSITY, _MIN_BASES_FOR_INTRONS = 0.8, 2_000
# In regions of five bacteria, the fly model was confident of one intron in 25 kb at most.
_CONFIDENT, _MIN_INTRONS, _BASES_PER_INTRON = 0.9, 2, 10_000
_N_PIECES, _SAMPLE_PIECE = 20, 20_000
# In regions of 20 kb, genes without introns cover a median of 0.76 to 0.97 in five bacteria,
# and of 0.31 in the fly. A compact eukaryote is as dense, but its own model finds those genes.
_MIN_BASES_FOR_DENSITY, _PROKARYOTIC_DENSITY, _MIN_RECALL = 20_000, 0.6, 0.75


def check_no_introns(records: list[Record], coding_density: float) -> None:
    """Refuse DNA in which the fly model finds many introns, unless intronless genes fill it."""
    if coding_density >= _SURELY_PROKARYOTIC_DENSITY:
        return
    sample = _sample_genome(records, _SAMPLE_PIECE)
    n_bases = len(sample[0].letters) - sample[0].letters.count(b"N")
    if n_bases < _MIN_BASES_FOR_INTRONS:
        return
    n_introns = _count_confident_introns(call_spliced_genes(load_fly_model(), sample, _CONFIDENT))
    if _is_intron_rich(n_introns, n_bases):
        raise BadInputError(
            f"this DNA seems to have introns, {n_introns:,} in {n_bases:,} bases, so it is "
            f"unlikely to be a prokaryote's; {EUKARYOTE_ADVICE}; --force goes on anyway"
        )
    if coding_density < MIN_CODING_DENSITY:
        warn(
            f"genes without introns cover only {coding_density:.0%} of this DNA; {EUKARYOTE_ADVICE}"
        )


def check_not_prokaryotic(model: SplicedModel, records: list[Record], genes: list[Gene]) -> None:
    """Refuse DNA that is dense in intronless genes which the model, with its `genes`, misses."""
    n_bases = sum(len(record.letters) - record.letters.count(b"N") for record in records)
    if n_bases < _MIN_BASES_FOR_DENSITY or _is_intron_rich(
        _count_confident_introns(genes), n_bases
    ):
        return
    sample = _sample_genome(records, _SAMPLE_PIECE // 2)
    microbial = find_genes(sample, force=True)
    calls = microbial.calls
    if microbial.coding_density < _PROKARYOTIC_DENSITY:
        return
    ends = zip(calls.starts.tolist(), calls.ends.tolist(), calls.strands.tolist(), strict=True)
    stops = {(end if strand > 0 else start, strand) for start, end, strand in ends}
    shared = stops & {
        (gene.end if gene.strand > 0 else gene.start, gene.strand)
        for gene in call_spliced_genes(model, sample, 0)
    }
    if len(shared) < _MIN_RECALL * len(stops):
        raise BadInputError(
            f"this DNA seems to be a prokaryote's: genes without introns cover "
            f"{microbial.coding_density:.0%} of it, and the model, which is for genes with "
            f"introns, misses {1 - len(shared) / len(stops):.0%} of them; "
            "leave out -m, or add --force"
        )


def _sample_genome(records: list[Record], piece_length: int) -> list[Record]:
    """Join pieces from all over the genome, so that no one plasmid decides."""
    joined = ASSEMBLY_GAP.join(record.letters for record in records if record.letters)
    return [Record("", sample_dna(joined, _N_PIECES, piece_length))]


def _count_confident_introns(genes: Iterable[Gene]) -> int:
    return sum(min(pair) > _CONFIDENT for gene in genes for pair in pairwise(gene.exon_confidences))


def _is_intron_rich(n_introns: int, n_bases: int) -> bool:
    return n_introns >= max(_MIN_INTRONS, n_bases / _BASES_PER_INTRON)
