"""The options that choose a model. This module is light, for `hmm --help` imports it."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from hmmapps import BadInputError

Method = Literal["trend", "gaussian", "student-t"]
StateCount = int | Literal["bic"]
Lag = int | Literal["auto"]

MOST_STATES, MOST_STATES_BY_BIC = 6, 4
LONGEST_LAG = 3660

MethodOption = Annotated[
    Method | None, "trend (the default), or a plain switching model of the returns."
]
StatesOption = Annotated[
    StateCount | None,
    f"2 (the default), or 3 to add choppy. Plain models take up to {MOST_STATES}, or bic.",
]
JointOption = Annotated[bool | None, "One regime for all the series, on the days that they share."]
IndicatorsOption = Annotated[
    str | None, "A file of dated indicators, a column each, that drive a plain model's switches."
]
LagOption = Annotated[
    Lag | None,
    "Days from an indicator's date to its publication. Default: auto, twice its usual step.",
]


@dataclass(frozen=True)
class Settings:
    """None leaves a choice to the saved model, or else to the default."""

    method: Method | None = None
    states: StateCount | None = None
    joint: bool | None = None
    lag: Lag | None = None
    indicators: tuple[str, ...] = ()
    """Their names. A saved model holds no values, so they must always be given."""

    def __post_init__(self) -> None:
        if self.method not in (None, *get_args(Method)):
            known = ", ".join(get_args(Method))
            raise BadInputError(f"--method {self.method}: the methods are {known}")
        is_count = isinstance(self.states, int) and 2 <= self.states <= MOST_STATES
        if not (is_count or self.states in (None, "bic")):
            raise BadInputError(f"--states {self.states}: give 2 to {MOST_STATES}, or bic")
        if not isinstance(self.joint, bool | None):
            raise BadInputError(f"joint is {self.joint!r}, but must be True or False")
        is_days = type(self.lag) is int and 0 <= self.lag <= LONGEST_LAG
        if not (is_days or self.lag in (None, "auto")):
            raise BadInputError(f"--lag {self.lag}: give 0 to {LONGEST_LAG} days, or auto")
        if self.lag is not None and not self.indicators:
            raise BadInputError("--lag is for indicators; give them with --indicators")

    def completed(self, saved: "Settings | None" = None) -> "Settings":
        """With every choice made."""
        if saved is not None:
            if self.indicators != saved.indicators:
                wanted = ", ".join(map(repr, saved.indicators))
                raise BadInputError(
                    f"the model was trained with the indicators {wanted}; give just those"
                    if wanted
                    else "the model was trained without indicators; leave out --indicators"
                )
            for name, given in vars(self).items():
                if given not in (None, trained := getattr(saved, name)):
                    raise BadInputError(
                        f"the model was trained with {name} = {trained}; "
                        f"leave out --{name}, or train another"
                    )
            return saved
        method = self.method or ("student-t" if self.indicators else "trend")
        states, lag = self.states or 2, self.lag
        if method == "trend" and self.indicators:
            raise BadInputError("--indicators drive --method gaussian or student-t, not trend")
        if lag is None and self.indicators:
            lag = "auto"
        if method == "trend" and states not in (2, 3):
            raise BadInputError(
                f"--states {states}: the trend method has 2 or 3; "
                "add --method gaussian or --method student-t"
            )
        return Settings(method, states, bool(self.joint), lag, self.indicators)

    @property
    def state_counts(self) -> range:
        """Those that a fit may have."""
        if self.states == "bic":
            return range(2, MOST_STATES_BY_BIC + 1)
        return range(self.states or 2, (self.states or 2) + 1)

    @property
    def regimes(self) -> tuple[str, ...]:
        return ("bull", "bear") if self.state_counts[-1] == 2 else ("bull", "choppy", "bear")
