"""Fit the second pass on whole stretches, each scored by tables that have not seen it.

The objective is the log of the expected exponentiated reward of a path, which gains for each true
exon and loses for each false one. Unlike the likelihood of one true path, it takes any transcript's
exons, and it gives up on errors that are too large to mend, such as genes missing from the labels.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.linalg import block_diag

from hmmapps.genome.formats.intervals import (
    count_overlaps,
    merge_intervals,
    total_length,
)
from hmmapps.genome.genes.data.gene import Gene
from hmmapps.genome.genes.finder.descent import Batch, fit_network
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.network import Network
from hmmapps.genome.genes.model.spliced.calling import decode_genes, find_islands
from hmmapps.genome.genes.model.spliced.contigs import cut_at_gaps
from hmmapps.genome.genes.model.spliced.model import Rescorer, SplicedModel
from hmmapps.genome.genes.model.spliced.rescoring.islands import count_islands_in_introns
from hmmapps.genome.genes.model.spliced.rescoring.surroundings import N_GENERAL, N_SURROUNDINGS
from hmmapps.genome.genes.model.spliced.windows import (
    group_windows,
    join_shortlists,
    shortlist_exons,
)
from hmmapps.genome.genes.species.corpus import Stretch

_TRUE_REWARD, _FALSE_REWARD = 4.0, -0.8  # Some exons are false only because labels lack them.
_CORRECTION_WIDTHS, _HINT_WIDTHS = (48, 24), (32, 16)
_DECAY, _GENERAL_DECAY, _HINT_DECAY = 0.7, 2.4, 0.2
_N_EPOCHS, _N_HINT_EPOCHS = 14, 60


class Example:
    """The likely exons of one stretch, and which of them are true."""

    def __init__(self, model: SplicedModel, stretch: Stretch) -> None:
        self.model, self.stretch, records = model, stretch, [stretch.record]
        self.contigs = cut_at_gaps(records, find_islands(model, records))
        self.shortlist = join_shortlists(
            [shortlist_exons(model, self.contigs, group) for group in group_windows(self.contigs)]
        )
        exons = self.shortlist.exons
        self.crossings = count_islands_in_introns(self.contigs, exons)
        lengths = np.array([contig.length for contig in self.contigs])
        self._trellis = exons.build_trellis(lengths, model.transitions)
        shifts = np.array([contig.begin for contig in self.contigs])[exons.records]
        keys = np.column_stack([exons.lefts + shifts, exons.rights + shifts, exons.is_reverse])
        true = {(*exon, gene.strand < 0) for gene in stretch.reference for exon in gene.exons}
        is_true = [tuple(key) in true for key in keys.tolist()]
        self._rewards = np.where(is_true, _TRUE_REWARD, _FALSE_REWARD)

    def score(self, rescorer: Rescorer) -> Array:
        return self.shortlist.rescore(rescorer).scores + rescorer.island_weight * self.crossings

    def decode(self, rescorer: Rescorer) -> list[Gene]:
        exons = self.shortlist.exons._replace(scores=self.score(rescorer))
        return decode_genes(self.model, self.contigs, exons)

    def differentiate(self, scores: Array) -> Array:
        """Return the objective's gradient in the exons' scores."""
        rewarded, plain = (
            self._trellis.posterior(each) for each in (scores + self._rewards, scores)
        )
        return rewarded.segments - plain.segments


def weigh_islands(examples: Sequence[Example]) -> float:
    """Return the log of how much rarer CpG islands are within coding introns than elsewhere."""
    counts, sizes = np.ones(2), np.ones(2)
    for example in (each for each in examples if each.model.has_islands):
        reference, islands = example.stretch.reference, example.contigs[0].islands
        exons = merge_intervals([part for gene in reference for part in gene.parts])
        genes = merge_intervals([(gene.parts[0][0], gene.parts[-1][1]) for gene in reference])
        is_inside = count_overlaps(islands[count_overlaps(islands, exons) == 0], genes) > 0
        counts += np.bincount(is_inside, minlength=2)
        sizes += (
            sum(each.length for each in example.contigs) - total_length(genes),
            total_length(genes),
        )
    return float(np.diff(np.log(counts / sizes))[0])


def fit_correction(examples: Sequence[Example], island_weight: float, is_general: bool) -> Rescorer:
    """Fit the correction network. A general one serves other species than the examples' too."""
    n_inputs, decay = (N_GENERAL, _GENERAL_DECAY) if is_general else (N_SURROUNDINGS, _DECAY)
    blank = Rescorer(island_weight=island_weight)
    batches = [
        Batch(
            each.shortlist.surroundings[:n_inputs],
            partial(_differentiate, each, each.score(blank), 1),
        )
        for each in examples
    ]
    return blank._replace(correction=fit_network(batches, _CORRECTION_WIDTHS, _N_EPOCHS, decay))


def average_corrections(rescorers: Sequence[Rescorer]) -> Rescorer:
    """Lay the networks side by side in one, whose output is the mean of theirs."""
    first, *middle, last = zip(
        *(r.correction.layers for r in rescorers if r.correction), strict=True
    )
    layers = [np.vstack(first)]
    for parts in middle:
        weights = block_diag(*(part[:, :-1] for part in parts))
        layers.append(np.column_stack([weights, np.concatenate([part[:, -1] for part in parts])]))
    weights, bias = np.hstack([part[:, :-1] for part in last]), sum(part[:, -1] for part in last)
    layers.append(np.column_stack([weights, bias]) / len(last))
    return rescorers[0]._replace(correction=Network(tuple(layers)))


def fit_hints(examples: Sequence[Example], rescorer: Rescorer) -> Rescorer:
    """Add the network of hints, fitted on examples that have them."""
    batches = []
    for example in examples:
        features, scores = example.shortlist.hints, example.score(rescorer)
        assert features is not None
        batches.append(Batch(features, partial(_differentiate, example, scores, features[0])))
    return rescorer._replace(hints=fit_network(batches, _HINT_WIDTHS, _N_HINT_EPOCHS, _HINT_DECAY))


def _differentiate(example: Example, scores: Array, factors: Array | int, outputs: Array) -> Array:
    return example.differentiate(scores + factors * outputs) * factors
