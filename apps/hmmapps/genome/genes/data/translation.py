"""Reverse complements, and translation of DNA to protein."""

from functools import cache

import numpy as np
from Bio.Seq import translate

from hmmapps.genome.genes.data.genetic_codes import CODONS

_DIGITS = bytes.maketrans(b"ACGT", bytes(range(4)))
_COMPLEMENTS = bytes.maketrans(b"ACGTRYKMBDHV", b"TGCAYRMKVHDB")


def reverse_complement(letters: bytes) -> bytes:
    return letters.translate(_COMPLEMENTS)[::-1]


def translate_dna(letters: bytes, code: int) -> str:
    """Translate the whole codons of some DNA under an NCBI translation table.

    An ambiguous codon gives the amino acid that all its readings share. Failing that, it gives
    B, J or Z for those pairs of amino acids, or else X.
    """
    letters = letters[: len(letters) // 3 * 3]
    if letters.translate(None, b"ACGT"):
        return _translate_with_biopython(letters.decode(), code)
    bases = np.frombuffer(letters.translate(_DIGITS), np.uint8)
    codons = bases[::3] * 16 + bases[1::3] * 4 + bases[2::3]
    return codons.tobytes().translate(_make_codon_table(code)).decode()


@cache
def _make_codon_table(code: int) -> bytes:
    """Tabulate the unambiguous codons: Biopython's loop is nearly as slow as finding the genes."""
    return _translate_with_biopython("".join(CODONS), code).encode().ljust(256)


def _translate_with_biopython(dna: str, code: int) -> str:
    return str(translate(dna, table=code))  # type: ignore[no-untyped-call]
