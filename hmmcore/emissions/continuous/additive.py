"""The emissions of a factorial HMM: Gaussian noise about a sum over the chains."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable, Ints, mirror_lower
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Emissions, Statistics
from hmmcore.emissions.continuous.gaussian import Gaussian
from hmmcore.emissions.continuous.location_scale import floor_covariances
from hmmcore.errors import InputError
from hmmcore.validation import check_finite_array


class Additive(Immutable, Emissions):
    """Gaussian emissions whose mean is the sum of a contribution from each of several chains.

        x ~ Normal(sum over chains c of contributions[c][state of c], covariance)

    Joint states are numbered as `Factorial` numbers them. Each argument is kept as a read-only
    attribute.

    Args:
        contributions: A table for each chain, (its states,) or (its states, D).
        covariance: A variance, or a matrix (D, D), that all states share.

    Attributes:
        sizes: The number of states of each chain.
        noise: The noise alone, as a `Gaussian` with one state and mean zero.
    """

    contributions: list[Floats]
    covariance: Floats
    sizes: tuple[int, ...]
    noise: Gaussian

    def __init__(self, contributions: Sequence[ArrayLike], covariance: ArrayLike) -> None:
        if not isinstance(contributions, list | tuple | np.ndarray) or not len(contributions):
            raise InputError("contributions must be a list with a table for each chain")
        tables = enumerate(contributions)
        self.contributions = [
            check_finite_array(f"contributions[{k}]", w, (1, 2)) for k, w in tables
        ]
        self.covariance = check_finite_array("covariance", covariance, (0, 2))
        features = self.contributions[0].shape[1:]
        shapes = {w.shape[1:] for w in self.contributions}
        if shapes != {features} or self.covariance.shape != features * 2:
            raise InputError("contributions and covariance must all have the same features")
        self.sizes = tuple(map(len, self.contributions))
        self.n_states, self.n_features = math.prod(self.sizes), math.prod(features)
        self.noise = self.centre_noise(np.zeros((1, *features)))

    def centre_noise(self, means: Floats) -> Gaussian:
        """Return a `Gaussian` with these means and the shared covariance."""
        covariances = np.broadcast_to(self.covariance, (len(means), *self.covariance.shape))
        return Gaussian(means, covariances)

    def sum_contributions(self, states: Array) -> Floats:
        """Return the mean observation for each row of `states`, which is (T, chains)."""
        return np.asarray(sum(w[own] for w, own in zip(self.contributions, states.T, strict=True)))

    @cached_property
    def _states(self) -> Ints:
        return np.indices(self.sizes).reshape(len(self.sizes), -1).T

    @cached_property
    def _joint(self) -> Gaussian:
        return self.centre_noise(self.sum_contributions(self._states))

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
        counts, first, second = statistics
        design = np.hstack(
            [np.eye(n)[own] for n, own in zip(self.sizes, self._states.T, strict=True)]
        )
        scatter = mirror_lower(second.sum(axis=0))
        return self.regress(design.T * counts @ design, design.T @ first, scatter, rules)

    def regress(self, gram: Floats, cross_products: Floats, scatter: Floats, rules: Rules) -> Self:
        """Do the M-step: a least-squares regression of the residuals on the chains' states.

        With `z` the chains' one-hot states side by side, (S,), and `r` the current residual, (D,):

        Args:
            gram: The expected sum of `z z'`, (S, S).
            cross_products: The expected sum of `z r'`, (S, D).
            scatter: The expected sum of `r r'`, (D, D).
            rules: Supplies the variance floor.
        """
        change = np.linalg.lstsq(gram, cross_products, rcond=1e-12)[0]
        residual = (scatter - change.T @ cross_products) * len(self.sizes) / gram.trace()
        covariance = floor_covariances((residual + residual.T)[None] / 2, rules.smallest_variance)
        changes = zip(self.contributions, np.split(change, np.cumsum(self.sizes)[:-1]), strict=True)
        contributions = [w + step.reshape(w.shape) for w, step in changes]
        return type(self)(contributions, covariance.reshape(self.covariance.shape))

    def variables(self, name: str, values: Floats) -> Ints:
        if name == "covariance":
            return np.asarray(self.noise.variables("covariances", values)[0])
        numbers = super().variables(name, values)
        if values is not self.contributions[0]:  # Only one chain's level is identifiable.
            numbers[0] = -1
        return numbers

    def select_states(self, states: Array) -> Self:
        raise InputError("the states of Additive emissions cannot be reordered or tied")
