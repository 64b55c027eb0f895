"""What marks a start: its codon, a ribosome-binding site before it, and the bases around it."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from hmmapps.genome.genes.formats.codes import STARTS, shares
from hmmapps.genome.genes.model.microbial.kernels.orfs import N_CODONS, Array
from hmmapps.genome.genes.model.microbial.kernels.sites import (
    DOWNSTREAM,
    MOTIF,
    N_SPACERS,
    SHORTEST_SPACER,
    UPSTREAM,
    count_sites,
    score_sites,
)

N_PLACES, N_PAIRS = UPSTREAM + DOWNSTREAM, 17  # The last pair of bases is an unknown one.

# The parts overlap and so repeat each other's evidence. They are weighed to make up for that.
_CODON_WEIGHT, _MOTIF_WEIGHT = 1.25, 0.9
_PLACE_WEIGHTS = np.repeat([0.25, 0.5, 0.0, 0.35], [UPSTREAM - 5, 4, 3, DOWNSTREAM - 2])
_PRIOR = 60.0  # In genes.
_MOTIF_PASSES = 2
_FAR = 25  # The places before this one hold no binding site, and give the background.


@dataclass(frozen=True)
class Sites:
    codons: Array
    """For each of `STARTS`, its log odds among true starts against their rivals."""
    motif: Array
    """For each base of the binding site, the probabilities of A, C, G and T."""
    background: Array
    spacers: Array
    """The probability of each distance from the site to the start, and last that of no site."""
    by_place: Array
    """Log odds of a base given the one before."""

    @cached_property
    def motif_odds(self) -> Array:
        """By the site's two codons."""
        odds = np.ones((N_CODONS, N_CODONS), np.float32)
        odds[:64, :64] = reduce(np.multiply.outer, self.motif / self.background).reshape(64, 64)
        return odds

    def scores(self, codons: Array, begins: Array) -> Array:
        scores, by_codon = np.empty(len(begins)), np.zeros(N_CODONS)
        by_codon[STARTS] = _CODON_WEIGHT * self.codons
        by_place = self.by_place * _PLACE_WEIGHTS[:, None]
        score_sites(codons, begins, by_place, self.motif_odds, self.spacers, _MOTIF_WEIGHT, scores)
        return np.asarray(scores + by_codon[codons[begins]])

    def learnt(self, codons: Array, true: Array, rivals: Array, typical: "Sites") -> "Sites":
        """Improved on `true` starts and their `rivals`, and drawn towards `typical`."""
        counts = np.zeros((2, N_PLACES, N_PAIRS), np.int64)
        count_sites(codons, true, counts[0])
        count_sites(codons, rivals, counts[1])
        seen, others = counts[..., :16].reshape(2, N_PLACES, 4, 4)
        expected = shares(others + _PRIOR * shares(others.sum(axis=0) + 1.0))
        usual = shares(expected * np.exp(typical.by_place[:, :16].reshape(-1, 4, 4)))
        by_place = np.zeros((N_PLACES, N_PAIRS))
        by_place[:, :16] = np.log(shares(seen + _PRIOR * usual) / expected).reshape(-1, 16)

        used, unused = (np.bincount(codons[p], minlength=N_CODONS)[STARTS] for p in (true, rivals))
        chance = shares(unused + _PRIOR / 3)
        usage = shares(used + _PRIOR * shares(chance * np.exp(typical.codons)))
        background = shares(seen[:_FAR].sum(axis=(0, 1)) + _PRIOR)
        motif, spacers = self._binding_site(codons, true, background, typical)
        return Sites(np.log(usage / chance), motif, background, spacers, by_place)

    def _binding_site(
        self, codons: Array, true: Array, background: Array, typical: "Sites"
    ) -> tuple[Array, Array]:
        """Expectation-maximisation over where each start's site lies."""
        firsts = true[:, None] - (MOTIF + SHORTEST_SPACER + np.arange(N_SPACERS))
        halves = codons[firsts].astype(np.int64), codons[firsts + 3]
        words = (halves[0] << 6 | halves[1])[(np.maximum(*halves) < 64).all(axis=1)]
        motif, spacers = self.motif, self.spacers
        for _ in range(_MOTIF_PASSES):
            odds = reduce(np.multiply.outer, motif / background).ravel()[words] * spacers[:-1]
            odds /= odds.sum(axis=1, keepdims=True) + spacers[-1]
            counts = np.bincount(words.ravel(), odds.ravel(), 4**MOTIF)
            bases = [counts.reshape(4**k, 4, -1).sum(axis=(0, 2)) for k in range(MOTIF)]
            motif = shares(np.array(bases) + _PRIOR / 3 * typical.motif)
            at_distances = np.append(odds.sum(axis=0), len(words) - odds.sum())
            spacers = shares(at_distances + _PRIOR * typical.spacers)
        return motif, spacers


def shine_dalgarno() -> Sites:
    """The textbook's start, from which learning sets out: AGGAGG some seven bases before ATG."""
    motif = np.array([[0.7 if base == best else 0.1 for base in "ACGT"] for best in "AGGAGG"])
    distances = shares(np.exp(-0.5 * ((np.arange(N_SPACERS) + SHORTEST_SPACER - 7) / 2.5) ** 2))
    spacers, by_place = np.append(0.6 * distances, 0.4), np.zeros((N_PLACES, N_PAIRS))
    return Sites(np.log([1.75, 0.5, 0.3]), motif, np.full(4, 0.25), spacers, by_place)
