"""Normal observations about the sum of what each of several chains contributes."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable, Ints, finite_array
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Emissions, Statistics
from hmmcore.emissions.continuous.gaussian import Gaussian
from hmmcore.emissions.continuous.location_scale import floored
from hmmcore.errors import InputError


class Additive(Immutable, Emissions):
    """Normal noise about the sum of several chains' contributions.

    `contributions` has a table for each chain, (its states,) or (its states, D). `covariance` is a
    number or (D, D). States are numbered as `Factorial` numbers them.
    """

    def __init__(self, contributions: Sequence[ArrayLike], covariance: ArrayLike) -> None:
        if not isinstance(contributions, list | tuple | np.ndarray) or not len(contributions):
            raise InputError("contributions must be a list with a table for each chain")
        tables = enumerate(contributions)
        self.contributions = [finite_array(f"contributions[{k}]", w, (1, 2)) for k, w in tables]
        self.covariance = finite_array("covariance", covariance, (0, 2))
        features = self.contributions[0].shape[1:]
        if {w.shape[1:] for w in self.contributions} != {
            features
        } or self.covariance.shape != features * 2:
            raise InputError("contributions and covariance must all have the same features")
        self.sizes = tuple(map(len, self.contributions))
        self.n_states, self.n_features = math.prod(self.sizes), math.prod(features)
        self.noise = self.about(np.zeros((1, *features)))

    def about(self, means: Floats) -> Gaussian:
        """The noise, about each of these means."""
        spreads = np.broadcast_to(self.covariance, (len(means), *self.covariance.shape))
        return Gaussian(means, spreads)

    def sums(self, states: Array) -> Floats:
        """The mean of each row of the chains' states."""
        return np.asarray(sum(w[own] for w, own in zip(self.contributions, states.T, strict=True)))

    @cached_property
    def _states(self) -> Ints:
        return np.indices(self.sizes).reshape(len(self.sizes), -1).T

    @cached_property
    def _joint(self) -> Gaussian:
        return self.about(self.sums(self._states))

    def log_density(self, x: Floats) -> Floats:
        return self._joint.log_density(x)

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        return self._joint.sample(states, rng)

    def expected_value(self) -> Floats:
        return self._joint.means

    def cumulative(self, x: Floats) -> Floats:
        return self._joint.cumulative(x)

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        return self._joint.statistics(x, weights)

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        return self._joint.carried(statistics, earlier._joint)

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        mass, first, second = statistics
        design = np.hstack(
            [np.eye(n)[own] for n, own in zip(self.sizes, self._states.T, strict=True)]
        )
        scatter = np.tril(second.sum(axis=0))
        scatter += np.tril(scatter, -1).T
        return self.regressed(design.T * mass @ design, design.T @ first, scatter, rules)

    def regressed(self, together: Floats, crossed: Floats, scatter: Floats, rules: Rules) -> Self:
        """From the summed products of the chains' indicators, and of the present residuals."""
        change = np.linalg.lstsq(together, crossed, rcond=1e-12)[0]
        left = (scatter - change.T @ crossed) * len(self.sizes) / together.trace()
        covariance = floored((left + left.T)[None] / 2, rules.smallest_variance)
        changes = zip(self.contributions, np.split(change, np.cumsum(self.sizes)[:-1]), strict=True)
        contributions = [w + step.reshape(w.shape) for w, step in changes]
        return type(self)(contributions, covariance.reshape(self.covariance.shape))

    def variables(self, name: str, values: Floats) -> Ints:
        if name == "covariance":
            return np.asarray(self.noise.variables("covariances", values)[0])
        numbers = super().variables(name, values)
        if values is not self.contributions[0]:  # A level can move from one chain to another.
            numbers[0] = -1
        return numbers

    def selected(self, states: Array) -> Self:
        raise InputError("the states of Additive emissions cannot be reordered or tied")
