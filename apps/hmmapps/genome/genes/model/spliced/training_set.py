"""Loci end to end, so that genes have neighbours on both strands, as in a chromosome."""

from collections.abc import Sequence

import numpy as np

from hmmapps.genome.genes.formats.translation import reverse_complement
from hmmapps.genome.genes.model.spliced.exons import Ends, Exons
from hmmapps.genome.genes.model.spliced.kernels.kmers import Array
from hmmapps.genome.genes.model.spliced.loci import Locus
from hmmapps.genome.genes.model.spliced.signals import ACCEPTOR, DONOR, START, STOP
from hmmapps.genome.genes.model.spliced.strands import Strands

_GENES_A_PIECE = 5


class Lesson:
    """`heads` and `tails` are the ends of the true exons."""

    def __init__(self, loci: Sequence[Locus]) -> None:
        numbers = np.arange(len(loci))
        is_turned = numbers % 4 >= 2
        letters = [
            reverse_complement(locus.letters) if turned else locus.letters
            for locus, turned in zip(loci, is_turned, strict=True)
        ]
        firsts = numbers[::_GENES_A_PIECE]
        self.dna = Strands([b"".join(letters[k : k + _GENES_A_PIECE]) for k in firsts])
        sizes = np.array([len(own) for own in letters])
        lefts = sizes.cumsum() - sizes
        lefts += (self.dna.offsets - lefts[firsts])[numbers // _GENES_A_PIECE]
        origins, _ = self.dna.mirrored(lefts, lefts + sizes, is_turned)

        rows = []
        for locus, origin in zip(loci, origins, strict=True):
            begins, ends = (locus.exons + origin).T
            frames = (ends - (ends - begins).cumsum()) % 3
            heads = np.where(begins == begins[0], START, ACCEPTOR)
            rows.append([begins, ends, frames, heads, np.where(ends == ends[-1], STOP, DONOR)])
        begins, ends, frames, heads, tails = np.hstack(rows)
        self.heads = Ends(begins, frames, heads, np.zeros(len(frames)))
        self.tails = Ends(ends, frames, tails, np.zeros(len(frames)))
        self.counts = np.bincount(self.dna.on_pieces(begins, ends)[0])
        """Of the true exons in each piece."""

        both = [np.append(*pair) for pair in [(begins, ends), (heads, tails)]]
        self.sites = [both[0][both[1] == signal] for signal in (START, ACCEPTOR, DONOR, STOP)]
        """By signal."""
        spans = np.array([(locus.exons[0, 0], locus.exons[-1, 1]) for locus in loci])
        self.distances = (sizes - spans[:, 1])[:-1] + spans[1:, 0]
        self.intron_lengths = np.hstack([own.exons[1:, 0] - own.exons[:-1, 1] for own in loci])

    def is_true(self, exons: Exons) -> Array:
        def keys(heads: Ends, tails: Ends) -> Array:
            kinds = (heads.frames * 8 + heads.signals) * 8 + tails.signals
            return np.asarray((heads.places * 2 * self.dna.size + tails.places) * 256 + kinds)

        return np.isin(keys(exons.heads, exons.tails), keys(self.heads, self.tails))
