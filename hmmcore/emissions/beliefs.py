"""Conjugate distributions over the parameters of each emission family."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import betaln, digamma, gammaln, logsumexp

from hmmcore.arrays import Array, Bools, Floats, log_of
from hmmcore.emissions.base import Emissions, Statistics
from hmmcore.emissions.conjugate import Dirichlet, NormalWishart, metropolis
from hmmcore.emissions.continuous.gaussian import Gaussian
from hmmcore.emissions.continuous.mixture import GaussianMixture
from hmmcore.emissions.continuous.student_t import DOF_RANGE, StudentT
from hmmcore.emissions.discrete.categorical import Categorical
from hmmcore.emissions.discrete.poisson import Poisson

_BLOCK = 1 << 14
_MEAN_PULL = 0.1  # So that the prior for a mean is about three times as wide as the data.


class Belief(ABC):
    """What `Emissions.belief` returns, for variational Bayes and Gibbs sampling."""

    @abstractmethod
    def given(self, statistics: Statistics, family: Any) -> Self:
        """The posterior, from statistics that `family` has gathered."""

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Emissions:
        pass

    @abstractmethod
    def mean(self) -> Emissions:
        pass

    @abstractmethod
    def expected(self) -> tuple[Emissions, Floats]:
        """A family and a number for each state, which add up to the expected log density."""

    @abstractmethod
    def divergence(self, prior: Self) -> float:
        """Kullback and Leibler's, from the prior."""

    def varied(self, statistics: Statistics, family: Any, latest: Self) -> Self:
        """As `given`, for the `expected` family of the `latest` posterior."""
        return self.given(statistics, family)

    def resampled(
        self, family: Any, x: Floats, states: Array, rng: np.random.Generator
    ) -> Emissions:
        """A Gibbs step from `family`, given each observation's state."""
        return self.given(_gathered(family, x, states), family).draw(rng)


def _gathered(
    family: Emissions, x: Floats, states: Array, pulls: Floats | None = None
) -> Statistics:
    total = None
    for begin in range(0, len(x), _BLOCK):
        steps = slice(begin, begin + _BLOCK)
        weights = (states[steps] == np.arange(family.n_states)[:, None]).astype(np.float64)
        weights *= 1.0 if pulls is None else pulls[steps]
        total = family.add_statistics(total, x[steps], weights.T)
    assert total is not None
    return total


def _normalised(logs: Floats) -> tuple[Floats, Floats]:
    totals = logsumexp(logs, axis=1)
    return np.exp(logs - totals[:, None]), np.asarray(totals)


@dataclass(frozen=True)
class OfCategorical(Belief):
    like: Categorical
    rows: Dirichlet

    @classmethod
    def weak(cls, like: Categorical, strength: float) -> Self:
        return cls(like, Dirichlet.by_rows(np.where(like.probabilities > 0, strength, 0.0)))

    def _family(self, probabilities: Floats) -> Categorical:
        return Categorical(probabilities, self.like.symbols, self.like.unseen)

    def given(self, statistics: Statistics, family: Any) -> Self:
        return replace(self, rows=self.rows.given(statistics[0].T))

    def draw(self, rng: np.random.Generator) -> Categorical:
        return self._family(self.rows.draw(rng))

    def mean(self) -> Categorical:
        return self._family(self.rows.mean())

    def expected(self) -> tuple[Categorical, Floats]:
        probabilities, offsets = _normalised(self.rows.expected_logs)
        return self._family(probabilities), offsets

    def divergence(self, prior: Self) -> float:
        return self.rows.divergence(prior.rows)


@dataclass(frozen=True)
class OfPoisson(Belief):
    """Each rate is gamma distributed: so many events, in so long an exposure."""

    events: Floats
    exposure: Floats
    is_positive: Bools

    @classmethod
    def weak(cls, like: Poisson, x: Floats, strength: float) -> Self:
        events, mean = np.full(like.rates.shape, strength / 2), x.mean(axis=0) + 1 / len(x)
        return cls(events, events / mean.reshape(events.shape[1:]) / 10, like.rates > 0)

    def given(self, statistics: Statistics, family: Any) -> Self:
        events, exposure = (
            sums.reshape(self.events.shape) * self.is_positive for sums in statistics
        )
        return replace(self, events=self.events + events, exposure=self.exposure + exposure)

    def _family(self, events: Floats) -> Poisson:
        return Poisson(events.clip(min=1e-100) / self.exposure * self.is_positive)

    def draw(self, rng: np.random.Generator) -> Poisson:
        return self._family(rng.gamma(self.events))

    def mean(self) -> Poisson:
        return self._family(self.events)

    def expected(self) -> tuple[Poisson, Floats]:
        family = self._family(np.exp(digamma(self.events)))
        return family, (family.rates - self.mean().rates).reshape(family.n_states, -1).sum(axis=1)

    def divergence(self, prior: Self) -> float:
        a, b, ratio = self.events, prior.events, prior.exposure / self.exposure
        shapes = (a - b) * digamma(a) - gammaln(a) + gammaln(b)
        return float(np.sum(shapes - b * np.log(ratio) + a * (ratio - 1)))


@dataclass(frozen=True)
class OfGaussian(Belief):
    like: Gaussian
    joint: NormalWishart

    @classmethod
    def weak(cls, like: Gaussian, x: Floats, strength: float) -> Self:
        """Covariances centre on the narrowest state's, since any wider one would swell it."""
        n, d, spreads = like.n_states, like.n_features, like.covariances
        variances = spreads.diagonal(axis1=1, axis2=2) if spreads.ndim == 3 else spreads
        least = variances.reshape(n, -1).min(axis=0)
        blocks, size = (1, d) if spreads.ndim == 3 else (len(least), 1)
        states, x = 1 if like.tied else n, x.reshape(len(x), d)
        scatter = strength * least.reshape(blocks, size, 1) * np.eye(size)
        pull = strength * _MEAN_PULL * np.min(least / np.maximum(x.var(axis=0), least))
        centres = np.tile(x.mean(axis=0).reshape(-1, size), (n, 1, 1))
        freedom = np.full((states, blocks), size + 1.0 + strength)
        joint = NormalWishart(
            centres, np.full(n, pull), np.tile(scatter, (states, 1, 1, 1)), freedom
        )
        return cls(like, joint)

    def _family(self, means: Floats, covariances: Floats) -> Gaussian:
        like = self.like
        spreads = covariances.repeat(like.n_states // len(covariances), axis=0)
        return Gaussian(
            means.reshape(like.means.shape), spreads.reshape(like.covariances.shape), like.tied
        )

    def given(self, statistics: Statistics, family: Any, mass: Floats | None = None) -> Self:
        (pull, first, second), shape = statistics, self.joint.centres.shape
        second = second.reshape(*shape, -1)
        if second.shape[3] > 1:
            second = np.tril(second) + np.tril(second, -1).swapaxes(2, 3)
        given = (family.means.reshape(shape), pull, first.reshape(shape), second)
        return replace(self, joint=self.joint.given(*given, pull if mass is None else mass))

    def draw(self, rng: np.random.Generator) -> Gaussian:
        return self._family(*self.joint.draw(rng))

    def mean(self) -> Gaussian:
        return self._family(self.joint.centres, self.joint.mean_covariances())

    def blur(self) -> Floats:
        """What the doubt about a mean adds to each squared distance."""
        return self.like.n_features / self.joint.pulls

    def expected(self) -> tuple[Gaussian, Floats]:
        family = self._family(self.joint.centres, self.joint.harmonic_covariances())
        return family, self.joint.log_shrinkage() - self.blur() / 2

    def divergence(self, prior: Self) -> float:
        return self.joint.divergence(prior.joint)


@dataclass(frozen=True)
class OfStudentT(Belief):
    """Variational Bayes holds `dof`. Gibbs sampling draws it, flat in its logarithm."""

    normal: OfGaussian
    dof: Floats

    @classmethod
    def weak(cls, like: StudentT, x: Floats, strength: float) -> Self:
        normal = Gaussian(like.means, like.squared_scales, like.tied)
        return cls(OfGaussian.weak(normal, x, strength), like.dof)

    def _family(self, normal: Gaussian) -> StudentT:
        return StudentT(normal.means, normal.covariances, self.dof, normal.tied)

    def given(self, statistics: Statistics, family: Any) -> Self:
        mass = statistics[3].sum(axis=1)
        return replace(self, normal=self.normal.given(statistics[:3], family, mass))

    def varied(self, statistics: Statistics, family: Any, latest: Self) -> Self:
        moments = ((sums.T / latest._widening()).T for sums in statistics[:3])
        return self.given((*moments, *statistics[3:]), family)

    def draw(self, rng: np.random.Generator) -> StudentT:
        return self._family(self.normal.draw(rng))

    def mean(self) -> StudentT:
        return self._family(self.normal.mean())

    def _widening(self) -> Floats:
        return 1 + self.normal.blur() / self.dof

    def expected(self) -> tuple[StudentT, Floats]:
        normal, widening = self.normal.expected()[0], self._widening()
        family = StudentT(normal.means, (normal.covariances.T * widening).T, self.dof)
        return family, self.normal.joint.log_shrinkage() - self.dof / 2 * np.log(widening)

    def divergence(self, prior: Self) -> float:
        return self.normal.divergence(prior.normal)

    def resampled(
        self, family: Any, x: Floats, states: Array, rng: np.random.Generator
    ) -> StudentT:
        normal, d = Gaussian(family.means, family.squared_scales, family.tied), family.n_features
        squares, dof = np.empty(len(x)), family.dof.copy()
        for state in range(family.n_states):
            own, steps = normal.selected(np.array([state])), states == state
            squares[steps] = 2 * (own.log_density(own.means) - own.log_density(x[steps]))[:, 0]
            dof[state] = _next_dof(dof[state], squares[steps].clip(min=0), d, rng)
        pulls = rng.chisquare(dof[states] + d) / (dof[states] + squares)
        mass = np.bincount(states, minlength=family.n_states).astype(np.float64)
        posterior = self.normal.given(_gathered(normal, x, states, pulls), normal, mass)
        return replace(self, normal=posterior, dof=dof).draw(rng)


def _next_dof(dof: float, squares: Floats, d: int, rng: np.random.Generator) -> float:
    def log_density(value: float) -> float:
        if not DOF_RANGE[0] <= value <= DOF_RANGE[1]:
            return -math.inf
        peak = -betaln(value / 2, d / 2) - d / 2 * math.log(value)
        return float(len(squares) * peak - (value + d) / 2 * np.log1p(squares / value).sum())

    return metropolis(log_density, dof, rng)


@dataclass(frozen=True)
class OfMixture(Belief):
    weights: Dirichlet
    components: OfGaussian

    @classmethod
    def weak(cls, like: GaussianMixture, x: Floats, strength: float) -> Self:
        weights = Dirichlet.by_rows(np.where(like.weights > 0, strength, 0.0))
        return cls(weights, OfGaussian.weak(like.components, x, strength))

    def given(self, statistics: Statistics, family: Any) -> Self:
        weights = self.weights.given(statistics[0].reshape(family.weights.shape))
        return type(self)(weights, self.components.given(statistics, family.components))

    def draw(self, rng: np.random.Generator) -> GaussianMixture:
        return GaussianMixture.of(self.weights.draw(rng), self.components.draw(rng))

    def mean(self) -> GaussianMixture:
        return GaussianMixture.of(self.weights.mean(), self.components.mean())

    def expected(self) -> tuple[GaussianMixture, Floats]:
        (components, offsets), logs = self.components.expected(), self.weights.expected_logs
        weights, totals = _normalised(logs + offsets.reshape(logs.shape))
        return GaussianMixture.of(weights, components), totals

    def divergence(self, prior: Self) -> float:
        return self.weights.divergence(prior.weights) + self.components.divergence(prior.components)

    def resampled(
        self, family: Any, x: Floats, states: Array, rng: np.random.Generator
    ) -> Emissions:
        chosen, size = np.empty(len(x), np.int64), family.n_components
        for state, weights in enumerate(family.weights):
            own, steps = state * size + np.arange(size), states == state
            scores = family.components.selected(own).log_density(x[steps]) + log_of(weights)
            chosen[steps] = own[(scores + rng.gumbel(size=scores.shape)).argmax(axis=1)]
        return self.given(_gathered(family.components, x, chosen), family).draw(rng)
