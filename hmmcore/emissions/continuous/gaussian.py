"""Normally distributed observations."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable, Ints, read_only
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Bells, Emissions, Statistics, as_numbers
from hmmcore.emissions.continuous.location_scale import (
    Ellipsoids,
    blank_shapes,
    columns_of,
    has_gaps,
    rows_of,
)

if TYPE_CHECKING:
    from hmmcore.emissions.beliefs import Belief

_LOG_ROOT_TAU = math.log(math.tau) / 2


class Gaussian(Immutable, Emissions):
    """Normal observations.

    `means` are (N,) or (N, D). `covariances` are variances, (N,) or (N, D), or (N, D, D).

    With `tied`, every state has the same covariance, and fitting keeps it so.
    """

    constrainable = ("means", "covariances")

    def __init__(self, means: ArrayLike, covariances: ArrayLike, tied: bool = False) -> None:
        self.tied = bool(tied)
        self.shapes = shapes = Ellipsoids(means, covariances, "covariances", self.tied)
        self.means, self.covariances = shapes.means, shapes.spreads
        self.n_states, self.n_features = shapes.n_states, shapes.n_features
        self.peaks = read_only(-self.n_features * _LOG_ROOT_TAU - shapes.log_volumes)

    @classmethod
    def blank(cls, values: Array, n_states: int, covariance: str = "full") -> Self:
        return cls(*blank_shapes(as_numbers(values), n_states, covariance), covariance == "tied")

    def log_density(self, x: Floats) -> Floats:
        columns = columns_of(x, self.n_features)
        if not has_gaps(columns):
            return self.shapes.distances(columns, -0.5, self.peaks).T
        squares, log_volumes, dimensions = self.shapes.measure(columns)
        return np.asarray(-squares / 2 - log_volumes - dimensions * _LOG_ROOT_TAU).T

    @cached_property
    def _bells(self) -> Bells | None:
        if self.shapes.is_full or type(self).log_density is not Gaussian.log_density:
            return None
        return self.shapes.centres, read_only(self.shapes.whitening * math.sqrt(0.5)), self.peaks

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        return self.shapes.draw(states, 1.0, rng)

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        rows = rows_of(weights, self.n_states, len(x))
        return self.shapes.moments(columns_of(x, self.n_features), rows, rows)

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        mass, first, second = statistics
        return type(self)(*self.shapes.updated((mass, first, second), mass, rules), self.tied)

    def belief(self, x: Floats, strength: float) -> "Belief":
        from hmmcore.emissions.beliefs import OfGaussian

        return OfGaussian.weak(self, x, strength)

    def expected_value(self) -> Floats:
        return self.means

    def cumulative(self, x: Floats) -> Floats:
        from scipy.special import ndtr

        return np.asarray(ndtr(self.shapes.standardised(x)))

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        mass, first, second = statistics
        return self.shapes.carried((mass, first, second), earlier.shapes)

    def variables(self, name: str, values: Floats) -> Ints:
        is_spread = name == "covariances"
        return self.shapes.variables() if is_spread else super().variables(name, values)
