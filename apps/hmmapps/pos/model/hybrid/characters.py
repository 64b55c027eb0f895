"""Words as arrays of code points and character classes, for any script."""

import sys
import unicodedata
import zlib

import numpy as np

from hmmapps.pos.data.sentence import to_nfc
from hmmapps.pos.model.hybrid.kernels.hashing import fill_table, hash_words
from hmmapps.pos.model.hybrid.kernels.word_features import (
    CHAR_CLASS,
    LOWER,
    Characters,
    copy_characters,
)
from hmmapps.pos.model.punctuation import join_with_nulls
from hmmcore.arrays import Array

# Filled in as characters turn up; memory that is never written costs nothing.
CHAR_TABLE = np.zeros((sys.maxunicode + 1, 2), np.uint32)


def _classify_character(character: str) -> int:
    if character.isdigit():
        return ord("0")
    if character.isupper() or character.istitle():
        return ord("A")
    if character.islower() or unicodedata.category(character).startswith("M"):
        return ord("a")
    if character.isalpha():  # Without case, the script tells kana from kanji.
        return zlib.crc32(unicodedata.name(character, "").partition(" ")[0].encode()) | 1 << 31
    return ord(character) or 1


def to_code_points(words: list[str]) -> Array:
    """Return the words' code points in NFC, with a zero after each word."""
    text = to_nfc(join_with_nulls(words)).encode("utf-32", "surrogatepass")
    return np.frombuffer(text, np.uint32, -1, 4)  # From after the byte-order mark.


def register_characters(codes: Array) -> None:
    """Fill in the lower case and the class of those `codes` that `CHAR_TABLE` still lacks."""
    for code in np.flatnonzero(np.bincount(codes[CHAR_TABLE[codes, CHAR_CLASS] == 0])).tolist():
        CHAR_TABLE[code] = ord(chr(code).lower()[0]), _classify_character(chr(code))


def encode_words(words: list[str]) -> tuple[Array, Characters]:
    """Return each word's 64-bit hash, and the words' `Characters`."""
    codes, n = to_code_points(words), len(words)
    hashes, (starts, ends) = np.empty(n, np.uint64), np.empty((2, n + 1), np.int64)
    hash_words(codes, starts, hashes)
    lower, classes = np.empty((2, len(codes) - n), np.uint32)
    chars = ends, lower, classes
    while not copy_characters(codes, starts, np.arange(n), CHAR_TABLE, chars):
        register_characters(codes)
    return hashes, chars


def to_lower_case(words: list[str]) -> list[str]:
    """Lower the case as the kernels do: one character for each character."""
    register_characters(codes := to_code_points(words))
    lower: bytes = CHAR_TABLE[codes, LOWER].astype("<u4").tobytes()
    return lower.decode("utf-32-le", "surrogatepass").split("\0")[:-1]


def build_hash_table(keys: Array) -> Array:
    """Return a hash table in which `find` gives each key's index."""
    table = np.zeros((1 << (3 * len(keys)).bit_length(), 2), keys.dtype)
    fill_table(np.array(keys), table)
    return table
