"""What speaks for an exon. Its score is a weighted sum of these columns."""

from collections.abc import Iterator

import numpy as np

from hmmapps.genome.genes.model.spliced.content import ANY_FRAME, CODON_PAIRS, CODONS, STRONG
from hmmapps.genome.genes.model.spliced.exons import EDGE, Exons
from hmmapps.genome.genes.model.spliced.kernels.kmers import Array
from hmmapps.genome.genes.model.spliced.lengths import LOG_LENGTHS
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.signals import ACCEPTOR, DONOR, START, STOP
from hmmapps.genome.genes.model.spliced.strands import C

N_COLUMNS = 19


def evidence(model: SplicedModel, exons: Exons) -> Iterator[tuple[float, Array]]:
    """Each column, after the weight that training starts from and is drawn back to."""
    heads, tails, lengths = exons.heads, exons.tails, exons.lengths
    is_first, is_last = heads.signals == START, tails.signals == STOP
    after_intron, before_intron = heads.signals == ACCEPTOR, tails.signals == DONOR

    yield 0.7, _length_scores(model, exons)
    yield 0.0, lengths / 100
    yield 0.7, heads.scores * is_first
    yield 0.9, heads.scores * after_intron
    yield 0.9, tails.scores * before_intron
    yield 0.7, tails.scores * is_last
    yield 0.0, before_intron & (exons.dna.bases[tails.places + 1] == C)

    # What a gene or an intron costs is shared by its two ends, so that a partial gene pays half.
    yield 0.0, 1.0 * is_first + is_last
    yield 0.0, 1.0 * after_intron + before_intron
    yield 0.0, is_first & is_last
    phases = heads.phases * after_intron, tails.phases * before_intron
    for phase in 1, 2:
        yield 0.0, 1.0 * (phases[0] == phase) + (phases[1] == phase)
    yield 0.0, after_intron & before_intron & (phases[0] == phases[1])

    yield 0.25, exons.content[:, CODONS]
    yield 0.25, exons.content[:, CODON_PAIRS]
    yield 0.0, exons.content[:, ANY_FRAME]
    # Where all the DNA is rich in G + C, it says less that an exon is.
    yield 0.0, exons.content[:, STRONG] / 10
    yield 0.0, exons.strong_around * 10
    yield 0.0, exons.strong_around * np.sqrt(lengths)


def scores_of(model: SplicedModel, exons: Exons) -> Array:
    scores = np.zeros(len(exons.lengths))
    for weight, (_, column) in zip(model.weights, evidence(model, exons), strict=True):
        scores += weight * column
    return scores


def exon_types(heads: Array, tails: Array) -> Array:
    """By the signals at their ends: single, first, last or inner."""
    return np.asarray((tails != STOP) + 2 * (heads != START))


def _length_scores(model: SplicedModel, exons: Exons) -> Array:
    """An exon that a record's edge cuts has the chance of its length or more."""
    heads, tails = exons.heads.signals, exons.tails.signals
    types = exon_types(heads, tails) + 4 * ((heads == EDGE) | (tails == EDGE))
    step = LOG_LENGTHS[1]
    shares = np.exp(model.exon_lengths + LOG_LENGTHS) * step
    table = np.vstack([model.exon_lengths, np.log(shares[:, ::-1].cumsum(axis=1)[:, ::-1])])
    lower, beyond = np.divmod(np.log(exons.lengths).clip(max=LOG_LENGTHS[-2]) / step, 1)
    lower = lower.astype(int)
    return np.asarray(table[types, lower] * (1 - beyond) + table[types, lower + 1] * beyond)
