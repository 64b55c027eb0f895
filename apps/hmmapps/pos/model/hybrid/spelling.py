"""Words as arrays of characters, in any script."""

import sys
import unicodedata
import zlib

import numpy as np

from hmmapps.pos.model.corpus import composed
from hmmapps.pos.model.hybrid.kernels.hashing import Array, fill_table, hash_words
from hmmapps.pos.model.hybrid.kernels.spelling import KIND, LOWER, Spelling, copy_letters
from hmmapps.pos.model.spellings import joined

# Filled in as characters turn up; memory that is never written costs nothing.
LETTERS = np.zeros((sys.maxunicode + 1, 2), np.uint32)


def _kind(character: str) -> int:
    if character.isdigit():
        return ord("0")
    if character.isupper() or character.istitle():
        return ord("A")
    if character.islower() or unicodedata.category(character).startswith("M"):
        return ord("a")
    if character.isalpha():  # Without case, the script tells kana from kanji.
        return zlib.crc32(unicodedata.name(character, "").partition(" ")[0].encode()) | 1 << 31
    return ord(character) or 1


def codes_of(words: list[str]) -> Array:
    """The code points of the words, with composed accents, and a zero after each word."""
    text = composed(joined(words)).encode("utf-32", "surrogatepass")
    return np.frombuffer(text, np.uint32, -1, 4)  # From after the byte-order mark.


def note_letters(codes: Array) -> None:
    for code in np.flatnonzero(np.bincount(codes[LETTERS[codes, KIND] == 0])).tolist():
        LETTERS[code] = ord(chr(code).lower()[0]), _kind(chr(code))


def hashes_and_spelling(words: list[str]) -> tuple[Array, Spelling]:
    codes, n = codes_of(words), len(words)
    hashes, (starts, ends) = np.empty(n, np.uint64), np.empty((2, n + 1), np.int64)
    hash_words(codes, starts, hashes)
    lower, kinds = np.empty((2, len(codes) - n), np.uint32)
    spelling = ends, lower, kinds
    while not copy_letters(codes, starts, np.arange(n), LETTERS, spelling):
        note_letters(codes)
    return hashes, spelling


def lower_case(words: list[str]) -> list[str]:
    """As the kernels see it: a character for a character."""
    note_letters(codes := codes_of(words))
    lower: bytes = LETTERS[codes, LOWER].astype("<u4").tobytes()
    return lower.decode("utf-32-le", "surrogatepass").split("\0")[:-1]


def table_of(keys: Array) -> Array:
    """A table in which `find` gives each key's position."""
    table = np.zeros((1 << (3 * len(keys)).bit_length(), 2), keys.dtype)
    fill_table(np.array(keys), table)
    return table
