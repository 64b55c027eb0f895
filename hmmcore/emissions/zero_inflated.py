"""Zero inflation: a family of counts or positive values, with an extra probability of zero."""

import copyreg
from abc import ABCMeta
from functools import cache, wraps
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Bools, Floats, Immutable, Ints, make_read_only, safe_log
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Emissions, Statistics
from hmmcore.emissions.discrete.binomial import Binomial, reestimate_probabilities
from hmmcore.emissions.discrete.categorical import Categorical
from hmmcore.emissions.observations import as_numbers, to_state_rows
from hmmcore.errors import InputError
from hmmcore.validation import check_entries, check_per_state

_STAND_IN = 0.5  # What a continuous family gets in place of a zero, with no weight.


class ZeroInflated(Immutable, Emissions):
    """Another family, with an extra probability of zero in each state.

        p(x | j) = z * [x == 0] + (1 - z) * family.p(x | j)

    where `z = zero_probabilities[j]`. A family of counts has zeros of its own as well; a continuous
    one describes only the other values. To fit one, give `ZeroInflated.of(Gamma)` as the family.
    Each argument is kept as a read-only attribute.

    Args:
        family: An instance for one column, such as `Poisson([2, 9])`.
        zero_probabilities: The probability of an extra zero: one number, or (N,). A 0 or a 1 stays
            so in fitting.
    """

    family: Emissions
    zero_probabilities: Floats

    constrainable = keeps_zeros = _bernoulli = ("zero_probabilities",)

    def __init__(self, family: Emissions, zero_probabilities: ArrayLike) -> None:
        self.family = _check_family(family)
        self.n_states, self.n_features = family.n_states, family.n_features
        self.n_inputs = family.n_inputs
        self.zero_probabilities = given = check_per_state(
            "zero_probabilities", zero_probabilities, self.n_states
        )
        check_entries("zero_probabilities", given, (given >= 0) & (given <= 1), "from 0 to 1")
        self._is_discrete = type(family).masses is not Emissions.masses

    @staticmethod
    def of(family: type[Emissions]) -> type["ZeroInflated"]:
        """Return the zero-inflated form of a class such as `Gamma`, with its options of `fit`."""
        if not (isinstance(family, type) and issubclass(family, Emissions)):
            raise InputError("ZeroInflated.of needs a class, such as Gamma")
        made: type[ZeroInflated] = _make_class(family)
        return made

    @classmethod
    def blank(
        cls, values: Array, n_states: int, inflated: type[Emissions] | None = None, **options: Any
    ) -> Self:
        if inflated is None:
            raise InputError("say which family has the extra zeros, as in ZeroInflated.of(Gamma)")
        return cls(inflated.blank(values, n_states, **options), 0.5)

    @property
    def _blank_options(self) -> dict[str, Any]:
        return {"inflated": type(self.family)} | self.family._blank_options

    def __repr__(self) -> str:
        return f"<ZeroInflated {type(self.family).__name__}: {self.n_states} states>"

    def encode(self, values: Array) -> Array:
        if self._is_discrete:
            return self.family.encode(values)
        numbers = super().encode(as_numbers(values))
        self.family.encode(np.where(numbers == 0, _STAND_IN, numbers))
        return numbers

    def _split(self, x: Floats) -> tuple[Floats, Bools]:
        """Return the observations for the inner family, and which of them are zero."""
        is_zero = (x if x.ndim == 1 else x[:, 0]) == 0
        if self._is_discrete:
            return x, is_zero
        if x.ndim == 1:
            return make_read_only(x + _STAND_IN * is_zero), is_zero
        inner = np.array(x, np.float64, order="F")
        inner[:, 0] += _STAND_IN * is_zero
        return make_read_only(inner), is_zero

    def _score_zeros(self, x: Floats, zeros: Ints) -> Floats:
        """Return the log probabilities of the steps `zeros`, (N, zeros), or (N, 1) if all alike."""
        extra = safe_log(self.zero_probabilities)[:, None]
        if not self._is_discrete or not len(zeros):
            return extra
        own = self.family.log_density(make_read_only(x[zeros[:1] if x.ndim == 1 else zeros]))
        return np.asarray(np.logaddexp(extra, (own + safe_log(1 - self.zero_probabilities)).T))

    def log_density(self, x: Floats) -> Floats:
        inner, is_zero = self._split(x)
        scores = self.family.log_density(inner).T + safe_log(1 - self.zero_probabilities)[:, None]
        zeros = np.flatnonzero(is_zero)
        scores[:, zeros] = self._score_zeros(x, zeros)
        return np.asarray(scores.T)

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """Return the expected numbers of extra zeros and of steps, and the inner family's sums."""
        inner, is_zero = self._split(x)
        rows, flags = to_state_rows(weights, self.n_states, len(x)), is_zero.astype(np.float64)
        extra, left = rows @ flags, rows * (1 - flags)
        if self._is_discrete:
            zeros = np.flatnonzero(is_zero)
            totals = self._score_zeros(x, zeros).clip(min=-1e300)
            log_fractions = safe_log(self.zero_probabilities)[:, None] - totals
            left[:, zeros] = rows[:, zeros] * -np.expm1(log_fractions)
            extra = (rows[:, zeros] * np.exp(log_fractions)).sum(axis=1)
        return extra, rows.sum(axis=1), *self.family.statistics(inner, left.T)

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        extra, counts = statistics[:2]
        masses = reestimate_probabilities(
            rules["zero_probabilities"], extra, counts, self.zero_probabilities
        )
        return type(self)(self.family.updated(statistics[2:], rules), masses)

    def initialise(
        self, x: Floats, weights: Floats, rules: Rules, rng: np.random.Generator
    ) -> Self:
        inner, is_zero = self._split(x)
        extra = weights * is_zero[:, None] * (0.5 if self._is_discrete else 1.0)
        sums = extra.sum(axis=0), weights.sum(axis=0)
        masses = reestimate_probabilities(
            rules["zero_probabilities"], *sums, self.zero_probabilities
        )
        return type(self)(self.family.initialise(inner, weights - extra, rules, rng), masses)

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        return *statistics[:2], *self.family.carried(statistics[2:], earlier.family)

    def sample(
        self, states: Array, rng: np.random.Generator, inputs: Floats | None = None
    ) -> Array:
        drawn = np.array(self.family.sample(states, rng, *[inputs] * bool(self.n_inputs)))
        is_extra = rng.random(len(states)) < self.zero_probabilities[states]
        (drawn if drawn.ndim == 1 else drawn[:, 0])[is_extra] = 0
        return drawn

    def embed(self, x: Floats, rng: np.random.Generator) -> Floats:
        inner, is_zero = self._split(x)
        points = np.array(self.family.embed(inner, rng))
        if not self._is_discrete and not is_zero.all():
            sizes = np.where(is_zero, np.inf, np.abs(x.reshape(len(x), -1)[:, 0]))
            points[is_zero] = points[sizes.argmin()]
        return points

    @property
    def _extra_by_feature(self) -> Floats:
        """The probabilities of extra zeros as (N, D). A binomial's column of trials has none."""
        return np.outer(self.zero_probabilities, np.arange(self.n_features) == 0).astype(float)

    def expected_value(self) -> Floats | None:
        if (means := self.family.expected_value()) is None:
            return None
        return means * (1 - self._extra_by_feature).reshape(means.shape)

    def predict_means(self, x: Floats) -> Floats:
        return self.family.predict_means(x) * (1 - self._extra_by_feature)

    def cumulative(self, x: Floats) -> Floats:
        return self._mix(x.reshape(len(x), -1)[:, 0] >= 0, self.family.cumulative(x))

    def masses(self, x: Floats) -> Floats:
        return self._mix(self._split(x)[1], self.family.masses(x))

    def _mix(self, of_zero: Bools, of_family: Floats | float) -> Floats:
        extra = self._extra_by_feature
        return np.asarray(extra * of_zero[:, None, None] + (1 - extra) * of_family)


def _check_family(family: Emissions) -> Emissions:
    if not isinstance(family, Emissions):
        raise InputError("family must be an instance; to fit a class, use ZeroInflated.of(Gamma)")
    is_varying = isinstance(family, Binomial) and family.varying
    is_binary = isinstance(family, Binomial) and family.trials == 1 and not is_varying
    if is_binary or isinstance(family, Categorical | ZeroInflated):
        raise InputError(f"{type(family).__name__} can give zero any probability already")
    if family.lags or family.memory:
        raise InputError(f"{type(family).__name__} depends on earlier steps, so cannot be inflated")
    if family.n_features > 1 and not is_varying:
        raise InputError(
            'zero inflation takes one column; give a dict, such as {"a": ZeroInflated.of(Gamma)}'
        )
    return family


class _InflatedClass(ABCMeta):
    """The type of `ZeroInflated.of(family)`, whose `blank` makes a plain `ZeroInflated`."""

    inflated: type[Emissions]

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, ZeroInflated) and isinstance(instance.family, cls.inflated)


@cache
def _make_class(family: type[Emissions]) -> Any:
    @wraps(family.blank)  # `fit` reads the options from its signature.
    def blank(values: Array, n_states: int, **options: Any) -> ZeroInflated:
        return ZeroInflated.blank(values, n_states, family, **options)

    members = {"__module__": __name__, "inflated": family, "blank": staticmethod(blank)}
    members["__new__"] = lambda _, *args, **kwargs: ZeroInflated(*args, **kwargs)
    return _InflatedClass(f"ZeroInflated.of({family.__name__})", (ZeroInflated,), members)


copyreg.pickle(_InflatedClass, lambda cls: (ZeroInflated.of, (cls.inflated,)))  # type: ignore[arg-type, return-value]
