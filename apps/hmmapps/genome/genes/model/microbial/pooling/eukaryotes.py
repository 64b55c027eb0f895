"""Tell which records are a eukaryote's, by each one's own odds and those of the records like it."""

from collections.abc import Sequence

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.model import PriorModel
from hmmapps.genome.genes.model.microbial.pooling.evidence import weigh_evidence
from hmmapps.genome.genes.model.microbial.pooling.sampling import (
    LONG_PIECE_LENGTH,
    PIECE_LENGTH,
    map_in_chunks,
    sample_dna,
)
from hmmapps.genome.genes.model.strands import ASSEMBLY_GAP

MAX_ERROR = 0.05
"""A posterior further than this from 0 and from 1 calls for a larger sample."""

# The prior of each cluster's proportion is a beta that is as strong as this many records.
_PRIOR, _PRIOR_STRENGTH, _EM_ITERATIONS = 0.25, 2.0, 25
_BASES_PER_VOTE, _MAX_VOTES = 2_500, 10  # so that no one record decides for the others
# A record this long has even odds of not being like its cluster. The longer it is, the more it is
# left to its own evidence.
_STRAY_LENGTH = 50_000
# A species shifts the log odds of all its records alike, and over many short ones that would add up
# to a verdict. So these have a handicap, which is lifted if together they look eukaryotic.
_HANDICAP, _SHORT_LENGTH = 2.0, 1_000
_MIN_JOINED, _MAX_JOINED = 10_000, 50_000
_JOINED_PRIOR = 0.02  # It is low, since a wrong verdict on short microbial records loses all genes.
_LARGER_SAMPLE, _MIN_LONG_PIECES = 4, 4


def judge_records(
    sequences: Sequence[bytes | bytearray],
    lengths: Array,
    sizes: Array,
    log_odds: Array,
    clusters: list[Array],
    prior: PriorModel,
) -> Array:
    """Return the probability that each record is a eukaryote's.

    Args:
        sequences: The whole records.
        lengths: Their lengths, shape (records,).
        sizes: The lengths of their samples.
        log_odds: What the network made of those.
        clusters: The indices of the records of each composition.
        prior: It holds the network.
    """
    handicaps = _HANDICAP * _SHORT_LENGTH / (lengths + _SHORT_LENGTH)
    for members in clusters:
        short = members[lengths[members] < _MIN_JOINED]
        if lengths[short].sum() >= _MIN_JOINED and log_odds[short].sum() > 0:
            [joined] = weigh_samples([_join_pieces(sequences, lengths, short)], prior)
            handicaps[members] *= 1 - _apply_odds(_JOINED_PRIOR, np.exp(joined))
    posteriors = _pool_posteriors(log_odds - handicaps, lengths, clusters)

    is_uncertain = (posteriors > MAX_ERROR) & (posteriors < 1 - MAX_ERROR) & (sizes < lengths)
    if again := np.flatnonzero(is_uncertain).tolist():
        n_pieces = (_LARGER_SAMPLE * sizes // LONG_PIECE_LENGTH).clip(min=_MIN_LONG_PIECES)
        larger = [sample_dna(sequences[k], int(n_pieces[k]), LONG_PIECE_LENGTH) for k in again]
        log_odds = log_odds.copy()
        log_odds[again] = weigh_samples(larger, prior)
        posteriors = _pool_posteriors(log_odds - handicaps, lengths, clusters)
    return posteriors


def weigh_samples(samples: Sequence[bytes], prior: PriorModel) -> Array:
    """Return the log odds that each sample is a eukaryote's."""
    [log_odds] = map_in_chunks(lambda dna: (weigh_evidence(dna, prior).eukaryote,), samples)
    return log_odds


def _join_pieces(sequences: Sequence[bytes | bytearray], lengths: Array, members: Array) -> bytes:
    """Make one sample of pieces from evenly spaced members."""
    step = lengths[members].clip(max=PIECE_LENGTH).sum() // _MAX_JOINED + 1
    return ASSEMBLY_GAP.join(sample_dna(sequences[k], 1) for k in members[::step].tolist())


def _pool_posteriors(log_odds: Array, lengths: Array, clusters: list[Array]) -> Array:
    """Return each record's posterior, with the rest of its cluster's proportion as its prior."""
    labels = np.empty(len(lengths), np.intp)
    for label, members in enumerate(clusters):
        labels[members] = label
    votes = (lengths / _BASES_PER_VOTE).clip(1, _MAX_VOTES)
    others = np.bincount(labels, votes)[labels] - votes
    weights = _STRAY_LENGTH / (lengths + _STRAY_LENGTH) / (others + _PRIOR_STRENGTH)
    odds = np.exp(log_odds)
    posteriors = _apply_odds(_PRIOR, odds)
    for _ in range(_EM_ITERATIONS if others.any() else 0):
        own = votes * (posteriors - _PRIOR)
        posteriors = _apply_odds(_PRIOR + weights * (np.bincount(labels, own)[labels] - own), odds)
    return posteriors


def _apply_odds(priors: Array | float, odds: Array) -> Array:
    weighted = priors * odds
    return np.asarray(weighted / (weighted + (1 - priors)))
