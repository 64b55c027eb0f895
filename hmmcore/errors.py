"""The errors that the engine raises. All but a cluster's are `ValueError`s."""

from typing import SupportsInt


class InputError(ValueError):
    """An argument is not acceptable. The message names it, and the position in it."""


class ImpossibleSequenceError(InputError):
    """The model gives the observations probability zero, so no path explains them."""


class ModelFileError(InputError):
    """A model file is damaged, of another kind, or from a newer release."""


class ClusterError(OSError):
    """A cluster cannot be reached, or cannot do the work."""


class ObservationError(InputError):
    """Raised by an emission family about one step; the engine adds which sequence it is in."""

    def __init__(self, step: SupportsInt, problem: str) -> None:
        super().__init__(step, problem)
        self.step, self.problem = int(step), problem

    def __str__(self) -> str:
        return f"x[{self.step}] {self.problem}"
