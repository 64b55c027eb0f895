"""Candidate exons, from a start, acceptor or record's end to a donor, stop or record's end."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.codons import GAP_BASE
from hmmapps.genome.genes.model.spliced.exons.trellis import ScoredExons
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.scores.content import GC_EXCESS, accumulate_content
from hmmapps.genome.genes.model.spliced.scores.signals import (
    ACCEPTOR,
    DONOR,
    START,
    STOP,
    find_sites,
    score_signal,
)
from hmmapps.genome.genes.model.spliced.scores.transitions import INTERGENIC, ExonTransitions
from hmmapps.genome.genes.model.strands import BothStrands

EDGE = 4
"""In place of a signal, where the record ends within the exon."""
MIN_EXON_LENGTH = 3  # so that no codon is split twice

_MIN_SITE_SCORE = {START: -0.5, ACCEPTOR: 0.0, DONOR: 0.5, STOP: -np.inf}
_GC_FLANK = 100
_MAX_SITES_PER_ORF = 40  # on each side; a repeat could hold thousands


class ExonEnds(NamedTuple):
    """The 5' or the 3' ends of exons. Each array has shape (ends,).

    Attributes:
        positions: Where each lies on the strands.
        frames: Its codons begin at the positions that equal this, modulo 3.
        signals: `START`, `ACCEPTOR`, `DONOR`, `STOP` or `EDGE`.
        scores: The signal's log odds.
    """

    positions: Array
    frames: Array
    signals: Array
    scores: Array

    def select(self, chosen: Array) -> "ExonEnds":
        return ExonEnds(*(column[chosen] for column in self))

    @property
    def phases(self) -> Array:
        return np.asarray((self.positions - self.frames) % 3)


@dataclass(frozen=True)
class ExonCandidates:
    """Candidate exons on both strands, before their features are weighted.

    Attributes:
        dna: The strands that they lie on.
        five_prime: The 5' end of each.
        three_prime: The 3' end of each.
        content: The sums of the content table's columns over each, shape (exons, 4).
        flanking_gc: The mean `GC_EXCESS` on both sides of each, shape (exons,).
    """

    dna: BothStrands
    five_prime: ExonEnds
    three_prime: ExonEnds
    content: Array
    flanking_gc: Array

    @property
    def lengths(self) -> Array:
        return np.asarray(self.three_prime.positions - self.five_prime.positions)

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        """The begin and the end of each exon's sequence, on its strand."""
        begins, ends = self.dna.list_sequence_spans()
        sequences = begins.searchsorted(self.five_prime.positions, "right") - 1
        return begins[sequences], ends[sequences]

    def select(self, chosen: Array) -> "ExonCandidates":
        ends = self.five_prime.select(chosen), self.three_prime.select(chosen)
        return ExonCandidates(self.dna, *ends, self.content[chosen], self.flanking_gc[chosen])

    def to_scored(self, scores: Array, transitions: ExonTransitions) -> ScoredExons:
        """Convert the exons to record coordinates, with the kinds of their ends."""
        five_prime = self.five_prime
        three_prime = self.three_prime
        codons = transitions.split_codons
        bases = self.dna.bases
        is_reverse = five_prime.positions >= self.dna.size
        strand = 1 + len(codons.can_join) * is_reverse
        first = codons.classify_acceptors(bases, five_prime.positions, five_prime.phases) + strand
        last = codons.classify_donors(bases, three_prime.positions, three_prime.phases) + strand
        first[five_prime.signals == START] = last[three_prime.signals == STOP] = INTERGENIC
        kinds = np.where(is_reverse, last, first), np.where(is_reverse, first, last)
        positions = self.dna.locate(five_prime.positions, three_prime.positions)
        return ScoredExons(*positions, *kinds, is_reverse, five_prime.phases, scores)


def find_exon_candidates(model: SplicedModel, dna: BothStrands, known: Array) -> ExonCandidates:
    """List the candidate exons. Sites at `known` positions are kept however poorly they score."""
    sites = {}
    for signal, min_score in _MIN_SITE_SCORE.items():
        positions = find_sites(signal, dna, model.code)
        scores = score_signal(model.signals[signal], dna, positions)
        kept = (scores > min_score) | np.isin(positions, known)
        sites[signal] = _expand_frames(signal, positions[kept], scores[kept])
    begins, ends = dna.list_sequence_spans()
    edges = begins[dna.bases[begins] != GAP_BASE], ends[dna.bases[ends - 1] != GAP_BASE]
    opening, closing = (
        _expand_frames(EDGE, positions, np.zeros(len(positions))) for positions in edges
    )
    five_prime = _concatenate(sites[START], sites[ACCEPTOR], opening)
    three_prime = _concatenate(sites[DONOR], sites[STOP], closing)
    firsts, lasts = _pair_ends(dna, five_prime, three_prime)

    # The k-mers at an exon's very ends are left to the signal models.
    inside = five_prime.positions + 3, three_prime.positions - 3 * (three_prime.signals == STOP)
    positions = np.concatenate([inside[0] - _GC_FLANK, inside[0], inside[1], inside[1] + _GC_FLANK])
    frames = np.concatenate(
        [five_prime.frames, five_prime.frames, three_prime.frames, three_prime.frames]
    )
    sums = accumulate_content(model.content, dna, frames, positions)
    n_five_prime = len(five_prime.positions)
    before, begin, end, after = np.split(
        sums, np.cumsum([n_five_prime, n_five_prime, len(three_prime.positions)])
    )
    flanks = (begin - before)[firsts, GC_EXCESS] + (after - end)[lasts, GC_EXCESS]
    content = end[lasts] - begin[firsts]
    return ExonCandidates(
        dna, five_prime.select(firsts), three_prime.select(lasts), content, flanks / (2 * _GC_FLANK)
    )


def _pair_ends(
    dna: BothStrands, five_prime: ExonEnds, three_prime: ExonEnds
) -> tuple[Array, Array]:
    """Return the indices of the 5' and 3' ends that share an ORF, which stops and gaps bound."""
    size, is_gap, is_stop = 2 * dna.size, dna.bases == GAP_BASE, three_prime.signals == STOP
    keys_5, keys_3 = (ends.frames * size + ends.positions for ends in (five_prime, three_prime))
    gaps = np.flatnonzero(is_gap[1:] & ~is_gap[:-1]) + 1 + size * np.arange(3)[:, None]
    barriers = np.sort(np.append(keys_3[is_stop] - 3, gaps))
    # A 3' end may be a stop, or else hold two bases of one.
    orfs_5 = barriers.searchsorted(keys_5)
    orfs_3 = barriers.searchsorted(keys_3 - 2 - is_stop)
    firsts, lasts = _prune_sites(five_prime, orfs_5), _prune_sites(three_prime, orfs_3)
    keys = orfs_3[lasts] * size + three_prime.positions[lasts]
    order = keys.argsort(kind="stable")
    keys, lasts = keys[order], lasts[order]
    lows = keys.searchsorted(orfs_5[firsts] * size + five_prime.positions[firsts] + MIN_EXON_LENGTH)
    counts = keys.searchsorted((orfs_5[firsts] + 1) * size) - lows
    partners = np.repeat(lows - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
    return firsts.repeat(counts), lasts[partners]


def _expand_frames(signal: int, positions: Array, scores: Array) -> ExonEnds:
    """Give each site its frames: one for a start or stop codon, and all three for the others."""
    if signal in (START, STOP):
        return ExonEnds(positions, positions % 3, np.full(len(positions), signal), scores)
    frames = np.tile(np.arange(3), len(positions))
    return ExonEnds(positions.repeat(3), frames, np.full(len(frames), signal), scores.repeat(3))


def _concatenate(*ends: ExonEnds) -> ExonEnds:
    return ExonEnds(*map(np.concatenate, zip(*ends, strict=True)))


def _prune_sites(ends: ExonEnds, orfs: Array) -> Array:
    """Return the indices of the ends to keep: the best, in an ORF that has too many."""
    is_crowded = (np.bincount(orfs)[orfs] > _MAX_SITES_PER_ORF) & (ends.signals < STOP)
    crowded = np.flatnonzero(is_crowded)
    crowded = crowded[np.lexsort([-ends.scores[crowded], orfs[crowded]])]
    ranks = np.arange(len(crowded)) - orfs[crowded].searchsorted(orfs[crowded])
    return np.append(np.flatnonzero(~is_crowded), crowded[ranks < _MAX_SITES_PER_ORF])
