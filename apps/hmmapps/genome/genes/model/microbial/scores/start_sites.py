"""Translation starts: the start codon, the ribosome-binding site (RBS), and the nearby bases."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from hmmapps.genome.genes.data.genetic_codes import START_CODONS
from hmmapps.genome.genes.model.arrays import Array, normalise
from hmmapps.genome.genes.model.kernels.codons import N_CODONS
from hmmapps.genome.genes.model.kernels.start_sites import (
    DOWNSTREAM,
    MIN_SPACER,
    N_CODON_COLUMNS,
    N_SPACERS,
    RBS_LENGTH,
    UPSTREAM,
    count_sites,
    score_sites,
)

PWM_WIDTH, N_DINUCLEOTIDES = UPSTREAM + DOWNSTREAM, 17  # The last dinucleotide is an ambiguous one.

# The three terms overlap and so are not independent. The weights make up for that.
_CODON_WEIGHT, _RBS_WEIGHT = 1.25, 0.9
_PWM_WEIGHTS = np.repeat([0.25, 0.5, 0.0, 0.35], [UPSTREAM - 5, 4, 3, DOWNSTREAM - 2])
_PSEUDOCOUNT = 60.0  # in genes
_EM_ITERATIONS = 2
_RBS_OFFSETS = RBS_LENGTH + MIN_SPACER + np.arange(N_SPACERS)  # from its first base to the start
_BACKGROUND_COLUMNS = 25  # These first columns lie upstream of any RBS, and give the background.


@dataclass(frozen=True)
class StartSiteModel:
    """A model of translation starts. Its log odds are against false starts in the same ORFs.

    Attributes:
        start_codons: The log odds of each of `START_CODONS`, shape (3,).
        rbs_motif: The probabilities of A, C, G and T at each base of the RBS, shape (6, 4).
        background: Those probabilities further upstream, shape (4,).
        spacers: The probability of each distance from the RBS to the start, and last that of
            no RBS: shape (N_SPACERS + 1,).
        pwm: A first-order position weight matrix, with the log odds of each base given the one
            before: shape (PWM_WIDTH, N_DINUCLEOTIDES).
    """

    start_codons: Array
    rbs_motif: Array
    background: Array
    spacers: Array
    pwm: Array

    @cached_property
    def rbs_odds(self) -> Array:
        """The odds that a hexamer is an RBS, indexed by its two codons."""
        odds = np.ones((N_CODONS, N_CODONS), np.float32)
        odds[:64, :64] = reduce(np.multiply.outer, self.rbs_motif / self.background).reshape(64, 64)
        return odds

    @cached_property
    def _pwm_by_codon(self) -> Array:
        """The weighted `pwm` with each two columns joined into one, which halves the look-ups."""
        weighted = np.pad(self.pwm * _PWM_WEIGHTS[:, None], [(0, 1), (0, 0)])
        table, codons = np.zeros((N_CODON_COLUMNS, N_CODONS)), np.arange(64)
        table[:, :64] = weighted[::2, codons >> 2] + weighted[1::2, codons & 15]
        return table

    def score(self, codons: Array, begins: Array) -> Array:
        """Return the terms of each start's score: RBS, upstream, downstream and codon, (4, N)."""
        terms, by_codon = np.empty((4, len(begins)), np.float32), np.zeros(N_CODONS)
        by_codon[START_CODONS] = _CODON_WEIGHT * self.start_codons
        score_sites(codons, begins, self._pwm_by_codon, self.rbs_odds, self.spacers, terms[:3])
        terms[0], terms[3] = _RBS_WEIGHT * np.log(terms[0]), by_codon[codons[begins]]
        return terms

    def find_rbs(self, codons: Array, begins: Array) -> Array:
        """Return the most probable spacer before each start, or -1 if no RBS is more probable."""
        firsts = begins[:, None] - _RBS_OFFSETS
        odds = self.rbs_odds[codons[firsts], codons[firsts + 3]] * self.spacers[:-1]
        return np.where(odds.sum(axis=1) > self.spacers[-1], MIN_SPACER + odds.argmax(axis=1), -1)

    def refit(
        self, codons: Array, true_starts: Array, false_starts: Array, prior: "StartSiteModel"
    ) -> "StartSiteModel":
        """Re-estimate the model from true and false starts, with shrinkage towards `prior`."""
        counts = np.zeros((2, PWM_WIDTH, N_DINUCLEOTIDES), np.int64)
        count_sites(codons, true_starts, counts[0])
        count_sites(codons, false_starts, counts[1])
        true_counts, false_counts = counts[..., :16].reshape(2, PWM_WIDTH, 4, 4)
        expected = normalise(
            false_counts + _PSEUDOCOUNT * normalise(false_counts.sum(axis=0) + 1.0)
        )
        prior_mean = normalise(expected * np.exp(prior.pwm[:, :16].reshape(-1, 4, 4)))
        pwm = np.zeros((PWM_WIDTH, N_DINUCLEOTIDES))
        observed = normalise(true_counts + _PSEUDOCOUNT * prior_mean)
        pwm[:, :16] = np.log(observed / expected).reshape(-1, 16)

        n_true, n_false = (
            np.bincount(codons[p], minlength=N_CODONS)[START_CODONS]
            for p in (true_starts, false_starts)
        )
        false_usage = normalise(n_false + _PSEUDOCOUNT / 3)
        usage = normalise(
            n_true + _PSEUDOCOUNT * normalise(false_usage * np.exp(prior.start_codons))
        )
        background = normalise(true_counts[:_BACKGROUND_COLUMNS].sum(axis=(0, 1)) + _PSEUDOCOUNT)
        motif, spacers = self._fit_rbs(codons, true_starts, background, prior)
        return StartSiteModel(np.log(usage / false_usage), motif, background, spacers, pwm)

    def _fit_rbs(
        self, codons: Array, true_starts: Array, background: Array, prior: "StartSiteModel"
    ) -> tuple[Array, Array]:
        """Fit the RBS motif and the spacers by EM. Each site's position is the latent variable."""
        firsts = true_starts[:, None] - _RBS_OFFSETS
        halves = codons[firsts].astype(np.int64), codons[firsts + 3]
        hexamers = (halves[0] << 6 | halves[1])[(np.maximum(*halves) < 64).all(axis=1)]
        motif, spacers = self.rbs_motif, self.spacers
        for _ in range(_EM_ITERATIONS):
            odds = reduce(np.multiply.outer, motif / background).ravel()[hexamers] * spacers[:-1]
            odds /= odds.sum(axis=1, keepdims=True) + spacers[-1]
            counts = np.bincount(hexamers.ravel(), odds.ravel(), 4**RBS_LENGTH)
            bases = [counts.reshape(4**k, 4, -1).sum(axis=(0, 2)) for k in range(RBS_LENGTH)]
            motif = normalise(np.array(bases) + _PSEUDOCOUNT / 3 * prior.rbs_motif)
            spacer_counts = np.append(odds.sum(axis=0), len(hexamers) - odds.sum())
            spacers = normalise(spacer_counts + _PSEUDOCOUNT * prior.spacers)
        return motif, spacers


def make_shine_dalgarno_model() -> StartSiteModel:
    """Return the model that training starts from: AGGAGG some seven bases before ATG."""
    motif = np.array([[0.7 if base == best else 0.1 for base in "ACGT"] for best in "AGGAGG"])
    distances = normalise(np.exp(-0.5 * ((np.arange(N_SPACERS) + MIN_SPACER - 7) / 2.5) ** 2))
    spacers, pwm = np.append(0.6 * distances, 0.4), np.zeros((PWM_WIDTH, N_DINUCLEOTIDES))
    return StartSiteModel(np.log([1.75, 0.5, 0.3]), motif, np.full(4, 0.25), spacers, pwm)
