"""Observations that are normal about a linear function of earlier ones, or of inputs."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable, Ints, finite_array, whole_number
from hmmcore.constraints import EMPTY, Rules
from hmmcore.emissions.base import Emissions, Statistics, as_numbers
from hmmcore.emissions.continuous.location_scale import Ellipsoids, blank_shapes, rows_of
from hmmcore.errors import InputError

MOST_LAGS = 1000


class _Linear(Immutable, Emissions):
    """`_weights` (states, features, terms) multiply a one, the earlier observations and inputs."""

    def __init__(
        self,
        intercepts: ArrayLike,
        coefficients: ArrayLike | None,
        slopes: ArrayLike | None,
        covariances: ArrayLike,
        tied: bool,
    ) -> None:
        self.tied, self.intercepts = bool(tied), finite_array("intercepts", intercepts, (1, 2))
        self._noise = Ellipsoids(0 * self.intercepts, covariances, "covariances", self.tied)
        self.covariances = self._noise.spreads
        n, d = self.n_states, self.n_features = self._noise.n_states, self._noise.n_features
        is_flat = self.intercepts.ndim == 1
        self.coefficients = _shaped(
            "coefficients", coefficients, (n, -1) if is_flat else (n, -1, d, d)
        )
        self.slopes = _shaped("slopes", slopes, (n, -1) if is_flat else (n, d, -1))
        self._weights = self._joined([self.intercepts, self.coefficients, self.slopes])
        self.lags = 0 if self.coefficients is None else self.coefficients.size // (n * d * d)
        self.n_inputs = 0 if self.slopes is None else self.slopes.size // (n * d)

    def _joined(self, tables: list[Array | None]) -> Array:
        """Arrays shaped as intercepts, coefficients and slopes, laid out as the weights are."""
        n, d = self.n_states, self.n_features
        if tables[1] is not None:
            tables[1] = tables[1].reshape(n, -1, d, d).swapaxes(1, 2)
        return np.concatenate([each.reshape(n, d, -1) for each in tables if each is not None], 2)

    def _with(self, weights: Floats, covariances: Floats) -> Self:
        n, d = self.n_states, self.n_features
        intercepts, coefficients, slopes = np.split(weights, [1, 1 + self.lags * d], axis=2)
        found = {"intercepts": intercepts, "slopes": slopes, "covariances": covariances}
        found["coefficients"] = coefficients.reshape(n, d, self.lags, d).swapaxes(1, 2)
        given = self.parameters().items()
        return type(self)(**{k: found[k].reshape(v.shape) if np.ndim(v) else v for k, v in given})  # type: ignore[arg-type]

    def _terms(self, x: Floats) -> Floats:
        return np.vstack([np.ones(len(x)), x.T[self.n_features :]])

    def _residuals(self, x: Floats) -> Floats:
        """(states, features, steps)"""
        return np.asarray(x.T[: self.n_features] - self._weights @ self._terms(x))

    def log_density(self, x: Floats) -> Floats:
        noise, residuals = self._noise, self._residuals(x)
        if noise.is_full:
            residuals = noise.whitening @ residuals
        else:
            residuals *= noise.whitening[..., None]
        peaks = -noise.log_volumes - self.n_features * math.log(math.tau) / 2
        return np.asarray(peaks[:, None] - 0.5 * np.einsum("nds,nds->ns", residuals, residuals)).T

    def predictions(self, x: Floats) -> Floats:
        return np.moveaxis(self._weights @ self._terms(x), 2, 0)

    def cumulative(self, x: Floats) -> Floats:
        from scipy.special import ndtr

        return np.asarray(ndtr(np.moveaxis(self._residuals(x), 2, 0) / self._noise.deviations))

    def sample(
        self, states: Array, rng: np.random.Generator, inputs: Floats | None = None
    ) -> Array:
        """Before the first step, the observations are taken to have been zero."""
        steps, d, past = len(states), self.n_features, 1 + self.lags * self.n_features
        values = self._noise.draw(states, 1.0, rng).reshape(steps, d) + self._weights[states, :, 0]
        if inputs is not None:
            values += np.einsum("sdk,sk->sd", self._weights[states, :, past:], inputs)
        backwards, echoes = np.append(values[::-1], np.zeros(past)), self._weights[:, :, 1:past]
        with np.errstate(over="ignore", invalid="ignore"):
            for step, state in enumerate(states.tolist() if self.lags else ()):
                end = (steps - step) * d
                backwards[end - d : end] += echoes[state] @ backwards[end : end + past - 1]
        require_stable(backwards)
        return backwards[: steps * d].reshape(steps, *self.intercepts.shape[1:])[::-1].copy()

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """The products of the terms and the residuals, in that order."""
        rows, terms = rows_of(weights, self.n_states, len(x)), self._terms(x)
        tables = (np.vstack([terms, residuals]) for residuals in self._residuals(x))
        return (np.array([table * row @ table.T for table, row in zip(tables, rows, strict=True)]),)

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        return (_after(statistics[0], self._weights - earlier._weights),)

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        (products,), k = statistics, self._weights.shape[2]
        weights = self._best_weights(products[:, :k, :k], products[:, k:, :k], rules)
        scatter, mass = _after(products, weights - self._weights)[:, k:, k:], products[:, 0, 0]
        if not self._noise.is_full:
            scatter = scatter.diagonal(axis1=1, axis2=2)[..., None]
        moments = (mass, self._noise.centres, scatter)
        return self._with(weights, self._noise.updated(moments, mass, rules)[1])

    def _best_weights(self, squares: Floats, crossed: Floats, rules: Rules) -> Floats:
        names = ("intercepts", "coefficients", "slopes")
        if all(rules[name].frozen is None and rules[name].groups is None for name in names):
            return self._weights + _solved(squares, crossed.swapaxes(1, 2)).swapaxes(1, 2)
        from scipy.linalg import block_diag

        numbers = self._joined([self._numbered(name, k, rules) for k, name in enumerate(names)])
        members = numbers.reshape(-1, 1) == np.unique(numbers[numbers >= 0])
        precisions, old = self._noise.precisions(), self._weights.ravel()
        curvature = block_diag(*map(np.kron, precisions, squares))
        even = np.where(numbers.ravel() < 0, old, members @ (old @ members / members.sum(axis=0)))
        slope = (precisions @ crossed).ravel() - curvature @ (even - old)
        step = _solved(members.T @ curvature @ members, (slope @ members)[:, None])
        return np.asarray(even + members @ step[:, 0]).reshape(self._weights.shape)

    def _numbered(self, name: str, kind: int, rules: Rules) -> Ints | None:
        """A number for each variable of a parameter, unlike those of others, or -1 if frozen."""
        if (values := getattr(self, name)) is None:
            return None
        rule, numbers = rules[name], np.arange(values.size)
        if rule.groups is not None:
            numbers = np.where(rule.groups >= 0, values.size + rule.groups, numbers)
        return np.where(False if rule.frozen is None else rule.frozen, -1, 3 * numbers + kind)

    def variables(self, name: str, values: Floats) -> Ints:
        return self._noise.variables() if name == "covariances" else super().variables(name, values)

    def coordinates(self, x: Floats, rng: np.random.Generator) -> Floats:
        """How each step would pull on one regression for all."""
        terms, y = self._terms(x), x[:, : self.n_features]
        residuals = y - terms.T @ _solved(terms @ terms.T, terms @ y)
        terms[1:] -= terms[1:].mean(axis=1, keepdims=True)
        return np.hstack([residuals * term[:, None] for term in terms[:4]])

    def sort_keys(self) -> Floats:
        return self._weights.swapaxes(1, 2).reshape(self.n_states, -1)


class Regression(_Linear):
    """Observations that depend linearly on inputs.

    In state `j`, an observation is normal about `intercepts[j] + slopes[j] @ inputs`.

    `intercepts` and `covariances` are shaped as a Gaussian's; `slopes` are (N, K) or (N, D, K).
    """

    constrainable = ("intercepts", "slopes", "covariances")

    def __init__(
        self, intercepts: ArrayLike, slopes: ArrayLike, covariances: ArrayLike, tied: bool = False
    ) -> None:
        super().__init__(
            intercepts, None, finite_array("slopes", slopes, (1, 2, 3)), covariances, tied
        )

    @classmethod
    def blank(
        cls, values: Array, n_states: int, n_inputs: int = 0, covariance: str = "full"
    ) -> Self:
        if not n_inputs:
            raise InputError("Regression needs `inputs`, a row for each step")
        means, covariances = blank_shapes(as_numbers(values), n_states, covariance)
        return cls(means, np.zeros((*means.shape, n_inputs)), covariances, covariance == "tied")


class Autoregressive(_Linear):
    """Observations that depend linearly on earlier ones.

    As `Regression`, plus `coefficients[j, i]` times the observation `i + 1` steps earlier.

    `coefficients` are (N, lags) or (N, lags, D, D). Without `slopes` it takes no inputs.
    """

    constrainable = ("intercepts", "coefficients", "slopes", "covariances")

    def __init__(
        self,
        intercepts: ArrayLike,
        coefficients: ArrayLike,
        covariances: ArrayLike,
        slopes: ArrayLike | None = None,
        tied: bool = False,
    ) -> None:
        given = finite_array("coefficients", coefficients, (1, 2, 4))
        super().__init__(intercepts, given, slopes, covariances, tied)

    @classmethod
    def blank(
        cls,
        values: Array,
        n_states: int,
        n_inputs: int = 0,
        lags: int = 1,
        covariance: str = "full",
    ) -> Self:
        means, covariances = blank_shapes(as_numbers(values), n_states, covariance)
        coefficients = np.zeros((n_states, checked_lags(lags), *means.shape[1:] * 2))
        slopes = np.zeros((*means.shape, n_inputs)) if n_inputs else None
        return cls(means, coefficients, covariances, slopes, covariance == "tied")


def require_stable(sample: Floats) -> None:
    if not np.isfinite(sample).all():
        raise InputError("coefficients are explosive: the sample outgrows a float")


def checked_lags(lags: int) -> int:
    if whole_number("lags", lags, 1) > MOST_LAGS:
        raise InputError(f"lags is {lags}, but must be {MOST_LAGS} or less")
    return lags


def _shaped(name: str, value: ArrayLike | None, shape: tuple[int, ...]) -> Floats | None:
    """-1 in `shape` is any size, and may be left out where it is 1 and last."""
    if value is None:
        return None
    table = finite_array(name, value, (1, 2, 3, 4))
    found = (*table.shape, 1) if table.ndim < len(shape) and shape[-1] < 0 else table.shape
    if len(found) != len(shape) or any(b not in (a, -1) for a, b in zip(found, shape, strict=True)):
        wanted = str(shape).replace("-1", "any")
        raise InputError(f"{name} has shape {table.shape}, but these intercepts need {wanted}")
    return table


def _solved(squares: Floats, right: Floats) -> Floats:
    """The shortest solution, whatever the terms' units."""
    units = np.sqrt(squares.diagonal(axis1=-2, axis2=-1))[..., None]
    units = np.where(units**2 > EMPTY, units, np.inf)
    if not np.isfinite(squares).all():
        raise InputError("x or inputs are too large for their squares to fit in a float")
    inverse = np.linalg.pinv(squares / units / units.swapaxes(-1, -2), 1e-14, hermitian=True)
    return np.asarray(inverse @ (right / units) / units)


def _after(products: Floats, change: Floats) -> Floats:
    """The products, with the residuals that are left once the weights have changed so."""
    k = change.shape[2]
    turn = np.tile(np.eye(products.shape[1]), (len(products), 1, 1))
    turn[:, k:, :k] = -change
    return np.asarray(turn @ products @ turn.swapaxes(1, 2))
