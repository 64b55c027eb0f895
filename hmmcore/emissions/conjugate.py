"""Conjugate distributions over probabilities, and over means with covariances."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import digamma, gammaln

from hmmcore.arrays import Floats, Ints

_LOG_RAREST = -200.0  # A draw of exactly zero could make the data impossible.


@dataclass(frozen=True)
class Dirichlet:
    """One for each row. A concentration of zero is an entry that is always zero."""

    concentrations: Floats
    rows: Ints
    """The row of each entry, in the same shape and in rising order."""

    @classmethod
    def by_rows(cls, concentrations: Floats) -> Self:
        shape = concentrations.shape
        return cls(concentrations, np.arange(concentrations.size).reshape(shape) // shape[-1])

    def given(self, counts: Floats) -> Self:
        return type(self)(self.concentrations + counts * (self.concentrations > 0), self.rows)

    def _totals(self, values: Floats) -> Floats:
        return np.bincount(self.rows.ravel(), values.ravel()).astype(np.float64)

    @cached_property
    def _sums(self) -> Floats:
        return self._totals(self.concentrations)

    @cached_property
    def _log_normaliser(self) -> float:
        used = self.concentrations[self.concentrations > 0]
        return float(gammaln(self._sums).sum() - gammaln(used).sum())

    def mean(self) -> Floats:
        return np.asarray(self.concentrations / self._sums[self.rows])

    @cached_property
    def expected_logs(self) -> Floats:
        return np.asarray(digamma(self.concentrations) - digamma(self._sums)[self.rows])

    def divergence(self, prior: Self) -> float:
        used = self.concentrations > 0
        gained = (self.concentrations - prior.concentrations)[used] @ self.expected_logs[used]
        return self._log_normaliser - prior._log_normaliser + float(gained)

    def draw(self, rng: np.random.Generator) -> Floats:
        """In logarithms, since a tiny concentration draws a gamma that underflows."""
        used, shapes = self.concentrations > 0, self.concentrations.clip(min=1e-300)
        logs = np.log(rng.gamma(shapes + 1)) - rng.exponential(size=shapes.shape) / shapes
        firsts = self.rows.ravel().searchsorted(np.arange(len(self._sums)))
        logs -= np.maximum.reduceat(logs.ravel(), firsts)[self.rows]
        odds = np.exp(logs.clip(min=_LOG_RAREST)) * used
        return np.asarray(odds / self._totals(odds)[self.rows])


@dataclass(frozen=True)
class NormalWishart:
    """Features come in blocks of one covariance each: a single block, or one for each feature.

    An axis of length one in `scatter` and `freedom` is shared by all states, or by all blocks.
    """

    centres: Floats
    """(states, blocks, size)"""
    pulls: Floats
    """(states,): a mean varies by its covariance over this."""
    scatter: Floats
    """(states, blocks, size, size)"""
    freedom: Floats
    """(states, blocks)"""

    def given(
        self, about: Floats, pull: Floats, first: Floats, second: Floats, mass: Floats
    ) -> Self:
        """From moments about some centres, shaped as `centres` and `scatter` are when unshared."""
        pulls, gap = self.pulls + pull, self.centres - about
        first = first + self.pulls[:, None, None] * gap
        shift = first / pulls[:, None, None]
        scatter = second + _outer(gap * self.pulls[:, None, None], gap) - _outer(first, shift)
        shared = tuple(axis for axis in (0, 1) if self.freedom.shape[axis] == 1)
        seen = (mass[:, None] * np.ones(gap.shape[1])).sum(shared, keepdims=True)
        scatter = (scatter + scatter.swapaxes(2, 3)).sum(shared, keepdims=True) / 2
        return type(self)(about + shift, pulls, self.scatter + scatter, self.freedom + seen)

    @property
    def _size(self) -> int:
        return int(self.centres.shape[2])

    @cached_property
    def _halves(self) -> Floats:
        return (self.freedom[..., None] - np.arange(self._size)) / 2

    @cached_property
    def _log_determinants(self) -> Floats:
        if self._size == 1:  # As for every diagonal covariance; LAPACK takes long to get going.
            return np.log(self.scatter[..., 0, 0])
        return np.asarray(np.linalg.slogdet(self.scatter)[1])

    def mean_covariances(self) -> Floats:
        return self.scatter / (self.freedom - self._size - 1)[..., None, None]

    def harmonic_covariances(self) -> Floats:
        return self.scatter / self.freedom[..., None, None]

    def log_shrinkage(self) -> Floats:
        """For each state: the expected log of a density's peak, less that at the harmonic mean."""
        gaps = (digamma(self._halves) - np.log(self.freedom / 2)[..., None]).sum(axis=2) / 2
        return np.asarray((gaps * np.ones(self.centres.shape[:2])).sum(axis=1))

    def divergence(self, prior: Self) -> float:
        size, logs = self._size, self._log_determinants - prior._log_determinants
        inverse = 1 / self.scatter if size == 1 else np.linalg.inv(self.scatter)
        trace = (inverse * prior.scatter).sum(axis=(2, 3))
        ours, theirs = self._halves, prior._halves
        shapes = gammaln(theirs) - gammaln(ours) + (ours - theirs) * digamma(ours)
        spreads = (prior.freedom * logs + self.freedom * (trace - size)).sum() / 2 + shapes.sum()
        gap, ratio = self.centres - prior.centres, prior.pulls / self.pulls
        distances = (self.freedom * (_outer(gap, gap) * inverse).sum(axis=(2, 3))).sum(axis=1)
        means = gap[0].size * (ratio - 1 - np.log(ratio)) + prior.pulls * distances
        return float(spreads + means.sum() / 2)

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Means and covariances, by Bartlett's decomposition."""
        lower = np.tril(rng.standard_normal(self.scatter.shape), -1)
        lower += np.sqrt(rng.chisquare(2 * self._halves))[..., None] * np.eye(self._size)
        roots = np.linalg.cholesky(self.scatter) @ np.linalg.inv(lower).swapaxes(2, 3)
        noise = roots @ rng.standard_normal((*self.centres.shape, 1))
        means = self.centres + noise[..., 0] / np.sqrt(self.pulls)[:, None, None]
        return means, roots @ roots.swapaxes(2, 3)


def _outer(a: Floats, b: Floats) -> Floats:
    return a[..., :, None] * b[..., None, :]


def metropolis(
    log_density: Callable[[float], float], value: float, rng: np.random.Generator
) -> float:
    """A few steps for a positive number, whose logarithm has this density."""
    level = log_density(value)
    for stride in 1.0, 0.3, 0.1:
        proposal = value * math.exp(stride * rng.standard_normal())
        if (other := log_density(proposal)) > level - rng.exponential():
            value, level = proposal, other
    return value
