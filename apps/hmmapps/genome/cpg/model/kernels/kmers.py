"""The words that hold a CpG, and a hash set of them.

A word has two bits a base, and is the lesser of its readings on the two strands.
"""

import numpy as np
from numpy.typing import NDArray

from hmmcore import inlined, kernel

WORD_LENGTH = 16
WORDS_A_CPG = WORD_LENGTH - 1
NO_WORD = 0  # all As, which holds no CpG

Words = NDArray[np.uint32]

_CODES = np.array(["ACGT".find(chr(letter)) for letter in range(256)], np.int8)


@kernel
def read_words(
    letters: NDArray[np.uint8], places: NDArray[np.int64], limits: NDArray[np.int64], words: Words
) -> None:
    """Fill a row of `words` for the CpG at each place, from the letters within its `limits`."""
    for row in range(len(places)):
        forward = backward = known = 0
        first = places[row] + 2 - WORD_LENGTH
        for step in range(WORD_LENGTH + WORDS_A_CPG - 1):
            at = first + step
            code = _CODES[letters[at]] if limits[row, 0] <= at < limits[row, 1] else -1
            known = known + 1 if code >= 0 else 0
            forward = (forward << 2 | code & 3) & (4**WORD_LENGTH - 1)
            backward = backward >> 2 | (3 - (code & 3)) << 2 * (WORD_LENGTH - 1)
            if step >= WORD_LENGTH - 1:
                word = min(forward, backward) if known >= WORD_LENGTH else NO_WORD
                words[row, step - (WORD_LENGTH - 1)] = word


@inlined
def _slot(table: Words, word: int) -> int:
    """Where the word is, or else would go. The table's size is a power of two."""
    slot = (word * 0x5BD1E995 >> 24) & (len(table) - 1)
    while table[slot] != NO_WORD and table[slot] != word:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def add_words(table: Words, words: Words) -> None:
    for word in words:
        table[_slot(table, word)] = word


@kernel
def count_members(table: Words, words: Words, counts: NDArray[np.uint8]) -> None:
    for row in range(len(words)):
        count = 0
        for column in range(words.shape[1]):
            count += table[_slot(table, words[row, column])] != NO_WORD
        counts[row] = count
