"""The hexamer coding score: each codon given the one before it.

This is a three-periodic Markov chain of order three to five. Scores are log odds against the same
DNA read in any of its six frames. Arrays of counts and probabilities end in the shape (2, 64, 64):
coding or background, the earlier codon, and the later codon.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.data.genetic_codes import (
    CODONS,
    STOP_CODONS,
    USUAL_CODE,
    list_amino_acids,
)
from hmmapps.genome.genes.model.arrays import Array, normalise
from hmmapps.genome.genes.model.kernels.codons import (
    N_CODONS,
    accumulate,
    count_hexamers,
    sum_hexamer_scores,
)
from hmmapps.genome.genes.model.strands import CODON_COMPLEMENTS, BothStrands

GC_LEVELS = np.linspace(0.22, 0.78, 29)
N_FOLDS = 8
BACTERIA, ARCHAEA = 0, 1

# The prior's pseudocounts: for codon usage as a whole, and after each codon.
_USAGE_PSEUDOCOUNT, _HEXAMER_PSEUDOCOUNT = 1000.0, 200.0

_GC_FLANK, _MAX_GC_WINDOW = 45, 60_000
# One sum counts two things: G + C in its high half, and unambiguous bases in its low half.
_GC_COUNTERS = np.array([1 + (codon[1] in "CG") * (1 << 16) for codon in CODONS] + [0, 0])


def select_table(domains: Array | int, gc: Array | float) -> Array:
    """Return the index of the prior's table for each domain and the nearest of `GC_LEVELS`."""
    steps = (np.asarray(gc) - GC_LEVELS[0]) / (GC_LEVELS[1] - GC_LEVELS[0])
    levels = np.rint(steps).clip(0, len(GC_LEVELS) - 1)
    return np.asarray(levels + domains * len(GC_LEVELS), np.uint8)


def expand_gc(gc: Array) -> Array:
    """Return the basis in which log probabilities are linear: 1, GC content, and its square."""
    centred = 5 * (gc - 0.5)
    return np.stack([np.ones_like(centred), centred, centred.clip(-1, 1) ** 2], axis=-1)


class CodingTables(NamedTuple):
    """The prior under one genetic code. The first axis is indexed by `select_table`.

    Attributes:
        probabilities: Those of hexamers, shape (tables, 2, 64, 64).
        log_odds: Those of hexamers, shape (tables, N_CODONS, N_CODONS).
        stop_rates: The probability that a codon of non-coding DNA is a stop, shape (tables,).
    """

    probabilities: Array
    log_odds: Array
    stop_rates: Array


@dataclass(frozen=True)
class GcCodingModel:
    """Hexamer probabilities for any species of a domain, log-linear in its GC content.

    Attributes:
        weights: The coefficients of `expand_gc`, shape (domains, 3, 2, 64, 64).
    """

    weights: Array
    _tables: dict[int, CodingTables] = field(default_factory=dict, repr=False, compare=False)

    @cached_property
    def _probabilities(self) -> Array:
        logs = np.einsum("lk,dk...->dl...", expand_gc(GC_LEVELS).astype(np.float32), self.weights)
        return normalise(np.exp(logs)).reshape(-1, 2, 64, 64)

    def tabulate(self, code: int) -> CodingTables:
        if code not in self._tables:
            probabilities = self._probabilities.copy()
            _reassign_codons(probabilities[:, 0], code)
            stop_rates = probabilities[:, 1][..., STOP_CODONS[code]].mean(1).sum(1)
            log_odds = compute_log_odds(probabilities, code)
            self._tables[code] = CodingTables(probabilities, log_odds, stop_rates)
        return self._tables[code]


def _reassign_codons(coding: Array, code: int) -> None:
    """Give each codon of a new meaning half an equal part of its amino acid's probability.

    An equal part would hide a code whose new codon is still rare.
    """
    meanings = list(zip(list_amino_acids(USUAL_CODE), list_amino_acids(code), strict=True))
    for codon, (usual, new) in enumerate(meanings):
        if new not in (usual, "*"):
            synonyms = [other for other, pair in enumerate(meanings) if pair == (new, new)]
            part = 0.5 / (len(synonyms) + 1)
            coding[:, codon] = coding[:, synonyms].mean(axis=1)
            coding[..., codon] = part * coding[..., synonyms].sum(axis=-1)
            coding[..., synonyms] *= 1 - part


def score_hexamers(
    dna: BothStrands, begins: Array, ends: Array, tables: Array, table_indices: Array
) -> Array:
    """Sum `tables[table_indices[i]]` over the in-frame hexamers of each interval `i`."""
    sums = np.empty(len(begins), np.float32)
    sum_hexamer_scores(dna.codons, begins, ends, tables, table_indices, sums)
    return sums


def count_codons(dna: BothStrands, begins: Array, ends: Array, codons: Array | list[int]) -> Array:
    """Count these codons in each interval, after its first."""
    table = np.zeros((1, N_CODONS, N_CODONS), np.float32)
    table[..., codons] = 1
    return score_hexamers(dna, begins, ends, table, np.zeros(len(begins), np.uint8))


def measure_local_gc(dna: BothStrands, begins: Array, ends: Array) -> Array:
    """Return the GC content of each interval with its flanks."""
    totals = np.empty(dna.size + 1, np.uint32)
    accumulate(dna.codons[: dna.size], _GC_COUNTERS, totals)
    lefts, rights, _ = dna.to_forward(begins, np.minimum(ends, begins + _MAX_GC_WINDOW))
    counters = totals[rights + _GC_FLANK - 1] - totals[lefts - _GC_FLANK - 1]
    return np.asarray(((counters >> 16) + 1) / ((counters & 0xFFFF) + 2), np.float32)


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
