"""Candidate exons: from a start, an acceptor or a record's edge to a donor, a stop or an edge."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.spliced import grammar
from hmmapps.genome.genes.model.spliced.content import STRONG, running_sums
from hmmapps.genome.genes.model.spliced.kernels.kmers import Array
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.placed import Placed
from hmmapps.genome.genes.model.spliced.signals import (
    ACCEPTOR,
    DONOR,
    START,
    STOP,
    places_of,
    scored,
)
from hmmapps.genome.genes.model.spliced.strands import WALL, Strands

EDGE = 4
"""In place of a signal, where the record ends within the exon."""
SHORTEST = 3  # so that no codon is split twice

_HOPELESS_SITE = {START: 0.0, ACCEPTOR: 0.0, DONOR: 0.5, STOP: -np.inf}
_AROUND = 100
_MOST_IN_A_FRAME = 40  # sites of each side between two stops; repeats could hold thousands


class Ends(NamedTuple):
    """Exons' ends on one side. Codons begin at the positions whose remainder by 3 is the frame."""

    places: Array
    frames: Array
    signals: Array
    scores: Array

    def at(self, chosen: Array) -> "Ends":
        return Ends(*(column[chosen] for column in self))

    @property
    def phases(self) -> Array:
        return np.asarray((self.places - self.frames) % 3)


@dataclass(frozen=True)
class Exons:
    dna: Strands
    heads: Ends
    tails: Ends
    """The 5' and the 3' end of each."""
    content: Array
    """The sums of the content's columns over each."""
    strong_around: Array
    """The mean of its column for G + C, on both sides of each."""

    @property
    def lengths(self) -> Array:
        return np.asarray(self.tails.places - self.heads.places)

    def placed(self, scores: Array, chosen: Array) -> Placed:
        heads, tails, bases = self.heads.at(chosen), self.tails.at(chosen), self.dna.bases
        is_reverse = heads.places >= self.dna.size
        strand = grammar.PER_STRAND * is_reverse
        first = grammar.acceptor_kinds(bases, heads.places, heads.phases) + strand
        last = grammar.donor_kinds(bases, tails.places, tails.phases) + strand
        first[heads.signals == START] = last[tails.signals == STOP] = grammar.INTERGENIC
        kinds = np.where(is_reverse, last, first), np.where(is_reverse, first, last)
        places = self.dna.on_pieces(heads.places, tails.places)
        return Placed(*places, *kinds, is_reverse, heads.phases, scores[chosen])


def candidates(model: SplicedModel, dna: Strands, known_sites: list[Array] | None = None) -> Exons:
    """`known_sites`, by signal, are kept however poorly they score."""
    sites = {}
    for signal, least in _HOPELESS_SITE.items():
        places = places_of(signal, dna)
        scores = scored(model.signals[signal], dna, places)
        kept = scores > least
        if known_sites is not None:
            kept |= np.isin(places, known_sites[signal])
        sites[signal] = _in_frames(signal, places[kept], scores[kept])
    edges = dna.begins[dna.bases[dna.begins] != WALL], dna.ends[dna.bases[dna.ends - 1] != WALL]
    opening, closing = (_in_frames(EDGE, places, np.zeros(len(places))) for places in edges)
    heads = _joined(sites[START], sites[ACCEPTOR], opening)
    tails = _joined(sites[DONOR], sites[STOP], closing)
    firsts, lasts = _pairs(dna, heads, tails)

    # The words at an exon's very ends are the signals' to judge.
    inside = heads.places + 3, tails.places - 3 * (tails.signals == STOP)
    places = np.concatenate([inside[0] - _AROUND, inside[0], inside[1], inside[1] + _AROUND])
    frames = np.concatenate([heads.frames, heads.frames, tails.frames, tails.frames])
    sums = running_sums(model.content, dna, frames, places)
    n_heads = len(heads.places)
    before, begin, end, after = np.split(sums, np.cumsum([n_heads, n_heads, len(tails.places)]))
    around = (begin - before)[firsts, STRONG] + (after - end)[lasts, STRONG]
    content = end[lasts] - begin[firsts]
    return Exons(dna, heads.at(firsts), tails.at(lasts), content, around / (2 * _AROUND))


def _pairs(dna: Strands, heads: Ends, tails: Ends) -> tuple[Array, Array]:
    """The numbers of the heads and tails that share a *run*: a frame between stops or walls."""
    size, is_wall, is_stop = 2 * dna.size, dna.bases == WALL, tails.signals == STOP
    head_keys, tail_keys = (ends.frames * size + ends.places for ends in (heads, tails))
    walls = np.flatnonzero(is_wall[1:] & ~is_wall[:-1]) + 1 + size * np.arange(3)[:, None]
    barriers = np.sort(np.append(tail_keys[is_stop] - 3, walls))
    # A tail may be a stop, or else hold two bases of one.
    head_runs = barriers.searchsorted(head_keys)
    tail_runs = barriers.searchsorted(tail_keys - 2 - is_stop)
    firsts, lasts = _best_in_runs(heads, head_runs), _best_in_runs(tails, tail_runs)
    keys = tail_runs[lasts] * size + tails.places[lasts]
    order = keys.argsort(kind="stable")
    keys, lasts = keys[order], lasts[order]
    lows = keys.searchsorted(head_runs[firsts] * size + heads.places[firsts] + SHORTEST)
    counts = keys.searchsorted((head_runs[firsts] + 1) * size) - lows
    partners = np.repeat(lows - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
    return firsts.repeat(counts), lasts[partners]


def _in_frames(signal: int, places: Array, scores: Array) -> Ends:
    if signal in (START, STOP):
        return Ends(places, places % 3, np.full(len(places), signal), scores)
    frames = np.tile(np.arange(3), len(places))
    return Ends(places.repeat(3), frames, np.full(len(frames), signal), scores.repeat(3))


def _joined(*ends: Ends) -> Ends:
    return Ends(*map(np.concatenate, zip(*ends, strict=True)))


def _best_in_runs(ends: Ends, runs: Array) -> Array:
    """The numbers of the ends that are kept."""
    is_crowded = (np.bincount(runs)[runs] > _MOST_IN_A_FRAME) & (ends.signals < STOP)
    crowded = np.flatnonzero(is_crowded)
    crowded = crowded[np.lexsort([-ends.scores[crowded], runs[crowded]])]
    ranks = np.arange(len(crowded)) - runs[crowded].searchsorted(runs[crowded])
    return np.append(np.flatnonzero(~is_crowded), crowded[ranks < _MOST_IN_A_FRAME])
