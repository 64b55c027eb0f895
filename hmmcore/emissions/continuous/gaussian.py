"""Gaussian emissions, and their normal-inverse-Wishart prior."""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable, Ints, make_read_only, mirror_lower
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Belief, DiagonalGaussians, Emissions, Statistics
from hmmcore.emissions.conjugate import NormalInverseWishart
from hmmcore.emissions.continuous.location_scale import (
    LOG_ROOT_TAU,
    LocationScale,
    guess_location_scale,
    has_missing_features,
)
from hmmcore.emissions.observations import as_numbers, to_feature_rows, to_state_rows

_MEAN_KAPPA = 0.1  # So that the prior for a mean is about three times as wide as the data.


class Gaussian(Immutable, Emissions):
    """Gaussian (normal) emissions, with one feature or several.

        p(x | j) = exp(-(x - m)' inv(C) (x - m) / 2) / sqrt(det(2 pi C))

    where `m = means[j]` and `C = covariances[j]`. Missing features are marginalised out. Each
    argument is kept as a read-only attribute, in the shape given.

    Args:
        means: (N,) for one feature, or (N, D).
        covariances: Variances (N,), which are spherical if D > 1; diagonals (N, D); or full
            matrices (N, D, D).
        tied: Whether all states have the same covariance, which fitting then preserves.
    """

    means: Floats
    covariances: Floats
    tied: bool

    constrainable = ("means", "covariances")

    def __init__(self, means: ArrayLike, covariances: ArrayLike, tied: bool = False) -> None:
        self.tied = bool(tied)
        self._location_scale = checked = LocationScale(means, covariances, "covariances", self.tied)
        self.means, self.covariances = checked.means, checked.covariances
        self.n_states, self.n_features = checked.n_states, checked.n_features
        self._log_normalisers = make_read_only(checked.gaussian_log_normalisers())

    @classmethod
    def blank(cls, values: Array, n_states: int, covariance: str = "full") -> Self:
        """Return a placeholder for `fit` to initialise.

        Args:
            values: The observations, (T,) or (T, D).
            n_states: The number of states.
            covariance: "full", "diagonal", "spherical", or "tied" for one full matrix in all.
        """
        return cls(
            *guess_location_scale(as_numbers(values), n_states, covariance), covariance == "tied"
        )

    def log_density(self, x: Floats) -> Floats:
        columns = to_feature_rows(x, self.n_features)
        if not has_missing_features(columns):
            return self._location_scale.scaled_distances(columns, -0.5, self._log_normalisers).T
        squares, half_log_dets, dimensions = self._location_scale.mahalanobis(columns)
        return np.asarray(-squares / 2 - half_log_dets - dimensions * LOG_ROOT_TAU).T

    @cached_property
    def _diagonal_gaussians(self) -> DiagonalGaussians | None:
        checked = self._location_scale
        if checked.is_full or type(self).log_density is not Gaussian.log_density:
            return None
        return (
            checked.locations,
            make_read_only(checked.whitening * math.sqrt(0.5)),
            self._log_normalisers,
        )

    @property
    def _compiled_form(self) -> DiagonalGaussians | None:
        return self._diagonal_gaussians if type(self) is Gaussian else None

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        return self._location_scale.sample(states, 1.0, rng)

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """Return each state's occupancy, and its first and second moments about its mean."""
        rows = to_state_rows(weights, self.n_states, len(x))
        return self._location_scale.moments(to_feature_rows(x, self.n_features), rows, rows)

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        counts, first, second = statistics
        return type(self)(
            *self._location_scale.reestimate((counts, first, second), counts, rules), self.tied
        )

    def belief(self, x: Floats, strength: float) -> Belief:
        return GaussianPrior.from_family(self, x, strength)

    def expected_value(self) -> Floats:
        return self.means

    def cumulative(self, x: Floats) -> Floats:
        from scipy.special import ndtr

        return np.asarray(ndtr(self._location_scale.standardise(x)))

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        counts, first, second = statistics
        return self._location_scale.recentre((counts, first, second), earlier._location_scale)

    def variables(self, name: str, values: Floats) -> Ints:
        is_covariance = name == "covariances"
        return (
            self._location_scale.number_covariances()
            if is_covariance
            else super().variables(name, values)
        )


class GaussianPrior(Belief):
    """A normal-inverse-Wishart prior. `template` gives the shapes of the families it returns."""

    def __init__(self, template: Gaussian, joint: NormalInverseWishart) -> None:
        self.template, self.joint = template, joint

    @classmethod
    def from_family(cls, family: Gaussian, x: Floats, strength: float) -> Self:
        """Centre the covariances on the narrowest state's, which a wider prior would inflate."""
        n, d, covariances = family.n_states, family.n_features, family.covariances
        is_full = covariances.ndim == 3
        variances = covariances.diagonal(axis1=1, axis2=2) if is_full else covariances
        least = variances.reshape(n, -1).min(axis=0)
        blocks, size = (1, d) if is_full else (len(least), 1)
        states, x = 1 if family.tied else n, x.reshape(len(x), d)
        scatter = strength * least.reshape(blocks, size, 1) * np.eye(size)
        kappa = strength * _MEAN_KAPPA * np.min(least / np.maximum(x.var(axis=0), least))
        joint = NormalInverseWishart(
            means=np.tile(x.mean(axis=0).reshape(-1, size), (n, 1, 1)),
            kappa=np.full(n, kappa),
            scatter=np.tile(scatter, (states, 1, 1, 1)),
            dof=np.full((states, blocks), size + 1.0 + strength),
        )
        return cls(family, joint)

    def _make_family(self, means: Floats, covariances: Floats) -> Gaussian:
        template = self.template
        by_state = covariances.repeat(template.n_states // len(covariances), axis=0)
        by_state = by_state.reshape(template.covariances.shape)
        return Gaussian(means.reshape(template.means.shape), by_state, template.tied)

    def given(self, statistics: Statistics, family: Any, counts: Floats | None = None) -> Self:
        """Return the posterior. `counts` are the occupancies, if the moments were reweighted."""
        (scaled_counts, first, second), shape = statistics, self.joint.means.shape
        second = second.reshape(*shape, -1)
        if second.shape[3] > 1:
            second = mirror_lower(second)
        moments = (family.means.reshape(shape), scaled_counts, first.reshape(shape), second)
        joint = self.joint.given(*moments, scaled_counts if counts is None else counts)
        return type(self)(self.template, joint)

    def draw(self, rng: np.random.Generator) -> Gaussian:
        return self._make_family(*self.joint.draw(rng))

    def mean(self) -> Gaussian:
        return self._make_family(self.joint.means, self.joint.mean_covariances())

    @property
    def distance_excess(self) -> Floats:
        """`D / kappa`, (N,): the uncertainty of a mean adds this to expected squared distances."""
        return self.template.n_features / self.joint.kappa

    def expected(self) -> tuple[Gaussian, Floats]:
        family = self._make_family(self.joint.means, self.joint.harmonic_covariances())
        return family, self.joint.log_det_correction() - self.distance_excess / 2

    def divergence(self, prior: Self) -> float:
        return self.joint.divergence(prior.joint)
