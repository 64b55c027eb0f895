"""K-means clustering, from which starting values are made."""

import warnings

import numpy as np

from hmmcore.arrays import Floats, Ints, is_constant

_POINTS_PER_CLUSTER = 100
SAMPLED_POINTS = 1000
"""The least size of the sample that the clusters are fitted to."""


def standardise(points: Floats) -> Floats:
    """Centre each column on its median and scale it, with missing values at the centre.

    The last digits are dropped. They vary with the data's units, and would decide ties.
    """
    seen = ~np.isnan(points)
    centred = np.where(seen, points - quantiles(points, 0.5), 0)
    largest = np.abs(centred).max(axis=0)
    varies = np.array([not is_constant(column) for column in points.T], bool)
    centred /= np.where(varies, largest, np.inf)
    centred /= np.where(varies, centred.std(axis=0), 1)
    fractions, exponents = np.frexp(centred)
    return np.asarray(np.ldexp(fractions.round(6), exponents))


def quantiles(points: Floats, level: float) -> Floats:
    """Return each column's quantile at `level`, ignoring missing values."""
    ranks = (level * ((~np.isnan(points)).sum(axis=0) - 1)).round().astype(int)
    return np.asarray(np.sort(points, axis=0)[ranks, np.arange(points.shape[1])])


def cluster(
    points: Floats, count: int, rng: np.random.Generator, odds: Floats | None = None
) -> Ints:
    """Assign each point a cluster, by greedy k-means++ on a sample drawn with these `odds`."""
    from scipy.cluster.vq import kmeans2, vq

    size = max(SAMPLED_POINTS, _POINTS_PER_CLUSTER * count)
    sample = points[rng.choice(len(points), size, p=None if odds is None else odds / odds.sum())]
    # Of a few candidates far from the centres so far, take the one that helps most.
    centres, distances = [sample[0]], ((sample - sample[0]) ** 2).sum(axis=1)
    while len(centres) < count and distances.any():
        candidates = sample[rng.choice(size, 4, p=distances / distances.sum())]
        options = np.minimum(distances, ((sample - candidates[:, None]) ** 2).sum(axis=2))
        best = options.sum(axis=1).argmin()
        centres.append(candidates[best])
        distances = options[best]
    with warnings.catch_warnings(action="ignore"):  # An empty cluster keeps its centre.
        fitted, _ = kmeans2(sample, np.array(centres), minit="matrix", check_finite=False)
    return vq(points, fitted, check_finite=False)[0].astype(np.int64)
