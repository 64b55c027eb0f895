"""Records as one array of codons: all of one strand, and then all of the other."""

import re

import numpy as np

from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.formats.codes import CODONS, COMPLEMENTS, TAA, TGA
from hmmapps.genome.genes.model.microbial.kernels.orfs import (
    AMBIGUOUS_BASE,
    GAP,
    N_CODONS,
    NO_BASE,
    Array,
    count_pairs,
    read_codons,
    sum_pairs,
)

MARGIN = 48  # Between records; further than a start site reaches.
AROUND_THE_ORIGIN = 100_000  # A circular record is continued this far, on both sides.
SHORTEST_GAP = b"N" * 5  # Fewer Ns in a row are uncertain bases, which a gene may hold.

_BASES = bytes(
    {"A": 0, "C": 1, "G": 2, "T": 3, "-": NO_BASE}.get(chr(k), AMBIGUOUS_BASE) for k in range(256)
)
_REACH = 45
_STRONG = np.zeros((1, N_CODONS, N_CODONS), np.float32)
_STRONG[..., :64] = [codon.count("C") + codon.count("G") - 1.5 for codon in CODONS]
_SURE_STOPS = {b"TAR": TAA, b"TRA": TGA}
_SURE_STOPS_REVERSED = {b"YTA": TAA, b"TYA": TGA}


class Dna:
    """Record `r` starts at `offsets[r]`, within the stretch from `bounds[r]` to `bounds[r + 1]`."""

    def __init__(self, records: list[Record]) -> None:
        self.lengths = np.array([len(record.letters) for record in records], np.int64)
        self.is_circular = np.array([record.is_circular for record in records], bool)
        extra = np.minimum(self.lengths, AROUND_THE_ORIGIN) * self.is_circular
        self.bounds = np.append(0, np.cumsum(MARGIN + self.lengths + 2 * extra))
        self.offsets = self.bounds[:-1] + MARGIN + extra
        self.bounds[-1] = self.size = int(self.bounds[-1]) + MARGIN

        pieces = [
            r.letters[-more:] + r.letters + r.letters[:more] if more else r.letters
            for r, more in zip(records, extra.tolist(), strict=True)
        ]
        letters = (b"-" * MARGIN).join([b"", *pieces, b""])
        if SHORTEST_GAP in letters:
            letters = re.sub(SHORTEST_GAP + b"+", lambda run: b"-" * len(run[0]), letters)
        bases = np.frombuffer(letters.translate(_BASES), np.uint8)
        known = np.count_nonzero(bases < 4)
        self.gc = (np.count_nonzero(bases == 1) + np.count_nonzero(bases == 2) + 1) / (known + 2)
        self.n_known = int(known * self.lengths.sum() / max((self.lengths + 2 * extra).sum(), 1))
        self.codons = np.full(2 * self.size, GAP, np.uint8)
        read_codons(bases, COMPLEMENTS, self.codons)
        if b"R" in letters or b"Y" in letters:
            self._mark_ambiguous_stops(letters)

    def _mark_ambiguous_stops(self, letters: bytes) -> None:
        for spelling, codon in _SURE_STOPS.items():
            self.codons[[found.start() for found in re.finditer(spelling, letters)]] = codon
        for spelling, codon in _SURE_STOPS_REVERSED.items():
            self.codons[[-found.end() for found in re.finditer(spelling, letters)]] = codon

    def sums(self, begins: Array, ends: Array, tables: Array, chosen: Array | None = None) -> Array:
        """For each stretch, the sum of `tables[chosen]` over its pairs of codons."""
        sums = np.empty(len(begins), np.float32)
        chosen = np.zeros(len(begins), np.uint8) if chosen is None else chosen
        sum_pairs(self.codons, begins, ends, tables, chosen, sums)
        return sums

    def gc_around(self, begins: Array, ends: Array) -> Array:
        strong = self.sums(begins - _REACH, ends + _REACH, _STRONG)
        return np.asarray(0.5 + strong / (ends - begins + 2 * _REACH - 3))

    def pair_counts(self, begins: Array, ends: Array, groups: Array, n_groups: int) -> Array:
        """By group: genes' pairs of codons in their own frame, and the mean of all six frames."""
        counts = np.zeros((n_groups, 3, N_CODONS, N_CODONS), np.int32)
        count_pairs(self.codons, begins, ends, groups, counts)
        one_strand, other = counts[..., :64, :64].sum(axis=1), COMPLEMENTS[:64]
        both = one_strand + one_strand[:, other][:, :, other].swapaxes(1, 2)
        return np.stack([counts[:, 0, :64, :64], both / 6], axis=1)

    def stretches_of(self, genes: Array) -> tuple[Array, Array]:
        """Begins and ends, for rows of record, start, end and strand."""
        records, starts, ends, strands = genes.T
        return self.mirrored(
            starts + self.offsets[records], ends + self.offsets[records], strands < 0
        )

    def record_of(self, lefts: Array) -> Array:
        return self.bounds.searchsorted(lefts, "right") - 1

    def is_repeated(self, begins: Array, ends: Array) -> Array:
        """Whether a stretch is only there because its record was continued round the origin."""
        lefts, rights, _ = self.on_one_strand(begins, ends)
        records = self.record_of(lefts)
        places, lengths = lefts - self.offsets[records], self.lengths[records]
        return np.asarray((places < 0) | (places >= lengths) | (rights - lefts > lengths))

    def on_one_strand(self, begins: Array, ends: Array) -> tuple[Array, Array, Array]:
        """Left and right ends on the forward strand, and whether each is on the reverse."""
        is_reverse = begins >= self.size
        return (*self.mirrored(begins, ends, is_reverse), is_reverse)

    def mirrored(self, begins: Array, ends: Array, where: Array) -> tuple[Array, Array]:
        twice = 2 * self.size
        return np.where(where, twice - ends, begins), np.where(where, twice - begins, ends)
