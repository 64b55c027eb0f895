"""Poisson emissions, for counts, and their gamma prior."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Bools, Floats, safe_log
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Belief, Statistics
from hmmcore.emissions.discrete.counts import CountFamily, log_factorial
from hmmcore.emissions.exponential_family import ExponentialFamily, Tables
from hmmcore.emissions.observations import by_state_and_feature, feature_shape
from hmmcore.validation import check_entries, check_finite_array


class Poisson(CountFamily, ExponentialFamily):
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
        self.n_states, self.n_features = len(self.rates), self.rates[0].size

    @classmethod
    def blank(cls, values: Array, n_states: int) -> Self:
        return cls(np.ones((n_states, *feature_shape(values))))

    def _transform(self, columns: Floats) -> tuple[Floats, ...]:
        return (columns,)

    def _to_natural(self, *tables: Floats) -> Tables:
        (rates,) = tables
        return safe_log(rates), -rates

    def _log_base(self, columns: Floats) -> Floats:
        return -log_factorial(columns)

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        return rng.poisson(self.rates[states])

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        (totals, exposure), (old,) = statistics, self._tables
        rates = rules["rates"].ratio(totals, exposure * (old > 0), old) * (old > 0)
        return type(self)(rates.reshape(self.rates.shape))

    def belief(self, x: Floats, strength: float) -> Belief:
        return PoissonPrior.from_family(self, x, strength)

    def expected_value(self) -> Floats:
        return self.rates

    def cumulative(self, x: Floats) -> Floats:
        return cumulate_poisson(by_state_and_feature(x), *self._tables)


def cumulate_poisson(counts: Floats, rates: Floats) -> Floats:
    """Return the probability of at most `counts`."""
    from scipy.special import gammaincc

    return np.where(counts < 0, 0.0, gammaincc(counts + 1, rates))


class PoissonPrior(Belief):
    """A gamma prior on each rate, with shape `events` and inverse scale `exposure`."""

    def __init__(self, events: Floats, exposure: Floats, is_positive: Bools) -> None:
        self.events, self.exposure, self.is_positive = events, exposure, is_positive

    @classmethod
    def from_family(cls, family: Poisson, x: Floats, strength: float) -> Self:
        """Give each rate `strength / 2` events, and a prior mean of ten times the data's."""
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
