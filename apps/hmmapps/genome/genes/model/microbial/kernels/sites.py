"""Sums and counts over the bases around start codons."""

import math

from hmmapps.genome.genes.model.microbial.kernels.orfs import Array
from hmmcore import kernel, unsigned

UPSTREAM, DOWNSTREAM = 45, 18
MOTIF, SHORTEST_SPACER, N_SPACERS = 6, 2, 15


@kernel
def score_sites(
    codons: Array,
    begins: Array,
    by_place: Array,
    motif_odds: Array,
    spacers: Array,
    motif_weight: float,
    scores: Array,
) -> None:
    """The pairs of bases `by_place`, and the odds of a binding site at any distance or none."""
    for number in range(len(begins)):
        begin, total, odds = begins[number], 0.0, spacers[N_SPACERS]
        for place in range(UPSTREAM + DOWNSTREAM):
            total += by_place[place, codons[unsigned(begin - UPSTREAM + place)] >> 2]
        for spacer in range(N_SPACERS):
            first = begin - MOTIF - SHORTEST_SPACER - spacer
            odds += (
                spacers[spacer] * motif_odds[codons[unsigned(first)], codons[unsigned(first + 3)]]
            )
        scores[number] = total + motif_weight * math.log(odds)


@kernel
def count_sites(codons: Array, begins: Array, counts: Array) -> None:
    for begin in begins:
        for place in range(UPSTREAM + DOWNSTREAM):
            counts[place, codons[unsigned(begin - UPSTREAM + place)] >> 2] += 1
