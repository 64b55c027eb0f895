"""Starting guesses from a signal's jumps. If chains seldom switch, a jump is one transition."""

import numpy as np

from hmmcore.arrays import Floats, Ints
from hmmcore.emissions.continuous.additive import Additive

_FAR = 3.0  # In standard deviations. A jump this far from every transition is several at once.
_MAX_JUMPS = 1000
_PASSES = 2
_MAD_SCALE = 1.48  # A normal's standard deviation over its median absolute deviation.


def guess_states(signal: Floats, emissions: Additive) -> list[Floats]:
    """Return (steps, states) for each chain.

    Half the probability goes to where its last jump ended, and half to where its next began.
    """
    whitening = np.linalg.inv(np.linalg.cholesky(np.atleast_2d(emissions.covariance))).T
    transitions, sizes = [(-1, 0, 0)], [np.zeros(emissions.n_features)]
    for chain, table in enumerate(emissions.contributions):
        for old, new in np.argwhere(1 - np.eye(len(table))):
            transitions.append((chain, old, new))
            sizes.append(np.atleast_1d(table[new] - table[old]))
    jumps = np.nan_to_num(np.diff(signal, axis=0, prepend=signal[:1])) @ whitening
    taken = _match_transitions(jumps, np.array(sizes) @ whitening, np.array(transitions)[:, 0])
    chains, olds, news = np.array(transitions)[taken].T
    guesses = []
    for chain, n in enumerate(emissions.sizes):
        is_own, own = (chains == chain).any(axis=0), (chains == chain).T
        ended, began = np.eye(n)[news.T[own]], np.eye(n)[olds.T[own]]
        episodes = np.vstack([began[:1], (ended[:-1] + began[1:]) / 2, ended[-1:]])
        guesses.append((episodes if is_own.any() else np.full((1, n), 1 / n))[is_own.cumsum()])
    return guesses


def _match_transitions(jumps: Floats, sizes: Floats, chains: Ints) -> Ints:
    """Return (steps, 2): the one or two transitions that add up to each jump, with 0 for none."""
    from scipy.spatial import KDTree

    radius = np.sqrt(2) * (np.sqrt(jumps.shape[1]) + _FAR)
    taken, is_left = np.zeros((len(jumps), 2), np.int64), np.ones(len(jumps), bool)
    singles = np.outer(np.arange(len(sizes)), [1, 0]).astype(np.int64)
    for options in singles, np.argwhere((chains[:, None] > chains) & (chains >= 0)):
        if len(options):
            steps = np.flatnonzero(is_left)
            tree = KDTree(sizes[options].sum(axis=1))
            distances, nearest = map(
                np.asarray, tree.query(jumps[steps], distance_upper_bound=radius)
            )
            is_left[steps] = distances > radius
            taken[steps[distances <= radius]] = options[nearest[distances <= radius]]
    return taken


def find_common_jumps(
    signal: Floats, count: int, penalty: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return up to `count` sizes of jump, of either sign, and each feature's standard deviation.

    `penalty` is twice the log odds against a transition, so that noise is not taken for one.
    """
    from scipy.spatial.distance import cdist

    jumps = np.diff(signal, axis=0)
    jumps = jumps[~np.isnan(jumps).any(axis=1)]
    noise = _MAD_SCALE * np.median(np.abs(jumps), axis=0)
    noise = np.maximum(noise, 1e-3 * np.abs(jumps).mean(axis=0)).clip(min=1e-100)
    points, radius = jumps / noise, np.sqrt(signal.shape[1]) + _FAR
    is_large = np.square(points).sum(axis=1) > max((radius - 2) ** 2, penalty)
    points = rng.permutation(points[is_large])[:_MAX_JUMPS]
    # A centre serves jumps of both signs, so a jump counts by its nearer sign.
    between = np.minimum(*(cdist(points, way, "sqeuclidean") for way in (points, -points)))
    unexplained = np.minimum(np.square(points).sum(axis=1) - penalty, radius**2)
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


def find_mode(points: Floats, rng: np.random.Generator) -> Floats:
    """Return the centre of the largest cluster of points with unit spread."""
    from scipy.spatial.distance import cdist

    some = rng.permutation(points)[:_MAX_JUMPS]
    is_near = cdist(some, some) < np.sqrt(points.shape[1]) + 1
    return np.asarray(some[is_near[is_near.sum(axis=1).argmax()]].mean(axis=0))
