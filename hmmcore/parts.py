"""What emission families and kinds of transitions share: they are made again from parameters."""

import inspect
from functools import cache
from typing import Any, ClassVar

import numpy as np

from hmmcore.arrays import Floats, Ints
from hmmcore.errors import InputError


class Part:
    distributions: ClassVar[tuple[str, ...]] = ()
    """The parameters that sum to one along their last axis."""
    keeps_zeros: ClassVar[tuple[str, ...]] = ()
    """The other parameters whose zeros no update changes."""

    saved_as: ClassVar[str]
    """The name that model files know this class by."""

    def __init_subclass__(cls, saved_as: str | None = None) -> None:
        """`class Mine(Emissions, saved_as="lab.Mine")` may move without breaking saved models."""
        is_built_in = cls.__module__.startswith("hmmcore.")
        default = cls.__name__ if is_built_in else f"{cls.__module__}.{cls.__qualname__}"
        cls.saved_as = saved_as or default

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
