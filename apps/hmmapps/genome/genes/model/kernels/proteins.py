"""Score the translations of candidate genes, by short peptides and by conserved words.

Peptides and words are packed with their first amino acid in the lowest bits.
"""

from hmmapps.genome.genes.model.arrays import Array
from hmmcore import inlined, kernel, unsigned

PEPTIDE_BITS, PEPTIDE_LENGTH = 5, 4
WORD_BITS, WORD_LENGTH, SHORT_WORD_LENGTH = 4, 10, 6
N_PEPTIDES = 1 << PEPTIDE_BITS * PEPTIDE_LENGTH
_WORD_MASK, _SHORT_WORD_MASK = ((1 << WORD_BITS * n) - 1 for n in (WORD_LENGTH, SHORT_WORD_LENGTH))


@inlined
def locate_word(word: int, n_blocks: int) -> tuple[int, int]:
    """Return a word's block in the Bloom filter, and the three bits that it has there."""
    hashed = unsigned(word) * unsigned(0x1E3779B97F4A7C15)
    hashed = (hashed ^ hashed >> unsigned(31)) * unsigned(0x3F58476D1CE4E5B9)
    one, low = unsigned(1), unsigned(63)
    bits = one << (hashed >> unsigned(20) & low) | one << (hashed >> unsigned(26) & low)
    bits |= one << (hashed >> unsigned(32) & low)
    return hashed >> unsigned(40) & unsigned(n_blocks - 1), bits


@kernel
def score_proteins(
    codons: Array,
    begins: Array,
    ends: Array,
    amino_acids: Array,
    groups: Array,
    peptide_scores: Array,
    words: Array,
    short_words: Array,
    sums: Array,
) -> None:
    """Sum each candidate's peptide scores, and count its words that the Bloom filters hold.

        sums[0, i] = sum of peptide_scores[the peptide that starts at p]
        sums[1, i] = number of p at which a word in `words` starts
        sums[2, i] = the same for `short_words`
        over p = begins[i], begins[i] + 3, ..., ends[i] - 3

    Past `ends[i]`, all amino acids are 0. Candidates are listed as for `sum_hexamer_scores`.
    Shapes: codons (2L,); begins and ends (N,); amino_acids and groups (N_CODONS,), by codon;
    peptide_scores (N_PEPTIDES,); both filters (a power of two,), as uint64; sums (3, N), written.
    """
    end, position, peptide, word, total, hits, short_hits = -1, 0, 0, 0, 0, 0, 0
    for index in range(len(begins)):
        if ends[index] != end:
            end = position = ends[index]
            peptide = word = total = hits = short_hits = 0
        while position > begins[index]:
            position -= 3
            codon = codons[unsigned(position)]
            peptide = (peptide << PEPTIDE_BITS | amino_acids[codon]) & N_PEPTIDES - 1
            word = (word << WORD_BITS | groups[codon]) & _WORD_MASK
            total += peptide_scores[unsigned(peptide)]
            block, bits = locate_word(word, len(words))
            hits += words[block] & bits == bits
            block, bits = locate_word(word & _SHORT_WORD_MASK, len(short_words))
            short_hits += short_words[block] & bits == bits
        sums[0, index], sums[1, index], sums[2, index] = total, hits, short_hits


@kernel
def list_words(
    codons: Array, begins: Array, ends: Array, letters: Array, bits: int, length: int, words: Array
) -> int:
    """List the intervals' words of `length` letters, none of them 0, and return their number.

        words[j] = sum over k < length of letters[codons[p + 3k]] << bits * k

    Shapes: codons (2L,); begins and ends (N,); letters (N_CODONS,); words (all codons + 1,).
    """
    count = 0
    for index in range(len(begins)):
        word, run = 0, 0
        for position in range(ends[index] - 3, begins[index] - 1, -3):
            letter = letters[codons[position]]
            word = (word << bits | letter) & (1 << bits * length) - 1
            run = run + 1 if letter else 0
            words[count] = word
            count += run >= length
    return count


@kernel
def insert_words(new_words: Array, words: Array) -> None:
    """Put words into a blocked Bloom filter.

        words[block(w)] |= bits(w), for each w in new_words

    Shapes: new_words (N,); words (a power of two,), as uint64.
    """
    for word in new_words:
        block, bits = locate_word(word, len(words))
        words[block] |= bits
