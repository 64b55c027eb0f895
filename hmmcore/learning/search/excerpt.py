"""An excerpt of long data on which to compare starts: windows, drawn by importance sampling.

Where most steps are alike, as along a genome, an even sample has too few of the rare states.
"""

import numpy as np

from hmmcore.data.kmeans import standardise
from hmmcore.data.sequences import Batch
from hmmcore.emissions.base import Emissions

# Shorter windows hide the states that last long, and fewer ones miss the rare states.
_WINDOW, _MIN_WINDOWS = 250, 25
_PROBES = 50_000
_EVEN_PART = 1.0


def draw_excerpt(batch: Batch, family: Emissions, steps: int, rng: np.random.Generator) -> Batch:
    """Return about `steps` steps, weighted so that their log-likelihood estimates the whole's.

    A window's probability rises with the distance of its observations from the usual one.
    """
    window, n_probes = min(_WINDOW, steps // _MIN_WINDOWS), min(_PROBES, 4 * steps)
    total, count = len(batch.values), steps // window
    if batch.has_missing:
        probes = np.flatnonzero(batch.is_observed(batch.values))
        probes = probes[:: len(probes) // n_probes + 1]
    else:
        probes = np.arange(0, total, total // n_probes + 1)
    points = standardise(family.embed(np.asarray(batch.values[probes], np.float64), rng))
    distances = np.log1p(np.abs(points).sum(axis=1))
    sizes = np.bincount(probes // window, distances + _EVEN_PART * distances.mean() + 1e-9)
    probabilities = sizes / sizes.sum() * count
    for _ in range(5):  # A window can be taken only once, so its excess goes to the others.
        probabilities = np.minimum(probabilities, 1.0)
        probabilities *= count / probabilities.sum()
    chosen = np.unique(probabilities.cumsum().searchsorted(rng.random() + np.arange(count - 1)))
    windows = [slice(start, min(start + window, total)) for start in (chosen * window).tolist()]
    return batch.subsample(windows, 1 / np.minimum(probabilities[chosen], 1.0))
