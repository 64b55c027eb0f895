"""Hamilton's (1989) model: an autoregression about a mean that switches."""

import math
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable, Ints, finite_array, for_each_state, require
from hmmcore.constraints import EMPTY, Rules
from hmmcore.emissions.base import Emissions, Statistics, as_numbers
from hmmcore.emissions.continuous.location_scale import blank_shapes
from hmmcore.emissions.continuous.regression import checked_lags, require_stable
from hmmcore.errors import InputError
from hmmcore.transitions.graph import require_few_links


class SwitchingMean(Immutable, Emissions):
    """Hamilton's autoregression about a mean that switches.

    An observation less its state's mean is `coefficients` times the same for the steps before,
    latest first, plus normal noise. `variances` is one number for all states, or one for each.
    """

    def __init__(self, means: ArrayLike, coefficients: ArrayLike, variances: ArrayLike) -> None:
        self.means = finite_array("means", means, (1,))
        self.coefficients = finite_array("coefficients", coefficients, (1,))
        self.variances = finite_array("variances", variances, (0, 1))
        require("variances", self.variances, self.variances > 0, "above zero")
        self.n_states = len(self.means)
        self.lags = self.memory = len(self.coefficients)
        self._runs = _runs(self.n_states, self.lags)
        self._noise = for_each_state("variances", variances, self.n_states)[self._runs[:, 0]]
        self._filter = np.append(1.0, -self.coefficients)
        self._centre = float(self.means.sum()) / self.n_states

    @classmethod
    def blank(cls, values: Array, n_states: int, lags: int = 1, variances: str = "shared") -> Self:
        if variances not in ("shared", "switching"):
            raise InputError(f"variances is {variances!r}, but must be shared or switching")
        means, spreads = blank_shapes(as_numbers(values), n_states, "spherical")
        if means.size > n_states:
            raise InputError("SwitchingMean takes one value a step; Autoregressive takes several")
        noise = spreads[0] if variances == "shared" else spreads
        return cls(means.ravel(), np.zeros(checked_lags(lags)), noise)

    def _residuals(self, x: Floats) -> Floats:
        """(runs of states, steps)"""
        return np.asarray(x @ self._filter - (self.means[self._runs] @ self._filter)[:, None])

    def log_density(self, x: Floats) -> Floats:
        noise, scores = self._noise[:, None], self._residuals(x)
        scores *= scores
        scores *= -0.5 / noise
        scores -= np.log(math.tau * noise) / 2
        return scores.T

    def predictions(self, x: Floats) -> Floats:
        return np.asarray(x[:, 0] - self._residuals(x)).T[..., None]

    def cumulative(self, x: Floats) -> Floats:
        from scipy.special import ndtr

        return np.asarray(ndtr(self._residuals(x).T / np.sqrt(self._noise)))[..., None]

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        from scipy.signal import lfilter

        deviations = np.sqrt(self.variances * np.ones(self.n_states))[states]
        gaps = np.asarray(lfilter([1.0], self._filter, rng.normal(0, deviations)))
        require_stable(gaps)
        return np.asarray(self.means[states] + gaps)

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """For each run of states: its weight, and the sums of the values and of their products."""
        terms = np.vstack([np.ones(len(x)), x.T - self._centre])
        rows, columns, places = _pairs(len(terms))
        sums = (weights.T @ (terms[rows] * terms[columns]).T)[:, places]
        return sums[:, 0, 0], sums[:, 0, 1:], sums[:, 1:, 1:]

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        shift = np.full(self._runs.shape, self._centre - earlier._centre)
        return (
            statistics[0],
            statistics[1] - statistics[0][:, None] * shift,
            _about(statistics, shift),
        )

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        """The best means for the coefficients, then the best coefficients, then the variances."""
        (mass, first, _), runs = statistics, self._runs
        design = self._filter @ (runs[:, :, None] == np.arange(self.n_states))
        means = self.means - self._centre
        gaps = (first @ self._filter - mass * (design @ means)) / self._noise
        means += _step(design.T * (mass / self._noise) @ design, gaps @ design)
        scatters = _about(statistics, means[runs])
        pooled = (scatters / self._noise[:, None, None]).sum(axis=0)
        coefficients = self.coefficients + _step(pooled[1:, 1:], pooled[1:] @ self._filter)
        weights = np.append(1.0, -coefficients)
        squares = scatters @ weights @ weights
        return self._with_noise(means + self._centre, coefficients, squares, mass, rules)

    def seeded(self, x: Floats, weights: Floats, rules: Rules, rng: np.random.Generator) -> Self:
        mass, y = weights.sum(axis=0), x[:, 0]
        means = y @ weights / mass
        squares = (weights * (y[:, None] - means) ** 2).sum(axis=0)
        return self._with_noise(means, 0 * self.coefficients, squares, mass, rules)

    def _with_noise(
        self, means: Floats, coefficients: Floats, squares: Floats, mass: Floats, rules: Rules
    ) -> Self:
        squares, mass = (
            part.reshape(*self.variances.shape, -1).sum(-1) for part in (squares, mass)
        )
        variances = np.where(mass > EMPTY, squares / np.maximum(mass, EMPTY), self.variances)
        return type(self)(means, coefficients, np.maximum(variances, rules.smallest_variance[0]))

    def coordinates(self, x: Floats, rng: np.random.Generator) -> Floats:
        return x[:, :1]

    def selected(self, states: Array) -> Self:
        variances = self.variances[states] if self.variances.ndim else self.variances
        return type(self)(self.means[states], self.coefficients, variances)

    def sort_keys(self) -> Floats:
        return self.means[:, None]


@lru_cache(maxsize=4)
def _runs(n_states: int, lags: int) -> Ints:
    """Each run of a state and those before it, latest first."""
    require_few_links(n_states ** (min(lags, 64) + 2), f"{lags} lags of {n_states} states")
    places = n_states ** np.arange(lags, -1, -1)
    return np.asarray(np.arange(n_states ** (lags + 1))[:, None] // places % n_states)


@lru_cache(maxsize=4)
def _pairs(size: int) -> tuple[Ints, Ints, Ints]:
    """The rows and columns of a symmetric matrix's lower half, and each entry's place there."""
    rows, columns = np.tril_indices(size)
    places = np.empty((size, size), np.int64)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return rows, columns, places


def _about(statistics: Statistics, centres: Floats) -> Floats:
    """The sums of products, about a centre for each run."""
    mass, first, second = statistics
    cross = centres[:, :, None] * (first - mass[:, None] * centres / 2)[:, None]
    return np.asarray(second - cross - cross.swapaxes(1, 2))


def _step(curvature: Floats, slope: Floats) -> Floats:
    return np.linalg.lstsq(curvature, slope, rcond=1e-13)[0].astype(np.float64)
