"""The genes of some DNA under a model: the exons of the best path, with their posteriors."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.formats.gene import Gene
from hmmapps.genome.genes.model.spliced.grammar import INTERGENIC
from hmmapps.genome.genes.model.spliced.kernels.kmers import Array
from hmmapps.genome.genes.model.spliced.model import CODE, SplicedModel
from hmmapps.genome.genes.model.spliced.placed import Placed
from hmmapps.genome.genes.model.spliced.search import batches, plausible_exons

SHORTEST_GENE = 30  # coding bases


def spliced_genes(
    model: SplicedModel, records: Sequence[Record], least_confidence: float
) -> Iterator[Gene]:
    """In the order of record and start. They have no ids yet."""
    for batch in batches(records, lambda record: len(record.letters)):
        for gene in _genes(model, batch):
            size = sum(end - start for start, end in gene.parts)
            if gene.confidence > least_confidence and size >= SHORTEST_GENE:
                yield gene


def _genes(model: SplicedModel, records: Sequence[Record]) -> Iterator[Gene]:
    lengths = np.array([len(record.letters) for record in records])
    exons = plausible_exons(model, records)
    trellis = exons.trellis(lengths, model.gaps)
    chosen = trellis.viterbi(exons.scores).states
    if not len(chosen):
        return
    posteriors = trellis.posterior(exons.scores).segments
    of_heads, of_bases = _shared_posteriors(exons, posteriors, lengths)
    path = exons.at(chosen)
    opens_a_gene = (path.left_kinds == INTERGENIC) | (np.diff(path.records, prepend=-1) != 0)
    for first, stop in pairwise([*np.flatnonzero(opens_a_gene), len(chosen)]):
        own, strand = chosen[first:stop], -1 if path.is_reverse[first] else 1
        open_ends = path.left_kinds[first] != INTERGENIC, path.right_kinds[stop - 1] != INTERGENIC
        lacks_start, lacks_stop = map(bool, open_ends[::strand])
        lefts, rights, head = exons.lefts[own], exons.rights[own], own[::strand][0]
        yield Gene(
            "",
            records[path.records[first]],
            tuple(zip(lefts.tolist(), rights.tolist(), strict=True)),
            strand,
            lacks_start,
            lacks_stop,
            min(float(of_bases[own].sum() / (rights - lefts).sum()), 1.0),
            min(float(of_heads[head]), 1.0),
            CODE,
            int(-exons.phases[head] % 3),
            tuple(posteriors[own].tolist()),
        )


def _shared_posteriors(exons: Placed, posteriors: Array, lengths: Array) -> tuple[Array, Array]:
    """For each exon: the chance of its 5' end, and its expected bases that code in its frame."""
    heads = np.where(exons.is_reverse, exons.rights, exons.lefts)
    frames = np.where(exons.is_reverse, 3 + (heads + exons.phases) % 3, (heads - exons.phases) % 3)
    # Each frame of each record gets a stretch of one axis.
    shifts = (exons.records * 6 + frames) * (lengths.max() + 1)
    kinds = np.where(exons.is_reverse, exons.right_kinds, exons.left_kinds)
    _, same_head = np.unique(2 * (heads + shifts) + (kinds == INTERGENIC), return_inverse=True)

    edges, at = np.unique([exons.lefts + shifts, exons.rights + shifts], return_inverse=True)
    coding = np.bincount(at.ravel(), np.append(posteriors, -posteriors)).cumsum()
    before, after = np.append(0, np.cumsum(coding[:-1] * np.diff(edges)))[at]
    return np.bincount(same_head, posteriors)[same_head], after - before
