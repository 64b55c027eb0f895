"""The hexamer coding score: each codon given the one before it.

This is a three-periodic Markov chain of order three to five. Scores are log odds against the same
DNA read in any of its six frames. Arrays of counts and probabilities end in the shape (2, 64, 64):
coding or background, the earlier codon, and the later codon.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hmmapps.genome.genes.data.genetic_codes import CODONS, STOP_CODONS, TGA, TGG
from hmmapps.genome.genes.model.arrays import Array, normalise
from hmmapps.genome.genes.model.kernels.codons import N_CODONS, count_hexamers, sum_hexamer_scores
from hmmapps.genome.genes.model.strands import CODON_COMPLEMENTS, BothStrands

GC_LEVELS = np.linspace(0.22, 0.78, 29)
N_FOLDS = 8

# The prior's pseudocounts: for codon usage as a whole, and after each codon.
_USAGE_PSEUDOCOUNT, _HEXAMER_PSEUDOCOUNT = 1000.0, 200.0

_GC_FLANK = 45
_GC_EXCESS = np.zeros((1, N_CODONS, N_CODONS), np.float32)  # G + C of the later codon, less 1.5
_GC_EXCESS[..., :64] = [codon.count("C") + codon.count("G") - 1.5 for codon in CODONS]


def to_gc_level(gc: Array | float) -> Array:
    """Return the index of the nearest of `GC_LEVELS`."""
    steps = (np.asarray(gc) - GC_LEVELS[0]) / (GC_LEVELS[1] - GC_LEVELS[0])
    return np.asarray(np.rint(steps).clip(0, len(GC_LEVELS) - 1), np.uint8)


def expand_gc(gc: Array) -> Array:
    """Return the basis in which log probabilities are linear: 1, GC content, and its square."""
    centred = 5 * (gc - 0.5)
    return np.stack([np.ones_like(centred), centred, centred.clip(-1, 1) ** 2], axis=-1)


@dataclass(frozen=True)
class GcCodingModel:
    """Hexamer probabilities for any species, as a log-linear function of GC content.

    Attributes:
        weights: The coefficients of `expand_gc`, shape (3, 2, 64, 64).
    """

    weights: Array

    @cached_property
    def probabilities(self) -> Array:
        """The probabilities at each of `GC_LEVELS`, shape (levels, 2, 64, 64)."""
        basis = expand_gc(GC_LEVELS).astype(np.float32)
        return normalise(np.exp(np.einsum("lk,k...->l...", basis, self.weights)))

    def adapt_to_code(self, code: int) -> Array:
        """Return `probabilities` under a genetic code. In code 4, TGA takes half of TGG's."""
        probabilities = self.probabilities.copy()
        if TGA not in STOP_CODONS[code]:
            coding = probabilities[:, 0]
            coding[:, TGA] = coding[:, TGG]
            coding[..., TGA] = coding[..., TGG] = coding[..., TGG] / 2
        return probabilities

    def score_absent_stop(self, code: int) -> Array:
        """Return minus the log probability that a background codon is no stop, by GC level."""
        stop_rates = self.probabilities[:, 1][..., STOP_CODONS[code]].mean(1).sum(1)
        return np.asarray(-np.log1p(-stop_rates))


def score_hexamers(
    dna: BothStrands, begins: Array, ends: Array, tables: Array, table_indices: Array
) -> Array:
    """Sum `tables[table_indices[i]]` over the in-frame hexamers of each interval `i`."""
    sums = np.empty(len(begins), np.float32)
    sum_hexamer_scores(dna.codons, begins, ends, tables, table_indices, sums)
    return sums


def measure_local_gc(dna: BothStrands, begins: Array, ends: Array) -> Array:
    """Return the GC content of each interval with its flanks."""
    only_table = np.zeros(len(begins), np.uint8)
    excess = score_hexamers(dna, begins - _GC_FLANK, ends + _GC_FLANK, _GC_EXCESS, only_table)
    return np.asarray(0.5 + excess / (ends - begins + 2 * _GC_FLANK - 3))


def count_gene_hexamers(
    dna: BothStrands, begins: Array, ends: Array, groups: Array, n_groups: int
) -> Array:
    """Count each group's hexamers in frame, and averaged over six frames: (groups, 2, 64, 64)."""
    counts = np.zeros((n_groups, 3, N_CODONS, N_CODONS), np.int32)
    count_hexamers(dna.codons, begins, ends, groups, counts)
    one_strand, complements = counts[..., :64, :64].sum(axis=1), CODON_COMPLEMENTS[:64]
    both = one_strand + one_strand[:, complements][:, :, complements].swapaxes(1, 2)
    return np.stack([counts[:, 0, :64, :64], both / 6], axis=1)


def estimate_fold_log_odds(counts: Array, prior: Array, code: int) -> Array:
    """Estimate each fold's log odds from the other folds' counts, so no gene scores itself."""
    counts = (counts.sum(axis=0) - counts).astype(np.float32)
    expected = np.einsum("fka,kab->fkb", counts.sum(axis=-1), prior)
    pseudocounts = _USAGE_PSEUDOCOUNT * prior.mean(axis=1)
    usage = (counts.sum(axis=-2) + pseudocounts) / (expected + pseudocounts)
    prior_mean = normalise(prior * usage[:, :, None])
    return compute_log_odds(counts + _HEXAMER_PSEUDOCOUNT * prior_mean, code)


def compute_log_odds(probabilities: Array, code: int) -> Array:
    """Return hexamer log odds, given that no stop occurs. Stops and ambiguous codons score zero."""
    is_sense = np.ones(64, np.float32)
    is_sense[STOP_CODONS[code]] = 0
    coding, background = (probabilities / (probabilities @ is_sense)[..., None]).swapaxes(0, 1)
    tables = np.zeros((len(probabilities), N_CODONS, N_CODONS), np.float32)
    tables[:, :64, :64] = np.log(coding / background) * is_sense
    return tables
