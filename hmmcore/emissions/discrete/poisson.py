"""Counts."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable, finite_array, require
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Emissions, Statistics, feature_shape, require_counts
from hmmcore.emissions.continuous.location_scale import columns_of, rows_of

if TYPE_CHECKING:
    from hmmcore.emissions.beliefs import Belief


class Poisson(Immutable, Emissions):
    """Counts.

    `rates` are (N,), or (N, D) for several counts that are independent given the state.
    """

    constrainable = keeps_zeros = ("rates",)

    def __init__(self, rates: ArrayLike) -> None:
        self.rates = finite_array("rates", rates, (1, 2))
        require("rates", self.rates, self.rates >= 0, "zero or more")
        self._table = self.rates.reshape(len(self.rates), -1)
        self.n_states, self.n_features = self._table.shape

    @classmethod
    def blank(cls, values: Array, n_states: int) -> Self:
        return cls(np.ones((n_states, *feature_shape(values))))

    def encode(self, values: Array) -> Array:
        counts = super().encode(values)
        require_counts(counts, 2.0**53, "a count must be a whole number, zero or more")
        return counts

    def log_density(self, x: Floats) -> Floats:
        from scipy.special import gammaln

        scores = np.zeros((self.n_states, len(x)))
        for counts, rates in zip(columns_of(x, self.n_features), self._table.T, strict=True):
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
        counts, rows = columns_of(x, self.n_features), rows_of(weights, self.n_states, len(x))
        seen = ~np.isnan(counts)
        return tuple(np.einsum("ns,ds->nd", rows, np.where(seen, y, 0.0)) for y in (counts, 1.0))

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        totals, exposure = statistics
        rates = rules["rates"].ratio(totals, exposure * (self._table > 0), self._table)
        rates *= self._table > 0
        return type(self)(rates.reshape(self.rates.shape))

    def coordinates(self, x: Floats, rng: np.random.Generator) -> Floats:
        return np.sqrt(super().coordinates(x, rng))  # Its spread is the same at every rate.

    def belief(self, x: Floats, strength: float) -> "Belief":
        from hmmcore.emissions.beliefs import OfPoisson

        return OfPoisson.weak(self, x, strength)

    def expected_value(self) -> Floats:
        return self.rates

    def cumulative(self, x: Floats) -> Floats:
        from scipy.special import gammaincc

        return np.asarray(gammaincc(x.reshape(len(x), 1, -1) + 1, self._table))

    def masses(self, x: Floats) -> Floats:
        is_least = x.reshape(len(x), 1, -1) == 0
        return self.cumulative(x) - np.where(is_least, 0.0, self.cumulative(x - 1))
