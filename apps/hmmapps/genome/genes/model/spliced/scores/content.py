"""Coding content: three-periodic Markov chains, interpolated with their lower orders.

Introns and intergenic DNA share one chain. Scores are log odds against it, so those regions are
scored by their lengths alone.
"""

import numpy as np

from hmmapps.genome.formats.intervals import merge_intervals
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


def count_hexamers(dna: BothStrands, begins: Array, ends: Array) -> Array:
    """Count the unambiguous hexamers that end within any of the intervals."""
    return _count(dna.hexamers[_cover(dna, begins, ends)])


def count_noncoding_hexamers(dna: BothStrands, begins: Array, ends: Array) -> Array:
    """Count those that end where neither strand has one of the coding intervals."""
    is_coding = _cover(dna, begins, ends)
    return _count(dna.hexamers[~(is_coding | is_coding[::-1])])


def count_coding_hexamers(dna: BothStrands, begins: Array, ends: Array, frames: Array) -> Array:
    """Count those within the intervals, by their last base's codon position: (3, N_HEXAMERS)."""
    lengths = (ends - begins - 5).clip(min=0)
    positions = np.arange(lengths.sum()) + np.repeat(
        begins + 5 - lengths.cumsum() + lengths, lengths
    )
    phases, hexamers = (positions - frames.repeat(lengths)) % 3, dna.hexamers[positions]
    return np.array([_count(hexamers[phases == phase]) for phase in range(3)])


def _count(hexamers: Array) -> Array:
    return np.bincount(hexamers, minlength=N_HEXAMERS + 1)[:-1]


def _cover(dna: BothStrands, begins: Array, ends: Array) -> Array:
    edges = merge_intervals(np.column_stack([begins, ends]).clip(0, 2 * dna.size)).ravel()
    lengths = np.diff(edges, prepend=0, append=2 * dna.size)
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)


def fit_content(coding: Array, noncoding: Array) -> Array:
    """Estimate the content table from the counts of coding and of non-coding hexamers."""
    low, high = (fit_chain(coding, order) - fit_chain(noncoding, order) for order in (2, 5))
    is_gc = np.isin(np.arange(N_HEXAMERS) % 4, [C, G])
    table = np.zeros(CONTENT_SHAPE, np.float32)
    table[:, :-1, CODON_SCORE], table[:, :-1, HEXAMER_SCORE] = low, high - low
    table[:, :-1, FRAMELESS_SCORE] = fit_chain(coding.sum(axis=0), 5) - fit_chain(noncoding, 5)
    table[:, :-1, GC_EXCESS] = is_gc - np.average(is_gc, weights=noncoding + 1)
    return table


def fit_chain(counts: Array, order: int) -> Array:
    """Return each hexamer's log probability of its last base, given the `order` bases before it."""
    outer = counts.shape[:-1]
    probabilities = np.full((*outer, 1, 4), 0.25)
    for context in range(order + 1):
        smoothed = counts.reshape(*outer, -1, 4**context, 4).sum(axis=-3)
        smoothed = smoothed + _PSEUDOCOUNT * np.tile(probabilities, (4 if context else 1, 1))
        probabilities = smoothed / smoothed.sum(axis=-1, keepdims=True)
    return np.tile(np.log(probabilities).reshape(*outer, -1), 4 ** (5 - order))
