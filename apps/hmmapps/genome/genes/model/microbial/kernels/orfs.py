"""Codons, open reading frames, and sums along them.

Candidates are `(begins, ends)`. Those of one frame share an end and are listed together, shortest
first, so that one walk from the end serves them all.
"""

from typing import Any

from numpy.typing import NDArray

from hmmcore import kernel, unsigned

Array = NDArray[Any]

AMBIGUOUS_BASE, NO_BASE = 64, 128
UNKNOWN, GAP, N_CODONS = 64, 65, 66
"""A codon is three bases of two bits each, in the order ACGT, or one of these."""

START, STOP, EDGE = 1, 2, 3  # The roles of codons; any other has 0.
SHORTEST = 90
WORD_CODONS, NUMBER_BITS = 7, 21


@kernel
def read_codons(bases: Array, complements: Array, codons: Array) -> None:
    """The codon at each place of one strand, and then of the other."""
    last = len(codons) - 3
    for place in range(len(bases) - 2):
        a, b, c = bases[unsigned(place)], bases[unsigned(place + 1)], bases[unsigned(place + 2)]
        flaws = a | b | c
        codons[unsigned(place)] = (
            GAP if flaws >= NO_BASE else UNKNOWN if flaws > 3 else a << 4 | b << 2 | c
        )
    for place in range(len(bases) - 2):
        codons[unsigned(last - place)] = complements[codons[unsigned(place)]]


@kernel
def list_candidates(codons: Array, roles: Array, begins: Array, ends: Array) -> int:
    """From each start codon or edge to the next stop or edge. Returns how many there are."""
    count = 0
    for frame in range(3):
        end = 0
        for place in range(len(codons) - 1 - frame, 2, -3):
            role = roles[codons[unsigned(place)]]
            if role >= STOP:
                is_listed = count > 0 and begins[unsigned(count - 1)] == place + 3
                if role == EDGE and end - place - 3 >= SHORTEST and not is_listed:
                    begins[unsigned(count)], ends[unsigned(count)] = place + 3, end
                    count += 1
                end = place + 3 if role == STOP else place
            else:  # Written either way, since a branch here would often be mispredicted.
                begins[unsigned(count)], ends[unsigned(count)] = place, end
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
            total += table[codons[unsigned(place - 3)], codons[unsigned(place)]]
            place -= 3
        sums[number] = total


@kernel
def count_pairs(codons: Array, begins: Array, ends: Array, groups: Array, counts: Array) -> None:
    """Add to `counts[group, phase]` the pairs of codons between each gene's first and last."""
    for gene in range(len(begins)):
        table = counts[groups[gene]]
        for place in range(begins[gene] + 3, ends[gene] - 8, 3):
            for phase in range(3):
                first = place + phase
                table[phase, codons[unsigned(first)], codons[unsigned(first + 3)]] += 1


@kernel
def sample_words(codons: Array, begins: Array, ends: Array, words: Array) -> int:
    """An eighth of all runs of `WORD_CODONS`, picked by content, each with its gene's number."""
    count = 0
    for gene in range(len(begins)):
        word = 0
        for place in range(begins[gene], ends[gene], 3):
            word = (word << 6 | codons[unsigned(place)] & 63) & (1 << 6 * WORD_CODONS) - 1
            words[unsigned(count)] = word << NUMBER_BITS | gene
            is_whole = place - begins[gene] >= 3 * WORD_CODONS
            count += is_whole & (unsigned(word) * unsigned(0x1E3779B97F4A7C15) >> unsigned(61) == 0)
    return count
