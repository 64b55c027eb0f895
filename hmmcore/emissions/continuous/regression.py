"""Markov-switching regressions and autoregressions."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable, Ints
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Emissions, Statistics
from hmmcore.emissions.continuous.location_scale import LocationScale, guess_location_scale
from hmmcore.emissions.linear import (
    compute_scores,
    make_design,
    solve_constrained,
    solve_normal_equations,
)
from hmmcore.emissions.observations import as_numbers, to_state_rows
from hmmcore.errors import InputError
from hmmcore.validation import check_finite_array, check_whole_number

MAX_LAGS = 1000


class _LinearGaussian(Immutable, Emissions):
    """Gaussian emissions whose mean is linear in a design vector: `_weights[j] @ design`.

    The design vector has P entries: a one, the lagged observations, and the covariates. `_weights`
    is (N, D, P).
    """

    intercepts: Floats
    coefficients: Floats | None
    slopes: Floats | None
    covariances: Floats
    tied: bool

    def __init__(
        self,
        intercepts: ArrayLike,
        coefficients: ArrayLike | None,
        slopes: ArrayLike | None,
        covariances: ArrayLike,
        tied: bool,
    ) -> None:
        self.tied = bool(tied)
        self.intercepts = check_finite_array("intercepts", intercepts, (1, 2))
        self._noise = LocationScale(0 * self.intercepts, covariances, "covariances", self.tied)
        self.covariances = self._noise.covariances
        n, d = self.n_states, self.n_features = self._noise.n_states, self._noise.n_features
        is_flat = self.intercepts.ndim == 1
        self.coefficients = _check_shape(
            "coefficients", coefficients, (n, -1) if is_flat else (n, -1, d, d)
        )
        self.slopes = _check_shape("slopes", slopes, (n, -1) if is_flat else (n, d, -1))
        self._weights = self._join_weights([self.intercepts, self.coefficients, self.slopes])
        self.lags = 0 if self.coefficients is None else self.coefficients.size // (n * d * d)
        self.n_inputs = 0 if self.slopes is None else self.slopes.size // (n * d)

    def _join_weights(self, tables: list[Array | None]) -> Array:
        """Lay out arrays shaped as the intercepts, coefficients and slopes as one, (N, D, P)."""
        n, d = self.n_states, self.n_features
        if tables[1] is not None:
            tables[1] = tables[1].reshape(n, -1, d, d).swapaxes(1, 2)
        return np.concatenate([each.reshape(n, d, -1) for each in tables if each is not None], 2)

    def _replace_weights(self, weights: Floats, covariances: Floats) -> Self:
        n, d = self.n_states, self.n_features
        intercepts, coefficients, slopes = np.split(weights, [1, 1 + self.lags * d], axis=2)
        found = {"intercepts": intercepts, "slopes": slopes, "covariances": covariances}
        found["coefficients"] = coefficients.reshape(n, d, self.lags, d).swapaxes(1, 2)
        given = self.parameters().items()
        return type(self)(**{k: found[k].reshape(v.shape) if np.ndim(v) else v for k, v in given})  # type: ignore[arg-type]

    def _make_design(self, x: Floats) -> Floats:
        """Return the transposed design matrix, (P, T)."""
        return make_design(x[:, self.n_features :])

    def _residuals(self, x: Floats) -> Floats:
        """Return the observations less their means in each state, (N, D, T)."""
        return np.asarray(x.T[: self.n_features] - self._weights @ self._make_design(x))

    def log_density(self, x: Floats) -> Floats:
        noise, residuals = self._noise, self._residuals(x)
        if noise.is_full:
            residuals = noise.whitening @ residuals
        else:
            residuals *= noise.whitening[..., None]
        distances = np.einsum("nds,nds->ns", residuals, residuals)
        return np.asarray(noise.gaussian_log_normalisers()[:, None] - 0.5 * distances).T

    def predict_means(self, x: Floats) -> Floats:
        return np.moveaxis(self._weights @ self._make_design(x), 2, 0)

    def cumulative(self, x: Floats) -> Floats:
        from scipy.special import ndtr

        return np.asarray(ndtr(np.moveaxis(self._residuals(x), 2, 0) / self._noise.marginal_scales))

    def sample(
        self, states: Array, rng: np.random.Generator, inputs: Floats | None = None
    ) -> Array:
        """Draw a series, given covariates `inputs` (T, K). Lags before the first step are zero."""
        steps, d, past = len(states), self.n_features, 1 + self.lags * self.n_features
        noise = self._noise.sample(states, 1.0, rng).reshape(steps, d)
        values = noise + self._weights[states, :, 0]
        if inputs is not None:
            values += np.einsum("sdk,sk->sd", self._weights[states, :, past:], inputs)
        backwards = np.append(values[::-1], np.zeros(past))
        lag_weights = self._weights[:, :, 1:past]
        with np.errstate(over="ignore", invalid="ignore"):
            for step, state in enumerate(states.tolist() if self.lags else ()):
                end = (steps - step) * d
                backwards[end - d : end] += lag_weights[state] @ backwards[end : end + past - 1]
        check_stable(backwards)
        return backwards[: steps * d].reshape(steps, *self.intercepts.shape[1:])[::-1].copy()

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """Return the weighted sums of `v v'`, (N, P + D, P + D), where `v = (design, residual)`."""
        rows, design = to_state_rows(weights, self.n_states, len(x)), self._make_design(x)
        tables = (np.vstack([design, residuals]) for residuals in self._residuals(x))
        return (np.array([table * row @ table.T for table, row in zip(tables, rows, strict=True)]),)

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        return (_shift_products(statistics[0], self._weights - earlier._weights),)

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        (products,), k = statistics, self._weights.shape[2]
        weights = self._solve_weights(products[:, :k, :k], products[:, k:, :k], rules)
        scatter = _shift_products(products, weights - self._weights)[:, k:, k:]
        counts = products[:, 0, 0]
        if not self._noise.is_full:
            scatter = scatter.diagonal(axis1=1, axis2=2)[..., None]
        moments = (counts, self._noise.locations, scatter)
        return self._replace_weights(weights, self._noise.reestimate(moments, counts, rules)[1])

    def _solve_weights(self, gram: Floats, cross_products: Floats, rules: Rules) -> Floats:
        """Solve weighted least squares, or generalised least squares if any are frozen or tied."""
        names = ("intercepts", "coefficients", "slopes")
        if all(rules[name].frozen is None and rules[name].groups is None for name in names):
            change = solve_normal_equations(gram, cross_products.swapaxes(1, 2))
            return self._weights + change.swapaxes(1, 2)
        numbers = self._join_weights(
            [self._number_entries(name, k, rules) for k, name in enumerate(names)]
        )
        precisions = self._noise.precisions()
        information: Floats = np.array([*map(np.kron, precisions, gram)])
        feasible, step = solve_constrained(
            self._weights, precisions @ cross_products, information, numbers
        )
        return feasible + step

    def _number_entries(self, name: str, kind: int, rules: Rules) -> Ints | None:
        """Number a parameter's free entries, apart from other parameters'. Frozen ones get -1."""
        if (values := getattr(self, name)) is None:
            return None
        numbers = rules[name].number_entries(values.size)
        return np.where(numbers < 0, -1, 3 * numbers + kind)

    def variables(self, name: str, values: Floats) -> Ints:
        if name == "covariances":
            return self._noise.number_covariances()
        return super().variables(name, values)

    def embed(self, x: Floats, rng: np.random.Generator) -> Floats:
        return compute_scores(self._make_design(x), x[:, : self.n_features])

    def sort_keys(self) -> Floats:
        return self._weights.swapaxes(1, 2).reshape(self.n_states, -1)


class Regression(_LinearGaussian):
    """A Markov-switching regression: Gaussian emissions whose mean is linear in K covariates.

        x[t] ~ Normal(intercepts[j] + slopes[j] @ inputs[t], covariances[j])

    Each argument is kept as a read-only attribute, in the shape given.

    Args:
        intercepts: (N,) for one feature, or (N, D).
        slopes: (N, K) for one feature, or (N, D, K).
        covariances: As for `Gaussian`: (N,), (N, D) or (N, D, D).
        tied: Whether all states have the same covariance, which fitting then preserves.
    """

    slopes: Floats

    constrainable = ("intercepts", "slopes", "covariances")

    def __init__(
        self, intercepts: ArrayLike, slopes: ArrayLike, covariances: ArrayLike, tied: bool = False
    ) -> None:
        super().__init__(
            intercepts, None, check_finite_array("slopes", slopes, (1, 2, 3)), covariances, tied
        )

    @classmethod
    def blank(
        cls, values: Array, n_states: int, n_inputs: int = 0, covariance: str = "full"
    ) -> Self:
        """Return a placeholder for `fit` to initialise.

        Args:
            values: The observations, (T,) or (T, D).
            n_states: The number of states.
            n_inputs: The number of covariates, which `fit` takes from `inputs`.
            covariance: "full", "diagonal", "spherical", or "tied" for one full matrix in all.
        """
        if not n_inputs:
            raise InputError("Regression needs `inputs`, a row for each step")
        means, covariances = guess_location_scale(as_numbers(values), n_states, covariance)
        return cls(means, np.zeros((*means.shape, n_inputs)), covariances, covariance == "tied")


class Autoregressive(_LinearGaussian):
    """A Markov-switching autoregression, or vector autoregression, with optional covariates.

        past = sum over i of coefficients[j, i] @ x[t - 1 - i]
        x[t] ~ Normal(intercepts[j] + past + slopes[j] @ inputs[t], covariances[j])

    Each argument is kept as a read-only attribute, in the shape given.

    Args:
        intercepts: (N,) for one feature, or (N, D).
        coefficients: (N, lags) for one feature, or (N, lags, D, D).
        covariances: As for `Gaussian`: (N,), (N, D) or (N, D, D).
        slopes: (N, K) or (N, D, K) for K covariates, or None for a model without any.
        tied: Whether all states have the same covariance, which fitting then preserves.
    """

    coefficients: Floats

    constrainable = ("intercepts", "coefficients", "slopes", "covariances")

    def __init__(
        self,
        intercepts: ArrayLike,
        coefficients: ArrayLike,
        covariances: ArrayLike,
        slopes: ArrayLike | None = None,
        tied: bool = False,
    ) -> None:
        given = check_finite_array("coefficients", coefficients, (1, 2, 4))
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
        """Return a placeholder for `fit` to initialise.

        Args:
            values: The observations, (T,) or (T, D).
            n_states: The number of states.
            n_inputs: The number of covariates, which `fit` takes from `inputs`.
            lags: The order of the autoregression.
            covariance: "full", "diagonal", "spherical", or "tied" for one full matrix in all.
        """
        means, covariances = guess_location_scale(as_numbers(values), n_states, covariance)
        coefficients = np.zeros((n_states, check_lags(lags), *means.shape[1:] * 2))
        slopes = np.zeros((*means.shape, n_inputs)) if n_inputs else None
        return cls(means, coefficients, covariances, slopes, covariance == "tied")


def check_stable(sample: Floats) -> None:
    if not np.isfinite(sample).all():
        raise InputError("coefficients are explosive: the sample overflows a float")


def check_lags(lags: int) -> int:
    if check_whole_number("lags", lags, 1) > MAX_LAGS:
        raise InputError(f"lags is {lags}, but must be {MAX_LAGS} or less")
    return lags


def _check_shape(name: str, value: ArrayLike | None, shape: tuple[int, ...]) -> Floats | None:
    """Check an optional array. -1 in `shape` is any size; a last such axis of 1 may be omitted."""
    if value is None:
        return None
    table = check_finite_array(name, value, (1, 2, 3, 4))
    found = (*table.shape, 1) if table.ndim < len(shape) and shape[-1] < 0 else table.shape
    if len(found) != len(shape) or any(b not in (a, -1) for a, b in zip(found, shape, strict=True)):
        wanted = str(shape).replace("-1", "any")
        raise InputError(f"{name} has shape {table.shape}, but these intercepts need {wanted}")
    return table


def _shift_products(products: Floats, change: Floats) -> Floats:
    """Convert the sufficient statistics to the residuals of `weights + change`."""
    k = change.shape[2]
    transform = np.tile(np.eye(products.shape[1]), (len(products), 1, 1))
    transform[:, k:, :k] = -change
    return np.asarray(transform @ products @ transform.swapaxes(1, 2))
