"""Sums and counts of words: round sites, and along frames."""

from typing import Any

from numpy.typing import NDArray

from hmmcore import kernel

Array = NDArray[Any]


@kernel
def sum_windows(words: Array, firsts: Array, table: Array, sums: Array) -> None:
    """`table` has a row for each place in a window, and a column for each word."""
    for number in range(len(firsts)):
        window, even, odd = words[firsts[number] :], 0.0, 0.0
        for place in range(0, len(table), 2):
            even += table[place, window[place]]
            odd += table[place + 1, window[place + 1]]
        sums[number] = even + odd


@kernel
def count_windows(words: Array, firsts: Array, weights: Array, counts: Array) -> None:
    for number in range(len(firsts)):
        window, weight = words[firsts[number] :], weights[number]
        for place in range(len(counts)):
            counts[place, window[place]] += weight


@kernel
def sum_frame(words: Array, frame: int, table: Array, ends: Array, sums: Array) -> None:
    """The sums of `table[place in the codon, word]` up to each of the rising `ends`.

    Codons begin at `frame`, and at every third position from it. The table has four columns.
    """
    position, place, a, b, c, d = 0, -frame % 3, 0.0, 0.0, 0.0, 0.0
    for number in range(len(ends)):
        for word in words[position : ends[number]]:
            row = table[place, word]
            a, b, c, d = a + row[0], b + row[1], c + row[2], d + row[3]
            place = 0 if place == 2 else place + 1
        position = ends[number]
        sums[number, 0], sums[number, 1], sums[number, 2], sums[number, 3] = a, b, c, d
