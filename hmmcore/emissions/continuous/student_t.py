"""Observations with heavy tails."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable, Ints, for_each_state, read_only, require
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Emissions, Statistics, as_numbers
from hmmcore.emissions.continuous.gaussian import Gaussian
from hmmcore.emissions.continuous.location_scale import (
    Ellipsoids,
    blank_shapes,
    columns_of,
    rows_of,
)

if TYPE_CHECKING:
    from hmmcore.emissions.beliefs import Belief

DOF_RANGE = (0.5, 1000.0)


class StudentT(Immutable, Emissions):
    """Observations with heavy tails.

    `squared_scales` take the shapes of a Gaussian's covariances; `dof` is one number, or (N,).

    The covariance is `squared_scales * dof / (dof - 2)`. Fitting keeps `dof` from 0.5 to 1000.
    """

    constrainable = ("means", "squared_scales", "dof")

    def __init__(
        self, means: ArrayLike, squared_scales: ArrayLike, dof: ArrayLike, tied: bool = False
    ) -> None:
        self.tied = bool(tied)
        self._shapes = shapes = Ellipsoids(means, squared_scales, "squared_scales", self.tied)
        self.means, self.squared_scales = shapes.means, shapes.spreads
        self.n_states, self.n_features = shapes.n_states, shapes.n_features
        self.dof = for_each_state("dof", dof, self.n_states)
        require("dof", self.dof, self.dof > 0, "above zero")

    @classmethod
    def blank(cls, values: Array, n_states: int, covariance: str = "full") -> Self:
        shapes = blank_shapes(as_numbers(values), n_states, covariance)
        return cls(*shapes, dof=8.0, tied=covariance == "tied")

    def seeded(self, x: Floats, weights: Floats, rules: Rules, rng: np.random.Generator) -> Self:
        # A step's pull depends on the scale, which a blank family lacks; a Gaussian's does not.
        normal = Gaussian(self.means, self.squared_scales, self.tied).seeded(x, weights, rules, rng)
        return type(self)(normal.means, normal.covariances, self.dof, self.tied)

    def log_density(self, x: Floats) -> Floats:
        from scipy.special import betaln, gammaln

        scores, log_volumes, dimensions = self._shapes.measure(columns_of(x, self.n_features))
        dof, halves = self.dof[:, None], np.arange(1, self.n_features + 1) / 2
        # The beta function keeps its digits for a huge dof, where two log gammas would cancel.
        peaks = gammaln(halves) - betaln(dof / 2, halves) - halves * np.log(np.pi * dof)
        scores /= dof
        np.log1p(scores, out=scores)
        scores *= -(dof + dimensions) / 2
        scores += peaks[:, dimensions - 1] - log_volumes
        return scores.T

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        dof = self.dof[states]
        draws = np.maximum(rng.chisquare(dof), 1e-300)  # A tiny dof draws exact zeros.
        return self._shapes.draw(states, np.sqrt(dof / draws), rng)

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """Those of a Gaussian in which each step pulls less the farther out it lies."""
        columns, rows = columns_of(x, self.n_features), rows_of(weights, self.n_states, len(x))
        squares, _, dimensions = self._shapes.measure(columns)
        dof = self.dof[:, None]
        pulls = np.maximum((dof + dimensions) / (dof + squares), 1e-300)
        excess = np.einsum("ns,ns->n", rows, pulls - np.log(pulls) - 1)
        masses = np.zeros((self.n_states, self.n_features))
        for count in np.unique(dimensions):
            masses[:, count - 1] = (rows * (dimensions == count)).sum(axis=1)
        return (*self._shapes.moments(columns, read_only(rows * pulls), rows), masses, excess)

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        pull, first, second, masses, excess = statistics
        mass, unset = masses.sum(axis=1), np.full(self.n_states, np.nan)
        means, squared_scales = self._shapes.updated((pull, first, second), mass, rules)
        mean_excess, *shares = (
            rules["dof"].ratio(sums, mass, unset) for sums in (excess, *masses.T)
        )
        dof = np.where(np.isnan(mean_excess), self.dof, _better_dof(mean_excess, np.array(shares)))
        return type(self)(means, squared_scales, dof, self.tied)

    def belief(self, x: Floats, strength: float) -> "Belief":
        from hmmcore.emissions.beliefs import OfStudentT

        return OfStudentT.weak(self, x, strength)

    def expected_value(self) -> Floats | None:
        return self.means if (self.dof > 1).all() else None

    def cumulative(self, x: Floats) -> Floats:
        from scipy.special import stdtr

        return np.asarray(stdtr(self.dof[:, None], self._shapes.standardised(x)))

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        pull, first, second, *rest = statistics
        return *self._shapes.carried((pull, first, second), earlier._shapes), *rest

    def variables(self, name: str, values: Floats) -> Ints:
        is_spread = name == "squared_scales"
        return self._shapes.variables() if is_spread else super().variables(name, values)


def _better_dof(excess: Floats, shares: Floats) -> Floats:
    """The peak of a bound on the likelihood that is far tighter than the usual EM one.

    Replacing the log of `(dof + distance) / (dof + d)` by its tangent gives the equation
    `phi((dof + d) / 2) - phi(dof / 2) = excess`, with `phi = digamma - log`, averaged with
    `shares` over the number of features `d` that steps have. Newton's method solves it in logs.
    """
    from scipy.special import digamma, zeta

    half, excess = np.full(len(excess), 4.0), np.maximum(excess, 1e-12)
    halves = np.arange(1, len(shares) + 1)[:, None] / 2
    for _ in range(6):
        value = (shares * (digamma(half + halves) - digamma(half) - np.log1p(halves / half))).sum(0)
        slope = zeta(2, half + halves) - zeta(2, half) + halves / (half * (half + halves))
        half = half * (excess / value) ** (value / (half * (shares * slope).sum(axis=0)))
        half = half.clip(DOF_RANGE[0] / 2, DOF_RANGE[1] / 2)
    return np.asarray(2 * half)
