"""What emission families and kinds of transitions share: they are made again from parameters."""

import inspect
from functools import cache
from typing import Any, ClassVar

import numpy as np

from .arrays import Floats, Ints
from .errors import InputError


class Part:
    distributions: ClassVar[tuple[str, ...]] = ()
    """The parameters that sum to one along their last axis."""
    keeps_zeros: ClassVar[tuple[str, ...]] = ()
    """The other parameters whose zeros no update changes."""

    def parameters(self) -> dict[str, Any]:
        """The arguments that make this part again."""
        for name in (names := _arguments(type(self))):  # type: ignore[arg-type]
            if not hasattr(self, name):
                raise InputError(
                    f"{type(self).__name__} must keep its argument {name} as an attribute"
                )
        return {name: getattr(self, name) for name in names}

    def variables(self, name: str, values: Floats) -> Ints:
        """A number for each entry of a parameter: the same for those bound to be equal, or -1
        for one that is not learnt."""
        numbers = np.arange(values.size).reshape(values.shape)
        is_structural = name in self.distributions or name in self.keeps_zeros
        return np.where(values == 0, -1, numbers) if is_structural else numbers


@cache
def _arguments(kind: type) -> tuple[str, ...]:
    return tuple(inspect.signature(kind).parameters)
