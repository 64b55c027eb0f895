"""Tally what tells a eukaryote's DNA from a microbe's. Each record has a row of tallies."""

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.codons import AMBIGUOUS_CODON, GAP_CODON
from hmmapps.genome.genes.model.kernels.proteins import locate_word
from hmmapps.genome.genes.model.kernels.start_sites import MIN_SPACER, N_SPACERS, RBS_LENGTH
from hmmcore import kernel, unsigned

RNA_KMER_CODONS = 6
N_REPEAT_TALLIES, N_RESIDUE_TALLIES, N_START_TALLIES = 9, 24, 4

_RNA_KMER_MASK = (1 << 6 * RNA_KMER_CODONS) - 1
_AAA, _ATG, _TTT = 0, 14, 63
_START_BEAM, _ATG_ODDS = 6.0, 4.0


@kernel
def count_repeats(codons: Array, bounds: Array, counts: Array) -> None:
    """Count each sequence's bases and its maximal simple repeats.

        counts[s] = unambiguous bases, G + C, pieces between gaps,
                    runs of 4, 6 and 9 or more A or T, runs of 6 or more G or C,
                    tandem repeats of period two (9 bases or more) and three (12 or more)

    Shapes: codons (2L,); bounds (S + 1,); counts (S, N_REPEAT_TALLIES), written.
    """
    for sequence in range(len(counts)):
        first = max(bounds[sequence] - 1, 0)
        c = codons[first : bounds[sequence + 1] + 10]
        n = gc = pieces = fours = sixes = nines = strong = twos = threes = np.int32(0)
        for p in range(len(c) - 10):  # It has no branch, so that it is vectorised.
            before, x = c[p], c[p + 1]
            is_known, is_run = x < AMBIGUOUS_CODON, x == c[p + 2]
            is_weak, is_mixed = (x == _AAA) | (x == _TTT), is_known & (not is_run)
            is_four = is_known & is_run & (x != before)
            is_six, is_periodic = is_four & (x == c[p + 4]), is_mixed & (x == c[p + 7])
            is_two = is_periodic & (x == c[p + 3]) & (x == c[p + 5]) & (before != c[p + 2])
            is_three = is_periodic & (x == c[p + 4]) & (x == c[p + 10]) & (before != c[p + 3])
            n = np.int32(n + is_known)
            gc = np.int32(gc + (is_known & ((x & 3 == 1) | (x & 3 == 2))))
            pieces = np.int32(pieces + ((before == GAP_CODON) & (x != GAP_CODON)))
            fours = np.int32(fours + (is_four & is_weak))
            sixes = np.int32(sixes + (is_six & is_weak))
            nines = np.int32(nines + (is_six & is_weak & (x == c[p + 7])))
            strong = np.int32(strong + (is_six & (not is_weak)))
            twos, threes = np.int32(twos + is_two), np.int32(threes + is_three)
        for k, count in enumerate((n, gc, pieces, fours, sixes, nines, strong, twos, threes)):
            counts[sequence, k] = count


@kernel
def count_rna_kmers(codons: Array, bounds: Array, kmers: Array, counts: Array) -> None:
    """Count pairs of overlapping k-mers that a Bloom filter holds. A lone hit may be a false one.

        counts[s] = number of p = bounds[s], bounds[s] + 3, ... < bounds[s + 1] at which both the
                    k-mer of `RNA_KMER_CODONS` codons that ends at p and the one before are in it

    Shapes: codons (2L,); bounds (S + 1,); kmers (a power of two,), as uint64; counts (S,), written.
    """
    for sequence in range(len(counts)):
        kmer, count, was_hit = 0, 0, False
        for position in range(bounds[sequence], bounds[sequence + 1], 3):
            codon = codons[unsigned(position)]
            kmer = (kmer << 6 | codon & 63) & _RNA_KMER_MASK
            block, bits = locate_word(kmer, len(kmers))
            is_hit = (kmers[block] & bits == bits) & (codon < AMBIGUOUS_CODON)
            count += is_hit & was_hit
            was_hit = is_hit
        counts[sequence] = count


@kernel
def count_residues(
    codons: Array, begins: Array, ends: Array, records: Array, letters: Array, counts: Array
) -> None:
    """Count the amino acids of genes, between their first and last codons, and their repeats.

        counts[r, a] += 1 for each amino acid a = letters[codon], from 1 to 20, or 0 if unknown
        counts[r, 21:] += its codon, the amino acid, and the amino acid twice, came just before

    Shapes: codons (2L,); begins, ends and records (N,); letters (N_CODONS,);
    counts (S, N_RESIDUE_TALLIES).
    """
    for gene in range(len(begins)):
        row, last = counts[records[gene]], codons[begins[gene]]
        last_letter, was_same, n_codons, n_pairs, n_triples = letters[last], False, 0, 0, 0
        for position in range(begins[gene] + 3, ends[gene] - 3, 3):
            codon = codons[unsigned(position)]
            letter = letters[codon]
            is_same = letter == last_letter
            row[letter] += 1
            n_codons += codon == last
            n_pairs += is_same
            n_triples += is_same & was_same
            last, last_letter, was_same = codon, letter, is_same
        row[21] += n_codons
        row[22] += n_pairs
        row[23] += n_triples


@kernel
def weigh_starts(
    codons: Array,
    begins: Array,
    ends: Array,
    scores: Array,
    genes: Array,
    records: Array,
    rbs_odds: Array,
    spacers: Array,
    sums: Array,
) -> None:
    """Sum the signals of genes' starts, each averaged over the start codons of its ORF.

        sums[r] += 1, log E[odds of an RBS], P(the start is ATG), P(it is ATG, with A at -3)

    A start's weight is exp(score), times `_ATG_ODDS` for ATG. A gene that lacks its start adds
    nothing. Candidates are listed as for `sum_hexamer_scores`, and `genes` are their ORFs' best.
    Shapes: codons (2L,); begins, ends and scores (C,); genes and records (N,); rbs_odds and
    spacers as for `score_sites`; sums (S, N_START_TALLIES).
    """
    for index in range(len(genes)):
        other = best = genes[index]
        if codons[begins[best] - 3] == GAP_CODON:
            continue
        while other > 0 and ends[other - 1] == ends[best]:
            other -= 1
        total, rbs, atg, kozak = 0.0, 0.0, 0.0, 0.0
        while other < len(ends) and ends[other] == ends[best]:
            begin, lag = begins[other], scores[best] - scores[other]
            other += 1
            if lag < _START_BEAM and codons[begin - 3] != GAP_CODON:
                is_atg, odds = codons[begin] == _ATG, spacers[N_SPACERS]
                weight = np.exp(-lag) * (_ATG_ODDS if is_atg else 1.0)
                for spacer in range(N_SPACERS):
                    first = begin - RBS_LENGTH - MIN_SPACER - spacer
                    odds += spacers[spacer] * rbs_odds[codons[first], codons[first + 3]]
                total, rbs, atg = total + weight, rbs + weight * odds, atg + weight * is_atg
                kozak += weight * (is_atg and codons[begin - 3] >> 4 == 0)
        for k, value in enumerate((1.0, np.log(rbs / total), atg / total, kozak / total)):
            sums[records[index], k] += value


@kernel
def count_neighbours(
    codons: Array,
    lefts: Array,
    rights: Array,
    is_reverse: Array,
    records: Array,
    edges: Array,
    counts: Array,
) -> None:
    """Count the pairs of consecutive genes that no gap parts, by orientation and by distance.

        counts[r, o, number of edges <= lefts[i] - rights[i - 1]] += 1

    The orientation o is 0 on one strand, 1 if the genes converge, and 2 if they diverge.
    Shapes: codons (2L,); lefts, ascending, rights, is_reverse and records (N,); edges (B - 1,);
    counts (S, 3, B).
    """
    for gene in range(1, len(lefts)):
        position = rights[gene - 1] - 3
        while position < lefts[gene] and codons[unsigned(position)] != GAP_CODON:
            position += 5  # No gap is narrower.
        if position >= lefts[gene]:
            kind = 0 if is_reverse[gene] == is_reverse[gene - 1] else 1 + is_reverse[gene - 1]
            distance, column = lefts[gene] - rights[gene - 1], 0
            for edge in edges:
                column += edge <= distance
            counts[records[gene], kind, column] += 1
