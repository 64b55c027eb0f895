"""Words as arrays of characters, in any script."""

import sys
import unicodedata
import zlib

import numpy as np

from hmmapps.pos.hybrid.kernels.hashing import Array, fill_table, hash_words
from hmmapps.pos.hybrid.kernels.spelling import N_TRAITS, Spelling, spell_out

# Filled in as characters turn up; memory that is never written costs nothing.
_LOWER, _KINDS = np.zeros((2, sys.maxunicode + 1), np.uint32)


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


def _characters(words: list[str]) -> tuple[Array, Array]:
    ends = np.zeros(len(words) + 1, np.int64)
    np.add.accumulate(np.fromiter(map(len, words), np.int64, len(words)), out=ends[1:])
    return ends, np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), "<u4")


def hashes_of(words: list[str]) -> Array:
    hashes = np.empty(len(words), np.uint64)
    hash_words(*_characters(words), hashes)
    return hashes


def spelling_of(words: list[str]) -> Spelling:
    ends, codes = _characters(words)
    kinds = _KINDS.take(codes)
    if np.count_nonzero(kinds) < len(kinds):
        for code in np.flatnonzero(np.bincount(codes[kinds == 0])).tolist():
            _LOWER[code] = ord(chr(code).lower()[0])
            _KINDS[code] = _kind(chr(code))
        kinds = _KINDS.take(codes)
    return ends, _LOWER.take(codes), kinds


def lower_case(words: list[str]) -> list[str]:
    """As the kernels see it: a character for a character."""
    ends, lower, _ = spelling_of(words)
    text, bounds = lower.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass"), ends.tolist()
    return list(map(text.__getitem__, map(slice, bounds, bounds[1:])))


def traits_of(spelling: Spelling) -> Array:
    traits = np.zeros((len(spelling[0]) - 1, N_TRAITS), np.uint32)
    spell_out(spelling, traits)
    return traits


def room_for(keys: Array) -> Array:
    return np.zeros((1 << (3 * len(keys) // 2 + 1).bit_length(), 2), keys.dtype)


def table_of(keys: Array) -> Array:
    """A table in which `find` gives each key's position."""
    table = room_for(keys)
    fill_table(np.array(keys), table)
    return table
