"""Score and count the bases around start codons."""

from hmmapps.genome.genes.model.arrays import Array
from hmmcore import kernel, unsigned

UPSTREAM, DOWNSTREAM = 45, 18
N_CODON_COLUMNS = (UPSTREAM + DOWNSTREAM + 1) // 2  # A codon holds two dinucleotides.
RBS_LENGTH, MIN_SPACER, N_SPACERS = 6, 2, 15


@kernel
def score_sites(
    codons: Array, begins: Array, pwm: Array, rbs_odds: Array, spacers: Array, terms: Array
) -> None:
    """Score each start by a ribosome-binding site (RBS), and by the bases before and after it.

        terms[0, i] = spacers[-1] + sum_s spacers[s] * rbs_odds[hexamer at r(s)]
        terms[1, i] = sum of pwm[j, codons[b - UPSTREAM + 2j]] over j <= UPSTREAM // 2
        terms[2, i] = the same sum over the other j

    Here `b = begins[i]`, and `r(s) = b - RBS_LENGTH - MIN_SPACER - s`.
    Shapes: codons (2L,); begins (N,); terms (3, N), written; spacers (N_SPACERS + 1,);
    pwm (N_CODON_COLUMNS, N_CODONS); rbs_odds (N_CODONS, N_CODONS), by the hexamer's two codons.
    """
    for index in range(len(begins)):
        window, odds = codons[begins[index] - UPSTREAM :], spacers[N_SPACERS]
        before, after = 0.0, 0.0
        for column in range(UPSTREAM // 2 + 1):
            before += pwm[column, window[2 * column]]
        for column in range(UPSTREAM // 2 + 1, N_CODON_COLUMNS):
            after += pwm[column, window[2 * column]]
        for spacer in range(N_SPACERS):
            first = UPSTREAM - RBS_LENGTH - MIN_SPACER - spacer
            odds += spacers[spacer] * rbs_odds[window[first], window[first + 3]]
        terms[0, index], terms[1, index], terms[2, index] = odds, before, after


@kernel
def count_sites(codons: Array, begins: Array, counts: Array) -> None:
    """Count the dinucleotides at each position around the starts.

        counts[j, dinucleotide at b - UPSTREAM + j] += 1, for each b in begins

    Shapes: codons (2L,); begins (N,); counts (UPSTREAM + DOWNSTREAM, 17).
    """
    for begin in begins:
        for column in range(UPSTREAM + DOWNSTREAM):
            counts[column, codons[unsigned(begin - UPSTREAM + column)] >> 2] += 1
