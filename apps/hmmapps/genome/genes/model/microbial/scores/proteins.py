"""What real proteins look like, in any species: their short peptides and their conserved words."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from hmmapps.genome.genes.data.genetic_codes import list_amino_acids
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.codons import N_CODONS
from hmmapps.genome.genes.model.kernels.proteins import score_proteins
from hmmapps.genome.genes.model.strands import BothStrands

AMINO_ACIDS = tuple("ACDEFGHIKLMNPQRSTVWY")
SIMILAR_AMINO_ACIDS = ("ILVM", "FY", "KR", "EQ", "DN", "ST", "A", "G", "P", "H", "C", "W")
PEPTIDE_SCORE_UNIT = 1 / 32


@dataclass(frozen=True)
class ProteinModel:
    """Evidence from a candidate's translation.

    Attributes:
        peptide_scores: The log odds of an amino acid given the next three, in proteins against
            false ORFs: shape (N_PEPTIDES,), as int8 in units of `PEPTIDE_SCORE_UNIT`.
        context_scores: The same, but against the amino acid's frequency in proteins.
        words: A Bloom filter of the words over `SIMILAR_AMINO_ACIDS` that several genera share.
    """

    peptide_scores: Array
    context_scores: Array
    words: Array

    def score(self, dna: BothStrands, begins: Array, ends: Array, code: int) -> tuple[Array, Array]:
        """Return each candidate's summed `peptide_scores`, and its number of conserved words."""
        return self._sum(self.peptide_scores, dna, begins, ends, code)

    def score_contexts(
        self, dna: BothStrands, begins: Array, ends: Array, code: int
    ) -> tuple[Array, Array]:
        """Return each candidate's summed `context_scores`, and its number of conserved words."""
        return self._sum(self.context_scores, dna, begins, ends, code)

    def _sum(
        self, table: Array, dna: BothStrands, begins: Array, ends: Array, code: int
    ) -> tuple[Array, Array]:
        sums = np.empty((2, len(begins)), np.float32)
        letters, groups = (tabulate_letters(code, a) for a in (AMINO_ACIDS, SIMILAR_AMINO_ACIDS))
        score_proteins(dna.codons, begins, ends, letters, groups, table, self.words, sums)
        return sums[0] * PEPTIDE_SCORE_UNIT, sums[1]


@cache
def tabulate_letters(code: int, alphabet: tuple[str, ...]) -> Array:
    """Number each codon by its group of amino acids, from 1. Stops and ambiguous codons are 0."""
    numbers = {letter: k for k, group in enumerate(alphabet, start=1) for letter in group}
    letters = np.zeros(N_CODONS, np.uint8)
    letters[:64] = [numbers.get(letter, 0) for letter in list_amino_acids(code)]
    return letters
