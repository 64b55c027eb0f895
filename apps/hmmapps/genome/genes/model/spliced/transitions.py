"""Which exon may follow which, and the length distribution of the DNA between them.

Each end of an exon has a kind, in the sense of `Segments`: intergenic, or an intron's strand and
phase. The phase is the number of bases of a codon that precede the intron. The kind also holds
just enough of that split codon to tell whether it would be a stop.
"""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.spliced.scores.lengths import (
    HISTOGRAM_WIDTH,
    TAIL_RATES,
    LengthDistribution,
)
from hmmapps.genome.genes.model.strands import A, G, T

# A codon's bases before the intron, and after it. Dots stand for any that are not listed.
_BEFORE = ["", ".", "T", "..", "TA", "TG"]
_AFTER = [[""], [".."], ["AA", "AG", "GA"], ["."], ["A"], ["G"]]
_PHASES = [len(bases) for bases in _BEFORE]
_STOPS = {"TAA", "TAG", "TGA"}

KINDS_PER_STRAND = len(_BEFORE)
INTERGENIC = 2 * KINDS_PER_STRAND
_BOUNDARY = INTERGENIC + 1
# A record's ends are more often chosen to hold whole genes than chance would have it.
_PARTIAL_GENE_FACTOR = 0.2


class ExonTransitions(NamedTuple):
    """The `gaps` and `tails` of `Segments`: log scores by the two kinds and by length."""

    rows: Array
    tails: Array


def classify_donors(bases: Array, ends: Array, phases: Array) -> Array:
    """Return the forward-strand kind of the splice donor at each exon end."""
    last, before = bases[ends - 1], bases[ends - 2]
    in_phase_two = 3 + (before == T) * ((last == A) + 2 * (last == G))
    return np.choose(phases, [0, 1 + (last == T), in_phase_two])


def classify_acceptors(bases: Array, begins: Array, phases: Array) -> Array:
    """Return the forward-strand kind of the splice acceptor at each exon begin."""
    first, second = bases[begins], bases[begins + 1]
    ends_a_stop = (first == A) & ((second == A) | (second == G)) | (first == G) & (second == A)
    return np.choose(phases, [0, 1 + ends_a_stop, 3 + (first == A) + 2 * (first == G)])


def build_transitions(
    introns: LengthDistribution, intergenic: LengthDistribution
) -> ExonTransitions:
    rows = np.zeros((_BOUNDARY + 1, _BOUNDARY + 1, HISTOGRAM_WIDTH + 1))
    tails = np.ones((_BOUNDARY + 1, _BOUNDARY + 1, len(TAIL_RATES)))

    def allow(earlier: int | slice, later: int | slice, lengths: LengthDistribution) -> None:
        rows[earlier, later], tails[earlier, later] = np.append(lengths.near, 1), lengths.tails

    for donor, before in enumerate(_BEFORE):
        for acceptor, afters in enumerate(_AFTER):
            if _PHASES[donor] == _PHASES[acceptor] and before + afters[0] not in _STOPS:
                allow(donor, acceptor, introns)
                allow(KINDS_PER_STRAND + acceptor, KINDS_PER_STRAND + donor, introns)
    allow(INTERGENIC, INTERGENIC, intergenic.scale(0.5))  # for the choice of a strand
    # Both ends of a record are scored alike, so that both strands are.
    in_a_gene, outside = introns.survival().scale(_PARTIAL_GENE_FACTOR), intergenic.survival()
    for kinds, lengths in (slice(INTERGENIC), in_a_gene), (INTERGENIC, outside):
        allow(_BOUNDARY, kinds, lengths.scale(0.5**0.5))
        allow(kinds, _BOUNDARY, lengths.scale(0.5**0.5))
    allow(_BOUNDARY, _BOUNDARY, outside.survival())
    with np.errstate(divide="ignore"):
        return ExonTransitions(np.log(rows), np.log(tails))
