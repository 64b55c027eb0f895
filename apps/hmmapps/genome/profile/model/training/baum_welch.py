"""Baum-Welch for a profile that each sequence holds once, anywhere, or not at all."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hmmapps.genome.profile.model.alphabets import Alphabet, Floats
from hmmapps.genome.profile.model.family import BIT, MM, loops_for, odds_of
from hmmapps.genome.profile.model.training.priors import Counts
from hmmcore import Profile, Spans


class Expectation(NamedTuple):
    counts: Counts
    members: Floats
    """For each sequence, the probability that it holds the profile."""
    bits: float
    """The log odds of all the sequences against the background."""


@dataclass(frozen=True)
class Lesson:
    """Sequences to learn from."""

    alphabet: Alphabet
    x: Spans
    background: Floats
    partial: float
    """The chance that a sequence lacks the profile's start, and that it lacks its end."""

    def trellis(self, emissions: Floats, links: Floats) -> Profile:
        entries = np.full(len(emissions), max(self.partial / len(emissions), Profile.LEAST))
        entries[0] += 1 - self.partial
        odds = odds_of(self.alphabet, emissions, self.background)
        return Profile(odds, links[1:-1], entries, entries[::-1])

    @property
    def flanks(self) -> tuple[Floats, float]:
        return loops_for(self.x.lengths, 2), Profile.LEAST

    def _log_placements(self, n_columns: int) -> Floats:
        """The flanks' summed weight over the places of a pass, of which each is equally likely."""
        loops, spare = self.flanks[0], self.x.lengths - (1 if self.partial else n_columns)
        return np.asarray(spare * np.log(loops) + 2 * np.log1p(-loops) + np.log1p(spare))

    def membership(self, trellis: Profile, prevalence: float) -> tuple[Floats, Floats]:
        """For each sequence, the probability that it holds the profile, and its own log odds.

        `prevalence` is the prior chance that a sequence holds the profile.
        """
        log_odds = trellis.log_odds(self.x, *self.flanks) - self._log_placements(trellis.n_columns)
        holding = log_odds + np.log(prevalence)
        either = np.logaddexp(holding, np.log1p(-prevalence))
        return np.exp(holding - either), either

    def expected(
        self, emissions: Floats, links: Floats, prevalence: float, weights: Floats | float = 1.0
    ) -> Expectation:
        trellis = self.trellis(emissions, links)
        members, either = self.membership(trellis, prevalence)
        _, matches, inner = trellis.counts(self.x, *self.flanks, members * weights)
        uses = np.pad(inner, ((1, 1), (0, 0)))
        uses[[0, -1], MM] = (members * weights).sum()
        counts = Counts(matches @ self.alphabet.shares, uses)
        return Expectation(counts, members, float((either * weights).sum() / BIT))
