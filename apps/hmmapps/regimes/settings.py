"""The options that choose a model. This module is light, for `hmm --help` imports it."""

from dataclasses import dataclass
from typing import Literal, get_args

from hmmapps import BadInputError

Method = Literal["trend", "gaussian", "student-t"]
StateCount = int | Literal["bic"]

MOST_STATES = 6


@dataclass(frozen=True)
class Settings:
    """None leaves a choice to the saved model, or else to the default."""

    method: Method | None = None
    states: StateCount | None = None

    def __post_init__(self) -> None:
        if self.method not in (None, *get_args(Method)):
            known = ", ".join(get_args(Method))
            raise BadInputError(f"--method {self.method}: the methods are {known}")
        if self.states not in (None, "bic", *range(2, MOST_STATES + 1)):
            raise BadInputError(f"--states {self.states}: give 2 to {MOST_STATES}, or bic")
