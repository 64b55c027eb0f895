"""Markov chains and composition of the DNA around exons, as one table of scores by hexamer."""

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.kmers import N_COLUMNS, accumulate_columns
from hmmapps.genome.genes.model.spliced.scores.content import (
    N_HEXAMERS,
    count_hexamers,
    count_noncoding_hexamers,
    fit_chain,
)
from hmmapps.genome.genes.model.strands import BothStrands, C, G

# The columns of a context table. The first three are log odds against all non-coding DNA.
INTRON, LEADER, TRAILER = range(3)  # the last two lie just before starts and after stops
GC, CPG = 3, 4  # frequencies, less those of non-coding DNA
SENSE = 5  # the log odds of an intron against its reverse complement
_IS_KNOWN = 6

CONTEXT_SHAPE = N_HEXAMERS + 1, N_COLUMNS
_UNIT = 2048  # Scores are integers, so that their sums do not depend on where a window starts.
_UTR_LENGTH, _SHRINKAGE = 300, 20


def fit_context(dna: BothStrands, begins: Array, ends: Array, sites: list[Array]) -> Array:
    """Estimate the table from the true exons, and the true sites of each signal."""
    starts, acceptors, donors, stops = sites
    noncoding = count_noncoding_hexamers(dna, begins, ends)
    regions = [
        count_hexamers(dna, donors + 10, np.maximum(acceptors - 30, donors + 10)),
        count_hexamers(dna, starts - _UTR_LENGTH, starts),
        count_hexamers(dna, stops + 5, stops + _UTR_LENGTH),
    ]
    hexamers = np.arange(N_HEXAMERS)
    complements = hexamers[::-1].reshape([4] * 6).T.ravel()
    is_gc, is_cpg = np.isin(hexamers % 4, [C, G]), hexamers % 16 == 4 * C + G
    columns = [
        *(fit_chain(counts, 3) - fit_chain(noncoding, 3) for counts in regions),
        *(column - np.average(column, weights=noncoding + 1) for column in (is_gc, is_cpg)),
        fit_chain(regions[0], 3) - fit_chain(regions[0][complements], 3),
        np.ones(N_HEXAMERS),
    ]
    table = np.zeros(CONTEXT_SHAPE, np.int16)
    table[:-1, : len(columns)] = np.rint(np.transpose(columns).clip(-15, 15) * _UNIT)
    return table


class ContextSums:
    """The means of a context table's columns over any intervals of some DNA."""

    def __init__(self, table: Array, dna: BothStrands) -> None:
        self._totals = np.empty((2 * dna.size + 1, N_COLUMNS), np.int32)
        accumulate_columns(dna.hexamers, table, self._totals)

    def average(self, begins: Array, ends: Array) -> Array:
        """Return shape (columns, intervals). Means of few known bases are shrunk to zero."""
        sums = (self._totals[ends] - self._totals[begins]).T
        return np.asarray(sums / (sums[_IS_KNOWN] + _SHRINKAGE * _UNIT))
