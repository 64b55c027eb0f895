"""What priors share: the Dirichlet and normal-inverse-Wishart distributions, and Metropolis steps.

Scipy is imported where it is used, to keep `import hmmcore` fast.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np

from hmmcore.arrays import Floats, Ints

_MIN_LOG_DRAW = -200.0  # A draw of exactly zero could make the data impossible.


class Dirichlet:
    """Independent Dirichlet distributions, one for each row of a table of probabilities.

    Args:
        concentrations: Of any shape. Zero marks an entry whose probability is always zero.
        rows: The row that each entry belongs to, in the same shape and in ascending order.
    """

    def __init__(self, concentrations: Floats, rows: Ints) -> None:
        self.concentrations, self.rows = concentrations, rows

    @classmethod
    def from_rows(cls, concentrations: Floats) -> Self:
        """Make a distribution along the last axis of a dense array."""
        shape = concentrations.shape
        return cls(concentrations, np.arange(concentrations.size).reshape(shape) // shape[-1])

    def given(self, counts: Floats) -> Self:
        """Return the posterior after these counts."""
        return type(self)(self.concentrations + counts * (self.concentrations > 0), self.rows)

    def _sum_rows(self, values: Floats) -> Floats:
        return np.bincount(self.rows.ravel(), values.ravel()).astype(np.float64)

    @cached_property
    def _sums(self) -> Floats:
        return self._sum_rows(self.concentrations)

    @cached_property
    def _log_normaliser(self) -> float:
        from scipy.special import gammaln

        used = self.concentrations[self.concentrations > 0]
        return float(gammaln(self._sums).sum() - gammaln(used).sum())

    def mean(self) -> Floats:
        return np.asarray(self.concentrations / self._sums[self.rows])

    @cached_property
    def expected_logs(self) -> Floats:
        """`E[log p]` for each entry."""
        from scipy.special import digamma

        return np.asarray(digamma(self.concentrations) - digamma(self._sums)[self.rows])

    def divergence(self, prior: Self) -> float:
        """Return `KL(self || prior)`, summed over the rows."""
        used = self.concentrations > 0
        gained = (self.concentrations - prior.concentrations)[used] @ self.expected_logs[used]
        return self._log_normaliser - prior._log_normaliser + float(gained)

    def draw(self, rng: np.random.Generator) -> Floats:
        """Draw probabilities. The gamma variates are in logs, since tiny shapes underflow."""
        used, shapes = self.concentrations > 0, self.concentrations.clip(min=1e-300)
        logs = np.log(rng.gamma(shapes + 1)) - rng.exponential(size=shapes.shape) / shapes
        firsts = self.rows.ravel().searchsorted(np.arange(len(self._sums)))
        logs -= np.maximum.reduceat(logs.ravel(), firsts)[self.rows]
        gammas = np.exp(logs.clip(min=_MIN_LOG_DRAW)) * used
        return np.asarray(gammas / self._sum_rows(gammas)[self.rows])


class NormalInverseWishart:
    """The conjugate prior of each state's mean and covariance.

        covariance ~ InverseWishart(scatter, dof)
        mean ~ Normal(means, covariance / kappa)

    The features form B independent blocks of size S: one block for a full covariance, or a block
    for each feature for a diagonal one. An axis of length one in `scatter` and `dof` is shared by
    all states, or by all blocks.

    Args:
        means: (N, B, S).
        kappa: The number of pseudo-observations behind each mean, (N,).
        scatter: The scale matrices, (N, B, S, S).
        dof: The degrees of freedom, (N, B).
    """

    def __init__(self, means: Floats, kappa: Floats, scatter: Floats, dof: Floats) -> None:
        self.means, self.kappa, self.scatter, self.dof = means, kappa, scatter, dof

    def given(
        self, origin: Floats, scaled_counts: Floats, first: Floats, second: Floats, counts: Floats
    ) -> Self:
        """Return the posterior, given weighted moments of the data.

        Args:
            origin: The points that the moments are taken about, (N, B, S).
            scaled_counts: The sums of the moments' weights, (N,).
            first: The weighted sums of `x - origin`, (N, B, S).
            second: The weighted sums of its outer product, (N, B, S, S).
            counts: The numbers of observations, (N,). For Gaussians, equal to `scaled_counts`.
        """
        kappa, offset = self.kappa + scaled_counts, self.means - origin
        first = first + self.kappa[:, None, None] * offset
        shift = first / kappa[:, None, None]
        scatter = second + _outer(offset * self.kappa[:, None, None], offset) - _outer(first, shift)
        shared = tuple(axis for axis in (0, 1) if self.dof.shape[axis] == 1)
        n_observed = (counts[:, None] * np.ones(offset.shape[1])).sum(shared, keepdims=True)
        scatter = (scatter + scatter.swapaxes(2, 3)).sum(shared, keepdims=True) / 2
        return type(self)(origin + shift, kappa, self.scatter + scatter, self.dof + n_observed)

    @property
    def _size(self) -> int:
        return int(self.means.shape[2])

    @cached_property
    def _half_dofs(self) -> Floats:
        return (self.dof[..., None] - np.arange(self._size)) / 2

    @cached_property
    def _log_determinants(self) -> Floats:
        if self._size == 1:  # As for every diagonal covariance; LAPACK has a high overhead.
            return np.log(self.scatter[..., 0, 0])
        return np.asarray(np.linalg.slogdet(self.scatter)[1])

    def mean_covariances(self) -> Floats:
        return self.scatter / (self.dof - self._size - 1)[..., None, None]

    def harmonic_covariances(self) -> Floats:
        """Return the inverses of the expected precision matrices."""
        return self.scatter / self.dof[..., None, None]

    def log_det_correction(self) -> Floats:
        """Return `(E[log det precision] - log det E[precision]) / 2` for each state, (N,)."""
        from scipy.special import digamma

        terms = (digamma(self._half_dofs) - np.log(self.dof / 2)[..., None]).sum(axis=2) / 2
        return np.asarray((terms * np.ones(self.means.shape[:2])).sum(axis=1))

    def divergence(self, prior: Self) -> float:
        """Return `KL(self || prior)`, summed over the states."""
        from scipy.special import digamma, gammaln

        size, logs = self._size, self._log_determinants - prior._log_determinants
        inverse = 1 / self.scatter if size == 1 else np.linalg.inv(self.scatter)
        trace = (inverse * prior.scatter).sum(axis=(2, 3))
        ours, theirs = self._half_dofs, prior._half_dofs
        shapes = gammaln(theirs) - gammaln(ours) + (ours - theirs) * digamma(ours)
        covariance_terms = (prior.dof * logs + self.dof * (trace - size)).sum() / 2 + shapes.sum()
        offset, ratio = self.means - prior.means, prior.kappa / self.kappa
        distances = (self.dof * (_outer(offset, offset) * inverse).sum(axis=(2, 3))).sum(axis=1)
        mean_terms = offset[0].size * (ratio - 1 - np.log(ratio)) + prior.kappa * distances
        return float(covariance_terms + mean_terms.sum() / 2)

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Draw means and covariances, by the Bartlett decomposition."""
        lower = np.tril(rng.standard_normal(self.scatter.shape), -1)
        lower += np.sqrt(rng.chisquare(2 * self._half_dofs))[..., None] * np.eye(self._size)
        factors = np.linalg.cholesky(self.scatter) @ np.linalg.inv(lower).swapaxes(2, 3)
        noise = factors @ rng.standard_normal((*self.means.shape, 1))
        draws = self.means + noise[..., 0] / np.sqrt(self.kappa)[:, None, None]
        return draws, factors @ factors.swapaxes(2, 3)


def normalise_logs(logs: Floats) -> tuple[Floats, Floats]:
    """Return the softmax of each row, and the log of the sum that it was divided by."""
    from scipy.special import logsumexp

    totals = logsumexp(logs, axis=1)
    return np.exp(logs - totals[:, None]), np.asarray(totals)


def _outer(a: Floats, b: Floats) -> Floats:
    return a[..., :, None] * b[..., None, :]


def run_metropolis(
    log_density: Callable[[float], float], value: float, rng: np.random.Generator
) -> float:
    """Take three random-walk Metropolis steps on the logarithm of a positive number.

    `log_density(value)` is the log of the target density of `log(value)`, up to a constant.
    """
    current = log_density(value)
    for step_size in 1.0, 0.3, 0.1:
        proposal = value * math.exp(step_size * rng.standard_normal())
        if (proposed := log_density(proposal)) > current - rng.exponential():
            value, current = proposal, proposed
    return value
