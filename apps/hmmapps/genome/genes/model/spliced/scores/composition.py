"""Tell species apart by their 4-mers: a Markov chain of order three, for both strands."""

import math
from collections.abc import Iterable

import numpy as np

from hmmapps.genome.genes.model.arrays import Array, normalise
from hmmapps.genome.genes.model.strands import BothStrands

COMPOSITION_SHAPE = 64, 4
# Dirichlet concentrations. Large samples of one species stray from its chain as little as the
# first allows, and the two yeasts stray from each other's as far as the second.
SAME_SPECIES, RELATED_SPECIES = 3000.0, 300.0
_CHUNK = 1_000_000
_log_gamma = np.vectorize(math.lgamma)


def count_composition(sequences: Iterable[bytes | bytearray]) -> Array:
    """Count each base after each three, as the mean of both strands."""
    counts = np.zeros(4**4 + 1)
    for letters in sequences:
        for begin in range(0, len(letters), _CHUNK):
            dna = BothStrands([letters[begin : begin + _CHUNK]], 1)
            counts += np.bincount(dna.tetramers, minlength=len(counts)) / 2
    return counts[:-1].reshape(COMPOSITION_SHAPE)


def score_composition(counts: Array, species: Array, concentration: float) -> float:
    """Return the log likelihood of `counts`, if their chain strays from the species' this far."""
    prior, both = concentration * normalise(species + 1), 2 * counts
    by_kmer = _log_gamma(prior + both) - _log_gamma(prior)
    by_context = math.lgamma(concentration) - _log_gamma(concentration + both.sum(axis=1))
    return float(by_kmer.sum() + by_context.sum()) / 2
