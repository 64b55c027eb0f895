"""Refuse input that the microbial finder cannot take."""

from hmmapps import BadInputError
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.codons import MIN_PARTIAL_LENGTH

MAX_MICROBIAL_BASES = 100_000_000
_MIN_TINY_BASES = 20_000


def check_size(n_bases: int) -> None:
    if n_bases > MAX_MICROBIAL_BASES:
        raise BadInputError(f"a prokaryote's genome may have at most {MAX_MICROBIAL_BASES:,} bases")


def check_not_all_tiny(lengths: Array) -> None:
    if lengths.max() < MIN_PARTIAL_LENGTH and lengths.sum() >= _MIN_TINY_BASES:
        raise BadInputError(
            f"every record has under {MIN_PARTIAL_LENGTH} bases, too few for even a part of a "
            "gene; assemble the reads first; --force goes on anyway"
        )
