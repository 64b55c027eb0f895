"""Coding content: three-periodic Markov chains, interpolated with their lower orders.

Introns and intergenic DNA share one chain. Scores are log odds against it, so those regions are
scored by their lengths alone.
"""

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.kmers import sum_frame
from hmmapps.genome.genes.model.strands import BothStrands, C, G

# The columns of a content table.
CODON_SCORE = 0  # the log odds of coding DNA at order two
HEXAMER_SCORE = 1  # what order five adds to that
FRAMELESS_SCORE = 2  # the log odds at order five, with the three frames pooled
GC_EXCESS = 3  # GC content, less that of non-coding DNA

N_HEXAMERS = 4**6
CONTENT_SHAPE = 3, N_HEXAMERS + 1, 4

_PSEUDOCOUNT = 60.0  # in bases, after each context


def accumulate_content(table: Array, dna: BothStrands, frames: Array, positions: Array) -> Array:
    """Sum the table's columns up to each position, in that position's frame: (positions, 4)."""
    sums = np.empty((len(positions), CONTENT_SHAPE[2]))
    for frame in range(3):
        in_frame = np.flatnonzero(frames == frame)
        in_frame = in_frame[np.argsort(positions[in_frame], kind="stable")]
        in_order = np.empty((len(in_frame), CONTENT_SHAPE[2]))
        sum_frame(dna.hexamers, frame, table, positions[in_frame], in_order)
        sums[in_frame] = in_order
    return sums


def fit_content(dna: BothStrands, begins: Array, ends: Array, frames: Array) -> Array:
    """Estimate the content table from the coding intervals of this DNA."""
    coding, is_noncoding = np.zeros((3, N_HEXAMERS + 1)), np.ones(2 * dna.size, bool)
    for begin, end, frame in zip(begins, ends, frames, strict=True):
        positions = np.arange(begin + 5, end)
        np.add.at(coding, ((positions - frame) % 3, dna.hexamers[positions]), 1)
        is_noncoding[begin:end] = False
    noncoding = np.bincount(
        dna.hexamers[is_noncoding & is_noncoding[::-1]], minlength=N_HEXAMERS + 1
    )
    coding, noncoding = coding[:, :-1], noncoding[:-1]

    low, high = (_fit_chain(coding, order) - _fit_chain(noncoding, order) for order in (2, 5))
    is_gc = np.isin(np.arange(N_HEXAMERS) % 4, [C, G])
    table = np.zeros(CONTENT_SHAPE)
    table[:, :-1, CODON_SCORE], table[:, :-1, HEXAMER_SCORE] = low, high - low
    table[:, :-1, FRAMELESS_SCORE] = _fit_chain(coding.sum(axis=0), 5) - _fit_chain(noncoding, 5)
    table[:, :-1, GC_EXCESS] = is_gc - np.average(is_gc, weights=noncoding + 1)
    return table


def _fit_chain(counts: Array, order: int) -> Array:
    """Return each hexamer's log probability of its last base, given the `order` bases before it."""
    outer = counts.shape[:-1]
    probabilities = np.full((*outer, 1, 4), 0.25)
    for context in range(order + 1):
        smoothed = counts.reshape(*outer, -1, 4**context, 4).sum(axis=-3)
        smoothed = smoothed + _PSEUDOCOUNT * np.tile(probabilities, (4 if context else 1, 1))
        probabilities = smoothed / smoothed.sum(axis=-1, keepdims=True)
    return np.tile(np.log(probabilities).reshape(*outer, -1), 4 ** (5 - order))
