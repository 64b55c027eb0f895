"""Extract the k-mers around CpGs, and look them up in a hash set.

A k-mer is packed at two bits per base. It is canonical: the smaller of its code and that of its
reverse complement.
"""

import numpy as np
from numpy.typing import NDArray

from hmmcore import inlined, kernel

K = 16
KMERS_PER_CPG = K - 1
NO_KMER = 0  # poly-A, which contains no CpG and so can mark an empty slot

Kmers = NDArray[np.uint32]

_CODES = np.array(["ACGT".find(chr(letter)) for letter in range(256)], np.int8)


@kernel
def extract_kmers(
    letters: NDArray[np.uint8],
    positions: NDArray[np.int64],
    limits: NDArray[np.int64],
    kmers: Kmers,
) -> None:
    """Write the k-mers that contain each CpG.

        kmers[i, j] = min(code(w), code(reverse_complement(w)))
        w = letters[s : s + K],  s = positions[i] + 2 - K + j,  code(w) = sum_t 4^(K-1-t) w[t]

    The result is NO_KMER if w has an ambiguous base or leaves the record.

    Args:
        letters: (n_bases,) ASCII codes.
        positions: (n_cpgs,) the position of each CpG's C.
        limits: (n_cpgs, 2) the start and end of each CpG's record.
        kmers: (n_cpgs, K - 1) output.
    """
    for row in range(len(positions)):
        forward = reverse = n_valid = 0
        first = positions[row] + 2 - K
        for step in range(K + KMERS_PER_CPG - 1):
            at = first + step
            code = _CODES[letters[at]] if limits[row, 0] <= at < limits[row, 1] else -1
            n_valid = n_valid + 1 if code >= 0 else 0
            forward = (forward << 2 | code & 3) & (4**K - 1)
            reverse = reverse >> 2 | (3 - (code & 3)) << 2 * (K - 1)
            if step >= K - 1:
                kmer = min(forward, reverse) if n_valid >= K else NO_KMER
                kmers[row, step - (K - 1)] = kmer


@inlined
def _find_slot(table: Kmers, kmer: int) -> int:
    """Return the k-mer's slot, or else the first empty one, by linear probing.

    The probes are (hash(kmer) + i) mod n_slots for i = 0, 1, ...; n_slots is a power of two.
    """
    slot = (kmer * 0x5BD1E995 >> 24) & (len(table) - 1)
    while table[slot] != NO_KMER and table[slot] != kmer:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def insert_kmers(table: Kmers, kmers: Kmers) -> None:
    """Set table[slot(w)] = w for each w of `kmers` (n_kmers,). `table` is (n_slots,)."""
    for kmer in kmers:
        table[_find_slot(table, kmer)] = kmer


@kernel
def count_members(table: Kmers, kmers: Kmers, counts: NDArray[np.uint8]) -> None:
    """Set counts[i] = sum_j [kmers[i, j] is in table].

    Args:
        table: (n_slots,) the hash set.
        kmers: (n_cpgs, K - 1).
        counts: (n_cpgs,) output.
    """
    for row in range(len(kmers)):
        count = 0
        for column in range(kmers.shape[1]):
            count += table[_find_slot(table, kmers[row, column])] != NO_KMER
        counts[row] = count
