"""What inference and learning return."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .arrays import Array, Floats

if TYPE_CHECKING:
    from .model import HMM


def named(states: Any, names: tuple[Hashable, ...] | None) -> Any:
    """States as their names, in the same containers."""
    if names is None:
        return states
    if isinstance(states, list):
        return [named(sequence, names) for sequence in states]
    table = np.array(names, dtype=object)
    return table[states] if isinstance(states, np.ndarray) else states.map(dict(enumerate(names)))


@dataclass(frozen=True, slots=True, eq=False)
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
    states: Array
    observations: Array


class Forecast(NamedTuple):
    states: Floats
    """Row `k` is the probability of each state `k + 1` steps ahead."""
    observations: Floats | None
    """The expected observation, or the probability of each symbol; None if the family has none."""


@dataclass(frozen=True, eq=False)
class Fit:
    model: "HMM"
    history: list[float] = field(repr=False)
    """The objective, log-likelihood plus log prior, after each update. The last is `model`'s."""
    log_likelihood: float
    converged: bool
    stop_reason: str
