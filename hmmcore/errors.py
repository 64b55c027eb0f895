"""The errors that the engine raises. All but `ClusterError` are `ValueError`s."""

from typing import SupportsInt


class InputError(ValueError):
    """An argument is not acceptable. The message names it, and the position of the bad entry."""


class ImpossibleSequenceError(InputError):
    """The observations have probability zero under the model, so they have no path or posterior."""


class ModelFileError(InputError):
    """A model file is damaged, of another kind, or from a newer release."""


class ClusterError(OSError):
    """A Dask cluster cannot be reached, or cannot do the work."""


class ObservationError(InputError):
    """An emission family rejects the observation at one step.

    Raise it from `Emissions.encode`. The engine adds which sequence the step is in.

    Args:
        step: The index of the step in the values that `encode` was given.
        problem: The rest of the sentence that begins `x[step]`, such as "is negative".
    """

    def __init__(self, step: SupportsInt, problem: str) -> None:
        super().__init__(step, problem)
        self.step, self.problem = int(step), problem

    def __str__(self) -> str:
        return f"x[{self.step}] {self.problem}"
