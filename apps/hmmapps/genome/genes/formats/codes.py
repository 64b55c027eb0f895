"""The genetic codes that the finder tells apart."""

from functools import cache
from itertools import product

import numpy as np

from hmmapps.genome.genes.model.microbial.kernels.orfs import (
    EDGE,
    GAP,
    N_CODONS,
    START,
    STOP,
    UNKNOWN,
    Array,
)

CODONS = ["".join(bases) for bases in product("ACGT", repeat=3)]
STARTS = [CODONS.index(codon) for codon in ("ATG", "GTG", "TTG")]
TAA, TAG, TGA, TGG = map(CODONS.index, ("TAA", "TAG", "TGA", "TGG"))
STOPS = {11: [TAA, TAG, TGA], 4: [TAA, TAG]}
"""By NCBI's number. In code 4, TGA means tryptophan, as TGG does."""

COMPLEMENTS = np.append(np.arange(64)[::-1].reshape(4, 4, 4).T, [UNKNOWN, GAP]).astype(np.uint8)
"""Each codon as the other strand reads it."""


@cache
def roles_under(code: int) -> Array:
    roles = np.zeros(N_CODONS, np.uint8)
    roles[STARTS], roles[STOPS[code]], roles[GAP] = START, STOP, EDGE
    return roles


def shares(counts: Array) -> Array:
    """Along the last axis."""
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))
