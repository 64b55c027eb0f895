"""Both strands of some DNA in one coordinate system, so that one pass serves both."""

import re
from collections.abc import Sequence
from functools import cached_property, reduce
from operator import iand
from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.data.genetic_codes import TAA, TGA
from hmmapps.genome.genes.data.translation import reverse_complement
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.codons import (
    AMBIGUOUS_BASE,
    AMBIGUOUS_CODON,
    GAP_BASE,
    GAP_CODON,
    encode_codons,
)

A, C, G, T = range(4)

ASSEMBLY_GAP = b"N" * 5  # Fewer Ns in a row are ambiguous bases, which a gene may hold.
ORIGIN_OVERHANG = 100_000  # A circular sequence is continued this far, on both sides.

CODON_COMPLEMENTS = np.append(
    np.arange(64)[::-1].reshape(4, 4, 4).T, [AMBIGUOUS_CODON, GAP_CODON]
).astype(np.uint8)
"""The reverse complement of each codon."""

_BASE_CODES = bytes(
    {"A": A, "C": C, "G": G, "T": T, "-": GAP_BASE}.get(chr(k), AMBIGUOUS_BASE) for k in range(256)
)
# These ambiguous codons are stops in all their readings.
_AMBIGUOUS_STOPS = {b"TAR": TAA, b"TRA": TGA}
_AMBIGUOUS_STOPS_REVERSED = {b"YTA": TAA, b"TYA": TGA}


def encode_bases(letters: bytes | bytearray) -> Array:
    """Return `A`, `C`, `G`, `T`, `AMBIGUOUS_BASE` or `GAP_BASE` for each letter."""
    return np.frombuffer(bytes(letters).translate(_BASE_CODES), np.uint8)


class _CodonEncoding(NamedTuple):
    codons: Array
    gc_content: float
    n_unambiguous: int


class BothStrands:
    """Sequences laid end to end between margins, followed by the reverse complement of it all.

    Positions below `size` are on the forward strand, and position `p` pairs with
    `2 * size - 1 - p`. Margins and long runs of N are gaps, which no coding sequence may cross.
    Each encoding (`bases`, `codons`, `tetramers`, `hexamers`) has shape (2 * size,), and is
    computed on first use.

    Args:
        sequences: Upper-case DNA.
        margin: The gap around each sequence. It must exceed the reach of any signal's window.
        is_circular: For each sequence, whether to continue it across its origin. Default: none.

    Attributes:
        lengths: Each sequence's length, shape (sequences,).
        offsets: Where each starts on the forward strand, shape (sequences,).
        bounds: Sequence `i` and its margin lie from `bounds[i]` to `bounds[i + 1]`.
        size: The number of positions on one strand.
    """

    def __init__(
        self,
        sequences: Sequence[bytes | bytearray],
        margin: int,
        is_circular: Sequence[bool] | None = None,
    ) -> None:
        self._sequences, self._margin = sequences, margin
        self._found: dict[tuple[bytes, ...], Array] = {}
        self.lengths = np.array([len(sequence) for sequence in sequences], np.int64)
        wraps = np.array(False if is_circular is None else is_circular, bool)
        self._overhangs = np.minimum(self.lengths, ORIGIN_OVERHANG) * wraps
        self.bounds = np.append(0, np.cumsum(margin + self.lengths + 2 * self._overhangs))
        self.offsets = self.bounds[:-1] + margin + self._overhangs
        self.bounds[-1] = self.size = int(self.bounds[-1]) + margin

    @cached_property
    def bases(self) -> Array:
        """`A`, `C`, `G`, `T`, `AMBIGUOUS_BASE` or `GAP_BASE` at each position."""
        return encode_bases(self._letters)

    @property
    def codons(self) -> Array:
        """The codon that starts at each position."""
        return self._codon_encoding.codons

    @cached_property
    def tetramers(self) -> Array:
        """The 4-mer that ends at each position."""
        return self._encode_kmers(4)

    @cached_property
    def hexamers(self) -> Array:
        """The 6-mer that ends at each position."""
        return self._encode_kmers(6)

    @property
    def gc_content(self) -> float:
        return self._codon_encoding.gc_content

    @property
    def n_unambiguous(self) -> int:
        """How many bases of the sequences are A, C, G or T."""
        return self._codon_encoding.n_unambiguous

    def find(self, *motifs: bytes) -> Array:
        """Return the positions, on both strands, at which any of the motifs starts."""
        if motifs not in self._found:
            letters = np.frombuffer(self._letters, np.uint8)
            is_match = np.zeros(len(letters) - self._margin, bool)
            for motif in (each for each in motifs if all(b in self._letters for b in each)):
                matches = (letters[k : k - self._margin] == b for k, b in enumerate(motif))
                is_match |= reduce(iand, matches)
            self._found[motifs] = np.flatnonzero(is_match)
        return self._found[motifs]

    def list_sequence_spans(self) -> tuple[Array, Array]:
        """Return the begin and end of each sequence on each strand, in order of position."""
        begins = np.append(self.offsets, 2 * self.size - (self.offsets + self.lengths)[::-1])
        return begins, begins + np.append(self.lengths, self.lengths[::-1])

    def flip(self, begins: Array, ends: Array, where: Array) -> tuple[Array, Array]:
        """Move the intervals for which `where` is true to the other strand."""
        twice = 2 * self.size
        return np.where(where, twice - ends, begins), np.where(where, twice - begins, ends)

    def to_forward(self, begins: Array, ends: Array) -> tuple[Array, Array, Array]:
        """Return each interval's ends on the forward strand, and whether it was on the reverse."""
        is_reverse = begins >= self.size
        return (*self.flip(begins, ends, is_reverse), is_reverse)

    def find_sequence(self, lefts: Array) -> Array:
        """Return the index of the sequence at each forward-strand position."""
        return self.bounds.searchsorted(lefts, "right") - 1

    def locate(self, begins: Array, ends: Array) -> tuple[Array, Array, Array]:
        """Return each interval's sequence, and its left and right ends within that sequence."""
        lefts, rights, _ = self.to_forward(begins, ends)
        sequences = self.find_sequence(lefts)
        return sequences, lefts - self.offsets[sequences], rights - self.offsets[sequences]

    def locate_genes(self, genes: Array) -> tuple[Array, Array]:
        """Return the begins and ends here of rows of sequence, start, end and strand."""
        sequences, starts, ends, strands = genes.T
        offsets = self.offsets[sequences]
        return self.flip(starts + offsets, ends + offsets, strands < 0)

    def is_duplicate(self, begins: Array, ends: Array) -> Array:
        """Whether each interval is only there because a circular sequence was continued."""
        sequences, lefts, rights = self.locate(begins, ends)
        lengths = self.lengths[sequences]
        return np.asarray((lefts < 0) | (lefts >= lengths) | (rights - lefts > lengths))

    def _join_forward_strand(self) -> bytes:
        """Return its letters, with `-` in the gaps."""
        pieces = [
            letters[-overhang:] + letters + letters[:overhang] if overhang else letters
            for letters, overhang in zip(self._sequences, self._overhangs.tolist(), strict=True)
        ]
        joined = (b"-" * self._margin).join([b"", *pieces, b""])
        if ASSEMBLY_GAP in joined:
            joined = re.sub(ASSEMBLY_GAP + b"+", lambda run: b"-" * len(run[0]), joined)
        return joined

    @cached_property
    def _letters(self) -> bytes:
        forward = self._join_forward_strand()
        return forward + reverse_complement(forward)

    @cached_property
    def _codon_encoding(self) -> _CodonEncoding:
        # It works from the forward strand and keeps no letters, which saves time and memory.
        letters = self._join_forward_strand()
        bases = encode_bases(letters)
        n_acgt = np.count_nonzero(bases <= T)
        n_gc = np.count_nonzero(bases == C) + np.count_nonzero(bases == G)
        n_laid_out = max((self.lengths + 2 * self._overhangs).sum(), 1)

        codons = np.full(2 * self.size, GAP_CODON, np.uint8)
        encode_codons(bases, CODON_COMPLEMENTS, codons)
        if b"R" in letters or b"Y" in letters:
            for spelling, codon in _AMBIGUOUS_STOPS.items():
                codons[[match.start() for match in re.finditer(spelling, letters)]] = codon
            for spelling, codon in _AMBIGUOUS_STOPS_REVERSED.items():
                codons[[-match.end() for match in re.finditer(spelling, letters)]] = codon
        return _CodonEncoding(
            codons, (n_gc + 1) / (n_acgt + 2), int(n_acgt * self.lengths.sum() / n_laid_out)
        )

    def _encode_kmers(self, k: int) -> Array:
        """Number each k-mer in base four. One with an ambiguous base or a gap is `4 ** k`."""
        kmers, is_unknown = np.zeros(len(self.bases), np.uint16), self.bases > T
        digits, has_unknown = self.bases & 3, is_unknown.copy()
        for back in reversed(range(k)):
            kmers <<= 2
            kmers[back:] |= digits[: len(kmers) - back]
            has_unknown[back:] |= is_unknown[: len(kmers) - back]
        kmers[has_unknown] = 4**k
        return kmers
