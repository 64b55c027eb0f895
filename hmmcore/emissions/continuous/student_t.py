"""Student-t emissions, for observations with heavy tails, and their prior."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable, Ints, make_read_only
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Belief, Emissions, Statistics, collect_statistics
from hmmcore.emissions.conjugate import run_metropolis
from hmmcore.emissions.continuous.gaussian import Gaussian, GaussianPrior
from hmmcore.emissions.continuous.location_scale import LocationScale, guess_location_scale
from hmmcore.emissions.observations import as_numbers, to_feature_rows, to_state_rows
from hmmcore.validation import check_entries, check_per_state

DOF_RANGE = (0.5, 1000.0)


class StudentT(Immutable, Emissions):
    """Student-t emissions, with one feature or several, for observations with heavy tails.

        p(x | j) = c * (1 + (x - m)' inv(S) (x - m) / v) ** (-(v + D) / 2)
        c = gamma((v + D) / 2) / gamma(v / 2) / sqrt(det(v pi S))

    where `m = means[j]`, `S = squared_scales[j]` and `v = dof[j]`. The covariance is
    `S * v / (v - 2)`. Missing features are marginalised out. Each argument is kept as a read-only
    attribute.

    Args:
        means: (N,) for one feature, or (N, D).
        squared_scales: The scale matrices, shaped as a `Gaussian`'s covariances: (N,), (N, D) or
            (N, D, D).
        dof: The degrees of freedom: one number, or (N,). The attribute is always (N,). Fitting
            keeps them from 0.5 to 1000.
        tied: Whether all states have the same scale matrix, which fitting then preserves.
    """

    means: Floats
    squared_scales: Floats
    dof: Floats
    tied: bool

    constrainable = ("means", "squared_scales", "dof")
    _ceilings = (("dof", DOF_RANGE[1]),)

    def __init__(
        self, means: ArrayLike, squared_scales: ArrayLike, dof: ArrayLike, tied: bool = False
    ) -> None:
        self.tied = bool(tied)
        self._location_scale = checked = LocationScale(
            means, squared_scales, "squared_scales", self.tied
        )
        self.means, self.squared_scales = checked.means, checked.covariances
        self.n_states, self.n_features = checked.n_states, checked.n_features
        self.dof = check_per_state("dof", dof, self.n_states)
        check_entries("dof", self.dof, self.dof > 0, "above zero")

    @classmethod
    def blank(cls, values: Array, n_states: int, covariance: str = "full") -> Self:
        """Return a placeholder for `fit` to initialise.

        Args:
            values: The observations, (T,) or (T, D).
            n_states: The number of states.
            covariance: "full", "diagonal", "spherical", or "tied" for one full matrix in all.
        """
        guess = guess_location_scale(as_numbers(values), n_states, covariance)
        return cls(*guess, dof=8.0, tied=covariance == "tied")

    def initialise(
        self, x: Floats, weights: Floats, rules: Rules, rng: np.random.Generator
    ) -> Self:
        # Student-t weights depend on the scale, which is not known yet; Gaussian ones do not.
        gaussian = self._to_gaussian().initialise(x, weights, rules, rng)
        return type(self)(gaussian.means, gaussian.covariances, self.dof, self.tied)

    def _to_gaussian(self) -> Gaussian:
        """Return the Gaussians whose covariances are the scale matrices."""
        return Gaussian(self.means, self.squared_scales, self.tied)

    def log_density(self, x: Floats) -> Floats:
        from scipy.special import betaln, gammaln

        scores, half_log_dets, dimensions = self._location_scale.mahalanobis(
            to_feature_rows(x, self.n_features)
        )
        dof, halves = self.dof[:, None], np.arange(1, self.n_features + 1) / 2
        # The beta function keeps its digits for a huge dof, where two log gammas would cancel.
        log_normalisers = gammaln(halves) - betaln(dof / 2, halves) - halves * np.log(np.pi * dof)
        scores /= dof
        np.log1p(scores, out=scores)
        scores *= -(dof + dimensions) / 2
        scores += log_normalisers[:, dimensions - 1] - half_log_dets
        return scores.T

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        dof = self.dof[states]
        draws = np.maximum(rng.chisquare(dof), 1e-300)  # A tiny dof draws exact zeros.
        return self._location_scale.sample(states, np.sqrt(dof / draws), rng)

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """Return Gaussian moments, with each step weighted by its expected latent precision `u`.

        `u = (dof + D) / (dof + squared distance)`. The degrees of freedom need two more sums: the
        occupancies by number of observed features (N, D), and `u - log(u) - 1` (N,).
        """
        columns = to_feature_rows(x, self.n_features)
        rows = to_state_rows(weights, self.n_states, len(x))
        squares, _, dimensions = self._location_scale.mahalanobis(columns)
        dof = self.dof[:, None]
        precisions = np.maximum((dof + dimensions) / (dof + squares), 1e-300)
        excess = np.einsum("ns,ns->n", rows, precisions - np.log(precisions) - 1)
        counts_by_size = np.zeros((self.n_states, self.n_features))
        for count in np.unique(dimensions):
            counts_by_size[:, count - 1] = (rows * (dimensions == count)).sum(axis=1)
        return (
            *self._location_scale.moments(columns, make_read_only(rows * precisions), rows),
            counts_by_size,
            excess,
        )

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        scaled_counts, first, second, counts_by_size, excess = statistics
        counts, unset = counts_by_size.sum(axis=1), np.full(self.n_states, np.nan)
        means, squared_scales = self._location_scale.reestimate(
            (scaled_counts, first, second), counts, rules
        )
        mean_excess, *fractions = (
            rules["dof"].ratio(sums, counts, unset) for sums in (excess, *counts_by_size.T)
        )
        dof = np.where(
            np.isnan(mean_excess), self.dof, reestimate_dof(mean_excess, np.array(fractions))
        )
        return type(self)(means, squared_scales, dof, self.tied)

    def belief(self, x: Floats, strength: float) -> Belief:
        return StudentTPrior.from_family(self, x, strength)

    def expected_value(self) -> Floats | None:
        return self.means if (self.dof > 1).all() else None

    def cumulative(self, x: Floats) -> Floats:
        from scipy.special import stdtr

        return np.asarray(stdtr(self.dof[:, None], self._location_scale.standardise(x)))

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        scaled_counts, first, second, *rest = statistics
        return *self._location_scale.recentre(
            (scaled_counts, first, second), earlier._location_scale
        ), *rest

    def variables(self, name: str, values: Floats) -> Ints:
        is_scale = name == "squared_scales"
        return (
            self._location_scale.number_covariances()
            if is_scale
            else super().variables(name, values)
        )


def reestimate_dof(excess: Floats, fractions: Floats) -> Floats:
    """Maximise a lower bound on the likelihood that is far tighter than the usual EM one.

    Replacing the log of `(dof + distance) / (dof + d)` by its tangent gives the equation
    `phi((dof + d) / 2) - phi(dof / 2) = excess`, with `phi = digamma - log`, averaged with
    `fractions` over the number of observed features `d`. Newton's method solves it in logs.
    """
    from scipy.special import digamma, zeta

    half, excess = np.full(len(excess), 4.0), np.maximum(excess, 1e-12)
    halves = np.arange(1, len(fractions) + 1)[:, None] / 2
    for _ in range(6):
        value = (
            fractions * (digamma(half + halves) - digamma(half) - np.log1p(halves / half))
        ).sum(0)
        slope = zeta(2, half + halves) - zeta(2, half) + halves / (half * (half + halves))
        half = half * (excess / value) ** (value / (half * (fractions * slope).sum(axis=0)))
        half = half.clip(DOF_RANGE[0] / 2, DOF_RANGE[1] / 2)
    return np.asarray(2 * half)


class StudentTPrior(Belief):
    """A normal-inverse-Wishart prior on the means and scales, by the Gaussian scale mixture.

    Variational Bayes holds `dof` fixed. Gibbs sampling draws it, with a prior flat in its log.
    """

    def __init__(self, gaussian: GaussianPrior, dof: Floats) -> None:
        self.gaussian, self.dof = gaussian, dof

    @classmethod
    def from_family(cls, family: StudentT, x: Floats, strength: float) -> Self:
        return cls(GaussianPrior.from_family(family._to_gaussian(), x, strength), family.dof)

    def _make_family(self, gaussian: Gaussian) -> StudentT:
        return StudentT(gaussian.means, gaussian.covariances, self.dof, gaussian.tied)

    @property
    def _inflation(self) -> Floats:
        """The factor (N,) by which the uncertainty of the means widens the scale matrices."""
        return 1 + self.gaussian.distance_excess / self.dof

    def given(self, statistics: Statistics, family: StudentT) -> Self:
        counts = statistics[3].sum(axis=1)
        return type(self)(self.gaussian.given(statistics[:3], family, counts), self.dof)

    def update_variational(self, statistics: Statistics, family: StudentT, latest: Self) -> Self:
        moments = ((sums.T / latest._inflation).T for sums in statistics[:3])
        return self.given((*moments, *statistics[3:]), family)

    def draw(self, rng: np.random.Generator) -> StudentT:
        return self._make_family(self.gaussian.draw(rng))

    def mean(self) -> StudentT:
        return self._make_family(self.gaussian.mean())

    def expected(self) -> tuple[StudentT, Floats]:
        gaussian, inflation = self.gaussian.expected()[0], self._inflation
        family = StudentT(gaussian.means, (gaussian.covariances.T * inflation).T, self.dof)
        return family, self.gaussian.joint.log_det_correction() - self.dof / 2 * np.log(inflation)

    def divergence(self, prior: Self) -> float:
        return self.gaussian.divergence(prior.gaussian)

    def resample(
        self, family: StudentT, x: Floats, states: Array, rng: np.random.Generator
    ) -> StudentT:
        """Draw the degrees of freedom, then each step's latent precision, then the rest."""
        gaussian, d = family._to_gaussian(), family.n_features
        squares, dof = np.empty(len(x)), family.dof.copy()
        for state in range(family.n_states):
            own, steps = gaussian.select_states(np.array([state])), states == state
            squares[steps] = 2 * (own.log_density(own.means) - own.log_density(x[steps]))[:, 0]
            dof[state] = _sample_dof(dof[state], squares[steps].clip(min=0), d, rng)
        precisions = rng.chisquare(dof[states] + d) / (dof[states] + squares)
        counts = np.bincount(states, minlength=family.n_states).astype(np.float64)
        statistics = collect_statistics(gaussian, x, states, precisions)
        return type(self)(self.gaussian.given(statistics, gaussian, counts), dof).draw(rng)


def _sample_dof(dof: float, squares: Floats, d: int, rng: np.random.Generator) -> float:
    """Take Metropolis steps from `dof`, given squared Mahalanobis distances in `d` dimensions."""
    from scipy.special import betaln

    def log_density(value: float) -> float:
        if not DOF_RANGE[0] <= value <= DOF_RANGE[1]:
            return -math.inf
        constant = -betaln(value / 2, d / 2) - d / 2 * math.log(value)
        return float(len(squares) * constant - (value + d) / 2 * np.log1p(squares / value).sum())

    return run_metropolis(log_density, dof, rng)
