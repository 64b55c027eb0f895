"""The letters of proteins and of DNA, and the small numbers that stand for them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Array = NDArray[Any]

GAP, FOREIGN = 254, 255
GAP_LETTERS = b"-.~_"

_LEAST_SHARE_OF_BASES = 0.9


class Alphabet:
    """The letters of protein or of DNA, with their background frequencies.

    Symbols are the `letters`, and then the ambiguous ones, of which the last is any letter.
    """

    def __init__(
        self, name: str, shares: dict[str, float], ambiguous: dict[str, str], aliases: str
    ) -> None:
        """`aliases` holds pairs: a further letter, and the one that it is read as."""
        self.name, self.letters, self.size = name, "".join(shares), len(shares)
        self.background: Floats = np.array(list(shares.values())) / sum(shares.values())
        self.symbols = self.letters + "".join(ambiguous)
        self._meanings = [*self.letters, *(meant or self.letters for meant in ambiguous.values())]
        codes = bytearray([FOREIGN] * 256)
        for letter, symbol in [*zip(self.symbols, self.symbols, strict=True), *aliases.split()]:
            codes[ord(letter)] = codes[ord(letter.lower())] = self.symbols.index(symbol)
        for gap in GAP_LETTERS:
            codes[gap] = GAP
        self._codes = bytes(codes)

    def __reduce__(self) -> str:
        """A copy, or one in another process, is the same object: alphabets compare by identity."""
        return self.name.upper()

    @cached_property
    def shares(self) -> Floats:
        """Symbols x letters: the probability that a symbol stands for each letter."""
        meant = [[letter in meaning for letter in self.letters] for meaning in self._meanings]
        weights = self.background * np.array(meant)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def encode(self, letters: bytes) -> Array:
        return np.frombuffer(letters.translate(self._codes), np.uint8)

    def decode(self, symbols: Array) -> str:
        return np.frombuffer(self.symbols.encode(), np.uint8)[symbols].tobytes().decode()


# Swiss-Prot 50.8's composition, against which the scores in HMMER's files are meant.
_AMINO_ACIDS = {
    **{"A": 0.0787945, "C": 0.0151600, "D": 0.0535222, "E": 0.0668298, "F": 0.0397062},
    **{"G": 0.0695071, "H": 0.0229198, "I": 0.0590092, "K": 0.0594422, "L": 0.0963728},
    **{"M": 0.0237718, "N": 0.0414386, "P": 0.0482904, "Q": 0.0395639, "R": 0.0540978},
    **{"S": 0.0683364, "T": 0.0540687, "V": 0.0673417, "W": 0.0114135, "Y": 0.0304133},
}
PROTEIN = Alphabet(
    "protein", _AMINO_ACIDS, {"B": "DN", "J": "IL", "Z": "EQ", "O": "K", "U": "C", "X": ""}, "*X ?X"
)
_AMBIGUOUS_BASES = {
    **{"R": "AG", "Y": "CT", "M": "AC", "K": "GT", "S": "CG", "W": "AT"},
    **{"H": "ACT", "B": "CGT", "V": "ACG", "D": "AGT", "N": ""},
}
DNA = Alphabet("dna", dict.fromkeys("ACGT", 0.25), _AMBIGUOUS_BASES, "UT XN ?N")
ALPHABETS = {alphabet.name: alphabet for alphabet in (PROTEIN, DNA)}

_COMPLEMENTS = DNA.encode(b"TGCAYRKMSWDVBHN")


def reverse_complement(symbols: Array) -> Array:
    return np.asarray(_COMPLEMENTS[symbols[::-1]])


def alphabet_of(sequences: Iterable[bytes]) -> Alphabet:
    """DNA if nine in ten of the known letters are bases, which is true of no protein family."""
    known = b"".join(sequences).upper().translate(None, GAP_LETTERS + b"NX?")
    others = len(known.translate(None, b"ACGTU"))
    return DNA if others < (1 - _LEAST_SHARE_OF_BASES) * len(known) else PROTEIN
