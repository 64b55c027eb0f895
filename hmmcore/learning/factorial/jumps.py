"""Guesses from a signal's jumps. Where chains seldom move, a jump is one chain's move."""

import numpy as np

from hmmcore.arrays import Floats, Ints
from hmmcore.emissions.continuous.additive import Additive

_FAR = 3.0  # In deviations. A jump so far from any one move is several at once.
_MOST_JUMPS = 1000
_PASSES = 2
_SPREAD_OF_MEDIAN = 1.48  # A normal's deviation, over its median distance from the centre.


def states_by_jumps(signal: Floats, emissions: Additive) -> list[Floats]:
    """For each chain (steps, states): half where its last jump ended, half where its next began."""
    whitening = np.linalg.inv(np.linalg.cholesky(np.atleast_2d(emissions.covariance))).T
    moves, sizes = [(-1, 0, 0)], [np.zeros(emissions.n_features)]
    for chain, table in enumerate(emissions.contributions):
        for old, new in np.argwhere(1 - np.eye(len(table))):
            moves.append((chain, old, new))
            sizes.append(np.atleast_1d(table[new] - table[old]))
    jumps = np.nan_to_num(np.diff(signal, axis=0, prepend=signal[:1])) @ whitening
    taken = _explained(jumps, np.array(sizes) @ whitening, np.array(moves)[:, 0])
    chains, olds, news = np.array(moves)[taken].T
    guesses = []
    for chain, n in enumerate(emissions.sizes):
        is_own, own = (chains == chain).any(axis=0), (chains == chain).T
        ended, began = np.eye(n)[news.T[own]], np.eye(n)[olds.T[own]]
        spells = np.vstack([began[:1], (ended[:-1] + began[1:]) / 2, ended[-1:]])
        guesses.append((spells if is_own.any() else np.full((1, n), 1 / n))[is_own.cumsum()])
    return guesses


def _explained(jumps: Floats, sizes: Floats, chains: Ints) -> Ints:
    """(steps, 2): the one or two moves that add up to each jump. Move 0 is none."""
    from scipy.spatial import KDTree

    reach = np.sqrt(2) * (np.sqrt(jumps.shape[1]) + _FAR)
    taken, is_left = np.zeros((len(jumps), 2), np.int64), np.ones(len(jumps), bool)
    singles = np.outer(np.arange(len(sizes)), [1, 0]).astype(np.int64)
    for options in singles, np.argwhere((chains[:, None] > chains) & (chains >= 0)):
        if len(options):
            steps = np.flatnonzero(is_left)
            tree = KDTree(sizes[options].sum(axis=1))
            distances, nearest = map(
                np.asarray, tree.query(jumps[steps], distance_upper_bound=reach)
            )
            is_left[steps] = distances > reach
            taken[steps[distances <= reach]] = options[nearest[distances <= reach]]
    return taken


def commonest_jumps(
    signal: Floats, count: int, rarity: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Up to `count` sizes of jump, of either sign, and each feature's noise as a deviation.

    `rarity` is twice the log of the odds against a move, so that noise is not taken for one.
    """
    from scipy.spatial.distance import cdist

    jumps = np.diff(signal, axis=0)
    jumps = jumps[~np.isnan(jumps).any(axis=1)]
    noise = _SPREAD_OF_MEDIAN * np.median(np.abs(jumps), axis=0)
    noise = np.maximum(noise, 1e-3 * np.abs(jumps).mean(axis=0)).clip(min=1e-100)
    points, reach = jumps / noise, np.sqrt(signal.shape[1]) + _FAR
    is_large = np.square(points).sum(axis=1) > max((reach - 2) ** 2, rarity)
    points = rng.permutation(points[is_large])[:_MOST_JUMPS]
    # A centre serves jumps of both signs, so a jump counts by its nearer sign.
    between = np.minimum(*(cdist(points, way, "sqeuclidean") for way in (points, -points)))
    unexplained = np.minimum(np.square(points).sum(axis=1) - rarity, reach**2)
    centres = np.zeros((count if len(points) else 0, signal.shape[1]))
    # Each centre in turn goes where it explains most, of what the others and "no jump" leave.
    for k in list(range(len(centres))) * _PASSES:
        centres[k] = 0.0
        others = cdist(points, np.vstack([centres, -centres]), "sqeuclidean").min(axis=1)
        costs = np.minimum(unexplained, others)
        centres[k] = points[np.minimum(costs, between).sum(axis=1).argmin()]
        for _ in range(3):
            turned = np.where((points @ centres[k] < 0)[:, None], -points, points)
            is_own = np.square(turned - centres[k]).sum(axis=1) <= costs.clip(min=1e-9)
            centres[k] = turned[is_own].mean(axis=0) if is_own.any() else centres[k]
    return centres * noise, noise / np.sqrt(2)


def densest(points: Floats, rng: np.random.Generator) -> Floats:
    """The middle of the largest cloud of unit spread."""
    from scipy.spatial.distance import cdist

    some = rng.permutation(points)[:_MOST_JUMPS]
    is_near = cdist(some, some) < np.sqrt(points.shape[1]) + 1
    return np.asarray(some[is_near[is_near.sum(axis=1).argmax()]].mean(axis=0))
