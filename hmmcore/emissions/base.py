"""What the engine asks of an emission family."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from hmmcore.arrays import Array, Floats
from hmmcore.constraints import Rules
from hmmcore.errors import InputError, ObservationError
from hmmcore.parts import Part

if TYPE_CHECKING:
    from hmmcore.emissions.beliefs import Belief

Statistics = tuple[Floats, ...]

Bells = tuple[Floats, Floats, Floats]
"""Read-only: means and scales (states, features), and peaks. A state's log density is its peak
less the sum of `((x - mean) * scale)**2`."""

FAMILIES: dict[str, type["Emissions"]] = {}
"""Every family defined so far, by the name that model files know it by."""

_PSEUDO_OBSERVATIONS = 1024


class Emissions(Part, ABC):
    """The distribution of an observation in each state. Subclass it for a family of your own.

    Inference needs `n_states` and `log_density`. Learning also needs `statistics` and `updated`,
    and `fit` needs `blank`. To be saved or reordered, keep each argument of `__init__` as an
    attribute of the same name, with states along the first axis of every array.

    `x` holds floats, (steps,) or (steps, n_features), in no particular order. It never has a step
    that is wholly missing.
    """

    n_states: int
    n_features: int = 1
    lags: int = 0
    """Each row of `x` goes on with so many earlier observations, latest first."""
    n_inputs: int = 0
    """And then with so many inputs, which `sample` takes as a third argument."""
    memory: int = 0
    """Densities and weights have a column for each state and each run of so many before it."""
    constrainable: ClassVar[tuple[str, ...]] = ()
    """The parameters for which `updated` follows `rules`, so that they can be frozen or tied."""

    def __init_subclass__(cls, saved_as: str | None = None) -> None:
        super().__init_subclass__(saved_as)
        FAMILIES[cls.saved_as] = cls

    @abstractmethod
    def log_density(self, x: Floats) -> Floats:
        """(steps, states)."""

    @property
    def _bells(self) -> Bells | None:
        """Where the densities are diagonal Gaussians, which the kernels work out as they go."""
        return None

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        """An observation for each of `states`."""
        raise _lacks(type(self), "sample", "to draw observations")

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """Sums over the steps, with `weights` (steps, states). Those of two blocks must add."""
        raise _lacks(type(self), "statistics", "to be fitted")

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        """The family that is most likely given the statistics, or at least no less likely."""
        raise _lacks(type(self), "updated", "to be fitted")

    @classmethod
    def blank(cls, values: Array, n_states: int) -> Self:
        """Any valid family of the right shape for these values, as the user gave them."""
        raise _lacks(cls, "blank", "to be fitted without starting values")

    def encode(self, values: Array) -> Array:
        """Check the values as the user gave them, and return numbers, with NaN for missing."""
        if values.ndim > 2:
            raise InputError(f"x has shape {values.shape}; give several sequences as a list")
        found = values.shape[1] if values.ndim == 2 else 1
        if found != self.n_features:
            raise InputError(f"x has {found} values a step, but the model takes {self.n_features}")
        return as_numbers(values[:, 0] if values.ndim == 2 and found == 1 else values)

    def add_statistics(self, total: Statistics | None, x: Floats, weights: Floats) -> Statistics:
        """`total` plus the statistics of a block. It may add in place."""
        return summed(total, self.statistics(x, weights))

    def seeded(self, x: Floats, weights: Floats, rules: Rules, rng: np.random.Generator) -> Self:
        """Starting values, from a rough guess of each step's state."""
        return self.updated(self.statistics(x, weights), rules)

    def coordinates(self, x: Floats, rng: np.random.Generator) -> Floats:
        """(steps, columns) in which like observations lie close, for that rough guess."""
        return x.reshape(len(x), -1)

    def pseudo_observations(self, x: Array) -> tuple[Array, float]:
        """What a prior of strength one shows every state, and the weight of each observation."""
        chosen = x[np.linspace(0, len(x) - 1, min(len(x), _PSEUDO_OBSERVATIONS)).astype(int)]
        return chosen, 1 / len(chosen)

    def expected_value(self) -> Floats | None:
        """Each state's mean observation, for forecasts."""
        return None

    def predictions(self, x: Floats) -> Floats:
        """(steps, states, features): the mean of each observation, for residuals."""
        if (means := self.expected_value()) is None:
            raise _lacks(type(self), "expected_value", "for residuals")
        table = means.reshape(self.n_states, -1)
        return np.broadcast_to(table, (len(x), *table.shape))

    def cumulative(self, x: Floats) -> Floats:
        """(steps, states, features): the probability of a value no larger."""
        raise _lacks(type(self), "cumulative", "for residuals")

    def masses(self, x: Floats) -> Floats | float:
        """As `cumulative`, the probability of this very value: zero, unless values are discrete."""
        return 0.0

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        """Statistics that were gathered under `earlier`, as this family would state them."""
        return statistics

    def belief(self, x: Floats, strength: float) -> "Belief":
        """A weak conjugate prior for families like this one, on data like `x`."""
        raise _lacks(type(self), "belief", "for Bayesian learning")

    def sort_keys(self) -> Floats:
        """(states, keys): `fit` orders the states by the first key that tells them apart."""
        tables = [value for value in self.parameters().values() if self._is_by_state(value)]
        return np.column_stack([table.reshape(self.n_states, -1) for table in tables])

    def canonical(self) -> Self:
        """The same distributions, with any interchangeable parts in a stable order."""
        return self

    def selected(self, states: Array) -> Self:
        """The family whose state `k` is this one's `states[k]`."""
        given = self.parameters().items()
        return type(self)(**{k: v[states] if self._is_by_state(v) else v for k, v in given})

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n_states} states>"

    def _is_by_state(self, value: object) -> bool:
        return isinstance(value, np.ndarray) and value.shape[:1] == (self.n_states,)


def _lacks(family: type, method: str, purpose: str) -> InputError:
    return InputError(f"{family.__name__} needs a `{method}` method {purpose}")


def summed(total: Statistics | None, more: Statistics) -> Statistics:
    if not isinstance(more, tuple):
        raise InputError("a family's `statistics` must return a tuple of arrays")
    return more if total is None else tuple(a + b for a, b in zip(total, more, strict=True))


def as_numbers(values: Array) -> Array:
    """Numeric values as they are, and Python objects as floats, with None as NaN."""
    if values.dtype.kind in "biuf":
        return values
    if values.dtype == object and str not in set(map(type, values.flat)):
        try:
            return values.astype(np.float64)
        except (TypeError, ValueError, OverflowError):
            pass
    for position, item in np.ndenumerate(values):
        if item is not None and not isinstance(item, int | float | np.integer | np.floating):
            shown = item.item() if isinstance(item, np.generic) else item
            raise ObservationError(position[0], f"is {shown!r}, but must be a real number")
    raise InputError("x must hold real numbers within the range of a float")


def require_counts(values: Array, limit: float, demand: str) -> None:
    """Raise unless every value is missing, or a whole number from zero to below `limit`."""
    if values.dtype.kind != "f" and values.min() >= 0 and values.max() < limit:
        return
    for begin in range(0, len(values), 1 << 16):
        chunk = values[begin : begin + (1 << 16)].astype(np.float64)
        wrong = (chunk < 0) | (chunk >= limit) | (np.floor(chunk) < chunk)
        if wrong.any():
            position = np.unravel_index(wrong.argmax(), wrong.shape)
            raise ObservationError(begin + position[0], f"is {chunk[position]:.15g}, but {demand}")


def feature_shape(values: Array) -> tuple[int, ...]:
    """() for one number a step, or else (features,)."""
    if values.ndim > 2 or not values.size:
        raise InputError(f"x has shape {values.shape}, but must be (steps,) or (steps, features)")
    return values.shape[1:]
