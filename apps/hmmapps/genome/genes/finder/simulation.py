"""Rewrite real genomes into kinds that the data lack: denser, sparser, or of other GC content."""

import numpy as np

from hmmapps.genome.genes.data.genetic_codes import STOP_CODONS, USUAL_CODE
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.data.translation import reverse_complement
from hmmapps.genome.genes.model.arrays import Array

_LETTERS = np.frombuffer(b"ACGT", np.uint8)
_BASES = bytes(max(b"ACGT".find(k), 0) for k in range(256))
_FLANK = 1500
# How freely each position of a codon, and DNA between genes, follows the genome's GC content.
_CODON_FREEDOM, _SPACER_FREEDOM = (0.3, 0.17, 1.0), 0.5

Locus = tuple[bytes, bytes, bytes]
"""The DNA before a gene, its coding sequence without introns, and the DNA after it."""


def extract_locus(letters: bytes | bytearray, gene: ReferenceGene) -> Locus:
    left, right = gene.parts[0][0], gene.parts[-1][1]
    before, after = letters[max(left - _FLANK, 0) : left], letters[right : right + _FLANK]
    coding = b"".join(letters[start:end] for start, end in gene.parts)
    if gene.strand > 0:
        return bytes(before), coding, bytes(after)
    return (
        reverse_complement(bytes(after)),
        reverse_complement(coding),
        reverse_complement(bytes(before)),
    )


def build_compact_genome(
    loci: list[Locus], spacing: float, gc_shift: float, switch_rate: float, rng: np.random.Generator
) -> bytes:
    """Join genes without their introns, as in a yeast, an alga or a microsporidian.

    Args:
        loci: The genes.
        spacing: The median number of bases that each keeps before it. It keeps half that after it.
        gc_shift: The fraction of silent A and T that become G and C; if negative, the reverse.
        switch_rate: The probability that a gene is not on the strand of the one before.
        rng: The source of chance.
    """
    pieces, is_reverse = [], False
    for before, coding, after in loci:
        n_before, n_after = (rng.lognormal(np.log([spacing, spacing / 2]), 0.8) + 1).astype(int)
        piece = (
            _shift_spacer(before[-n_before:], gc_shift, rng)
            + _shift_gene(coding, gc_shift, rng)
            + _shift_spacer(after[:n_after], gc_shift, rng)
        )
        is_reverse ^= rng.random() < switch_rate
        pieces.append(reverse_complement(piece) if is_reverse else piece)
    return b"".join(pieces)


def decay_genes(letters: bytes, genes: Array, fraction: float, rng: np.random.Generator) -> bytes:
    """Make pseudogenes of a fraction of the rows of start and end, by mutations and deletions."""
    bases, is_kept = np.frombuffer(letters, np.uint8).copy(), np.ones(len(letters), bool)
    for start, end in genes[rng.random(len(genes)) < fraction].tolist():
        draws, rate = rng.random(len(bases[start:end])), rng.uniform(0.02, 0.25)
        bases[start:end][draws < rate] = rng.choice(
            bases[start:end], np.count_nonzero(draws < rate)
        )
        is_kept[start:end] &= draws > rate / 8
    return bases[is_kept].tobytes()


def _shift_spacer(letters: bytes, gc_shift: float, rng: np.random.Generator) -> bytes:
    bases = np.frombuffer(letters.translate(_BASES), np.uint8)
    return _LETTERS[_mutate(bases, gc_shift * np.array(_SPACER_FREEDOM), rng)].tobytes()


def _shift_gene(letters: bytes, gc_shift: float, rng: np.random.Generator) -> bytes:
    """Keep the first codon and the last, and make no stop."""
    old = np.frombuffer(letters.translate(_BASES), np.uint8)[: len(letters) // 3 * 3].reshape(-1, 3)
    new = _mutate(old, gc_shift * np.array(_CODON_FREEDOM), rng)
    is_kept = np.isin(new @ [16, 4, 1], STOP_CODONS[USUAL_CODE])
    is_kept[:1] = is_kept[-1:] = True
    return _LETTERS[np.where(is_kept[:, None], old, new)].tobytes()


def _mutate(bases: Array, rates: Array, rng: np.random.Generator) -> Array:
    """Make transitions: from A and T at a positive rate, and from G and C at a negative one."""
    is_weak = (bases == 0) | (bases == 3)
    return np.where(rng.random(bases.shape) < np.where(is_weak, rates, -rates), bases ^ 2, bases)
