"""DNA to protein."""

from functools import cache

import numpy as np
from Bio.Seq import translate

from hmmapps.genome.genes.formats.codes import CODONS

_DIGITS = bytes.maketrans(b"ACGT", bytes(range(4)))
_COMPLEMENTS = bytes.maketrans(b"ACGTRYKMBDHV", b"TGCAYRMKVHDB")


def reverse_complement(letters: bytes) -> bytes:
    return letters.translate(_COMPLEMENTS)[::-1]


def translated(letters: bytes, code: int) -> str:
    """Whole codons only. An ambiguous one gives the amino acid that all its readings share.

    Failing that it gives B, J or Z for those pairs of amino acids, or else X.
    """
    letters = letters[: len(letters) // 3 * 3]
    if letters.translate(None, b"ACGT"):
        return _by_biopython(letters.decode(), code)
    bases = np.frombuffer(letters.translate(_DIGITS), np.uint8)
    codons = bases[::3] * 16 + bases[1::3] * 4 + bases[2::3]
    return codons.tobytes().translate(_amino_acids(code)).decode()


@cache
def _amino_acids(code: int) -> bytes:
    """A table for plain codons, since Biopython's loop is nearly as slow as finding the genes."""
    return _by_biopython("".join(CODONS), code).encode().ljust(256)


def _by_biopython(dna: str, code: int) -> str:
    return str(translate(dna, table=code))  # type: ignore[no-untyped-call]
