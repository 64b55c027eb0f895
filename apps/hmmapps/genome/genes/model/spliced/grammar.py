"""Which exon may follow which: the kinds of their ends, and the gaps between the kinds.

An intron's phase is how many bases of a codon precede it. Its two ends also carry just enough
of that codon to tell whether it would be a stop.
"""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.spliced.kernels.kmers import Array
from hmmapps.genome.genes.model.spliced.lengths import RATES, WIDTH, GapLengths
from hmmapps.genome.genes.model.spliced.strands import A, G, T

# A codon's bases before the intron, and after it. Dots stand for any that are not listed.
_BEFORE = ["", ".", "T", "..", "TA", "TG"]
_AFTER = [[""], [".."], ["AA", "AG", "GA"], ["."], ["A"], ["G"]]
_PHASES = [len(bases) for bases in _BEFORE]
_STOPS = {"TAA", "TAG", "TGA"}

PER_STRAND = len(_BEFORE)
INTERGENIC = 2 * PER_STRAND
_BOUNDARY = INTERGENIC + 1
# A record's ends are more often chosen to hold whole genes than chance would have it.
_CUT_GENE = 0.2


class Gaps(NamedTuple):
    """As `Segments` takes them."""

    rows: Array
    tails: Array


def donor_kinds(bases: Array, ends: Array, phases: Array) -> Array:
    last, before = bases[ends - 1], bases[ends - 2]
    of_two = 3 + (before == T) * ((last == A) + 2 * (last == G))
    return np.choose(phases, [0, 1 + (last == T), of_two])


def acceptor_kinds(bases: Array, begins: Array, phases: Array) -> Array:
    first, second = bases[begins], bases[begins + 1]
    ends_a_stop = (first == A) & ((second == A) | (second == G)) | (first == G) & (second == A)
    return np.choose(phases, [0, 1 + ends_a_stop, 3 + (first == A) + 2 * (first == G)])


def gaps_of(introns: GapLengths, intergenic: GapLengths) -> Gaps:
    rows = np.zeros((_BOUNDARY + 1, _BOUNDARY + 1, WIDTH + 1))
    tails = np.ones((_BOUNDARY + 1, _BOUNDARY + 1, len(RATES)))

    def allow(earlier: int | slice, later: int | slice, lengths: GapLengths) -> None:
        rows[earlier, later], tails[earlier, later] = np.append(lengths.near, 1), lengths.tails

    for donor, before in enumerate(_BEFORE):
        for acceptor, afters in enumerate(_AFTER):
            if _PHASES[donor] == _PHASES[acceptor] and before + afters[0] not in _STOPS:
                allow(donor, acceptor, introns)
                allow(PER_STRAND + acceptor, PER_STRAND + donor, introns)
    allow(INTERGENIC, INTERGENIC, intergenic.times(0.5))  # for the choice of a strand
    # Both ends of a record are scored alike, so that both strands are.
    in_a_gene, outside = introns.at_least().times(_CUT_GENE), intergenic.at_least()
    for kinds, lengths in (slice(INTERGENIC), in_a_gene), (INTERGENIC, outside):
        allow(_BOUNDARY, kinds, lengths.times(0.5**0.5))
        allow(kinds, _BOUNDARY, lengths.times(0.5**0.5))
    allow(_BOUNDARY, _BOUNDARY, outside.at_least())
    with np.errstate(divide="ignore"):
        return Gaps(np.log(rows), np.log(tails))
