"""Call genes with introns: the exons of the Viterbi path, with their posterior probabilities."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.gene import Gene
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.spliced.model import STANDARD_CODE, SplicedModel
from hmmapps.genome.genes.model.spliced.transitions import INTERGENIC
from hmmapps.genome.genes.model.spliced.trellis import ScoredExons
from hmmapps.genome.genes.model.spliced.windows import batch_by_size, shortlist_exons

MIN_CODING_LENGTH = 30


def call_spliced_genes(
    model: SplicedModel, records: Sequence[Record], min_confidence: float
) -> Iterator[Gene]:
    """Yield the genes, sorted by record and start. They have no ids yet."""
    for batch in batch_by_size(records, lambda record: len(record.letters)):
        for gene in _decode(model, batch):
            size = sum(end - start for start, end in gene.parts)
            if gene.confidence > min_confidence and size >= MIN_CODING_LENGTH:
                yield gene


def _decode(model: SplicedModel, records: Sequence[Record]) -> Iterator[Gene]:
    lengths = np.array([len(record.letters) for record in records])
    exons = shortlist_exons(model, records)
    trellis = exons.build_trellis(lengths, model.transitions)
    chosen = trellis.viterbi(exons.scores).states
    if not len(chosen):
        return
    posteriors = trellis.posterior(exons.scores).segments
    end_posteriors, coding_bases = _marginalise(exons, posteriors, lengths)
    path = exons.select(chosen)
    opens_a_gene = (path.left_kinds == INTERGENIC) | (np.diff(path.records, prepend=-1) != 0)
    for first, stop in pairwise([*np.flatnonzero(opens_a_gene), len(chosen)]):
        indices, strand = chosen[first:stop], -1 if path.is_reverse[first] else 1
        open_ends = path.left_kinds[first] != INTERGENIC, path.right_kinds[stop - 1] != INTERGENIC
        lacks_start, lacks_stop = map(bool, open_ends[::strand])
        lefts, rights = exons.lefts[indices], exons.rights[indices]
        first_exon = indices[::strand][0]
        yield Gene(
            "",
            records[path.records[first]],
            tuple(zip(lefts.tolist(), rights.tolist(), strict=True)),
            strand,
            lacks_start,
            lacks_stop,
            min(float(coding_bases[indices].sum() / (rights - lefts).sum()), 1.0),
            min(float(end_posteriors[first_exon]), 1.0),
            STANDARD_CODE,
            int(-exons.phases[first_exon] % 3),
            tuple(posteriors[indices].tolist()),
        )


def _marginalise(exons: ScoredExons, posteriors: Array, lengths: Array) -> tuple[Array, Array]:
    """Return the posterior of each exon's 5' end, and its expected bases that code in frame."""
    five_prime = np.where(exons.is_reverse, exons.rights, exons.lefts)
    frames = np.where(
        exons.is_reverse, 3 + (five_prime + exons.phases) % 3, (five_prime - exons.phases) % 3
    )
    # Each frame of each record gets its own part of one axis.
    shifts = (exons.records * 6 + frames) * (lengths.max() + 1)
    kinds = np.where(exons.is_reverse, exons.right_kinds, exons.left_kinds)
    _, same_end = np.unique(2 * (five_prime + shifts) + (kinds == INTERGENIC), return_inverse=True)

    edges, edge_indices = np.unique(
        [exons.lefts + shifts, exons.rights + shifts], return_inverse=True
    )
    coding = np.bincount(edge_indices.ravel(), np.append(posteriors, -posteriors)).cumsum()
    before, after = np.append(0, np.cumsum(coding[:-1] * np.diff(edges)))[edge_indices]
    return np.bincount(same_end, posteriors)[same_end], after - before
