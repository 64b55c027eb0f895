"""The NCBI's genetic codes, with their start and stop codons. A codon is its index in `CODONS`."""

from functools import cache
from itertools import product

from Bio.Data.CodonTable import unambiguous_dna_by_id

from hmmapps import BadInputError

CODONS = ["".join(bases) for bases in product("ACGT", repeat=3)]
START_CODONS = [CODONS.index(codon) for codon in ("ATG", "GTG", "TTG")]
TAA, TGA, TGG = map(CODONS.index, ("TAA", "TGA", "TGG"))

USUAL_CODE = 11
DETECTABLE_CODES = (USUAL_CODE, 4, 15, 25)
"""TGA codes for tryptophan in table 4 and for glycine in 25. TAG codes for glutamine in 15."""

STOP_CODONS = {
    code: sorted(map(CODONS.index, table.stop_codons))
    for code, table in unambiguous_dna_by_id.items()
}
"""Keyed by the number of the NCBI translation table."""


def check_code(code: int | None) -> None:
    if code is not None and code not in STOP_CODONS:
        raise BadInputError(
            f"there is no genetic code {code}; the NCBI's are {', '.join(map(str, STOP_CODONS))}"
        )


@cache
def list_amino_acids(code: int) -> str:
    """Return each codon's amino acid, with * for a stop."""
    table, stops = unambiguous_dna_by_id[code].forward_table, STOP_CODONS[code]
    return "".join("*" if k in stops else table[codon] for k, codon in enumerate(CODONS))
