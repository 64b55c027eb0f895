"""Recognise CpG-rich repeats such as Alu by their k-mers, in place of repeat masking."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.cpg.model.kernels import kmers as kernels
from hmmapps.genome.cpg.model.kernels.kmers import KMERS_PER_CPG, NO_KMER, Kmers
from hmmapps.genome.formats.batches import Batch

MIN_COPIES = 3
# Copies within one locus count once, because islands often contain tandem repeats of their own.
LOCUS_BASES = 2**15
MAX_KMERS = 2**17
MAX_TRAINING_CPGS = 500_000
CHUNK_CPGS = 2**14


class RepeatKmers:
    """A set of the canonical 16-mers that contain a CpG and are typical of repeats."""

    def __init__(self, kmers: Kmers) -> None:
        if kmers.dtype != np.uint32 or kmers.ndim != 1 or len(kmers) > MAX_KMERS:
            raise ValueError(f"its repeats must be a list of at most {MAX_KMERS:,} 32-bit k-mers")
        self.kmers = kmers
        self._table = np.zeros(8 << len(kmers).bit_length(), np.uint32)
        kernels.insert_kmers(self._table, kmers.copy())

    def count_matches(self, batch: Batch, positions: NDArray[np.int64]) -> NDArray[np.uint8]:
        """Count, for the CpG at each position, how many of its 15 k-mers are in the set."""
        counts = np.empty(len(positions), np.uint8)
        for first in range(0, len(positions), CHUNK_CPGS):
            chunk = slice(first, first + CHUNK_CPGS)
            kernels.count_members(
                self._table, _extract_kmers(batch, positions[chunk]), counts[chunk]
            )
        return counts


def learn_repeats(cpgs: Sequence[tuple[Batch, NDArray[np.int64]]]) -> RepeatKmers:
    """Collect the k-mers that occur at `MIN_COPIES` or more loci, around the given CpGs."""
    stride = 1 + sum(len(positions) for _, positions in cpgs) // MAX_TRAINING_CPGS
    occurrences = []
    for batch, positions in cpgs:
        chosen = positions[::stride].copy()
        loci = (chosen // LOCUS_BASES).astype(np.uint64)[:, None] << np.uint64(32)
        distinct, _ = np.unique(loci | _extract_kmers(batch, chosen), return_counts=True)
        occurrences.append(distinct.astype(np.uint32))
    kmers, copies = np.unique(np.concatenate(occurrences), return_counts=True)
    commonest = np.argsort(-copies, kind="stable")[:MAX_KMERS]
    common = kmers[commonest[copies[commonest] >= MIN_COPIES]]
    return RepeatKmers(np.sort(common[common != NO_KMER]))


def _extract_kmers(batch: Batch, positions: NDArray[np.int64]) -> Kmers:
    following = batch.bounds.searchsorted(positions, side="right")
    limits = np.column_stack([batch.bounds[following - 1], batch.bounds[following]])
    kmers = np.empty((len(positions), KMERS_PER_CPG), np.uint32)
    kernels.extract_kmers(batch.ascii, positions, limits, kmers)
    return kmers
