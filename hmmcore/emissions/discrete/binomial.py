"""Binomial emissions, for successes in a known number of trials, and Bernoulli ones for one."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Bools, Floats, safe_log
from hmmcore.constraints import Constraint, Rules
from hmmcore.emissions.base import Emissions, Statistics
from hmmcore.emissions.discrete.counts import CountFamily, log_factorial
from hmmcore.emissions.exponential_family import ExponentialFamily, Tables
from hmmcore.emissions.observations import (
    as_numbers,
    by_state_and_feature,
    check_counts,
    check_values,
    feature_shape,
)
from hmmcore.errors import InputError
from hmmcore.validation import check_entries, check_finite_array, check_whole_number

_MIN_PROBABILITY = 1e-12


class Binomial(CountFamily, ExponentialFamily):
    """Binomial emissions, for the number of successes in a known number of trials.

        p(x | j) = choose(trials, x) * p ** x * (1 - p) ** (trials - x)

    where `p = probabilities[j]`. Each argument is kept as a read-only attribute.

    Args:
        probabilities: The probability of success: (N,), or (N, D) for several counts that are
            independent given the state. A 0 or a 1 stays so in fitting.
        trials: The number of trials in a step.
        varying: Whether each step has its own number of trials. An observation is then a pair,
            (successes, trials), and the argument `trials` serves only for draws and forecasts.
    """

    probabilities: Floats
    trials: int
    varying: bool

    constrainable = keeps_zeros = _bernoulli = ("probabilities",)

    def __init__(self, probabilities: ArrayLike, trials: int, varying: bool = False) -> None:
        self.trials, self.varying = check_whole_number("trials", trials, 1), bool(varying)
        p = check_finite_array("probabilities", probabilities, (1,) if varying else (1, 2))
        check_entries("probabilities", p, (p >= 0) & (p <= 1), "from 0 to 1")
        self.probabilities, self.n_states, self.n_features = p, len(p), p[0].size + self.varying

    @classmethod
    def blank(cls, values: Array, n_states: int, trials: int | None = None) -> Self:
        """Return a placeholder for `fit` to initialise.

        Args:
            values: The successes, (T,) or (T, D); or without `trials`, (T, 2) with each step's
                successes and trials.
            n_states: The number of states.
            trials: The number of trials, if it is the same at every step.
        """
        if trials is not None:
            return cls(np.full((n_states, *feature_shape(values)), 0.5), trials)
        if feature_shape(values) != (2,):
            raise InputError("Binomial needs `trials`, or two columns: successes, and trials")
        return cls(np.full(n_states, 0.5), find_usual_trials(as_numbers(values)[:, 1]), True)

    @property
    def _blank_options(self) -> dict[str, Any]:
        return {"trials": self.trials} if "trials" in self.parameters() and not self.varying else {}

    def encode(self, values: Array) -> Array:
        counts = super().encode(values)
        if not self.varying:
            check_values(counts, ~(counts > self.trials), f"there are only {self.trials} trials")
            return counts
        successes, trials = counts.T
        check_values(
            successes, ~(successes > trials), "there are fewer trials in its second column"
        )
        is_missing = np.isnan(counts).any(axis=1, keepdims=True)
        return np.where(is_missing, np.nan, counts) if is_missing.any() else counts

    def _is_in_range(self, values: Array) -> Bools:
        return (values >= 0) & (values <= (np.inf if self.varying else self.trials))

    def _transform(self, columns: Floats) -> tuple[Floats, ...]:
        if self.varying:
            return columns[:1], columns[1:] - columns[:1]
        return columns, self.trials - columns

    def _to_natural(self, *tables: Floats) -> Tables:
        (p,) = tables
        return safe_log(p), safe_log(1 - p), np.zeros_like(p)

    def _log_base(self, columns: Floats) -> Floats | None:
        successes, failures = self._transform(columns)
        trials = columns[1:] if self.varying else np.array([self.trials], float)
        return log_factorial(trials) - log_factorial(successes) - log_factorial(failures)

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        (successes, failures, _), rule = statistics, rules["probabilities"]
        new = reestimate_probabilities(rule, successes, successes + failures, *self._tables)
        shaped: Any = new.reshape(self.probabilities.shape)
        return type(self)(**self.parameters() | {"probabilities": shaped})

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        return self._add_trials(rng.binomial(self.trials, self.probabilities[states]))

    def embed(self, x: Floats, rng: np.random.Generator) -> Floats:
        successes, failures = self._transform(x.reshape(len(x), -1).T)
        return np.asarray(((successes + 0.5) / (successes + failures + 1)).T)

    def expected_value(self) -> Floats:
        return self._add_trials(self.trials * self.probabilities)

    def predict_means(self, x: Floats) -> Floats:
        if not self.varying:
            return super().predict_means(x)
        return x[:, 1, None, None] * self.expected_value() / self.trials

    def cumulative(self, x: Floats) -> Floats:
        if not self.varying:
            return cumulate_binomial(by_state_and_feature(x), self.trials, self._tables[0])
        own = cumulate_binomial(x[:, :1], x[:, 1:], self.probabilities)
        return np.stack([own, np.ones_like(own)], axis=2)  # The trials are given, so certain.

    def masses(self, x: Floats) -> Floats:
        if not self.varying:
            return super().masses(x)
        return self.cumulative(x) - self.cumulative(x - (1, 0)) * (1, 0)

    def _add_trials(self, successes: Array) -> Array:
        if not self.varying:
            return successes
        return np.column_stack([successes, np.full(len(successes), self.trials)])


class Bernoulli(Binomial):
    """Bernoulli emissions, for yes-or-no values: 1 and 0, or True and False.

        p(1 | j) = probabilities[j]

    Args:
        probabilities: (N,), or (N, D) for several marks that are independent given the state. It is
            kept as a read-only attribute. A 0 or a 1 stays so in fitting.
    """

    def __init__(self, probabilities: ArrayLike) -> None:
        super().__init__(probabilities, 1)

    @classmethod
    def blank(cls, values: Array, n_states: int) -> Self:  # type: ignore[override]
        return cls(np.full((n_states, *feature_shape(values)), 0.5))

    def encode(self, values: Array) -> Array:
        marks = Emissions.encode(self, values)
        check_counts(marks, 2, "Bernoulli needs 0 or 1")
        return marks

    def _log_base(self, columns: Floats) -> None:
        return None


def reestimate_probabilities(
    rule: Constraint, successes: Floats, trials: Floats, old: Floats
) -> Floats:
    """Return the fractions of successes. An exact 0 or 1 in `old` stays, and no new one arises.

    EM could never leave one, and new data might be impossible under it.
    """
    is_free = (old > 0) & (old < 1)
    new = rule.ratio(successes * is_free, trials * is_free, old)
    new = rule.restore_frozen(new.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY), old)
    return np.where(is_free, new, old)


def find_usual_trials(trials: Array) -> int:
    """Return the median of the numbers of trials that are known and above zero, or else one."""
    known = trials[np.isfinite(trials) & (trials >= 1)]
    return int(np.median(known)) if len(known) else 1


def cumulate_binomial(counts: Floats, trials: Floats | int, probabilities: Floats) -> Floats:
    """Return the probability of at most `counts` successes."""
    from scipy.special import betainc

    inside = betainc(np.maximum(trials - counts, 1), np.maximum(counts + 1, 1), 1 - probabilities)
    return np.where(counts < 0, 0.0, np.where(counts >= trials, 1.0, inside))
