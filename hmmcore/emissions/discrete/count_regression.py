"""Markov-switching regressions of counts, whose log means are linear in covariates."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable, Ints, make_read_only
from hmmcore.constraints import MIN_COUNT, Rules
from hmmcore.emissions.base import Statistics
from hmmcore.emissions.discrete.counts import CountFamily, log_factorial
from hmmcore.emissions.discrete.histogram import look_up_by_value, sum_by_value
from hmmcore.emissions.discrete.negative_binomial import (
    MIN_SIZE,
    compute_log_choices,
    cumulate_negative_binomial,
)
from hmmcore.emissions.discrete.poisson import cumulate_poisson
from hmmcore.emissions.linear import (
    compute_scores,
    make_design,
    solve_constrained,
    solve_normal_equations,
)
from hmmcore.emissions.observations import to_state_rows
from hmmcore.errors import InputError
from hmmcore.validation import check_entries, check_finite_array, check_positive_like

_MAX_LOG_MEAN = 150.0  # So that sums of squares stay finite.
_MAX_SIZE = 1e6  # Beyond it, rounding hides the gradient.
_FIRST_STEPS = 6


class _CountRegression(CountFamily, Immutable):
    """A count whose log mean is `_weights[j] @ (1, covariates)`. The M-step is a Newton step.

    Its first statistics are the gradient (N, P) and the information (N, P, P) of `_weights`.
    """

    intercepts: Floats
    slopes: Floats
    offset: bool

    def __init__(self, intercepts: ArrayLike, slopes: ArrayLike, offset: bool = False) -> None:
        self.intercepts = check_finite_array("intercepts", intercepts, (1,))
        self.slopes, self.offset = check_finite_array("slopes", slopes, (1, 2)), bool(offset)
        self.n_states = len(self.intercepts)
        if len(self.slopes) != self.n_states:
            raise InputError(f"slopes has {len(self.slopes)} rows, but needs {self.n_states}")
        self._weights = np.column_stack([self.intercepts, self.slopes])
        self.n_inputs = self._weights.shape[1] - 1
        is_valid = (self.slopes == 1) | ~self._is_offset.reshape(self.slopes.shape)
        check_entries("slopes", self.slopes, is_valid, "1, since it is the offset's")

    @property
    def _is_offset(self) -> Array:
        """Flags (N, K) for the slopes that are fixed at one."""
        is_last = np.arange(self.n_inputs) == self.n_inputs - 1
        return np.tile(is_last & self.offset, (self.n_states, 1))

    @classmethod
    def blank(cls, values: Array, n_states: int, n_inputs: int = 0, offset: bool = False) -> Self:
        """Return a placeholder for `fit` to initialise.

        Args:
            values: The counts, (T,).
            n_states: The number of states.
            n_inputs: The number of covariates, which `fit` takes from `inputs`.
            offset: Whether the last of them is the logarithm of an exposure.
        """
        if not n_inputs:
            raise InputError(f"{cls.__name__} needs `inputs`, a row for each step")
        slopes = np.zeros((n_states, n_inputs))
        slopes[:, -1] = bool(offset)
        return cls(np.zeros(n_states), slopes, offset=offset)

    @property
    def _blank_options(self) -> dict[str, Any]:
        return {"n_inputs": self.n_inputs, "offset": self.offset}

    @abstractmethod
    def _cumulate(self, counts: Floats, means: Floats) -> Floats:
        """Return the distribution function (T, N), from counts (T, 1) and means (T, N)."""

    def _compute_log_means(self, inputs: Floats) -> Floats:
        """Return (N, T), from covariates (T, K)."""
        logs = self._weights @ make_design(inputs)
        return np.asarray(logs.clip(-_MAX_LOG_MEAN, _MAX_LOG_MEAN, out=logs))

    def _sum_derivatives(self, x: Floats, first: Floats, second: Floats) -> Statistics:
        """Turn weighted derivatives (N, T) by the log means into those by `_weights`."""
        design = make_design(x[:, 1:])
        information = np.stack([second @ (design * term).T for term in design], axis=1)
        return first @ design.T, information

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        """Take a Newton step, shortened so that it gains.

        If no log mean changes by more than `m`, no curvature grows more than `exp(m)` times, and
        the fraction `log(1 + m) / m` of the step maximises the lower bound that this gives.
        """
        (gradient, information), numbers = statistics[:2], self._number_weights(rules)
        is_tied = any(rules[name].groups is not None for name in ("intercepts", "slopes"))
        if is_tied:
            old, steps = solve_constrained(self._weights, gradient, information, numbers)
        else:
            is_free, old = numbers >= 0, self._weights
            information = information * is_free[:, None] * is_free[..., None]
            steps = solve_normal_equations(information, gradient[..., None])[..., 0]
        changes = np.abs(steps @ make_design(rules.sample[:, 1:]))
        largest = changes.max(axis=None if is_tied else 1, keepdims=True) + 1e-300
        return self._replace_weights(old + steps * np.log1p(largest) / largest)

    def _number_weights(self, rules: Rules) -> Ints:
        intercepts = rules["intercepts"].number_entries(self.n_states)
        slopes = rules["slopes"].number_entries(self.slopes.size).reshape(self.n_states, -1)
        slopes = np.where(self._is_offset | (slopes < 0), -1, 2 * self.n_states + slopes)
        return np.column_stack([intercepts, slopes])

    def _replace_weights(self, weights: Floats) -> Self:
        slopes = weights[:, 1:].reshape(self.slopes.shape)
        new: dict[str, Any] = {"intercepts": weights[:, 0], "slopes": slopes}
        return type(self)(**self.parameters() | new)

    def initialise(
        self, x: Floats, weights: Floats, rules: Rules, rng: np.random.Generator
    ) -> Self:
        expected = np.einsum("ns,sn->n", np.exp(self._compute_log_means(x[:, 1:])), weights)
        ratios = ((x[:, 0] + 1e-6) @ weights + MIN_COUNT) / (expected + MIN_COUNT)
        family = self._replace_weights(np.c_[self.intercepts + np.log(ratios), self.slopes])
        for _ in range(_FIRST_STEPS):
            family = family.updated(family.statistics(x, weights), rules)
        return family

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        gradient, information, *others = statistics
        used = np.einsum("npq,nq->np", information, self._weights - earlier._weights)
        return gradient - used, information, *others

    def variables(self, name: str, values: Floats) -> Ints:
        numbers = super().variables(name, values)
        return np.where(name == "slopes" and self._is_offset.reshape(values.shape), -1, numbers)

    def _draw_means(self, states: Array, inputs: Floats | None) -> Floats:
        assert inputs is not None
        means = np.exp(self._compute_log_means(inputs)[states, np.arange(len(states))])
        check_entries("the mean count", means, means < 1e15, "under 1e15 to be drawn")
        return np.asarray(means)

    def embed(self, x: Floats, rng: np.random.Generator) -> Floats:
        logs = np.log(x[:, :1] + 0.5) - self.offset * x[:, -1:]
        return compute_scores(make_design(x[:, 1 : x.shape[1] - self.offset]), logs)

    def predict_means(self, x: Floats) -> Floats:
        return np.exp(self._compute_log_means(x[:, 1:])).T[..., None]

    def cumulative(self, x: Floats) -> Floats:
        return self._cumulate(x[:, :1], self.predict_means(x)[..., 0])[..., None]

    def masses(self, x: Floats) -> Floats:
        return np.exp(self.log_density(x))[..., None]


class PoissonRegression(_CountRegression):
    """A Markov-switching Poisson regression: a count whose log mean is linear in K covariates.

        x[t] ~ Poisson(exp(intercepts[j] + slopes[j] @ inputs[t]))

    Each argument is kept as a read-only attribute, in the shape given.

    Args:
        intercepts: (N,).
        slopes: (N, K), or (N,) for one covariate.
        offset: Whether the last covariate is the logarithm of an exposure, such as a population.
            Its slopes are then 1, and are not learnt.
    """

    constrainable = ("intercepts", "slopes")

    def log_density(self, x: Floats) -> Floats:
        logs = self._compute_log_means(x[:, 1:])
        return np.asarray(x[:, 0] * logs - np.exp(logs) - log_factorial(x[:, 0])).T

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        rows = to_state_rows(weights, self.n_states, len(x))
        expected = rows * np.exp(self._compute_log_means(x[:, 1:]))
        return self._sum_derivatives(x, rows * x[:, 0] - expected, expected)

    def sample(
        self, states: Array, rng: np.random.Generator, inputs: Floats | None = None
    ) -> Array:
        return rng.poisson(self._draw_means(states, inputs))

    def _cumulate(self, counts: Floats, means: Floats) -> Floats:
        return cumulate_poisson(counts, means)


class NegativeBinomialRegression(_CountRegression):
    """A Markov-switching regression of an overdispersed count, whose log mean is linear.

        x[t] ~ NegativeBinomial(exp(intercepts[j] + slopes[j] @ inputs[t]), sizes[j])

    Each argument is kept as a read-only attribute.

    Args:
        intercepts: (N,).
        slopes: (N, K), or (N,) for one covariate.
        sizes: As for `NegativeBinomial`: one number above zero, or (N,). Fitting keeps them to 1e6.
        offset: As for `PoissonRegression`.
    """

    sizes: Floats

    constrainable = ("intercepts", "slopes", "sizes")

    def __init__(
        self, intercepts: ArrayLike, slopes: ArrayLike, sizes: ArrayLike = 1.0, offset: bool = False
    ) -> None:
        super().__init__(intercepts, slopes, offset)
        self.sizes = check_positive_like("sizes", sizes, self.intercepts)

    def _compute_log_odds(self, x: Floats) -> Floats:
        """Return `log(mean / size)`, (N, T)."""
        return np.asarray(self._compute_log_means(x[:, 1:]) - np.log(self.sizes)[:, None])

    def log_density(self, x: Floats) -> Floats:
        counts, logs = make_read_only(np.array(x[:, 0])), self._compute_log_odds(x)
        scores = look_up_by_value(counts, lambda values: compute_log_choices(values, self.sizes))
        scores += counts * logs - (counts + self.sizes[:, None]) * np.log1p(np.exp(logs))
        return scores.T

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """Also return the gradient and the information (N,) of the logarithms of the sizes."""
        from scipy.special import digamma, zeta

        rows, r = to_state_rows(weights, self.n_states, len(x)), self.sizes
        counts, odds = make_read_only(np.array(x[:, 0])), np.exp(self._compute_log_odds(x))
        successes = 1 / (1 + odds)
        weighted = rows * successes
        residuals, spreads = weighted * (counts - r[:, None] * odds), weighted * odds
        curvatures = spreads * successes * (counts + r[:, None])
        values, sums = sum_by_value(counts, rows)
        values = values[:, None]
        first = r * (sums * (digamma(values + r) - digamma(r))).sum(axis=0)
        first -= r * np.einsum("ns,ns->n", rows, np.log1p(odds)) + residuals.sum(axis=1)
        second = r * r * (sums * (zeta(2, values + r) - zeta(2, r))).sum(axis=0)
        second += first + r * spreads.sum(axis=1) + np.einsum("ns,ns->n", residuals, successes)
        return *self._sum_derivatives(x, residuals, curvatures), first, -second

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        (gradient, information), rule = statistics[2:], rules["sizes"]
        information = np.maximum(information, np.abs(gradient))  # So no step is longer than one.
        steps = rule.ratio(gradient, information, np.zeros(self.n_states))
        sizes = rule.average(self.sizes, information, self.sizes) * np.exp(steps)
        sizes = rule.restore_frozen(sizes.clip(MIN_SIZE, _MAX_SIZE), self.sizes)
        new = super().updated(statistics, rules)
        return type(self)(new.intercepts, new.slopes, sizes, self.offset)

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        *others, gradient, information = super().carried(statistics, earlier)
        used = np.maximum(information, np.abs(gradient)) * np.log(self.sizes / earlier.sizes)
        return *others, gradient - used, information

    def sample(
        self, states: Array, rng: np.random.Generator, inputs: Floats | None = None
    ) -> Array:
        sizes = self.sizes[states]
        return rng.poisson(rng.gamma(sizes, self._draw_means(states, inputs) / sizes))

    def _cumulate(self, counts: Floats, means: Floats) -> Floats:
        return cumulate_negative_binomial(counts, means, self.sizes)
