"""What inference and learning return."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hmmcore.arrays import Array, Floats

if TYPE_CHECKING:
    from hmmcore.em.baum_welch import Learner
    from hmmcore.models.hmm import HMM


def named(states: Any, names: tuple[Hashable, ...] | None) -> Any:
    """States as their names, in the same containers."""
    if names is None:
        return states
    if isinstance(states, list):
        return [named(sequence, names) for sequence in states]
    table = np.array(names, dtype=object)
    return table[states] if isinstance(states, np.ndarray) else states.map(dict(enumerate(names)))


@dataclass(slots=True, eq=False)
class Decoded:
    """A path through the states."""

    states: Any
    """The number of each step's state, in the form that the observations came in."""
    log_prob: float
    """The log probability of the path together with the observations."""
    names: tuple[Hashable, ...] | None = field(default=None, repr=False)

    @property
    def labels(self) -> Any:
        """`states` by name, if the model's states have names."""
        return named(self.states, self.names)


class Sample(NamedTuple):
    """A path and its observations."""

    states: Array
    observations: Array


class Forecast(NamedTuple):
    """The steps to come."""

    states: Floats
    """Row `k` is the probability of each state `k + 1` steps ahead."""
    observations: Floats | None
    """The expected observation, or the probability of each symbol; None if the family has none."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model, and how the fit went."""

    model: "HMM"
    history: list[float] = field(repr=False)
    """The objective, log-likelihood plus log prior, after each update. The last is `model`'s."""
    log_likelihood: float
    converged: bool
    stop_reason: str
    learner: "Learner" = field(repr=False)

    @property
    def n_parameters(self) -> int:
        """Those that the fit could move: not zeros or frozen entries, and tied ones once."""
        return self.learner.n_parameters

    @property
    def aic(self) -> float:
        return 2 * (self.n_parameters - self.log_likelihood)

    @property
    def bic(self) -> float:
        return self.n_parameters * math.log(self.learner.n_observations) - 2 * self.log_likelihood

    def standard_errors(self) -> dict[str, Any]:
        """For each parameter, in its shape, from the observed information.

        Zero marks an entry that is not learnt. NaN marks one at the edge of its range, or that the
        data do not determine.
        """
        from hmmcore.em.information import standard_errors
        from hmmcore.em.parameters import Parameters

        return Parameters(self.model).named(standard_errors(self.learner, self.model))
