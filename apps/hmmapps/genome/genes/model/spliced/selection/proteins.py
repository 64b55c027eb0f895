"""Judge genes without labels, by how much their translations look like proteins.

The protein model is the microbial finder's, so it favours no eukaryote's model.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hmmapps.genome.formats.intervals import merge_intervals
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.gene import Gene
from hmmapps.genome.genes.data.repeats import is_masked
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.finder import load_shipped_prior
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.scores.repeats import locate_repeats
from hmmapps.genome.genes.model.strands import BothStrands

# Per amino acid, real proteins score about 0.08 and false ones about -0.03, give or take 0.45.
_MIDWAY_SCORE, _MARGIN_PER_ROOT = 0.025, 0.6
_REPEAT_REACH, _MIN_REPEAT_LENGTH = 40, 200


class ProteinEvidence(NamedTuple):
    """The summed log odds of some proteins, and their number of amino acids."""

    score: float
    n_residues: int

    def beats(self, other: "ProteinEvidence", margin: float = 1) -> bool:
        """Whether it is higher by more than chance, given that most of the genes are shared."""
        size = max(self.n_residues, other.n_residues)
        return bool(self.score - other.score > margin * _MARGIN_PER_ROOT * size**0.5)


class RepeatFilter:
    """Leaves out the genes of transposons, which are real proteins but mislead about a species."""

    def __init__(
        self, sample: Sequence[Record], own: Array, species: Iterable[SplicedModel]
    ) -> None:
        """It knows the DNA's `own` repeated 16-mers, and those of these species."""
        repeats = np.sort(np.concatenate([own, *(model.repeats for model in species)]))
        self._masked = {record.name: _mask(record, repeats) for record in sample}

    def __call__(self, genes: Sequence[Gene]) -> list[Gene]:
        return [gene for gene in genes if not is_masked(self._masked[gene.sequence], gene.parts)]


def weigh_proteins(genes: Sequence[Gene]) -> ProteinEvidence:
    if not genes:
        return ProteinEvidence(0.0, 0)
    dna = BothStrands([gene.nucleotides[gene.phase :].encode() for gene in genes], 3)
    sizes = dna.lengths // 3 - [not gene.lacks_stop for gene in genes]
    proteins = load_shipped_prior().proteins
    scores = proteins.score(dna, dna.offsets, dna.offsets + 3 * sizes, genes[0].code)[0]
    return ProteinEvidence(float(scores.sum() - _MIDWAY_SCORE * sizes.sum()), int(sizes.sum()))


def _mask(record: Record, repeats: Array) -> Record:
    """Add to a record's masked runs those that are dense in repeated 16-mers."""
    dna = BothStrands([record.letters], 0)
    centres = locate_repeats(repeats, dna)
    runs = merge_intervals(np.add.outer(centres, [-_REPEAT_REACH, _REPEAT_REACH]).clip(0, dna.size))
    runs = runs[runs[:, 1] - runs[:, 0] >= _MIN_REPEAT_LENGTH]
    return record._replace(repeats=merge_intervals(np.vstack([runs, record.repeats])))
