"""Hamilton's (1989) model: an autoregression about a mean that switches."""

import math
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable, Ints
from hmmcore.constraints import MIN_COUNT, Rules
from hmmcore.emissions.base import Emissions, Statistics
from hmmcore.emissions.continuous.location_scale import guess_location_scale
from hmmcore.emissions.continuous.regression import check_lags, check_stable
from hmmcore.emissions.observations import as_numbers
from hmmcore.errors import InputError
from hmmcore.validation import check_edge_count, check_entries, check_finite_array, check_per_state


class SwitchingMean(Immutable, Emissions):
    """Hamilton's (1989) Markov-switching autoregression about a mean that depends on the state.

        z[t] = x[t] - means[state[t]]
        z[t] ~ Normal(sum over i of coefficients[i] * z[t - 1 - i], variances[state[t]])

    The density depends on the state's history: the current state and the `lags` before it. Each
    argument is kept as a read-only attribute, in the shape given.

    Args:
        means: (N,).
        coefficients: (lags,), latest first, shared by all states.
        variances: One number for all states, or (N,).
    """

    means: Floats
    coefficients: Floats
    variances: Floats

    def __init__(self, means: ArrayLike, coefficients: ArrayLike, variances: ArrayLike) -> None:
        self.means = check_finite_array("means", means, (1,))
        self.coefficients = check_finite_array("coefficients", coefficients, (1,))
        self.variances = check_finite_array("variances", variances, (0, 1))
        check_entries("variances", self.variances, self.variances > 0, "above zero")
        self.n_states = len(self.means)
        self.lags = self.memory = len(self.coefficients)
        self._histories = _list_histories(self.n_states, self.lags)
        by_state = check_per_state("variances", variances, self.n_states)
        self._noise = by_state[self._histories[:, 0]]  # The variance under each history.
        self._filter = np.append(1.0, -self.coefficients)  # The lag polynomial.
        self._centre = float(self.means.sum()) / self.n_states

    @classmethod
    def blank(cls, values: Array, n_states: int, lags: int = 1, variances: str = "shared") -> Self:
        """Return a placeholder for `fit` to initialise.

        Args:
            values: The observations, (T,).
            n_states: The number of states.
            lags: The order of the autoregression.
            variances: "shared" for one variance, or "switching" for one in each state.
        """
        if variances not in ("shared", "switching"):
            raise InputError(f"variances is {variances!r}, but must be shared or switching")
        means, guessed_variances = guess_location_scale(as_numbers(values), n_states, "spherical")
        if means.size > n_states:
            raise InputError("SwitchingMean takes one value a step; Autoregressive takes several")
        noise = guessed_variances[0] if variances == "shared" else guessed_variances
        return cls(means.ravel(), np.zeros(check_lags(lags)), noise)

    def _residuals(self, x: Floats) -> Floats:
        """Return the innovations under each history of states, (histories, T)."""
        return np.asarray(x @ self._filter - (self.means[self._histories] @ self._filter)[:, None])

    def log_density(self, x: Floats) -> Floats:
        noise, scores = self._noise[:, None], self._residuals(x)
        scores *= scores
        scores *= -0.5 / noise
        scores -= np.log(math.tau * noise) / 2
        return scores.T

    def predict_means(self, x: Floats) -> Floats:
        return np.asarray(x[:, 0] - self._residuals(x)).T[..., None]

    def cumulative(self, x: Floats) -> Floats:
        from scipy.special import ndtr

        return np.asarray(ndtr(self._residuals(x).T / np.sqrt(self._noise)))[..., None]

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        from scipy.signal import lfilter

        deviations = np.sqrt(self.variances * np.ones(self.n_states))[states]
        errors = np.asarray(lfilter([1.0], self._filter, rng.normal(0, deviations)))
        check_stable(errors)
        return np.asarray(self.means[states] + errors)

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """Return each history's occupancy, and the first and second moments of the lagged rows."""
        terms = np.vstack([np.ones(len(x)), x.T - self._centre])
        rows, columns, places = _index_triangle(len(terms))
        sums = (weights.T @ (terms[rows] * terms[columns]).T)[:, places]
        return sums[:, 0, 0], sums[:, 0, 1:], sums[:, 1:, 1:]

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        shift = np.full(self._histories.shape, self._centre - earlier._centre)
        return (
            statistics[0],
            statistics[1] - statistics[0][:, None] * shift,
            _centre_products(statistics, shift),
        )

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        """Maximise in turn over the means, the coefficients and the variances (an ECM step)."""
        (counts, first, _), histories = statistics, self._histories
        design = self._filter @ (histories[:, :, None] == np.arange(self.n_states))
        means = self.means - self._centre
        errors = (first @ self._filter - counts * (design @ means)) / self._noise
        means += _solve_newton_step(design.T * (counts / self._noise) @ design, errors @ design)
        scatters = _centre_products(statistics, means[histories])
        pooled = (scatters / self._noise[:, None, None]).sum(axis=0)
        coefficients = self.coefficients + _solve_newton_step(
            pooled[1:, 1:], pooled[1:] @ self._filter
        )
        weights = np.append(1.0, -coefficients)
        squares = scatters @ weights @ weights
        return self._reestimate_variances(
            means + self._centre, coefficients, squares, counts, rules
        )

    def initialise(
        self, x: Floats, weights: Floats, rules: Rules, rng: np.random.Generator
    ) -> Self:
        counts, y = weights.sum(axis=0), x[:, 0]
        means = y[0] + (y - y[0]) @ weights / counts
        squares = (weights * (y[:, None] - means) ** 2).sum(axis=0)
        return self._reestimate_variances(means, 0 * self.coefficients, squares, counts, rules)

    def _reestimate_variances(
        self, means: Floats, coefficients: Floats, squares: Floats, counts: Floats, rules: Rules
    ) -> Self:
        squares, counts = (
            part.reshape(*self.variances.shape, -1).sum(-1) for part in (squares, counts)
        )
        variances = np.where(
            counts > MIN_COUNT, squares / np.maximum(counts, MIN_COUNT), self.variances
        )
        return type(self)(means, coefficients, np.maximum(variances, rules.smallest_variance[0]))

    def embed(self, x: Floats, rng: np.random.Generator) -> Floats:
        return x[:, :1]

    def select_states(self, states: Array) -> Self:
        variances = self.variances[states] if self.variances.ndim else self.variances
        return type(self)(self.means[states], self.coefficients, variances)

    def sort_keys(self) -> Floats:
        return self.means[:, None]


@lru_cache(maxsize=4)
def _list_histories(n_states: int, lags: int) -> Ints:
    """Return every history of states, latest first: (n_states ** (lags + 1), lags + 1)."""
    check_edge_count(n_states ** (min(lags, 64) + 2), f"{lags} lags of {n_states} states")
    places = n_states ** np.arange(lags, -1, -1)
    return np.asarray(np.arange(n_states ** (lags + 1))[:, None] // places % n_states)


@lru_cache(maxsize=4)
def _index_triangle(size: int) -> tuple[Ints, Ints, Ints]:
    """Return the rows and columns of a lower triangle, and each matrix entry's index in it."""
    rows, columns = np.tril_indices(size)
    places = np.empty((size, size), np.int64)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return rows, columns, places


def _centre_products(statistics: Statistics, centres: Floats) -> Floats:
    """Return the second moments about a centre for each history."""
    counts, first, second = statistics
    cross = centres[:, :, None] * (first - counts[:, None] * centres / 2)[:, None]
    return np.asarray(second - cross - cross.swapaxes(1, 2))


def _solve_newton_step(hessian: Floats, gradient: Floats) -> Floats:
    return np.linalg.lstsq(hessian, gradient, rcond=1e-13)[0].astype(np.float64)
