"""How coding DNA reads: each codon given the one before, a periodic chain of order three to five.

Scores are log odds against the same DNA read in any of its six frames. Arrays of probabilities
hold those two on one axis, before the earlier and the later codon.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hmmapps.genome.genes.formats.codes import STOPS, TGA, TGG, shares
from hmmapps.genome.genes.model.microbial.kernels.orfs import N_CODONS, Array

GC_LEVELS = np.linspace(0.22, 0.78, 29)
N_FOLDS = 8

_USAGE_PRIOR, _PAIR_PRIOR = 1000.0, 200.0  # In codons: in all, and after each codon.


def gc_level(gc: Array | float) -> Array:
    steps = (np.asarray(gc) - GC_LEVELS[0]) / (GC_LEVELS[1] - GC_LEVELS[0])
    return np.asarray(np.rint(steps).clip(0, len(GC_LEVELS) - 1), np.uint8)


def gc_powers(gc: Array) -> Array:
    """What log probabilities are linear in."""
    centred = 5 * (gc - 0.5)
    return np.stack([np.ones_like(centred), centred, centred.clip(-1, 1) ** 2], axis=-1)


@dataclass(frozen=True)
class TypicalCoding:
    """Genes of any species, given their G + C."""

    weights: Array
    """For each of `gc_powers`."""

    @cached_property
    def probabilities(self) -> Array:
        """For each of `GC_LEVELS`."""
        powers = gc_powers(GC_LEVELS).astype(np.float32)
        return shares(np.exp(np.einsum("lk,k...->l...", powers, self.weights)))

    def under(self, code: int) -> Array:
        probabilities = self.probabilities.copy()
        if TGA not in STOPS[code]:
            coding = probabilities[:, 0]
            coding[:, TGA] = coding[:, TGG]
            coding[..., TGA] = coding[..., TGG] = coding[..., TGG] / 2
        return probabilities

    def surprise(self, code: int) -> Array:
        """For each level, minus the log chance that a codon out of frame is no stop."""
        return np.asarray(-np.log1p(-self.probabilities[:, 1][..., STOPS[code]].mean(1).sum(1)))


def own_odds(counts: Array, typical: Array, code: int) -> Array:
    """A table for each fold from the `counts` of the others, so that no gene vouches for itself."""
    counts = (counts.sum(axis=0) - counts).astype(np.float32)
    expected = np.einsum("fka,kab->fkb", counts.sum(axis=-1), typical)
    prior = _USAGE_PRIOR * typical.mean(axis=1)
    usage = (counts.sum(axis=-2) + prior) / (expected + prior)
    return log_odds(counts + _PAIR_PRIOR * shares(typical * usage[:, :, None]), code)


def log_odds(probabilities: Array, code: int) -> Array:
    """Tables for `sum_pairs`, given that no stop occurs. A stop or an unknown codon scores zero."""
    is_sense = np.ones(64, np.float32)
    is_sense[STOPS[code]] = 0
    coding, background = (probabilities / (probabilities @ is_sense)[..., None]).swapaxes(0, 1)
    tables = np.zeros((len(probabilities), N_CODONS, N_CODONS), np.float32)
    tables[:, :64, :64] = np.log(coding / background) * is_sense
    return tables
