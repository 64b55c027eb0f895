"""The options that choose a model. This module is light, for `hmm --help` imports it."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from hmmapps import BadInputError

Method = Literal["trend", "gaussian", "student-t"]
StateCount = int | Literal["bic"]

MOST_STATES, MOST_STATES_BY_BIC = 6, 4

MethodOption = Annotated[
    Method | None, "trend (the default), or a plain switching model of the returns."
]
StatesOption = Annotated[
    StateCount | None,
    f"2 (the default), or 3 to add choppy. Plain models take up to {MOST_STATES}, or bic.",
]
JointOption = Annotated[bool | None, "One regime for all the series, on the days that they share."]


@dataclass(frozen=True)
class Settings:
    """None leaves a choice to the saved model, or else to the default."""

    method: Method | None = None
    states: StateCount | None = None
    joint: bool | None = None

    def __post_init__(self) -> None:
        if self.method not in (None, *get_args(Method)):
            known = ", ".join(get_args(Method))
            raise BadInputError(f"--method {self.method}: the methods are {known}")
        is_count = isinstance(self.states, int) and 2 <= self.states <= MOST_STATES
        if not (is_count or self.states in (None, "bic")):
            raise BadInputError(f"--states {self.states}: give 2 to {MOST_STATES}, or bic")
        if not isinstance(self.joint, bool | None):
            raise BadInputError(f"joint is {self.joint!r}, but must be True or False")

    def completed(self, saved: "Settings | None" = None) -> "Settings":
        """With every choice made."""
        if saved is not None:
            for name, given in vars(self).items():
                if given not in (None, trained := getattr(saved, name)):
                    raise BadInputError(
                        f"the model was trained with {name} = {trained}; "
                        f"leave out --{name}, or train another"
                    )
            return saved
        method, states = self.method or "trend", self.states or 2
        if method == "trend" and states not in (2, 3):
            raise BadInputError(
                f"--states {states}: the trend method has 2 or 3; "
                "add --method gaussian or --method student-t"
            )
        return Settings(method, states, bool(self.joint))

    @property
    def state_counts(self) -> range:
        """Those that a fit may have."""
        if self.states == "bic":
            return range(2, MOST_STATES_BY_BIC + 1)
        return range(self.states or 2, (self.states or 2) + 1)

    @property
    def regimes(self) -> tuple[str, ...]:
        return ("bull", "bear") if self.state_counts[-1] == 2 else ("bull", "choppy", "bear")
