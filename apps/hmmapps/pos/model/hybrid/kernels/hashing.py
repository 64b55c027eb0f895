"""Hashes, and tables from keys to numbers."""

from typing import Any

import numba
from numpy.typing import NDArray

from hmmcore import inlined, kernel, unsigned

Array = NDArray[Any]

Words = tuple[Array, Array, Array, Array, Array]
"""Room for words' starts and hashes, a table of the new ones, the numbers, and `firsts`."""

_ODD = 0x1E3779B97F4A7C15
_OTHER_ODD = 0x3F58476D1CE4E5B9


@inlined
def extended(text_hash: int, character: int) -> int:
    """The hash of a text with one more character at its end."""
    return unsigned(text_hash) * unsigned(_ODD) + unsigned(character) + unsigned(1)


@inlined
def prefixed(text_hash: int, place: int, character: int) -> tuple[int, int]:
    """The hash with one more character in front, and the next `place`, which begins as 1."""
    longer = unsigned(text_hash) + unsigned(place) * (unsigned(character) + unsigned(1))
    return longer, unsigned(place) * unsigned(_ODD)


@inlined
def key(kind: int, a: int, b: int, c: int) -> int:
    """A 32-bit hash of four numbers."""
    first = unsigned(kind) * unsigned(_OTHER_ODD) + unsigned(a)
    mixed = (first * unsigned(_ODD) + unsigned(b)) * unsigned(_OTHER_ODD)
    return ((mixed ^ mixed >> unsigned(31)) + unsigned(c)) * unsigned(_ODD) >> unsigned(32)


@inlined
def _slot(table: Array, wanted: int) -> int:
    """Where a key is, or would go. Rows of `table` are a key and its number plus one."""
    mask = unsigned(len(table) - 1)
    slot = unsigned(wanted) & mask
    # One test, since a branch on either half would be mispredicted whenever a key is absent.
    while min(table[slot, 1], table[slot, 0] ^ wanted):
        slot = (slot + unsigned(1)) & mask
    return slot


@inlined
def find(table: Array, wanted: int) -> int:
    """The number stored for a key, or -1."""
    return int(numba.int64(table[_slot(table, wanted), 1]) - 1)


@kernel
def fill_table(keys: Array, table: Array) -> None:
    """Number the keys from zero; one that repeats keeps its first number."""
    for number in range(len(keys)):
        slot = _slot(table, keys[number])
        if not table[slot, 1]:
            table[slot, 0], table[slot, 1] = keys[number], number + 1


@kernel
def hash_words(codes: Array, starts: Array, hashes: Array) -> int:
    """64 bits for each word, enough to stand for it. A zero ends each. Returns how many."""
    word = place = starts[0] = 0
    while place < len(codes):
        text = unsigned(0)
        while codes[unsigned(place)]:
            text, place = extended(text ^ text >> unsigned(29), codes[unsigned(place)]), place + 1
        text *= unsigned(_OTHER_ODD)
        hashes[unsigned(word)] = text ^ text >> unsigned(32)
        word, place = word + 1, place + 1
        starts[unsigned(word)] = place
    return word


@kernel
def number_words(codes: Array, known: Array, words: Words) -> int:
    """Each word's number in `known`, or `~k` for the `k`th new one, first seen at `firsts[k]`.

    Returns how many words are new.
    """
    starts, hashes, table, numbers, firsts = words
    n_words, n_new = hash_words(codes, starts, hashes), 0
    for word in range(n_words):
        numbers[word] = find(known, hashes[word])
    for word in range(n_words):  # Apart from the look-ups, so that those can overlap.
        firsts[unsigned(n_new)] = word
        n_new += numbers[word] < 0
    size = 1
    while size <= 3 * n_new // 2:
        size *= 2
    new, count = table[:size], 0
    for row in range(size):
        new[row, 1] = 0
    for word in firsts[:n_new]:
        slot = _slot(new, hashes[word])
        if not new[slot, 1]:
            new[slot, 0], new[slot, 1], firsts[count] = hashes[word], count + 1, word
            count += 1
        numbers[word] = -numba.int64(new[slot, 1])
    return count
