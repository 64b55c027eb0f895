"""Reverse complements, and translation of DNA to protein."""

import warnings
from functools import cache
from itertools import product

import numpy as np
from Bio import BiopythonWarning
from Bio.Data.CodonTable import ambiguous_dna_by_id
from Bio.Seq import translate
from numpy.typing import NDArray

_LETTERS = "ACGTRYSWKMBDHVN"
_DIGITS = bytes.maketrans(_LETTERS.encode(), bytes(range(len(_LETTERS))))
_COMPLEMENTS = bytes.maketrans(b"ACGTRYKMBDHV", b"TGCAYRMKVHDB")


def reverse_complement(letters: bytes) -> bytes:
    return letters.translate(_COMPLEMENTS)[::-1]


def translate_dna(letters: bytes, code: int) -> str:
    """Translate the whole codons of some DNA under an NCBI translation table.

    An ambiguous codon gives the amino acid that all its readings share. Failing that, it gives
    B, J or Z for those pairs of amino acids, or else X. A codon that is both a stop and an amino
    acid, as in tables 27, 28 and 31, gives the amino acid.
    """
    bases = np.frombuffer(letters.translate(_DIGITS), np.uint8, len(letters) // 3 * 3)
    pairs = (bases[::3] * len(_LETTERS) + bases[1::3]).astype(np.uint16)
    codons = pairs * len(_LETTERS) + bases[2::3]
    return _tabulate_codons(code).take(codons).tobytes().decode()


@cache
def spell_stop_codons(code: int) -> tuple[bytes, ...]:
    """Return the stop codons, and the ambiguous codons all of whose readings are stops."""
    stops = ambiguous_dna_by_id[code].stop_codons
    return tuple(stop.encode() for stop in stops)


@cache
def _tabulate_codons(code: int) -> NDArray[np.uint8]:
    """Translate every codon once: Biopython's loop is nearly as slow as finding the genes."""
    codons = "".join(map("".join, product(_LETTERS, repeat=3)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BiopythonWarning)  # of tables 27, 28 and 31
        amino_acids = translate(codons, table=code)  # type: ignore[no-untyped-call]
    return np.frombuffer(amino_acids.encode(), np.uint8)
