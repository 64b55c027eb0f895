"""Skewed Student-t emissions, for one feature with heavy tails of unequal size."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Immutable
from hmmcore.constraints import Rules
from hmmcore.emissions.base import Emissions, Statistics
from hmmcore.emissions.continuous.gaussian import Gaussian
from hmmcore.emissions.continuous.student_t import DOF_RANGE, reestimate_dof
from hmmcore.validation import check_entries, check_finite_array, check_per_state

_MAX_FITTED_SKEW = 0.95


class SkewedStudentT(Immutable, Emissions):
    """Two-piece Student-t emissions for one feature, with a scale on each side of the mode.

        p(x | j) = t((x - m) / (s * (1 + k * sign(x - m)))) / s

    where `t` is the standard Student-t density with `dof[j]` degrees of freedom, `m = modes[j]`,
    `s = scales[j]` and `k = skews[j]`. A fraction `(1 - k) / 2` lies below the mode. Each argument
    is kept as a read-only attribute of shape (N,).

    Args:
        modes: (N,).
        scales: One number above zero, or (N,).
        dof: One number above zero, or (N,). Fitting keeps them from 0.5 to 1000.
        skews: One number between -1 and 1, or (N,). Below zero, the left tail is the longer.
            Fitting keeps them within 0.95 of zero.
    """

    modes: Floats
    scales: Floats
    dof: Floats
    skews: Floats

    _ceilings = (("dof", DOF_RANGE[1]),)

    def __init__(
        self, modes: ArrayLike, scales: ArrayLike, dof: ArrayLike, skews: ArrayLike = 0.0
    ) -> None:
        self.modes = check_finite_array("modes", modes, (1,))
        self.n_states = n = len(self.modes)
        self.scales, self.dof = check_per_state("scales", scales, n), check_per_state("dof", dof, n)
        self.skews = check_per_state("skews", skews, n)
        check_entries("scales", self.scales, self.scales > 0, "above zero")
        check_entries("dof", self.dof, self.dof > 0, "above zero")
        check_entries("skews", self.skews, np.abs(self.skews) < 1, "between -1 and 1")

    @classmethod
    def blank(cls, values: Array, n_states: int) -> Self:
        return cls(np.zeros(n_states), 1.0, 8.0)

    def initialise(
        self, x: Floats, weights: Floats, rules: Rules, rng: np.random.Generator
    ) -> Self:
        # Student-t weights depend on the scale, which is not known yet; Gaussian ones do not.
        rough = Gaussian.blank(x, self.n_states).initialise(x, weights, rules, rng)
        return type(self)(rough.means.ravel(), rough.covariances.ravel() ** 0.5, self.dof)

    def log_density(self, x: Floats) -> Floats:
        z, _ = self._standardise(x)
        peaks = np.log(self._peaks / self.scales)
        return np.asarray(peaks - (self.dof + 1) / 2 * np.log1p(z * z / self.dof))

    def cumulative(self, x: Floats) -> Floats:
        from scipy.special import stdtr

        z, stretches = self._standardise(x)
        tails = stretches * stdtr(self.dof, -np.abs(z))
        return np.asarray(np.where(np.signbit(z), tails, 1 - tails)[..., None])

    def quantiles(self, levels: ArrayLike) -> Floats:
        """Return each state's quantiles (L, N) at the probabilities `levels` (L,)."""
        from scipy.special import stdtrit

        p = np.asarray(levels, float)[:, None]
        sides = np.where(p < (1 - self.skews) / 2, -1, 1)
        stretches = 1 + sides * self.skews
        z = -sides * stdtrit(self.dof, np.where(sides < 0, p, 1 - p) / stretches)
        return np.asarray(self.modes + self.scales * stretches * z)

    def expected_value(self) -> Floats | None:
        if (self.dof <= 1).any():
            return None
        return self.modes + 4 * self.skews * self.scales * self._peaks * self.dof / (self.dof - 1)

    def sample(self, states: Array, rng: np.random.Generator) -> Array:
        dof, skews = self.dof[states], self.skews[states]
        sizes = np.abs(rng.normal(size=len(states))) * np.sqrt(
            dof / np.maximum(rng.chisquare(dof), 1e-300)  # A tiny dof draws exact zeros.
        )
        sides = np.where(rng.random(len(states)) < (1 - skews) / 2, -1, 1)
        return np.asarray(self.modes[states] + self.scales[states] * (sides + skews) * sizes)

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """Return moments about the mode, weighted by the expected latent precision `u`.

        They are sums (N,) of 1, `u` and `u - log(u) - 1`, and on each side of the mode (2, N) of
        `u` times the deviation and its square.
        """
        z, _ = self._standardise(x)
        precisions = np.maximum((self.dof + 1) / (self.dof + z * z), 1e-300)
        deviations, scaled = x.reshape(-1, 1) - self.modes, weights * precisions
        sides = np.stack([deviations.clip(max=0), deviations.clip(min=0)])
        return (
            weights.sum(axis=0),
            scaled.sum(axis=0),
            (weights * (precisions - np.log(precisions) - 1)).sum(axis=0),
            (scaled * sides).sum(axis=1),
            (scaled * sides**2).sum(axis=1),
        )

    def updated(self, statistics: Statistics, rules: Rules) -> Self:
        """Maximise over the skew and the scale, and then a quadratic bound over the mode."""
        is_seen = statistics[1] > 1e-200
        counts, precisions, excess, first, second = (np.where(is_seen, s, 1) for s in statistics)
        left, right = np.cbrt(second) + 1e-100
        skews = ((right - left) / (right + left)).clip(-_MAX_FITTED_SKEW, _MAX_FITTED_SKEW)
        curvatures = np.stack([1 - skews, 1 + skews]) ** -2.0
        squares = np.maximum((second * curvatures).sum(axis=0) / counts, rules.smallest_variance)
        steps = (first * curvatures).sum(axis=0) / (precisions * curvatures.max(axis=0))
        dof = reestimate_dof(excess / counts, np.ones((1, self.n_states)))
        new = (self.modes + steps, np.sqrt(squares.clip(min=1e-300)), dof, skews)
        return type(self)(*np.where(is_seen, new, [*self.parameters().values()]))

    def carried(self, statistics: Statistics, earlier: Self) -> Statistics:
        """Move the moments to the new modes, as if no observation changed sides."""
        counts, precisions, excess, first, second = statistics
        masses = precisions * np.stack([1 - earlier.skews, 1 + earlier.skews]) / 2
        shifts = self.modes - earlier.modes
        moved = (second - 2 * shifts * first + shifts**2 * masses).clip(min=0)
        return counts, precisions, excess, first - shifts * masses, moved

    @cached_property
    def _peaks(self) -> Floats:
        """The standard Student-t density at zero, (N,)."""
        from scipy.special import betaln

        return np.asarray(np.exp(-betaln(self.dof / 2, 0.5)) / np.sqrt(self.dof))

    def _standardise(self, x: Floats) -> tuple[Floats, Floats]:
        """The standard Student-t values (T, N), and the factors of their sides' scales."""
        deviations = x.reshape(-1, 1) - self.modes
        stretches = 1 + np.copysign(1, deviations) * self.skews
        return deviations / (self.scales * stretches), stretches
