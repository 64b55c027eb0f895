"""The protein and DNA alphabets, and the integer codes of their letters."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from hmmcore.arrays import Array, Floats

GAP, INVALID = 254, 255
GAP_LETTERS = b"-.~_"

_MIN_BASE_FRACTION = 0.9


class Alphabet:
    """An alphabet with its background frequencies.

    Args:
        name: `protein` or `dna`.
        frequencies: The background frequency of each canonical letter.
        ambiguous: The letters that each ambiguity code stands for. The last code, X or N, has an
            empty string, which means any letter.
        aliases: Pairs separated by spaces, such as `UT`, in which the first is read as the second.

    Attributes:
        letters: The `size` canonical letters.
        symbols: The letters, followed by the ambiguity codes. A symbol is coded as its index here.
        background: Shape (size,). The null model's emission probabilities.
    """

    def __init__(
        self, name: str, frequencies: dict[str, float], ambiguous: dict[str, str], aliases: str
    ) -> None:
        self.name, self.letters, self.size = name, "".join(frequencies), len(frequencies)
        self.background: Floats = np.array(list(frequencies.values())) / sum(frequencies.values())
        self.symbols = self.letters + "".join(ambiguous)
        self._meanings = [
            *self.letters,
            *(meaning or self.letters for meaning in ambiguous.values()),
        ]
        codes = bytearray([INVALID] * 256)
        for letter, symbol in [*zip(self.symbols, self.symbols, strict=True), *aliases.split()]:
            codes[ord(letter)] = codes[ord(letter.lower())] = self.symbols.index(symbol)
        for gap in GAP_LETTERS:
            codes[gap] = GAP
        self._codes = bytes(codes)

    def __reduce__(self) -> str:
        """Pickle by name, because alphabets are compared by identity."""
        return self.name.upper()

    @cached_property
    def expansion(self) -> Floats:
        """P(letter | symbol) under the background, shape (n_symbols, size)."""
        is_possible = [[letter in meaning for letter in self.letters] for meaning in self._meanings]
        weights = self.background * np.array(is_possible)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def encode(self, letters: bytes) -> Array:
        return np.frombuffer(letters.translate(self._codes), np.uint8)

    def decode(self, symbols: Array) -> str:
        return np.frombuffer(self.symbols.encode(), np.uint8)[symbols].tobytes().decode()


# HMMER's background: the composition of Swiss-Prot 50.8.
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


def guess_alphabet(sequences: Iterable[bytes]) -> Alphabet:
    """Return DNA if over 90% of the known letters are bases, and otherwise protein."""
    known = b"".join(sequences).upper().translate(None, GAP_LETTERS + b"NX?")
    others = len(known.translate(None, b"ACGTU"))
    return DNA if others < (1 - _MIN_BASE_FRACTION) * len(known) else PROTEIN
