"""Start and stop codons. A codon is its index in `CODONS`."""

from itertools import product

CODONS = ["".join(bases) for bases in product("ACGT", repeat=3)]
START_CODONS = [CODONS.index(codon) for codon in ("ATG", "GTG", "TTG")]
TAA, TAG, TGA, TGG = map(CODONS.index, ("TAA", "TAG", "TGA", "TGG"))
STOP_CODONS = {11: [TAA, TAG, TGA], 4: [TAA, TAG]}
"""Keyed by NCBI translation table. In table 4, TGA codes for tryptophan, as TGG does."""
