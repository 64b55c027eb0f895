"""Distances and moments under full covariances, for steps that lack some features."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hmmcore.arrays import Floats, Ints, Pointers, make_read_only
from hmmcore.kernels import densities, missing
from hmmcore.kernels.simd import LANES

_BLOCK_VALUES = 1 << 16  # So that a block of steps stays in the cache from state to state.
_NO_WEIGHTS = make_read_only(np.zeros(0))


class _Block(NamedTuple):
    """Some steps, with their missing features listed, as `missing.impute` takes them."""

    columns: Floats
    rows: Floats
    features: Pointers
    groups: Ints


def _split(x: Floats) -> Iterator[tuple[slice, _Block]]:
    d = len(x)
    size = (max(_BLOCK_VALUES // d, 1024) // LANES | 1) * LANES  # Odd, so rows share no cache set.
    for begin in range(0, x.shape[1], size):
        steps = slice(begin, begin + size)
        columns, rows = x[:, steps].copy(), x[:, steps].T.copy()
        features = np.empty((len(rows), d + 1), np.int32)
        groups = np.empty((len(rows) // LANES + d, LANES), np.int64)
        count = missing.group_steps(rows, features, np.zeros(d + 1, np.int64), groups)
        yield steps, _Block(columns, rows, features, groups[:count])


class ConditionalGaussians:
    """Each state's Gaussian, conditioned on the features that a step has.

    A step's missing features are replaced by their conditional means. Its Mahalanobis distance is
    then that of its observed features, so the kernels for complete steps apply.

    Args:
        means: (N, D).
        whitening: (N, D, D), the inverses of the covariances' lower Cholesky factors.
    """

    def __init__(self, means: Floats, whitening: Floats) -> None:
        # The work is in units of each feature's standard deviation given all the others.
        self.means, self.scales = means, np.hypot.reduce(whitening, axis=1)
        self.log_scales, self.whitening = np.log(self.scales), whitening / self.scales[:, None]
        self.precisions = self.whitening.transpose(0, 2, 1) @ self.whitening
        self._origin = make_read_only(np.zeros_like(means[:1]))

    def measure(self, x: Floats) -> tuple[Floats, Floats, Ints]:
        """Measure `x` (D, T) in the marginal distributions of each step's observed features.

        Returns:
            Squared Mahalanobis distances (N, T), what the half log determinants differ by from
            those of all features (N, T), and the numbers of observed features (T,).
        """
        squares, half_log_dets = np.empty((2, len(self.means), x.shape[1]))
        sizes, scratch = np.empty(x.shape[1], np.int64), densities.allocate_scratch(len(x))
        for steps, block in _split(x):
            sizes[steps] = len(x) - block.features[:, -1]
            for state, whitening in enumerate(self.whitening[:, None]):
                deviations, half_log_dets[state, steps], _ = self._impute(block, state, _NO_WEIGHTS)
                out = squares[state, steps].reshape(1, -1)
                densities.compute_distances(
                    deviations, self._origin, whitening, 1.0, np.zeros(1), out, scratch
                )
        return squares, half_log_dets, sizes

    def moments(
        self, x: Floats, scaled_weights: Floats, weights: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Return the expected moments of `x` (D, T), as `LocationScale.moments` does."""
        n, d = self.means.shape
        counts, first, second = np.zeros(n), np.zeros((n, d)), np.zeros((n, d, d))
        for steps, block in _split(x):
            for state in range(n):
                deviations, _, covariance = self._impute(block, state, weights[state, steps])
                own, scaled = slice(state, state + 1), scaled_weights[state, steps].reshape(1, -1)
                densities.add_moments(
                    deviations, scaled, self._origin, counts[own], first[own], second[own]
                )
                second[state] += covariance
        with np.errstate(over="ignore"):  # The M-step says that the data is too large.
            return (
                counts,
                first / self.scales,
                second / self.scales[:, None] / self.scales[..., None],
            )

    def _impute(self, block: _Block, state: int, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the deviations, half log determinants and covariance of `missing.impute`."""
        d, steps = block.columns.shape
        deviations, half_log_dets = np.empty((d, steps)), np.zeros(steps)
        covariance, is_unsafe = np.zeros((d, d)), np.zeros(steps, bool)
        own = self.means[state], self.scales[state], self.log_scales[state], self.precisions[state]
        out = deviations, half_log_dets, covariance, is_unsafe
        missing.impute((*block,), own, weights, out, np.empty((4, d * d * LANES)))

        # Where features that are almost collinear are missing together, P_mm = W_m' W_m has lost
        # its digits. The QR factors of the whitening's columns W_m have not.
        unsafe, whitening = np.flatnonzero(is_unsafe), self.whitening[state]
        counts = block.features[unsafe, -1]
        for count in set(counts.tolist()):
            chosen = unsafe[counts == count]
            features = block.features[chosen, :count]
            q, r = np.linalg.qr(whitening.T[features].transpose(0, 2, 1))
            deviations[features, chosen[:, None]] = 0.0
            inverse, whitened = np.linalg.inv(r), whitening @ deviations[:, chosen]
            imputed = -inverse @ (q.transpose(0, 2, 1) @ whitened.T[..., None])
            deviations[features, chosen[:, None]] = imputed[..., 0]
            logs = np.log(np.abs(r.diagonal(axis1=1, axis2=2))) + self.log_scales[state, features]
            half_log_dets[chosen] = logs.sum(axis=1)
            if len(weights):
                terms = weights[chosen, None, None] * inverse @ inverse.transpose(0, 2, 1)
                np.add.at(covariance, (features[:, :, None], features[:, None]), np.tril(terms))
        return make_read_only(deviations), half_log_dets, covariance
