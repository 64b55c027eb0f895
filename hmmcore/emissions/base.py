"""The interfaces of an emission family and of its conjugate prior.

In shapes, T is the number of steps, N of states and D of features.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from contextlib import suppress
from operator import methodcaller
from typing import Any, ClassVar, Self

import numpy as np

from hmmcore.arrays import Array, Floats
from hmmcore.constraints import Rules
from hmmcore.emissions.observations import as_numbers, to_table
from hmmcore.errors import InputError
from hmmcore.parts import LearntArray, Part, make_missing_method_error

Statistics = tuple[Floats, ...]
"""Sufficient statistics: weighted sums over steps, which add across blocks of data."""

DiagonalGaussians = tuple[Floats, Floats, Floats]
"""Diagonal Gaussians as read-only arrays: means (N, D), scales (N, D) and log normalisers (N,).

    log p(x | j) = log_normalisers[j] - sum(((x - means[j]) * scales[j]) ** 2)
"""

FAMILIES: dict[str, type["Emissions"]] = {}
"""Every family defined so far, by its name in model files."""

_PSEUDO_OBSERVATIONS = 1024
_BLOCK_STEPS = 1 << 14


class Emissions(Part, ABC):
    """The distribution of an observation in each state. Subclass it for a family of your own.

    Inference needs `n_states` and `log_density`. Learning also needs `statistics` and `updated`,
    and `fit` needs `blank`. To be saved or reordered, keep each argument of `__init__` as an
    attribute of the same name, with states along the first axis of every array. Declare the class
    as `class Mine(Emissions, saved_as="lab.Mine")` to fix its name in model files. An argument may
    also be another family, whose parameters are then counted, reordered and saved with the rest.

    The methods get `x` as a block of floats, (T,) or (T, D), in no particular order. It never has
    a step that is wholly missing.

    Attributes:
        n_states: The number of states, N.
        n_features: The number of values in one observation, D.
        lags: How many earlier observations follow the current one in each row of `x`, latest
            first.
        n_inputs: How many covariates follow those in each row of `x`. If there are any, `sample`
            takes them as a third argument.
        memory: How many earlier states the density depends on. Densities and weights have a column
            for each combination of the current and earlier states: `N ** (memory + 1)` in all.
        constrainable: The parameters that can be frozen or tied, because `updated` follows
            `rules` for them.
    """

    n_states: int
    n_features: int = 1
    lags: int = 0
    n_inputs: int = 0
    memory: int = 0
    constrainable: ClassVar[tuple[str, ...]] = ()

    _takes_partial_steps: ClassVar[bool] = False
    """Whether a step may lack some features even though the family has covariates."""

    def __init_subclass__(cls, saved_as: str | None = None) -> None:
        super().__init_subclass__(saved_as)
        FAMILIES[cls.saved_as] = cls

    @abstractmethod
    def log_density(self, x: Floats) -> Floats:
        """Return the log emission probabilities, or log densities, `log p(x[t] | state j)`.

        Args:
            x: The observations, (T,) or (T, D).

        Returns:
            (T, N), with `-inf` where an observation is impossible.
        """

    @property
    def _diagonal_gaussians(self) -> DiagonalGaussians | None:
        """The parameters of a diagonal Gaussian family, which the kernels evaluate inline."""
        return None

    @property
    def _compiled_form(self) -> DiagonalGaussians | Floats | None:
        """What the kernels need to both score the family and gather its statistics, if they can.

        That is `_diagonal_gaussians`, or a read-only table of log probabilities (symbols + 1, N).
        """
        return None

    @property
    def _column_names(self) -> tuple[Hashable, ...] | None:
        """The names of the features, if the family itself knows them."""
        return None

    @property
    def _blank_options(self) -> dict[str, Any]:
        """The options without which `blank` cannot make a family like this one."""
        return {}

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        """Draw an observation from each of the given states.

        Args:
            states: State numbers, (T,).
            rng: The only source of random numbers to use.

        Returns:
            (T,) or (T, D), in the form that users give observations.
        """
        raise make_missing_method_error(type(self), "sample", "to draw observations")

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """Return the expected sufficient statistics of a block, for the E-step.

        Args:
            x: The observations, (T,) or (T, D).
            weights: The posterior probability of each state at each step, (T, N).

        Returns:
            A tuple of arrays. Those of two blocks must add up to those of both together.
        """
        raise make_missing_method_error(type(self), "statistics", "to be fitted")

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        """Do the M-step.

        Args:
            statistics: The result of `statistics`, summed over all the data.
            rules: The frozen and tied entries, and the variance floor.

        Returns:
            A new family that maximises the expected log-likelihood, or at least does not lower it.
        """
        raise make_missing_method_error(type(self), "updated", "to be fitted")

    @classmethod
    def blank(cls, values: Array, n_states: int) -> Self:
        """Return any valid family of the right shape, which `fit` then initialises.

        Further keyword arguments of a subclass become options of `fit`.

        Args:
            values: The observations as the user gave them, before `encode`.
            n_states: The number of states.
        """
        raise make_missing_method_error(cls, "blank", "to be fitted without starting values")

    def encode(self, values: Array) -> Array:
        """Check the observations as the user gave them, and convert them to numbers.

        Returns:
            (T,) or (T, D), with NaN for a missing value.

        Raises:
            ObservationError: If the value at some step is not acceptable.
        """
        table = to_table(values, self.n_features)
        return as_numbers(table[:, 0] if self.n_features == 1 else table)

    def add_statistics(self, total: Statistics | None, x: Floats, weights: Floats) -> Statistics:
        """Return `total` plus the sufficient statistics of a block. It may add in place."""
        return sum_statistics(total, self.statistics(x, weights))

    def initialise(
        self, x: Floats, weights: Floats, rules: Rules, rng: np.random.Generator
    ) -> Self:
        """Return starting values for EM, from rough state probabilities `weights` (T, N)."""
        return self.updated(self.statistics(x, weights), rules)

    def embed(self, x: Floats, rng: np.random.Generator) -> Floats:
        """Map the observations to points (T, any) for the k-means that initialises a fit."""
        return x.reshape(len(x), -1)

    def pseudo_observations(self, x: Array) -> tuple[Array, float]:
        """Return the data that a prior of strength one adds to every state, and their weight."""
        chosen = x[np.linspace(0, len(x) - 1, min(len(x), _PSEUDO_OBSERVATIONS)).astype(int)]
        return chosen, 1 / len(chosen)

    def expected_value(self) -> Floats | None:
        """Return each state's mean observation, (N,) or (N, D), or None if there is none.

        For symbols it is the probability of each, (N, M).
        """
        return None

    def predict_means(self, x: Floats) -> Floats:
        """Return the conditional mean of each observation in each state, (T, N, D)."""
        if (means := self.expected_value()) is None:
            raise make_missing_method_error(type(self), "expected_value", "for residuals")
        table = means.reshape(self.n_states, -1)
        return np.broadcast_to(table, (len(x), *table.shape))

    def cumulative(self, x: Floats) -> Floats:
        """Return the distribution function `P(X <= x[t] | state j)` by feature, (T, N, D)."""
        raise make_missing_method_error(type(self), "cumulative", "for residuals")

    def masses(self, x: Floats) -> Floats | float:
        """Return `P(X = x[t] | state j)` by feature, (T, N, D), or 0 for a continuous family."""
        return 0.0

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        """Convert sufficient statistics from `earlier` to this family's terms, for online EM.

        Override it if the statistics depend on the parameters, as moments about the means do.
        """
        return statistics

    def belief(self, x: Floats, strength: float) -> "Belief":
        """Return a weak conjugate prior for this family's parameters.

        Args:
            x: Typical observations, (T,) or (T, D), which set the prior's location and scale.
            strength: The prior's weight, in pseudo-observations.
        """
        raise make_missing_method_error(type(self), "belief", "for Bayesian learning")

    def sort_keys(self) -> Floats:
        """Return keys (N, any). `fit` sorts the states by the first that tells them apart."""
        tables = [value for value in self.parameters().values() if self._has_state_axis(value)]
        tables = [family.sort_keys() for _, family in self._inner_parts()] + tables
        return np.column_stack([table.reshape(self.n_states, -1) for table in tables])

    def sort_components(self) -> Self:
        """Return the same distributions, with exchangeable components in a fixed order."""
        if not any(self._inner_parts()):
            return self
        return self._rebuild(self.parameters(), methodcaller("sort_components"))

    def select_states(self, states: Array) -> Self:
        """Return the family whose state `k` is this one's `states[k]`."""
        given = self.parameters().items()
        own = {k: v[states] if self._has_state_axis(v) else v for k, v in given}
        return self._rebuild(own, methodcaller("select_states", states))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n_states} states>"

    def _constrainable_arrays(self) -> dict[str, LearntArray]:
        """Return the parameters that `frozen` and `tied` may name, with those of inner families."""
        arrays = {
            name: LearntArray(name, name, np.asarray(values), self)
            for name in self.constrainable
            if (values := getattr(self, name)) is not None
        }
        # `Part.parameters` insists on attributes that a family need not have just to be fitted.
        with suppress(InputError):
            for prefix, family in self._inner_parts():
                arrays |= {prefix + k: v for k, v in family._constrainable_arrays().items()}
        return arrays

    def _has_state_axis(self, value: object) -> bool:
        return isinstance(value, np.ndarray) and value.shape[:1] == (self.n_states,)


class Belief(ABC):
    """A conjugate prior, or its posterior, over the parameters of an emission family.

    `Emissions.belief` returns one. Variational Bayes and Gibbs sampling use it. Its methods return
    new objects, and their `family` is always of the class that made the prior.
    """

    @abstractmethod
    def given(self, statistics: Statistics, family: Any) -> Self:
        """Return the posterior, given sufficient statistics from `family.statistics`."""

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Emissions:
        """Return a family whose parameters are drawn from this distribution."""

    @abstractmethod
    def mean(self) -> Emissions:
        """Return the family whose parameters are this distribution's mean."""

    @abstractmethod
    def expected(self) -> tuple[Emissions, Floats]:
        """Express the expected log density, which the variational E-step needs.

        Returns:
            A family and offsets (N,), such that
            `E[log p(x | j)] = family.log_density(x)[:, j] + offsets[j]`.
        """

    @abstractmethod
    def divergence(self, prior: Self) -> float:
        """Return the Kullback-Leibler divergence `KL(self || prior)`."""

    def update_variational(self, statistics: Statistics, family: Any, latest: Self) -> Self:
        """Return the next variational posterior. The default is `given`.

        Args:
            statistics: The sufficient statistics from `family`.
            family: The family from `latest.expected()`.
            latest: The current variational posterior.
        """
        return self.given(statistics, family)

    def resample(
        self, family: Any, x: Floats, states: Array, rng: np.random.Generator
    ) -> Emissions:
        """Take a Gibbs step: draw new parameters, given the state of each observation.

        Args:
            family: The current draw.
            x: The observations, (T,) or (T, D).
            states: The state of each, (T,).
            rng: The source of random numbers.
        """
        return self.given(collect_statistics(family, x, states), family).draw(rng)


def collect_statistics(
    family: Emissions, x: Floats, states: Array, step_weights: Floats | None = None
) -> Statistics:
    """Return the sufficient statistics of observations whose states are known."""
    total = None
    for begin in range(0, len(x), _BLOCK_STEPS):
        steps = slice(begin, begin + _BLOCK_STEPS)
        weights = (states[steps] == np.arange(family.n_states)[:, None]).astype(np.float64)
        weights *= 1.0 if step_weights is None else step_weights[steps]
        total = family.add_statistics(total, x[steps], weights.T)
    assert total is not None
    return total


def sum_statistics(total: Statistics | None, more: Statistics) -> Statistics:
    """Add two tuples of sufficient statistics. None stands for zero."""
    if not isinstance(more, tuple):
        raise InputError("a family's `statistics` must return a tuple of arrays")
    return more if total is None else tuple(a + b for a, b in zip(total, more, strict=True))
