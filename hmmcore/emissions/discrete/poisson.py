"""Poisson emissions, for counts, and their gamma prior."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Bools, Floats, Immutable
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Belief, Emissions, Statistics
from hmmcore.emissions.observations import (
    check_counts,
    feature_shape,
    to_feature_rows,
    to_state_rows,
)
from hmmcore.validation import check_entries, check_finite_array


class Poisson(Immutable, Emissions):
    """Poisson emissions, for counts.

        p(x | j) = rates[j] ** x * exp(-rates[j]) / x!

    Args:
        rates: (N,), or (N, D) for several counts that are independent given the state. It is kept
            as a read-only attribute. A rate of zero stays zero in fitting.
    """

    rates: Floats

    constrainable = keeps_zeros = ("rates",)

    def __init__(self, rates: ArrayLike) -> None:
        self.rates = check_finite_array("rates", rates, (1, 2))
        check_entries("rates", self.rates, self.rates >= 0, "zero or more")
        self._table = self.rates.reshape(len(self.rates), -1)
        self.n_states, self.n_features = self._table.shape

    @classmethod
    def blank(cls, values: Array, n_states: int) -> Self:
        return cls(np.ones((n_states, *feature_shape(values))))

    def encode(self, values: Array) -> Array:
        counts = super().encode(values)
        check_counts(counts, 2.0**53, "a count must be a whole number, zero or more")
        return counts

    def log_density(self, x: Floats) -> Floats:
        from scipy.special import gammaln

        scores = np.zeros((self.n_states, len(x)))
        for counts, rates in zip(to_feature_rows(x, self.n_features), self._table.T, strict=True):
            terms = np.log(np.where(rates > 0, rates, 1.0))[:, None] * counts
            terms -= rates[:, None]
            terms -= gammaln(counts + 1)
            terms[np.ix_(rates == 0, counts > 0)] = -np.inf
            terms[:, np.isnan(counts)] = 0.0
            scores += terms
        return scores.T

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        return rng.poisson(self.rates[states])

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """Return the weighted sums of the counts and the numbers of observed steps, each (N, D)."""
        counts, rows = (
            to_feature_rows(x, self.n_features),
            to_state_rows(weights, self.n_states, len(x)),
        )
        is_observed = ~np.isnan(counts)
        return tuple(
            np.einsum("ns,ds->nd", rows, np.where(is_observed, y, 0.0)) for y in (counts, 1.0)
        )

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        totals, exposure = statistics
        rates = rules["rates"].ratio(totals, exposure * (self._table > 0), self._table)
        rates *= self._table > 0
        return type(self)(rates.reshape(self.rates.shape))

    def embed(self, x: Floats, rng: np.random.Generator) -> Floats:
        return np.sqrt(super().embed(x, rng))  # The root stabilises the variance.

    def belief(self, x: Floats, strength: float) -> Belief:
        return PoissonPrior.from_family(self, x, strength)

    def expected_value(self) -> Floats:
        return self.rates

    def cumulative(self, x: Floats) -> Floats:
        from scipy.special import gammaincc

        return np.asarray(gammaincc(x.reshape(len(x), 1, -1) + 1, self._table))

    def masses(self, x: Floats) -> Floats:
        is_zero = x.reshape(len(x), 1, -1) == 0
        return self.cumulative(x) - np.where(is_zero, 0.0, self.cumulative(x - 1))


class PoissonPrior(Belief):
    """A gamma prior on each rate, with shape `events` and inverse scale `exposure`."""

    def __init__(self, events: Floats, exposure: Floats, is_positive: Bools) -> None:
        self.events, self.exposure, self.is_positive = events, exposure, is_positive

    @classmethod
    def from_family(cls, family: Poisson, x: Floats, strength: float) -> Self:
        events, mean = np.full(family.rates.shape, strength / 2), x.mean(axis=0) + 1 / len(x)
        return cls(events, events / mean.reshape(events.shape[1:]) / 10, family.rates > 0)

    def _make_family(self, events: Floats) -> Poisson:
        return Poisson(events.clip(min=1e-100) / self.exposure * self.is_positive)

    def given(self, statistics: Statistics, family: Poisson) -> Self:
        events, exposure = (
            sums.reshape(self.events.shape) * self.is_positive for sums in statistics
        )
        return type(self)(self.events + events, self.exposure + exposure, self.is_positive)

    def draw(self, rng: np.random.Generator) -> Poisson:
        return self._make_family(rng.gamma(self.events))

    def mean(self) -> Poisson:
        return self._make_family(self.events)

    def expected(self) -> tuple[Poisson, Floats]:
        from scipy.special import digamma

        family = self._make_family(np.exp(digamma(self.events)))
        return family, (family.rates - self.mean().rates).reshape(family.n_states, -1).sum(axis=1)

    def divergence(self, prior: Self) -> float:
        from scipy.special import digamma, gammaln

        a, b, ratio = self.events, prior.events, prior.exposure / self.exposure
        shape_terms = (a - b) * digamma(a) - gammaln(a) + gammaln(b)
        return float(np.sum(shape_terms - b * np.log(ratio) + a * (ratio - 1)))
