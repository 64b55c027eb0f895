"""Pieces of DNA as one array: all of the forward strand, and then all of the reverse."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hmmapps.genome.genes.formats.translation import reverse_complement
from hmmapps.genome.genes.model.spliced.kernels.kmers import Array

MARGIN = 100  # Between pieces; further than a signal reaches.
A, C, G, T, AMBIGUOUS, WALL = range(6)

_SHORTEST_WALL = b"N" * 5  # Fewer Ns in a row are uncertain bases, which an exon may hold.
_BASES = bytes(
    {"A": A, "C": C, "G": G, "T": T, "-": WALL}.get(chr(k), AMBIGUOUS) for k in range(256)
)


class Strands:
    """Piece `p` has `lengths[p]` bases from `offsets[p]`. Each strand takes `size` positions."""

    def __init__(self, pieces: Sequence[bytes | bytearray]) -> None:
        self.lengths = np.array([len(piece) for piece in pieces], np.int64)
        self.offsets = np.cumsum(self.lengths + MARGIN) - self.lengths
        letters = (b"-" * MARGIN).join([b"", *pieces, b""])
        letters = re.sub(_SHORTEST_WALL + b"+", lambda run: b"-" * len(run[0]), letters)
        self.size, self._letters = len(letters), letters + reverse_complement(letters)
        self.bases = np.frombuffer(self._letters.translate(_BASES), np.uint8)
        self.begins = np.append(self.offsets, 2 * self.size - (self.offsets + self.lengths)[::-1])
        self.ends = self.begins + np.append(self.lengths, self.lengths[::-1])

    @cached_property
    def tetramers(self) -> Array:
        return self._words(4)

    @cached_property
    def hexamers(self) -> Array:
        return self._words(6)

    def find(self, *spellings: bytes) -> Array:
        """Where any of these words begins."""
        letters = np.frombuffer(self._letters, np.uint8)
        found = np.zeros(len(letters) - MARGIN, bool)
        for word in spellings:
            found |= np.all([letters[k : k - MARGIN] == word[k] for k in range(len(word))], axis=0)
        return np.flatnonzero(found)

    def mirrored(self, begins: Array, ends: Array, where: Array) -> tuple[Array, Array]:
        """Stretches as the other strand has them."""
        twice = 2 * self.size
        return np.where(where, twice - ends, begins), np.where(where, twice - begins, ends)

    def on_pieces(self, begins: Array, ends: Array) -> tuple[Array, Array, Array]:
        """Each stretch's piece, and its left and right ends there."""
        lefts, rights = self.mirrored(begins, ends, begins >= self.size)
        pieces = self.offsets.searchsorted(lefts, "right") - 1
        return pieces, lefts - self.offsets[pieces], rights - self.offsets[pieces]

    def _words(self, size: int) -> Array:
        """The word that ends at each position, as a number; 4 ** size if a base is unknown."""
        words, is_unknown = np.zeros(len(self.bases), np.uint16), self.bases > T
        digits, holds_unknown = self.bases & 3, is_unknown.copy()
        for back in reversed(range(size)):
            words <<= 2
            words[back:] |= digits[: len(words) - back]
            holds_unknown[back:] |= is_unknown[: len(words) - back]
        words[holds_unknown] = 4**size
        return words
