"""Which exon may follow which, and the length distribution of the DNA between them.

Each end of an exon has a kind, in the sense of `Segments`: intergenic, or an intron's strand and
phase. The phase is the number of bases of a codon that precede the intron. The kind also holds
just enough of that split codon to tell whether it would be a stop.
"""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.data.genetic_codes import STOP_CODONS
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.spliced.scores.lengths import (
    HISTOGRAM_WIDTH,
    TAIL_RATES,
    LengthDistribution,
)

INTERGENIC = 0
# A record's ends are more often chosen to hold whole genes than chance would have it.
_PARTIAL_GENE_FACTOR = 0.2


class SplitCodons(NamedTuple):
    """The kinds of splice sites under one genetic code, counted from 0 on one strand.

    Attributes:
        donors: The kind by phase and by the exon's last two bases, shape (3, 16).
        acceptors: The kind by phase and by the exon's first two bases, shape (3, 16).
        can_join: Whether a donor and an acceptor share a phase and make no stop, by their kinds.
    """

    donors: Array
    acceptors: Array
    can_join: Array

    def classify_donors(self, bases: Array, ends: Array, phases: Array) -> Array:
        return np.asarray(self.donors[phases, _encode_pairs(bases, ends - 2)])

    def classify_acceptors(self, bases: Array, begins: Array, phases: Array) -> Array:
        return np.asarray(self.acceptors[phases, _encode_pairs(bases, begins)])


class ExonTransitions(NamedTuple):
    """The `gaps` and `tails` of `Segments`, as log scores, and the kinds that index them."""

    rows: Array
    tails: Array
    split_codons: SplitCodons


def classify_split_codons(code: int) -> SplitCodons:
    """Give one kind to the parts of a codon that complete the same stops."""
    is_stop, pairs = np.isin(np.arange(64), STOP_CODONS[code]), np.arange(16)
    donors, acceptors, n_kinds = np.zeros((3, 16), int), np.zeros((3, 16), int), 1
    can_join = np.zeros((16, 16), bool)
    can_join[0, 0] = True
    for phase in 1, 2:
        stops = is_stop.reshape(4**phase, -1)
        befores, afters = (np.unique(m, axis=0, return_inverse=True)[1] for m in (stops, stops.T))
        befores, afters = befores.ravel() + n_kinds, afters.ravel() + n_kinds
        donors[phase], acceptors[phase] = befores[pairs % 4**phase], afters[pairs >> 2 * phase - 2]
        can_join[np.ix_(befores, afters)] = ~stops
        n_kinds = 1 + max(befores.max(), afters.max())
    return SplitCodons(donors, acceptors, can_join[:n_kinds, :n_kinds])


def build_transitions(
    introns: LengthDistribution, intergenic: LengthDistribution, code: int
) -> ExonTransitions:
    """The kinds are `INTERGENIC`, those of the forward and the reverse strand, and the boundary."""
    split_codons = classify_split_codons(code)
    per_strand = len(split_codons.can_join)
    boundary = 2 * per_strand + 1
    rows = np.zeros((boundary + 1, boundary + 1, HISTOGRAM_WIDTH + 1))
    tails = np.ones((boundary + 1, boundary + 1, len(TAIL_RATES)))

    def allow(earlier: Array | int, later: Array | int, lengths: LengthDistribution) -> None:
        rows[earlier, later], tails[earlier, later] = np.append(lengths.near, 1), lengths.tails

    donors, acceptors = np.nonzero(split_codons.can_join)
    allow(1 + donors, 1 + acceptors, introns)
    allow(1 + per_strand + acceptors, 1 + per_strand + donors, introns)
    allow(INTERGENIC, INTERGENIC, intergenic.scale(0.5))  # for the choice of a strand
    # Both ends of a record are scored alike, so that both strands are.
    in_a_gene, outside = introns.survival().scale(_PARTIAL_GENE_FACTOR), intergenic.survival()
    for kinds, lengths in (np.arange(1, boundary), in_a_gene), (np.array([INTERGENIC]), outside):
        allow(boundary, kinds, lengths.scale(0.5**0.5))
        allow(kinds, boundary, lengths.scale(0.5**0.5))
    allow(boundary, boundary, outside.survival())
    with np.errstate(divide="ignore"):
        return ExonTransitions(np.log(rows), np.log(tails), split_codons)


def _encode_pairs(bases: Array, positions: Array) -> Array:
    """Only an exon at a record's end has an unknown base here, and any kind will do for it."""
    return np.asarray((bases[positions] & 3) * 4 + (bases[positions + 1] & 3))
