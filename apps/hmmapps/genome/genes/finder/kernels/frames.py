"""Codons, open reading frames, and sums along them.

Candidates are `(begins, ends)`. Those of one frame share an end and are listed together, shortest
first, so that one walk from the end serves them all.
"""

from collections.abc import Callable
from typing import Any

import numba
from numpy.typing import NDArray

from hmmcore import kernel

Array = NDArray[Any]
at: Callable[[Any], int] = numba.uint64
"""Marks an index as not negative, which spares numba's test for counting from the end."""

AMBIGUOUS_BASE, NO_BASE = 64, 128
UNKNOWN, GAP, N_CODONS = 64, 65, 66
"""A codon is three bases of two bits each, in the order ACGT, or one of these."""

SENSE, START, STOP, EDGE = range(4)
SHORTEST = 90
WORD_CODONS, NUMBER_BITS = 7, 21


@kernel
def read_codons(bases: Array, complements: Array, codons: Array) -> None:
    """The codon at each place of one strand, and then of the other."""
    last = len(codons) - 3
    for place in range(len(bases) - 2):
        a, b, c = bases[at(place)], bases[at(place + 1)], bases[at(place + 2)]
        flaws = a | b | c
        codons[at(place)] = (
            GAP if flaws >= NO_BASE else UNKNOWN if flaws > 3 else a << 4 | b << 2 | c
        )
    for place in range(len(bases) - 2):
        codons[at(last - place)] = complements[codons[at(place)]]


@kernel
def list_candidates(codons: Array, roles: Array, begins: Array, ends: Array) -> int:
    """From each start codon or edge to the next stop or edge. Returns how many there are."""
    count = 0
    for frame in range(3):
        end = 0
        for place in range(len(codons) - 1 - frame, 2, -3):
            role = roles[codons[at(place)]]
            if role >= STOP:
                is_listed = count > 0 and begins[at(count - 1)] == place + 3
                if role == EDGE and end - place - 3 >= SHORTEST and not is_listed:
                    begins[at(count)], ends[at(count)] = place + 3, end
                    count += 1
                end = place + 3 if role == STOP else place
            else:  # Written either way, since a branch here would often be mispredicted.
                begins[at(count)], ends[at(count)] = place, end
                count += (role == START) & (end - place >= SHORTEST)
    return count


@kernel
def sum_pairs(
    codons: Array, begins: Array, ends: Array, tables: Array, chosen: Array, sums: Array
) -> None:
    """For each candidate, the sum of `tables[chosen]` over its pairs of neighbouring codons."""
    end, place, total = -1, 0, 0.0
    for number in range(len(begins)):
        if ends[number] != end:
            end, place, total = ends[number], ends[number] - 3, 0.0
        table = tables[chosen[number]]
        while place > begins[number]:
            total += table[codons[at(place - 3)], codons[at(place)]]
            place -= 3
        sums[number] = total


@kernel
def count_pairs(codons: Array, begins: Array, ends: Array, groups: Array, counts: Array) -> None:
    """Add to `counts[group, phase]` the pairs of codons between each gene's first and last."""
    for gene in range(len(begins)):
        table = counts[groups[gene]]
        for place in range(begins[gene] + 3, ends[gene] - 8, 3):
            for phase in range(3):
                table[phase, codons[at(place + phase)], codons[at(place + phase + 3)]] += 1


@kernel
def sample_words(codons: Array, begins: Array, ends: Array, words: Array) -> int:
    """An eighth of all runs of `WORD_CODONS`, picked by content, each with its gene's number."""
    count = 0
    for gene in range(len(begins)):
        word = 0
        for place in range(begins[gene], ends[gene], 3):
            word = (word << 6 | codons[at(place)] & 63) & (1 << 6 * WORD_CODONS) - 1
            words[at(count)] = word << NUMBER_BITS | gene
            is_whole = place - begins[gene] >= 3 * WORD_CODONS
            count += is_whole & (at(word) * at(0x1E3779B97F4A7C15) >> at(61) == 0)
    return count
