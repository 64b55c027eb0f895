"""Translation, ambiguous codons included."""

from itertools import product

import pytest
from Bio.Data.CodonTable import unambiguous_dna_by_id
from Bio.Data.IUPACData import ambiguous_dna_values

from hmmapps.genome.genes.data.translation import translate_dna


@pytest.mark.parametrize("code", sorted(unambiguous_dna_by_id))
def test_every_codon_translates_to_what_its_readings_share(code):
    table = unambiguous_dna_by_id[code].forward_table
    pairs = {"DN": "B", "IL": "J", "EQ": "Z"}
    for codon in product("ACGTRYSWKMBDHVN", repeat=3):
        readings = product(*map(ambiguous_dna_values.get, codon))
        acids = "".join(sorted({table.get("".join(reading), "*") for reading in readings}))
        expected = acids if len(acids) == 1 else pairs.get(acids, "X")
        assert translate_dna("".join(codon).encode(), code) == expected, codon
