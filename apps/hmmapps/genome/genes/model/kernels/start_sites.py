"""Score and count the bases around start codons."""

import math

from hmmapps.genome.genes.model.arrays import Array
from hmmcore import kernel, unsigned

UPSTREAM, DOWNSTREAM = 45, 18
RBS_LENGTH, MIN_SPACER, N_SPACERS = 6, 2, 15


@kernel
def score_sites(
    codons: Array,
    begins: Array,
    pwm: Array,
    rbs_odds: Array,
    spacers: Array,
    rbs_weight: float,
    scores: Array,
) -> None:
    """Score each start by a position weight matrix and a ribosome-binding site (RBS).

        scores[i] = sum_j pwm[j, dinucleotide at b - UPSTREAM + j]
                  + rbs_weight * log(spacers[-1] + sum_s spacers[s] * rbs_odds[hexamer at r(s)])

    Here `b = begins[i]`, and `r(s) = b - RBS_LENGTH - MIN_SPACER - s`.
    Shapes: codons (2L,); begins and scores (N,), with scores written; spacers (N_SPACERS + 1,);
    pwm (UPSTREAM + DOWNSTREAM, 17); rbs_odds (N_CODONS, N_CODONS), by the hexamer's two codons.
    """
    for index in range(len(begins)):
        begin, total, odds = begins[index], 0.0, spacers[N_SPACERS]
        for column in range(UPSTREAM + DOWNSTREAM):
            total += pwm[column, codons[unsigned(begin - UPSTREAM + column)] >> 2]
        for spacer in range(N_SPACERS):
            first = begin - RBS_LENGTH - MIN_SPACER - spacer
            odds += spacers[spacer] * rbs_odds[codons[unsigned(first)], codons[unsigned(first + 3)]]
        scores[index] = total + rbs_weight * math.log(odds)


@kernel
def count_sites(codons: Array, begins: Array, counts: Array) -> None:
    """Count the dinucleotides at each position around the starts.

        counts[j, dinucleotide at b - UPSTREAM + j] += 1, for each b in begins

    Shapes: codons (2L,); begins (N,); counts (UPSTREAM + DOWNSTREAM, 17).
    """
    for begin in begins:
        for column in range(UPSTREAM + DOWNSTREAM):
            counts[column, codons[unsigned(begin - UPSTREAM + column)] >> 2] += 1
