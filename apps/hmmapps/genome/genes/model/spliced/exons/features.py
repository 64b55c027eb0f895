"""The features of a candidate exon. Its score is their weighted sum."""

from collections.abc import Iterator

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.spliced.exons.candidates import EDGE, ExonCandidates
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.scores.content import (
    CODON_SCORE,
    FRAMELESS_SCORE,
    GC_EXCESS,
    HEXAMER_SCORE,
)
from hmmapps.genome.genes.model.spliced.scores.lengths import LOG_LENGTHS
from hmmapps.genome.genes.model.spliced.scores.signals import ACCEPTOR, DONOR, START, STOP
from hmmapps.genome.genes.model.strands import C

N_EXON_FEATURES = 19


def compute_exon_features(
    model: SplicedModel, exons: ExonCandidates
) -> Iterator[tuple[float, Array]]:
    """Yield each feature's prior weight, and its value for each exon."""
    five_prime, three_prime, lengths = exons.five_prime, exons.three_prime, exons.lengths
    is_first, is_last = five_prime.signals == START, three_prime.signals == STOP
    after_intron, before_intron = five_prime.signals == ACCEPTOR, three_prime.signals == DONOR

    yield 0.7, _score_lengths(model, exons)
    yield 0.0, lengths / 100
    yield 0.7, five_prime.scores * is_first
    yield 0.9, five_prime.scores * after_intron
    yield 0.9, three_prime.scores * before_intron
    yield 0.7, three_prime.scores * is_last
    yield 0.0, before_intron & (exons.dna.bases[three_prime.positions + 1] == C)

    # The cost of a gene or an intron is split between its ends, so that a partial one pays half.
    yield 0.0, 1.0 * is_first + is_last
    yield 0.0, 1.0 * after_intron + before_intron
    yield 0.0, is_first & is_last
    phases = five_prime.phases * after_intron, three_prime.phases * before_intron
    for phase in 1, 2:
        yield 0.0, 1.0 * (phases[0] == phase) + (phases[1] == phase)
    yield 0.0, after_intron & before_intron & (phases[0] == phases[1])

    yield 0.25, exons.content[:, CODON_SCORE]
    yield 0.25, exons.content[:, HEXAMER_SCORE]
    yield 0.0, exons.content[:, FRAMELESS_SCORE]
    # A GC-rich exon means less where its flanks are GC-rich too.
    yield 0.0, exons.content[:, GC_EXCESS] / 10
    yield 0.0, exons.flanking_gc * 10
    yield 0.0, exons.flanking_gc * np.sqrt(lengths)


def score_exons(model: SplicedModel, exons: ExonCandidates) -> Array:
    scores = np.zeros(len(exons.lengths))
    features = compute_exon_features(model, exons)
    for weight, (_, feature) in zip(model.weights, features, strict=True):
        scores += weight * feature
    return scores


def classify_exons(five_prime: Array, three_prime: Array) -> Array:
    """Return 0 for a single exon, 1 for an initial, 2 for a terminal and 3 for an internal one."""
    return np.asarray((three_prime != STOP) + 2 * (five_prime != START))


def _score_lengths(model: SplicedModel, exons: ExonCandidates) -> Array:
    """Interpolate the log density of each length, or its survival function for a partial exon."""
    five_prime, three_prime = exons.five_prime.signals, exons.three_prime.signals
    is_partial = (five_prime == EDGE) | (three_prime == EDGE)
    types = classify_exons(five_prime, three_prime) + 4 * is_partial
    step = LOG_LENGTHS[1]
    masses = np.exp(model.exon_lengths + LOG_LENGTHS) * step
    table = np.vstack([model.exon_lengths, np.log(masses[:, ::-1].cumsum(axis=1)[:, ::-1])])
    lower, fraction = np.divmod(np.log(exons.lengths).clip(max=LOG_LENGTHS[-2]) / step, 1)
    lower = lower.astype(int)
    return np.asarray(table[types, lower] * (1 - fraction) + table[types, lower + 1] * fraction)
