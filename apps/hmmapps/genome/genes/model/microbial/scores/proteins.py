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
        short_words: One of the shorter words that their small proteins share, such as ribosomes'.
    """

    peptide_scores: Array
    context_scores: Array
    words: Array
    short_words: Array

    def score(
        self, dna: BothStrands, begins: Array, ends: Array, code: int, in_context: bool = False
    ) -> Array:
        """Return each candidate's peptide score, words and short words: shape (3, candidates).

        With `in_context`, the first is the sum of `context_scores`.
        """
        sums = np.empty((3, len(begins)), np.float32)
        letters, groups = (tabulate_letters(code, a) for a in (AMINO_ACIDS, SIMILAR_AMINO_ACIDS))
        table = self.context_scores if in_context else self.peptide_scores
        score_proteins(
            dna.codons, begins, ends, letters, groups, table, self.words, self.short_words, sums
        )
        sums[0] *= PEPTIDE_SCORE_UNIT
        return sums


@cache
def tabulate_letters(code: int, alphabet: tuple[str, ...]) -> Array:
    """Number each codon by its group of amino acids, from 1. Stops and ambiguous codons are 0."""
    numbers = {letter: k for k, group in enumerate(alphabet, start=1) for letter in group}
    letters = np.zeros(N_CODONS, np.uint8)
    letters[:64] = [numbers.get(letter, 0) for letter in list_amino_acids(code)]
    return letters
