"""Several Gaussians in each state."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import (
    Array,
    Floats,
    Immutable,
    Ints,
    distributions,
    finite_array,
    log_of,
    order_by,
    whole_number,
)
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Emissions, Statistics, as_numbers
from hmmcore.emissions.continuous.gaussian import Gaussian
from hmmcore.emissions.continuous.location_scale import blank_shapes, rows_of
from hmmcore.errors import InputError
from hmmcore.learning.kmeans import cluster, standardised

if TYPE_CHECKING:
    from hmmcore.emissions.beliefs import Belief


class GaussianMixture(Immutable, Emissions):
    """Several normal components in each state.

    `weights` are (N, K); `means` and `covariances` are a Gaussian's, with (N, K) for (N,).

    With `tied`, all the components of all states share one covariance.
    """

    constrainable = ("weights", "means", "covariances")
    distributions = ("weights",)

    def __init__(
        self, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike, tied: bool = False
    ) -> None:
        self.weights = distributions("weights", weights, 2)
        self.means = finite_array("means", means, (2, 3))
        self.covariances = finite_array("covariances", covariances, (2, 3, 4))
        self.n_states, self.n_components = self.weights.shape
        for name, value in ("means", self.means), ("covariances", self.covariances):
            if value.shape[:2] != self.weights.shape:
                raise InputError(
                    f"{name} has shape {value.shape}, but weights {self.weights.shape}"
                )
        flat = [value.reshape(-1, *value.shape[2:]) for value in (self.means, self.covariances)]
        try:
            self.components = Gaussian(flat[0], flat[1], tied)
        except InputError as error:
            raise InputError(f"{error} (counting components state by state)") from None
        self.tied, self.n_features = self.components.tied, self.components.n_features

    @classmethod
    def blank(
        cls, values: Array, n_states: int, n_components: int = 2, covariance: str = "full"
    ) -> Self:
        size = whole_number("n_components", n_components, 1)
        shapes = blank_shapes(as_numbers(values), n_states * size, covariance)
        return cls.of(np.full((n_states, size), 1 / size), Gaussian(*shapes, covariance == "tied"))

    @classmethod
    def of(cls, weights: Floats, components: Gaussian) -> Self:
        parts = (components.means, components.covariances)
        means, covariances = (part.reshape(*weights.shape, *part.shape[1:]) for part in parts)
        return cls(weights, means, covariances, components.tied)

    def seeded(self, x: Floats, weights: Floats, rules: Rules, rng: np.random.Generator) -> Self:
        """Split each state's steps into clusters, since equal components would never part."""
        points, size = standardised(self.coordinates(x, rng)), self.n_components
        shares = []
        for column in weights.T:
            clusters = cluster(points, size, rng, column)
            shares.append(column * (0.01 + (clusters == np.arange(size)[:, None])))
        components = self.components.seeded(x, np.concatenate(shares).T, rules, rng)
        return self.of(self.weights, components)

    def _joint(self, x: Floats) -> tuple[Floats, Floats]:
        """Weighted densities (states, components, steps) over each state's largest, and its log."""
        scores = self.components.log_density(x).T.reshape(*self.weights.shape, -1)
        scores += log_of(self.weights)[:, :, None]
        peaks = np.maximum(scores.max(axis=1), np.finfo(float).min)
        scores -= peaks[:, None]
        return np.exp(scores, out=scores), peaks

    def log_density(self, x: Floats) -> Floats:
        densities, peaks = self._joint(x)
        return (log_of(densities.sum(axis=1)) + peaks).T

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        chosen = rng.multinomial(1, self.weights[states]).argmax(axis=1)
        return self.components.sample(states * self.n_components + chosen, rng)

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        shares, _ = self._joint(x)
        shares *= (rows_of(weights, self.n_states, len(x)) / shares.sum(axis=1).clip(min=1))[
            :, None
        ]
        return self.components.statistics(x, shares.reshape(-1, len(x)).T)

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        weights = rules["weights"].distributions(statistics[0], self.weights)
        return self.of(weights, self.components.updated(statistics, rules))

    def belief(self, x: Floats, strength: float) -> "Belief":
        from hmmcore.emissions.beliefs import OfMixture

        return OfMixture.weak(self, x, strength)

    def expected_value(self) -> Floats:
        return np.asarray(np.einsum("nk,nk...->n...", self.weights, self.means))

    def cumulative(self, x: Floats) -> Floats:
        shares = self.components.cumulative(x).reshape(len(x), *self.weights.shape, -1)
        return np.asarray(np.einsum("nk,snkd->snd", self.weights, shares))

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        return self.components.carried(statistics, earlier.components)

    def variables(self, name: str, values: Floats) -> Ints:
        if name == "covariances":
            return self.components.variables(name, values).reshape(values.shape)
        return super().variables(name, values)

    def sort_keys(self) -> Floats:
        return self.expected_value().reshape(self.n_states, -1)

    def canonical(self) -> Self:
        orders = [order_by(means.reshape(self.n_components, -1)) for means in self.means]
        index = (np.arange(self.n_states)[:, None], np.array(orders))
        return type(self)(
            self.weights[index], self.means[index], self.covariances[index], self.tied
        )
