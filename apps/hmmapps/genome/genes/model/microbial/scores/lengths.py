"""The distributions of gene lengths and of intergenic distances."""

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.codons import MIN_GENE_LENGTH

MAX_OVERLAP = MIN_GENE_LENGTH - 1
N_DISTANCES = MAX_OVERLAP + 300
"""Distances are counted from `-MAX_OVERLAP` up. The last stands for all longer ones."""

_PSEUDOCOUNT = 500.0  # in pairs of genes
# Where a stop and a start share bases, as in ATGA, these overlaps are far commoner than the next.
_COMMON_OVERLAPS = MAX_OVERLAP - np.array([1, 4, 8, 11])

_MEDIAN_CODONS, _LOG_SD, _MAX_CODONS = 255, 0.75, 20_000
_START_CODON_RATE = 0.05  # The fraction of codons that could be a missing start.


def _tabulate_length_scores() -> Array:
    """Tabulate a log-normal density. The rows are for genes that lack no end, one end, and both."""
    logs = np.log(np.arange(_MAX_CODONS).clip(min=1))
    density = np.exp(-0.5 * ((logs - np.log(_MEDIAN_CODONS)) / _LOG_SD) ** 2 - logs)
    survival = density[::-1].cumsum()[::-1] * _START_CODON_RATE
    both_missing = survival[::-1].cumsum()[::-1] * _START_CODON_RATE
    return np.log([density, survival, both_missing]).astype(np.float32)


_LENGTH_SCORES = _tabulate_length_scores()


def score_lengths(n_codons: Array, n_missing_ends: Array) -> Array:
    return np.asarray(_LENGTH_SCORES[n_missing_ends, n_codons.clip(max=_MAX_CODONS - 1)])


def count_distances(lefts: Array, rights: Array, is_reverse: Array, records: Array) -> Array:
    """Count the distances between neighbouring genes, by their strands: (2, 2, N_DISTANCES)."""
    order = np.argsort(lefts)
    earlier, later = order[:-1], order[1:]
    distances = lefts[later] - rights[earlier] + MAX_OVERLAP
    strands = 2 * is_reverse[earlier] + is_reverse[later]
    cells = strands * N_DISTANCES + distances.clip(max=N_DISTANCES - 1)
    cells = cells[(distances >= 0) & (records[earlier] == records[later])]
    counts = np.bincount(cells, minlength=4 * N_DISTANCES).reshape(2, 2, N_DISTANCES).astype(float)
    counts[0, 0] = counts[1, 1] = (counts[0, 0] + counts[1, 1]) / 2
    return counts


def estimate_distances(counts: Array, prior: Array | None = None) -> Array:
    """Smooth the counts and shrink them to `prior`. The last is for any one longer distance."""
    near = counts[..., :-1].copy()
    near[..., _COMMON_OVERLAPS] = near[..., [MAX_OVERLAP - 14]]
    is_close = np.abs(np.arange(N_DISTANCES - 1) - MAX_OVERLAP - 5) < 20
    near = np.where(is_close, _smooth(near, 2), _smooth(near, 12))
    near[..., _COMMON_OVERLAPS] = counts[..., _COMMON_OVERLAPS]
    smoothed = np.concatenate([near, 0.6 * near[..., -20:].mean(axis=-1, keepdims=True)], axis=-1)
    if prior is None:
        return np.asarray(smoothed / counts.sum() + 1e-6)
    return np.asarray((smoothed + _PSEUDOCOUNT * prior) / (counts.sum() + _PSEUDOCOUNT))


def _smooth(counts: Array, width: int) -> Array:
    gaussian = np.exp(-0.5 * (np.arange(-4 * width, 4 * width + 1) / width) ** 2)
    padded = np.pad(counts, [(0, 0), (0, 0), (4 * width, 4 * width)], mode="edge")
    return np.apply_along_axis(np.convolve, -1, padded, gaussian / gaussian.sum(), "valid")


def score_distances(probabilities: Array) -> Array:
    """Return the gap scores of `Segments`: log odds against a long distance, or 0 at an end."""
    scores = np.zeros((3, 3, N_DISTANCES))
    scores[:2, :2] = np.log(probabilities / probabilities[..., -1].mean())
    return scores
