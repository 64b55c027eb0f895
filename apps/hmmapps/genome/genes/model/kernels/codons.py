"""Encode codons, find open reading frames (ORFs), and sum hexamer scores along them.

Candidate genes are `(begins, ends)`. Those of one ORF share an end and are listed together,
shortest first, so that one walk from the end serves them all.
"""

from hmmapps.genome.genes.model.arrays import Array
from hmmcore import kernel, unsigned

AMBIGUOUS_BASE, GAP_BASE = 64, 128
AMBIGUOUS_CODON, GAP_CODON, N_CODONS = 64, 65, 66
"""A codon is three bases of two bits each, in the order ACGT, or is ambiguous, or in a gap."""

ROLE_START, ROLE_STOP, ROLE_GAP = 1, 2, 3  # Any other codon has the role 0.
MIN_GENE_LENGTH, MIN_PARTIAL_LENGTH = 90, 60
KMER_CODONS, GENE_INDEX_BITS = 7, 21


@kernel
def encode_codons(bases: Array, complements: Array, codons: Array) -> None:
    """Encode the codon that starts at each position of both strands.

        codons[p] = 16 * bases[p] + 4 * bases[p + 1] + bases[p + 2]
        codons[2L - 3 - p] = complements[codons[p]]

    Shapes: bases (L,), the forward strand; complements (N_CODONS,); codons (2L,), written.
    """
    last = len(codons) - 3
    for p in range(len(bases) - 2):
        a, b, c = bases[unsigned(p)], bases[unsigned(p + 1)], bases[unsigned(p + 2)]
        flags = a | b | c
        unknown = GAP_CODON if flags >= GAP_BASE else AMBIGUOUS_CODON
        codons[unsigned(p)] = unknown if flags > 3 else a << 4 | b << 2 | c
    for p in range(len(bases) - 2):
        codons[unsigned(last - p)] = complements[codons[unsigned(p)]]


@kernel
def list_candidates(codons: Array, roles: Array, begins: Array, ends: Array) -> int:
    """List each interval from a start codon or a gap's edge to the next in-frame stop or gap.

        end(p) = min{q >= p : q = p mod 3, codon q is a stop or a gap}, plus 3 after a stop

    A begin `p` is listed if `end(p) - p` is at least `MIN_GENE_LENGTH` or, if either end is at a
    gap, `MIN_PARTIAL_LENGTH`. Returns the number listed.
    Shapes: codons (2L,); roles (N_CODONS,); begins and ends (2L,), written from index 0.
    """
    count = 0
    for frame in range(3):
        end, last_start = 0, -1
        for position in range(len(codons) - 1 - frame, 2, -3):
            role = roles[codons[unsigned(position)]]
            if role >= ROLE_STOP:
                if role == ROLE_GAP and end - position - 3 >= MIN_PARTIAL_LENGTH:
                    count -= count > 0 and begins[unsigned(count - 1)] == position + 3
                    begins[unsigned(count)], ends[unsigned(count)] = position + 3, end
                    count += 1
                end = position + 3 if role == ROLE_STOP else position
                last_start = end - (MIN_GENE_LENGTH if role == ROLE_STOP else MIN_PARTIAL_LENGTH)
            else:  # Written either way, since a branch here would often be mispredicted.
                begins[unsigned(count)], ends[unsigned(count)] = position, end
                count += (role == ROLE_START) & (position <= last_start)
    return count


@kernel
def accumulate(codons: Array, values: Array, totals: Array) -> None:
    """Take prefix sums of a value for each codon. They wrap around as their type does.

        totals[p] = sum of values[codons[q]] over q < p

    Shapes: codons (L,); values (N_CODONS,); totals (L + 1,), written.
    """
    total = totals[0] = 0
    for position in range(len(codons)):
        total += values[codons[position]]
        totals[position + 1] = total


@kernel
def count_tetramers(codons: Array, bounds: Array, columns: Array, counts: Array) -> None:
    """Count each sequence's tetramers.

        counts[s, columns[codons[p], codons[p + 1]]] += 1, for bounds[s] <= p < bounds[s + 1] - 1

    Shapes: codons (2L,); bounds (S + 1,); columns (N_CODONS, N_CODONS); counts (S, columns).
    """
    for sequence in range(len(counts)):
        row = counts[sequence]
        for position in range(bounds[sequence], bounds[sequence + 1] - 1):
            row[columns[codons[unsigned(position)], codons[unsigned(position + 1)]]] += 1


@kernel
def sum_hexamer_scores(
    codons: Array, begins: Array, ends: Array, tables: Array, table_indices: Array, sums: Array
) -> None:
    """Sum each candidate's in-frame hexamer (dicodon) scores.

        sums[i] = sum of tables[table_indices[i], codons[p], codons[p + 3]]
                  over p = begins[i], begins[i] + 3, ..., ends[i] - 6

    Shapes: codons (2L,); tables (K, N_CODONS, N_CODONS); the others (N,), with sums written.
    """
    end, position, total = -1, 0, 0.0
    for index in range(len(begins)):
        if ends[index] != end:
            end, position, total = ends[index], ends[index] - 3, 0.0
        table = tables[table_indices[index]]
        while position > begins[index]:
            total += table[codons[unsigned(position - 3)], codons[unsigned(position)]]
            position -= 3
        sums[index] = total


@kernel
def count_hexamers(codons: Array, begins: Array, ends: Array, groups: Array, counts: Array) -> None:
    """Count hexamers in all three frames, between each gene's first and last codons.

        counts[groups[i], f, codons[p + f], codons[p + f + 3]] += 1
        for f = 0, 1, 2 and p = begins[i] + 3, begins[i] + 6, ..., ends[i] - 9

    Shapes: codons (2L,); begins, ends and groups (N,); counts (G, 3, N_CODONS, N_CODONS).
    """
    for gene in range(len(begins)):
        table = counts[groups[gene]]
        for position in range(begins[gene] + 3, ends[gene] - 8, 3):
            for frame in range(3):
                first = position + frame
                table[frame, codons[unsigned(first)], codons[unsigned(first + 3)]] += 1


@kernel
def sample_kmers(codons: Array, begins: Array, ends: Array, kmers: Array) -> int:
    """Sample an eighth of the genes' in-frame k-mers of `KMER_CODONS` codons, by their hash.

        kmers[j] = kmer << GENE_INDEX_BITS | gene, for each kmer whose hash starts with three 0 bits

    Returns the number sampled.
    Shapes: codons (2L,); begins and ends (N,); kmers (codons of all genes + 1,), written.
    """
    count = 0
    for gene in range(len(begins)):
        kmer = 0
        for position in range(begins[gene], ends[gene], 3):
            kmer = (kmer << 6 | codons[unsigned(position)] & 63) & (1 << 6 * KMER_CODONS) - 1
            kmers[unsigned(count)] = kmer << GENE_INDEX_BITS | gene
            is_full = position - begins[gene] >= 3 * KMER_CODONS
            count += is_full & (unsigned(kmer) * unsigned(0x1E3779B97F4A7C15) >> unsigned(61) == 0)
    return count
