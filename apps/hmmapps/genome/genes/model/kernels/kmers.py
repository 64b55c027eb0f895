"""Score and count k-mers, in windows around sites and along reading frames."""

from hmmapps.genome.genes.model.arrays import Array
from hmmcore import kernel, unsigned

N_COLUMNS = 8  # fixed, so that the loop over a row is unrolled


@kernel
def sum_windows(kmers: Array, firsts: Array, table: Array, sums: Array) -> None:
    """Score windows with a position weight matrix over k-mers.

        sums[i] = sum_j table[j, kmers[firsts[i] + j]]

    Shapes: kmers (2L,); table (W, 4^k + 1), with W even; firsts and sums (N,), with sums written.
    """
    for index in range(len(firsts)):
        first, even, odd = firsts[index], 0.0, 0.0
        for column in range(0, len(table), 2):
            even += table[unsigned(column), kmers[unsigned(first + column)]]
            odd += table[unsigned(column + 1), kmers[unsigned(first + column + 1)]]
        sums[index] = even + odd


@kernel
def count_windows(kmers: Array, firsts: Array, weights: Array, counts: Array) -> None:
    """Count the k-mers at each position of weighted windows: the transpose of `sum_windows`.

        counts[j, kmers[firsts[i] + j]] += weights[i]

    Shapes: kmers (2L,); firsts and weights (N,); counts (W, 4^k + 1).
    """
    for index in range(len(firsts)):
        first, weight = firsts[index], weights[index]
        for column in range(len(counts)):
            counts[unsigned(column), kmers[unsigned(first + column)]] += weight


@kernel
def sum_frame(kmers: Array, frame: int, table: Array, ends: Array, sums: Array) -> None:
    """Take prefix sums of three-periodic k-mer scores in one reading frame.

        sums[i, c] = sum over p < ends[i] of table[(p - frame) mod 3, kmers[p], c]

    Shapes: kmers (2L,); table (3, 4^k + 1, 4); ends (N,), ascending; sums (N, 4), written.
    """
    position, phase, a, b, c, d = 0, -frame % 3, 0.0, 0.0, 0.0, 0.0
    for index in range(len(ends)):
        for at in range(position, ends[index]):
            row = unsigned(phase), kmers[unsigned(at)]
            a, b = a + table[row[0], row[1], 0], b + table[row[0], row[1], 1]
            c, d = c + table[row[0], row[1], 2], d + table[row[0], row[1], 3]
            phase = 0 if phase == 2 else phase + 1
        position = ends[index]
        sums[index, 0], sums[index, 1], sums[index, 2], sums[index, 3] = a, b, c, d


@kernel
def accumulate_columns(kmers: Array, table: Array, totals: Array) -> None:
    """Take prefix sums of several scores for each k-mer. They wrap around as their type does.

        totals[p, c] = sum of table[kmers[q], c] over q < p

    Shapes: kmers (2L,); table (4^k + 1, N_COLUMNS); totals (2L + 1, N_COLUMNS), written.
    """
    totals[0] = 0
    for position in range(len(kmers)):
        kmer, before, after = kmers[position], unsigned(position), unsigned(position + 1)
        for column in range(N_COLUMNS):
            totals[after, column] = totals[before, column] + table[kmer, column]


@kernel
def sample_long_kmers(bases: Array, kmers: Array, centres: Array) -> int:
    """List a quarter of the unambiguous 16-mers, picked by their hash, and return their number.

        kmers[j] = min(w, reverse complement of w), for w = bases[centres[j] - 8 : centres[j] + 8]

    Shapes: bases (L,); kmers, as uint32, and centres (L,), written from index 0.
    """
    count = forward = reverse = run = 0
    for position in range(len(bases)):
        base = bases[position]
        run = run + 1 if base < 4 else 0
        forward = (forward << 2 | base & 3) & 0xFFFFFFFF
        reverse = reverse >> 2 | (3 - base & 3) << 30
        kmer = min(forward, reverse)
        kmers[unsigned(count)], centres[unsigned(count)] = kmer, position - 7
        count += (run >= 16) & ((kmer * 0x2545F491 >> 30) & 3 == 0)
    return count
