"""Loci laid end to end, so that genes have neighbours on both strands, as in a chromosome."""

from collections.abc import Sequence

import numpy as np

from hmmapps.genome.genes.data.translation import reverse_complement
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.spliced.contigs import MARGIN
from hmmapps.genome.genes.model.spliced.exons.candidates import ExonCandidates, ExonEnds
from hmmapps.genome.genes.model.spliced.scores.signals import ACCEPTOR, DONOR, START, STOP
from hmmapps.genome.genes.model.spliced.training.loci import Locus
from hmmapps.genome.genes.model.strands import BothStrands

_GENES_PER_SEQUENCE = 5


class TrainingSet:
    """Artificial sequences of a few loci each, with their true gene structures.

    Attributes:
        dna: The sequences.
        five_prime: The 5' ends of the true exons.
        three_prime: Their 3' ends.
        n_exons: The number of true exons in each sequence.
        sites: The true positions of each signal.
        distances: The distances between consecutive genes.
        intron_lengths: The introns' lengths, as they are here.
    """

    def __init__(self, loci: Sequence[Locus]) -> None:
        numbers = np.arange(len(loci))
        is_reverse = numbers % 4 >= 2
        letters = [
            reverse_complement(locus.letters) if reverse else locus.letters
            for locus, reverse in zip(loci, is_reverse, strict=True)
        ]
        firsts = numbers[::_GENES_PER_SEQUENCE]
        self.dna = BothStrands(
            [b"".join(letters[k : k + _GENES_PER_SEQUENCE]) for k in firsts], MARGIN
        )
        sizes = np.array([len(piece) for piece in letters])
        lefts = sizes.cumsum() - sizes
        lefts += (self.dna.offsets - lefts[firsts])[numbers // _GENES_PER_SEQUENCE]
        origins, _ = self.dna.flip(lefts, lefts + sizes, is_reverse)

        rows = []
        for locus, origin in zip(loci, origins, strict=True):
            begins, ends = (locus.exons + origin).T
            frames = (ends - (ends - begins).cumsum()) % 3
            five_prime = np.where(begins == begins[0], START, ACCEPTOR)
            rows.append([begins, ends, frames, five_prime, np.where(ends == ends[-1], STOP, DONOR)])
        begins, ends, frames, five_prime, three_prime = np.hstack(rows)
        self.five_prime = ExonEnds(begins, frames, five_prime, np.zeros(len(frames)))
        self.three_prime = ExonEnds(ends, frames, three_prime, np.zeros(len(frames)))
        self.n_exons = np.bincount(self.dna.locate(begins, ends)[0])

        both = [np.append(*pair) for pair in [(begins, ends), (five_prime, three_prime)]]
        self.sites = [both[0][both[1] == signal] for signal in (START, ACCEPTOR, DONOR, STOP)]
        spans = np.array([(locus.exons[0, 0], locus.exons[-1, 1]) for locus in loci])
        self.distances = (sizes - spans[:, 1])[:-1] + spans[1:, 0]
        self.intron_lengths = np.hstack(
            [locus.exons[1:, 0] - locus.exons[:-1, 1] for locus in loci]
        )

    def is_true(self, exons: ExonCandidates) -> Array:
        """Whether each candidate is a true exon, with the right frame and signals."""

        def make_keys(five_prime: ExonEnds, three_prime: ExonEnds) -> Array:
            kinds = (five_prime.frames * 8 + five_prime.signals) * 8 + three_prime.signals
            return np.asarray(
                (five_prime.positions * 2 * self.dna.size + three_prime.positions) * 256 + kinds
            )

        return np.isin(
            make_keys(exons.five_prime, exons.three_prime),
            make_keys(self.five_prime, self.three_prime),
        )
