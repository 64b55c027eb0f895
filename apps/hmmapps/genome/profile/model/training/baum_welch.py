"""The E-step of Baum-Welch, for a profile that occurs zero times or once in each sequence."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hmmapps.genome.profile.data.alphabets import Alphabet
from hmmapps.genome.profile.data.family import MM
from hmmapps.genome.profile.model.scoring import LN2, compute_match_odds, flank_self_transitions
from hmmapps.genome.profile.model.training.priors import Counts
from hmmcore import Profile, Spans
from hmmcore.arrays import Floats


class Expectation(NamedTuple):
    """The result of an E-step.

    Attributes:
        counts: The expected emission and transition counts.
        membership: The posterior probability that each sequence contains the profile.
        bits: The log odds of all the sequences against the background, in bits.
    """

    counts: Counts
    membership: Floats
    bits: float


@dataclass(frozen=True)
class TrainingSet:
    """Unaligned sequences, with the parts of their model that training leaves fixed.

    Attributes:
        alphabet: Protein or DNA.
        x: The encoded sequences.
        background: Shape (alphabet.size,). The emission probabilities outside match states.
        truncation: The probability that a sequence lacks the profile's start, and likewise its end.
    """

    alphabet: Alphabet
    x: Spans
    background: Floats
    truncation: float

    def make_profile(self, emissions: Floats, transitions: Floats) -> Profile:
        entries = np.full(len(emissions), max(self.truncation / len(emissions), Profile.LEAST))
        entries[0] += 1 - self.truncation
        odds = compute_match_odds(self.alphabet, emissions, self.background)
        return Profile(odds, transitions[1:-1], entries, entries[::-1])

    @property
    def flanks(self) -> tuple[Floats, float]:
        """The flanks' self-transition probabilities, and a multihit probability of almost zero."""
        return flank_self_transitions(self.x.lengths, 2), Profile.LEAST

    def _log_placements(self, n_columns: int) -> Floats:
        """Return the log of the flanks' total weight over all positions of the domain."""
        loops, slack = self.flanks[0], self.x.lengths - (1 if self.truncation else n_columns)
        return np.asarray(slack * np.log(loops) + 2 * np.log1p(-loops) + np.log1p(slack))

    def compute_membership(self, profile: Profile, prevalence: float) -> tuple[Floats, Floats]:
        """Return each sequence's posterior of containing the profile, and its marginal log odds.

        `prevalence` is the prior probability that a sequence contains the profile.
        """
        log_odds = profile.log_odds(self.x, *self.flanks) - self._log_placements(profile.n_columns)
        joint = log_odds + np.log(prevalence)
        marginal = np.logaddexp(joint, np.log1p(-prevalence))
        return np.exp(joint - marginal), marginal

    def run_e_step(
        self,
        emissions: Floats,
        transitions: Floats,
        prevalence: float,
        weights: Floats | float = 1.0,
    ) -> Expectation:
        profile = self.make_profile(emissions, transitions)
        membership, marginal = self.compute_membership(profile, prevalence)
        _, matches, between = profile.counts(self.x, *self.flanks, membership * weights)
        used = np.pad(between, ((1, 1), (0, 0)))
        used[[0, -1], MM] = (membership * weights).sum()
        counts = Counts(matches @ self.alphabet.expansion, used)
        return Expectation(counts, membership, float((marginal * weights).sum() / LN2))
