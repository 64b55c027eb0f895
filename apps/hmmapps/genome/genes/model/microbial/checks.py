"""Refuse input that the microbial finder cannot take, or that is unlikely to be a microbe's."""

import numpy as np

from hmmapps import BadInputError
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.genetic_codes import STOP_CODONS
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.codons import MIN_PARTIAL_LENGTH

MAX_MICROBIAL_BASES = 100_000_000
EUKARYOTE_ADVICE = "for a fly use -m fly, and for another eukaryote `hmm genes train --labels`"

# Bacteria come out near 0.85, most of a fly under 0.4, and humans under 0.25.
_MIN_BASES_FOR_DENSITY, MIN_CODING_DENSITY = 20_000, 0.42


def check_input(records: list[Record], code: int | None) -> None:
    if code is not None and code not in STOP_CODONS:
        raise BadInputError(
            f"there is no genetic code {code}; the NCBI's are {', '.join(map(str, STOP_CODONS))}"
        )
    if sum(len(record.letters) for record in records) > MAX_MICROBIAL_BASES:
        raise BadInputError(
            f"a prokaryote's genome may have at most {MAX_MICROBIAL_BASES:,} bases; "
            f"{EUKARYOTE_ADVICE}"
        )


def check_density(n_bases: int, density: float) -> None:
    if n_bases >= _MIN_BASES_FOR_DENSITY and density < MIN_CODING_DENSITY:
        raise BadInputError(
            f"genes without introns cover only {density:.0%} of this DNA, so it is "
            f"unlikely to be of a bacterium, archaeon or phage; {EUKARYOTE_ADVICE}; "
            "--force goes on anyway"
        )


def check_not_all_tiny(n_tiny: int, n_usable: int) -> None:
    if n_tiny >= _MIN_BASES_FOR_DENSITY and n_usable <= 0:
        raise BadInputError(
            f"every record has under {MIN_PARTIAL_LENGTH} bases, too few for even a part of a "
            "gene; assemble the reads first; --force goes on anyway"
        )


def count_tiny_bases(records: list[Record], lengths: Array) -> int:
    """Count the unambiguous bases of the records that are too short for any gene."""
    tiny = b"".join(records[k].letters for k in np.flatnonzero(lengths < MIN_PARTIAL_LENGTH))
    return sum(map(tiny.count, b"ACGT"))
