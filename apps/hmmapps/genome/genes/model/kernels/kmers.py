"""Score and count k-mers, in windows around sites and along reading frames."""

from hmmapps.genome.genes.model.arrays import Array
from hmmcore import kernel


@kernel
def sum_windows(kmers: Array, firsts: Array, table: Array, sums: Array) -> None:
    """Score windows with a position weight matrix over k-mers.

        sums[i] = sum_j table[j, kmers[firsts[i] + j]]

    Shapes: kmers (2L,); table (W, 4^k + 1), with W even; firsts and sums (N,), with sums written.
    """
    for index in range(len(firsts)):
        window, even, odd = kmers[firsts[index] :], 0.0, 0.0
        for column in range(0, len(table), 2):
            even += table[column, window[column]]
            odd += table[column + 1, window[column + 1]]
        sums[index] = even + odd


@kernel
def count_windows(kmers: Array, firsts: Array, weights: Array, counts: Array) -> None:
    """Count the k-mers at each position of weighted windows: the transpose of `sum_windows`.

        counts[j, kmers[firsts[i] + j]] += weights[i]

    Shapes: kmers (2L,); firsts and weights (N,); counts (W, 4^k + 1).
    """
    for index in range(len(firsts)):
        window, weight = kmers[firsts[index] :], weights[index]
        for column in range(len(counts)):
            counts[column, window[column]] += weight


@kernel
def sum_frame(kmers: Array, frame: int, table: Array, ends: Array, sums: Array) -> None:
    """Take prefix sums of three-periodic k-mer scores in one reading frame.

        sums[i, c] = sum over p < ends[i] of table[(p - frame) mod 3, kmers[p], c]

    Shapes: kmers (2L,); table (3, 4^k + 1, 4); ends (N,), ascending; sums (N, 4), written.
    """
    position, phase, a, b, c, d = 0, -frame % 3, 0.0, 0.0, 0.0, 0.0
    for index in range(len(ends)):
        for kmer in kmers[position : ends[index]]:
            row = table[phase, kmer]
            a, b, c, d = a + row[0], b + row[1], c + row[2], d + row[3]
            phase = 0 if phase == 2 else phase + 1
        position = ends[index]
        sums[index, 0], sums[index, 1], sums[index, 2], sums[index, 3] = a, b, c, d
