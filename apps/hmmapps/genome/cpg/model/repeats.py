"""Repeats, such as Alu, are rich in CpGs but are no islands. They are known by their words."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.cpg.model.kernels import kmers as kernels
from hmmapps.genome.cpg.model.kernels.kmers import NO_WORD, WORDS_A_CPG, Words
from hmmapps.genome.formats.batches import Batch

FEWEST_COPIES = 3
# Copies within one such stretch count once, for islands often hold tandem repeats of their own.
NEIGHBOURHOOD = 2**15
MOST_WORDS = 2**17
MOST_CPGS_TO_LEARN_FROM = 500_000
CPGS_AT_ONCE = 2**14


class Repeats:
    def __init__(self, words: Words) -> None:
        if words.dtype != np.uint32 or words.ndim != 1 or len(words) > MOST_WORDS:
            raise ValueError(f"its repeats must be a list of at most {MOST_WORDS:,} 32-bit words")
        self.words = words
        self._table = np.zeros(8 << len(words).bit_length(), np.uint32)
        kernels.add_words(self._table, words.copy())

    def matches(self, batch: Batch, places: NDArray[np.int64]) -> NDArray[np.uint8]:
        """For the CpG at each place, how many of the words that hold it are those of a repeat."""
        counts = np.empty(len(places), np.uint8)
        for first in range(0, len(places), CPGS_AT_ONCE):
            part = slice(first, first + CPGS_AT_ONCE)
            kernels.count_members(self._table, _words_at(batch, places[part]), counts[part])
        return counts


def learn_repeats(cpgs: Sequence[tuple[Batch, NDArray[np.int64]]]) -> Repeats:
    """The words that recur at the given CpGs of each batch."""
    stride = 1 + sum(len(places) for _, places in cpgs) // MOST_CPGS_TO_LEARN_FROM
    sightings = []
    for batch, places in cpgs:
        chosen = places[::stride].copy()
        neighbourhoods = (chosen // NEIGHBOURHOOD).astype(np.uint64)[:, None] << np.uint64(32)
        distinct, _ = np.unique(neighbourhoods | _words_at(batch, chosen), return_counts=True)
        sightings.append(distinct.astype(np.uint32))
    words, copies = np.unique(np.concatenate(sightings), return_counts=True)
    commonest = np.argsort(-copies, kind="stable")[:MOST_WORDS]
    common = words[commonest[copies[commonest] >= FEWEST_COPIES]]
    return Repeats(np.sort(common[common != NO_WORD]))


def _words_at(batch: Batch, places: NDArray[np.int64]) -> Words:
    following = batch.bounds.searchsorted(places, side="right")
    limits = np.column_stack([batch.bounds[following - 1], batch.bounds[following]])
    words = np.empty((len(places), WORDS_A_CPG), np.uint32)
    kernels.read_words(batch.ascii, places, limits, words)
    return words
