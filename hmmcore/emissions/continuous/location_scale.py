"""Means and covariances, with the computations that the Gaussian and Student-t families share.

Here `x` is transposed, (D, T), and so are weights, (N, T), as the kernels take them.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Ints, compute_median, fast_max, mirror_lower
from hmmcore.constraints import MIN_COUNT, Constraint, Rules
from hmmcore.emissions.continuous.missing import ConditionalGaussians
from hmmcore.emissions.observations import feature_shape
from hmmcore.errors import InputError
from hmmcore.kernels import densities
from hmmcore.validation import check_entries, check_finite_array

Moments = tuple[Floats, Floats, Floats]
"""Weighted sums for each state: of 1 (N,), of `x - mean` (N, D), and of its outer product.

The last is (N, D, D), of which the lower triangle counts, or (N, D, 1) for the diagonal alone.
"""

COVARIANCE_TYPES = ("spherical", "diagonal", "full", "tied")

LOG_ROOT_TAU = math.log(math.tau) / 2

# A correlation matrix with a smaller eigenvalue has no Cholesky factor in floating point.
_MIN_EIGENVALUE = 1e-12


def guess_location_scale(
    values: Array, n_states: int, covariance_type: str
) -> tuple[Floats, Floats]:
    """Return means and covariances in the data's units, the same for every state.

    The units matter because the first M-step imputes missing features from these values.
    """
    if not isinstance(covariance_type, str) or covariance_type not in (*COVARIANCE_TYPES, "diag"):
        raise InputError(
            f"covariance is {covariance_type!r}, but must be one of {', '.join(COVARIANCE_TYPES)}"
        )
    features = feature_shape(values)
    subsample = values[:: len(values) // 1000 + 1].astype(np.float64)
    known = [column[np.isfinite(column)] for column in subsample.reshape(len(subsample), -1).T]
    location, variances = np.transpose([_estimate_location_scale(column) for column in known])
    means = np.broadcast_to(location.reshape(features), (n_states, *features))
    if not features or covariance_type == "spherical":
        return means, np.full(n_states, variances.mean())
    covariance = variances if covariance_type in ("diagonal", "diag") else np.diag(variances)
    return means, np.broadcast_to(covariance, (n_states, *covariance.shape))


def _estimate_location_scale(values: Floats) -> tuple[float, float]:
    """Return the median and the squared median absolute deviation, which resist outliers."""
    location = compute_median(values) if len(values) else 0.0
    deviations = np.abs(values[values != location] - location)
    size = compute_median(deviations) if len(deviations) else abs(location) or 1.0
    return location, min(max(size, 1e-150), 1e150) ** 2


def has_missing_features(x: Floats) -> bool:
    """Whether `x` (D, T) has a NaN. With one feature it cannot: no step is wholly missing."""
    return len(x) > 1 and bool(np.isnan(x.min(initial=0.0)))


class LocationScale:
    """A checked mean and covariance, or Student-t scale matrix, for each state.

    Args:
        means: (N,) or (N, D).
        covariances: Variances, (N,) or (N, D), or matrices, (N, D, D).
        name: The family's name for the covariances, in messages and in `Rules`.
        tied: Whether all states share one covariance.

    Attributes:
        locations: The means as (N, D).
        factors: Lower Cholesky factors (N, D, D) if `is_full`, or else standard deviations (N, D).
        whitening: The inverses of `factors`.
        half_log_dets: `log det(covariance) / 2`, (N,).
    """

    def __init__(self, means: ArrayLike, covariances: ArrayLike, name: str, tied: bool) -> None:
        self.name, self.tied = name, tied
        self.means = check_finite_array("means", means, (1, 2))
        self.covariances = check_finite_array(name, covariances, (1, 2, 3))
        self.locations = self.means.reshape(len(self.means), -1)
        n, d = self.n_states, self.n_features = self.locations.shape
        if self.covariances.shape != (n, d, d)[: self.covariances.ndim]:
            shapes = f"{(n,)}, {(n, d)} or {(n, d, d)}"
            raise InputError(
                f"{name} has shape {self.covariances.shape}, but these means need {shapes}"
            )
        if tied:
            is_same = self.covariances == self.covariances[0]
            check_entries(name, self.covariances, is_same, "the same in every state")
        self.is_full = self.covariances.ndim == 3 and d > 1
        if self.is_full:
            self.factors = _cholesky(name, self.covariances)
            self.whitening = np.ascontiguousarray(np.linalg.inv(self.factors))
            self.half_log_dets = np.log(self.factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
        else:
            check_entries(name, self.covariances, self.covariances > 0, "above zero")
            self.factors = np.sqrt(self.covariances.reshape(n, -1), out=np.empty((n, d)))
            self.whitening = np.reciprocal(self.factors)
            self.half_log_dets = np.add.reduce(np.log(self.factors), 1)

    @cached_property
    def _conditional(self) -> ConditionalGaussians:
        return ConditionalGaussians(self.locations, self.whitening)

    @property
    def marginal_scales(self) -> Floats:
        """The square roots of the covariances' diagonals, (N, D)."""
        return np.sqrt((self.factors**2).sum(axis=2)) if self.is_full else self.factors

    def gaussian_log_normalisers(self) -> Floats:
        """Return `-log det(2 pi covariance) / 2` for each state, (N,)."""
        return np.asarray(-self.n_features * LOG_ROOT_TAU - self.half_log_dets)

    def precisions(self) -> Floats:
        """Return the inverse covariances, (N, D, D)."""
        if self.is_full:
            return np.asarray(self.whitening.transpose(0, 2, 1) @ self.whitening)
        return np.asarray(self.whitening[..., None] ** 2 * np.eye(self.n_features))

    def number_covariances(self) -> Ints:
        """Number the covariances' entries as `Part.variables` does, once for equal entries."""
        numbers = np.arange(self.covariances.size).reshape(self.covariances.shape)
        numbers = np.minimum(numbers, numbers.swapaxes(1, 2)) if self.is_full else numbers
        return np.broadcast_to(numbers[0], numbers.shape) if self.tied else numbers

    def standardise(self, x: Floats) -> Floats:
        """Return the z-scores (T, N, D) of observations that are (T,) or (T, D)."""
        return np.asarray((x.reshape(len(x), 1, -1) - self.locations) / self.marginal_scales)

    def recentre(self, moments: Moments, earlier: "LocationScale") -> Moments:
        """Convert moments about the means of `earlier` to moments about these means."""
        (totals, first, _), shift = moments, self.locations - earlier.locations
        return totals, first - totals[:, None] * shift, _shift_scatter(moments, shift)

    def scaled_distances(self, x: Floats, factor: float, offsets: Floats) -> Floats:
        """Return `offsets + factor * squared Mahalanobis distance`, (N, T), for `x` without NaN."""
        out = np.empty((self.n_states, x.shape[1]))
        given = (x, self.locations, self.whitening, factor, offsets, out)
        densities.compute_distances(*given, densities.allocate_scratch(len(x)))
        return out

    def mahalanobis(self, x: Floats) -> tuple[Floats, Floats, Ints]:
        """Measure each step in the marginal distribution of its observed features.

        Returns:
            Squared Mahalanobis distances (N, T), half log determinants (N, T), and the numbers of
            observed features (T,). If none is missing, the last two have 1 in place of T.
        """
        n = self.n_states
        if not has_missing_features(x):
            return (
                self.scaled_distances(x, 1.0, np.zeros(n)),
                self.half_log_dets[:, None],
                np.array([len(x)]),
            )
        if self.is_full:
            squares, changes, sizes = self._conditional.measure(x)
            return squares, changes + self.half_log_dets[:, None], sizes
        observed = ~np.isnan(x)
        squares, half_log_dets = np.empty((2, n, x.shape[1]))
        for state in range(n):
            location, factors = self.locations[state], self.factors[state]
            with np.errstate(over="ignore"):  # An infinite distance is the right answer.
                squares[state] = np.nansum(((x.T - location) / factors) ** 2, axis=1)
            half_log_dets[state] = (observed * np.log(factors)[:, None]).sum(axis=0)
        return squares, half_log_dets, observed.sum(axis=0)

    def moments(self, x: Floats, scaled_weights: Floats, weights: Floats) -> Moments:
        """Return the moments about the means, weighted by `scaled_weights`.

        A missing feature is imputed by its conditional mean given the others, and adds its
        conditional covariance, weighted by `weights`. For Gaussians the two weights are equal.
        """
        n, d = self.n_states, self.n_features
        counts, first = np.zeros(n), np.zeros((n, d))
        second = np.zeros((n, d, d if self.is_full else 1))
        if not has_missing_features(x):
            densities.add_moments(x, scaled_weights, self.locations, counts, first, second)
            return counts, first, second
        if self.is_full:
            return self._conditional.moments(x, scaled_weights, weights)
        observed = ~np.isnan(x)
        for state in range(n):
            imputed = np.where(observed, x - self.locations[state, :, None], 0.0)
            unexplained = (~observed * weights[state]).sum(axis=1) * self.factors[state] ** 2
            weighted = imputed * scaled_weights[state]
            first[state] = weighted.sum(axis=1)
            second[state, :, 0] = (weighted * imputed).sum(axis=1) + unexplained
        return scaled_weights.sum(axis=1), first, second

    def reestimate(self, moments: Moments, counts: Floats, rules: Rules) -> tuple[Floats, Floats]:
        """Return the M-step's means and covariances. `counts` (N,) are the states' occupancies."""
        totals, first, second = moments
        if not fast_max(second) < math.inf:
            raise InputError("x is too large for its squares to fit in a float; rescale it")
        locations = self._reestimate_locations(totals, first, rules["means"])
        scatter = _shift_scatter(moments, locations - self.locations)
        rule, floor = rules[self.name], rules.smallest_variance[: self.n_features]
        if self.tied:
            rule = _tie_across_states(rule, self.covariances)
        if self.is_full:
            rule.check_whole_states(self.n_states)
            estimates = rule.ratio(scatter, counts[:, None, None], self.covariances)
            covariances = floor_covariances(estimates, floor)
        else:
            scatter = scatter[:, :, 0]
            if self.covariances.size < scatter.size:
                scatter, floor = scatter.mean(axis=1, keepdims=True), floor.max(keepdims=True)
            old = self.covariances.reshape(scatter.shape)
            covariances = np.maximum(rule.ratio(scatter, counts[:, None], old), floor)
        covariances = covariances.reshape(self.covariances.shape)
        covariances = rule.restore_frozen(covariances, self.covariances)
        return locations.reshape(self.means.shape), covariances

    def _reestimate_locations(self, totals: Floats, first: Floats, rule: Constraint) -> Floats:
        """Return the new means. Tied ones are averaged with their precisions as weights."""
        targets = self.locations + first / np.maximum(totals, MIN_COUNT)[:, None]
        if not self.is_full:
            weights = totals[:, None]
            if rule.groups is not None:
                weights = weights * (self.factors.min(axis=0) / self.factors) ** 2
            return rule.average(targets, weights, self.locations)
        rule.check_whole_states(self.n_states)
        locations = replace(rule, groups=None).average(targets, totals[:, None], self.locations)
        if rule.groups is not None:
            groups = rule.groups[:: self.n_features]
            precisions = totals[:, None, None] * self.precisions()
            for group in np.unique(groups[(groups >= 0) & (totals > MIN_COUNT)]):
                members = groups == group
                weighted = np.einsum("nij,nj->i", precisions[members], targets[members])
                locations[members] = np.linalg.solve(precisions[members].sum(axis=0), weighted)
        return locations

    def sample(
        self, states: Array, multipliers: Floats | float, rng: np.random.Generator
    ) -> Floats:
        """Draw `mean + multiplier * Gaussian noise` for each of `states`."""
        noise = rng.standard_normal((len(states), self.n_features))
        noise *= np.reshape(multipliers, (-1, 1))
        if self.is_full:
            for state, factor in enumerate(self.factors):
                noise[states == state] = noise[states == state] @ factor.T
        else:
            noise *= self.factors[states]
        return np.asarray(noise + self.locations[states]).reshape(-1, *self.means.shape[1:])


def _shift_scatter(moments: Moments, shift: Floats) -> Floats:
    """Return the second moments about `means + shift`, from the moments about the means."""
    totals, first, second = moments
    both = first + first - totals[:, None] * shift  # The first moments about both points, added.
    if second.shape[2] == 1:
        return np.asarray(second - (shift * both)[..., None])
    cross = shift[:, :, None] * both[:, None, :] / 2
    return mirror_lower(second - cross - cross.transpose(0, 2, 1))


def _cholesky(name: str, matrices: Floats) -> Floats:
    sizes = np.sqrt(np.abs(matrices.diagonal(axis1=1, axis2=2)))
    asymmetry = np.abs(matrices - matrices.transpose(0, 2, 1))
    is_symmetric = asymmetry <= 1e-6 * sizes[:, :, None] * sizes[:, None, :]
    check_entries(name, matrices, is_symmetric, "equal to its mirror entry")
    try:
        return np.asarray(np.linalg.cholesky(matrices), np.float64)
    except np.linalg.LinAlgError:
        least = np.linalg.eigvalsh(matrices / (sizes[:, :, None] * sizes[:, None, :] + 1e-300))[
            :, 0
        ]
        raise InputError(f"{name}[{least.argmin()}] must be positive definite") from None


def floor_covariances(matrices: Floats, floor: Floats) -> Floats:
    """Raise the variance of matrices (N, D, D) to `floor` (D,) in every direction below it."""
    units = np.sqrt(np.maximum(floor, _MIN_EIGENVALUE * matrices.diagonal(axis1=1, axis2=2)))
    scale = units[:, :, None] * units[:, None, :]
    variances, eigenvectors = np.linalg.eigh(matrices / scale)
    correction = eigenvectors * np.sqrt((1 - variances).clip(min=0))[:, None, :]
    return np.asarray(matrices + correction @ correction.transpose(0, 2, 1) * scale)


def _tie_across_states(rule: Constraint, covariances: Floats) -> Constraint:
    n_states = len(covariances)
    frozen = (
        None if rule.frozen is None else np.tile(rule.frozen.reshape(n_states, -1).any(0), n_states)
    )
    return replace(rule, frozen=frozen, groups=np.tile(np.arange(covariances[0].size), n_states))
