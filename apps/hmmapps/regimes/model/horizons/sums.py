"""The risk of the sum of an HMM's next returns, from its characteristic function.

With M(w)[i, j] = E[exp(-iwx); the next state is j | the state is i], the sum of H returns from each
state has the characteristic function M(w)^H 1. Nothing is simulated, and the work grows as log H.
"""

from collections.abc import Callable

import numpy as np

from hmmapps.regimes.model.risk import RISK_LEVELS, Risk, compute_moments, find_tails, make_grid
from hmmcore import SkewedStudentT
from hmmcore.arrays import Floats

_SPAN = 10  # In standard deviations of the widest state's sum.
_POINTS_PER_SCALE = 1.5  # Of the narrowest state.
_MIN_POINTS, _MAX_POINTS, _SUM_POINTS = 2**8, 2**16, 2**11
_NEGLIGIBLE = 1e-6


def compute_sum_risk(
    weights: Floats,
    states: SkewedStudentT,
    transitions: Callable[[Floats], Floats],
    horizon: int,
    drift_error: float = 0.0,
) -> Risk:
    """The risk of the sum of `horizon` returns.

    Args:
        weights: (T, K) For each row, the probabilities of the first return's state.
        states: The distribution of a return in each state.
        transitions: Gives the matrices (G, K, K), or one for all, that follow returns (G,).
        horizon: The number of returns.
        drift_error: The standard deviation of an unknown amount that is added to all the returns.
    """
    means, squares = compute_moments(states)
    spread, variance = horizon * drift_error, horizon * (squares - means**2).max()
    reach = _SPAN * np.sqrt(variance + spread**2) + horizon * np.abs(means).max()
    wanted = 2 * reach * _POINTS_PER_SCALE / (states.scales * (1 - np.abs(states.skews))).min()
    n = int(np.clip(2 ** np.ceil(np.log2(wanted)), _MIN_POINTS, _MAX_POINTS))
    x = np.fft.fftfreq(n) * 2 * reach
    logs = states.log_density(x)
    masses = np.exp(logs - logs.max(axis=0))
    joint = (masses / masses.sum(axis=0))[:, :, None] * transitions(x)
    sources, targets = joint.any(axis=0).nonzero()
    edges = np.fft.rfft(joint[:, sources, targets], axis=0)
    # A row's absolute sum bounds every product, and most frequencies have long died out.
    bounds = (np.abs(edges) @ np.eye(states.n_states)[sources]).max(axis=1)
    kept = np.flatnonzero(bounds > _NEGLIGIBLE ** (1 / horizon))[-1] + 1
    matrices = np.zeros((kept, *joint.shape[1:]), complex)
    matrices[:, sources, targets] = edges[:kept]
    transforms = np.linalg.matrix_power(matrices, horizon).sum(axis=2)
    transforms *= np.exp(-((np.arange(kept) * np.pi / reach * spread) ** 2) / 2)[:, None]
    n = max(_SUM_POINTS, 2 ** int(np.ceil(np.log2(8 * kept))))
    sums = np.fft.fftshift(np.fft.irfft(transforms.T, n), axes=1).clip(min=0)
    points = np.linspace(-reach, reach, n, endpoint=False)
    first, second = weights @ (sums @ points), weights @ (sums @ points**2)
    return Risk(np.sqrt(second - first**2), *_find_tabulated_tails(weights, points, sums))


def _find_tabulated_tails(weights: Floats, points: Floats, masses: Floats) -> tuple[Floats, Floats]:
    """As `find_tails`, for states with the `masses` (K, G) at evenly spaced `points` (G,)."""
    step = points[1] - points[0]
    cdf = masses.cumsum(axis=1) - masses / 2
    gaps = (cdf.cumsum(axis=1) - cdf / 2) * step
    grid = make_grid(np.column_stack([np.interp(RISK_LEVELS, own, points) for own in cdf]), step)
    cdf, gaps = (np.stack([np.interp(grid, points, own) for own in t], axis=2) for t in (cdf, gaps))
    return find_tails(weights, grid, cdf, gaps)
