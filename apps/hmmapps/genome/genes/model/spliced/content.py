"""How coding DNA reads beside the rest: Markov chains, smoothed towards their lower orders.

Introns and intergenic DNA share one chain. Dividing by it leaves them nothing but their lengths.
"""

import numpy as np

from hmmapps.genome.genes.model.spliced.kernels.kmers import Array, sum_frame
from hmmapps.genome.genes.model.spliced.strands import C, G, Strands

CODONS, CODON_PAIRS, ANY_FRAME, STRONG = range(4)
"""A table's columns: the log odds of coding DNA at order two, what order five adds to that, those
in whichever frame, and how far G + C exceeds that of non-coding DNA."""
N_WORDS = 4**6
TABLE_SHAPE = 3, N_WORDS + 1, 4

_PRIOR = 60.0  # In bases, after each context.


def running_sums(table: Array, dna: Strands, frames: Array, places: Array) -> Array:
    """A row for each place: the sums of the table's columns before it, as read in its frame."""
    sums = np.empty((len(places), TABLE_SHAPE[2]))
    for frame in range(3):
        own = np.flatnonzero(frames == frame)
        own = own[np.argsort(places[own], kind="stable")]
        in_order = np.empty((len(own), TABLE_SHAPE[2]))
        sum_frame(dna.hexamers, frame, table, places[own], in_order)
        sums[own] = in_order
    return sums


def learnt_content(dna: Strands, begins: Array, ends: Array, frames: Array) -> Array:
    """From the coding stretches of this DNA."""
    coding, is_noncoding = np.zeros((3, N_WORDS + 1)), np.ones(2 * dna.size, bool)
    for begin, end, frame in zip(begins, ends, frames, strict=True):
        places = np.arange(begin + 5, end)
        np.add.at(coding, ((places - frame) % 3, dna.hexamers[places]), 1)
        is_noncoding[begin:end] = False
    noncoding = np.bincount(dna.hexamers[is_noncoding & is_noncoding[::-1]], minlength=N_WORDS + 1)
    coding, noncoding = coding[:, :-1], noncoding[:-1]

    low, high = (_chain(coding, order) - _chain(noncoding, order) for order in (2, 5))
    is_strong = np.isin(np.arange(N_WORDS) % 4, [C, G])
    table = np.zeros(TABLE_SHAPE)
    table[:, :-1, CODONS], table[:, :-1, CODON_PAIRS] = low, high - low
    table[:, :-1, ANY_FRAME] = _chain(coding.sum(axis=0), 5) - _chain(noncoding, 5)
    table[:, :-1, STRONG] = is_strong - np.average(is_strong, weights=noncoding + 1)
    return table


def _chain(counts: Array, order: int) -> Array:
    """For each hexamer, the log chance of its last base after the `order` before it."""
    outer = counts.shape[:-1]
    chances = np.full((*outer, 1, 4), 0.25)
    for known in range(order + 1):
        seen = counts.reshape(*outer, -1, 4**known, 4).sum(axis=-3)
        seen = seen + _PRIOR * np.tile(chances, (4 if known else 1, 1))
        chances = seen / seen.sum(axis=-1, keepdims=True)
    return np.tile(np.log(chances).reshape(*outer, -1), 4 ** (5 - order))
