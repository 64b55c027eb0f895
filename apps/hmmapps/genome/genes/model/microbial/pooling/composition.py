"""Cluster records by their tetranucleotides, which are a signature of the species."""

from functools import cache

import numpy as np

from hmmapps.genome.genes.model.arrays import Array, normalise
from hmmapps.genome.genes.model.kernels.codons import N_CODONS, count_tetramers
from hmmapps.genome.genes.model.strands import CODON_COMPLEMENTS, BothStrands

_N_TETRAMERS = 136  # A tetramer and its reverse complement count as one.
_N_PARAMETERS = 1000  # What a pool's model costs in BIC; shrinkage fixes the rest of its tables.
_MAX_FITTED_RECORDS, _ITERATIONS = 2000, 8


def count_composition(sample: BothStrands) -> Array:
    """Count each sequence's tetramers: shape (sequences, tetramers)."""
    counts = np.zeros((len(sample.lengths), _N_TETRAMERS + 1), np.float32)
    count_tetramers(sample.codons, sample.bounds, _tabulate_columns(), counts)
    return counts[:, :-1]


def cluster_records(counts: Array) -> list[Array]:
    """Halve the records again and again while BIC favours it, and return each cluster's indices.

    Args:
        counts: The tetramers of each whole record, shape (records, tetramers).
    """
    pending, clusters = [np.arange(len(counts))], []
    while pending:
        members = pending.pop()
        if (is_second := _split(counts[members])) is None:
            clusters.append(members)
        else:
            pending += [members[is_second], members[~is_second]]
    return clusters


def _split(counts: Array) -> Array | None:
    """Fit two multinomials by k-means, and return each row's side, or None if one is better."""
    fitted = counts[:: len(counts) // _MAX_FITTED_RECORDS + 1]
    if len(fitted) < 2:
        return None
    expected = np.outer(fitted.sum(axis=1), _estimate(fitted))
    residuals = (fitted - expected) / np.sqrt(expected + 1)
    _, axes = np.linalg.eigh(residuals.T @ residuals)
    is_second = residuals @ axes[:, -1] > 0
    for _ in range(_ITERATIONS):
        log_odds = np.log(_estimate(fitted[is_second]) / _estimate(fitted[~is_second]))
        is_second = fitted @ log_odds > 0
    is_second = counts @ log_odds > 0
    halves = np.array([is_second, ~is_second], np.float32) @ counts + 1.0
    gain = np.sum(halves * np.log(normalise(halves) / normalise(halves.sum(axis=0))))
    return is_second if gain > _N_PARAMETERS / 2 * np.log(halves.sum()) else None


def _estimate(counts: Array) -> Array:
    return normalise(counts.sum(axis=0) + 1)


@cache
def _tabulate_columns() -> Array:
    """Number the tetramer that two overlapping codons make. The last number is for unknown ones."""
    first, second = np.indices((64, 64))
    tetramers = first << 2 | second & 3
    reverse = CODON_COMPLEMENTS[tetramers & 63].astype(int) << 2 | 3 - (first >> 4)
    columns = np.full((N_CODONS, N_CODONS), _N_TETRAMERS, np.uint8)
    columns[:64, :64] = np.unique(np.minimum(tetramers, reverse), return_inverse=True)[1]
    return columns
