"""The results of inference: decoded paths, samples and forecasts."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

import numpy as np

from hmmcore.arrays import Array, Floats

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    States = TypeVar("States", default=Any)
else:
    from typing import TypeVar

    States = TypeVar("States")


@dataclass(slots=True, eq=False)
class Decoded(Generic[States]):
    """A path through the states.

    Attributes:
        states: The number of each step's state, in the form that the observations came in.
        log_prob: The joint log probability of the path and the observations.
        names: The names of the model's states, if it has any.
    """

    states: States
    log_prob: float
    names: tuple[Hashable, ...] | None = field(default=None, repr=False)

    @property
    def labels(self) -> Any:
        """`states` by name, in the same containers, if the model's states have names."""
        return _name_states(self.states, self.names)


class Sample(NamedTuple):
    """A sequence drawn from a model. Several have a further first axis.

    Attributes:
        states: (steps,), the hidden path.
        observations: (steps,) or (steps, features).
    """

    states: Array
    observations: Array


class Forecast(NamedTuple):
    """A forecast of the next k steps.

    Attributes:
        states: (k, N). Row `i` has the probability of each state `i + 1` steps ahead.
        observations: The expected observation at each step, or the probability of each symbol;
            None if the family has no expected value.
    """

    states: Floats
    observations: Floats | None


def _name_states(states: Any, names: tuple[Hashable, ...] | None) -> Any:
    if names is None:
        return states
    if isinstance(states, list):
        return [_name_states(sequence, names) for sequence in states]
    table = np.array(names, dtype=object)
    return table[states] if isinstance(states, np.ndarray) else states.map(dict(enumerate(names)))
