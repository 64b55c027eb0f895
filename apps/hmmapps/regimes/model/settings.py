"""The options that choose a model. `hmm --help` imports this module, so it stays light."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from hmmapps import BadInputError
from hmmapps.regimes.data.choices import LEVELS, Quantity

Method = Literal["trend", "gaussian", "student-t"]
StateCount = int | Literal["bic"]
Lag = int | Literal["auto"]

MAX_STATES, MAX_STATES_BY_BIC = 6, 4
MAX_LAG = 3660
USUAL_THRESHOLD = 0.2
MAX_MULTIVARIATE_SERIES = 20  # A state has a covariance for each pair of series.


@dataclass(frozen=True)
class Settings:
    """The options of a model. None leaves a choice to the saved model, or else to the default.

    Attributes:
        method: `trend`, or the emission family of a regime-switching HMM.
        states: The number of states, or `bic` to choose it at each refit.
        joint: Whether all the series share one regime.
        lag: The indicators' publication lag in days, or `auto`.
        indicators: The indicators' names. A saved model holds none of their values.
        threshold: The fall that makes a bear market: a fraction, or for levels a change.
        horizon: How many periods ahead the further risk figures look.
        weights: A portfolio's weights, in the series' order or by their names.
    """

    method: Method | None = None
    states: StateCount | None = None
    joint: bool | None = None
    lag: Lag | None = None
    indicators: tuple[str, ...] = ()
    threshold: float | None = None
    horizon: int | None = None
    weights: tuple[float, ...] | dict[str, float] | None = None

    def __post_init__(self) -> None:
        if self.method not in (None, *get_args(Method)):
            known = ", ".join(get_args(Method))
            raise BadInputError(f"--method {self.method}: the methods are {known}")
        is_count = isinstance(self.states, int) and 2 <= self.states <= MAX_STATES
        if not (is_count or self.states in (None, "bic")):
            raise BadInputError(f"--states {self.states}: give 2 to {MAX_STATES}, or bic")
        if not isinstance(self.joint, bool | None):
            raise BadInputError(f"joint is {self.joint!r}, but must be True or False")
        is_days = type(self.lag) is int and 0 <= self.lag <= MAX_LAG
        if not (is_days or self.lag in (None, "auto")):
            raise BadInputError(f"--lag {self.lag}: give 0 to {MAX_LAG} days, or auto")
        if self.lag is not None and not self.indicators:
            raise BadInputError("--lag is for indicators; give them with --indicators")
        if self.threshold is not None and not 0 < self.threshold < float("inf"):
            raise BadInputError(f"--threshold {self.threshold:g}: give a number above zero")
        if self.weights is not None and self.joint is False:
            raise BadInputError("--weights need a joint model; leave out --no-joint")

    def resolve(self, saved: "Settings | None" = None) -> "Settings":
        """Fill in the defaults, or check these settings against a saved model's and return its."""
        if saved is not None:
            if self.indicators != saved.indicators:
                wanted = ", ".join(map(repr, saved.indicators))
                raise BadInputError(
                    f"the model was trained with the indicators {wanted}; give just those"
                    if wanted
                    else "the model was trained without indicators; leave out --indicators"
                )
            for name in "method", "states", "joint", "lag":
                if getattr(self, name) not in (None, trained := getattr(saved, name)):
                    raise BadInputError(
                        f"the model was trained with {name} = {trained}; "
                        f"leave out --{name}, or train another"
                    )
            if self.weights is not None and not (saved.joint or saved.method == "trend"):
                raise BadInputError("--weights need a joint model; train one with --joint")
            # These play no part in a fit.
            return replace(
                saved,
                joint=saved.joint or self.weights is not None,
                threshold=self.threshold or saved.threshold,
                horizon=self.horizon,
                weights=self.weights,
            )
        method = self.method or "trend"
        states, lag = self.states or 2, self.lag
        if lag is None and self.indicators:
            lag = "auto"
        if method == "trend" and states not in (2, 3):
            raise BadInputError(
                f"--states {states}: the trend method has 2 or 3; "
                "add --method gaussian or --method student-t"
            )
        joint = bool(self.joint) or self.weights is not None
        return replace(self, method=method, states=states, joint=joint, lag=lag)

    def choose_threshold(self, quantity: Quantity) -> float | None:
        """The move that dates the regimes, or None if they are an HMM's hidden states."""
        if quantity != LEVELS and (self.threshold or 0) >= 1:
            raise BadInputError("--threshold must be a fall of under 100%")
        if self.method != "trend" or self.states != 2:
            return None
        return self.threshold or (None if quantity == LEVELS else USUAL_THRESHOLD)

    def check_joint_size(self, n_series: int) -> None:
        if n_series < 2:
            raise BadInputError("a joint model needs two or more series")
        if self.is_multivariate and n_series > MAX_MULTIVARIATE_SERIES:
            raise BadInputError(
                f"the limit for a joint {self.method} model is {MAX_MULTIVARIATE_SERIES} series"
            )

    @property
    def is_multivariate(self) -> bool:
        """Whether one HMM emits the returns of all the series."""
        return bool(self.joint) and self.method != "trend"

    @property
    def state_counts(self) -> range:
        """The numbers of states to fit."""
        if self.states == "bic":
            return range(2, MAX_STATES_BY_BIC + 1)
        return range(self.states or 2, (self.states or 2) + 1)

    def name_regimes(self, quantity: Quantity) -> tuple[str, ...]:
        """From the upward regime to the downward one."""
        return quantity.regimes[::2] if self.state_counts[-1] == 2 else quantity.regimes
