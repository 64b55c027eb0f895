"""The lengths of genes, and of the gaps between them."""

import numpy as np

from hmmapps.genome.genes.model.microbial.kernels.orfs import SHORTEST, Array

OVERLAP = SHORTEST - 1
N_GAPS = OVERLAP + 300
"""Gaps are counted from `-OVERLAP` up. The last stands for all longer ones."""

_PRIOR = 500.0  # In gaps.
# Where a stop and a start share bases, as in ATGA, these gaps are common and their neighbours rare.
_SHARED_BASES = OVERLAP - np.array([1, 4, 8, 11])

_USUAL_CODONS, _SPREAD, _MOST_CODONS = 255, 0.75, 20_000
_START_CODONS = 0.05  # The share of codons that could have been a missing start.


def _length_scores() -> Array:
    """Log-normal. Rows are for genes that lack no end, one end, and both."""
    logs = np.log(np.arange(_MOST_CODONS).clip(min=1))
    whole = np.exp(-0.5 * ((logs - np.log(_USUAL_CODONS)) / _SPREAD) ** 2 - logs)
    longer = whole[::-1].cumsum()[::-1] * _START_CODONS
    return np.log([whole, longer, longer[::-1].cumsum()[::-1] * _START_CODONS]).astype(np.float32)


_LENGTH_SCORES = _length_scores()


def length_scores(n_codons: Array, n_missing_ends: Array) -> Array:
    return np.asarray(_LENGTH_SCORES[n_missing_ends, n_codons.clip(max=_MOST_CODONS - 1)])


def gap_counts(lefts: Array, rights: Array, is_reverse: Array, records: Array) -> Array:
    """By the strands of the two genes, and by length."""
    order = np.argsort(lefts)
    earlier, later = order[:-1], order[1:]
    gaps = lefts[later] - rights[earlier] + OVERLAP
    cells = (2 * is_reverse[earlier] + is_reverse[later]) * N_GAPS + gaps.clip(max=N_GAPS - 1)
    cells = cells[(gaps >= 0) & (records[earlier] == records[later])]
    counts = np.bincount(cells, minlength=4 * N_GAPS).reshape(2, 2, N_GAPS).astype(float)
    counts[0, 0] = counts[1, 1] = (counts[0, 0] + counts[1, 1]) / 2
    return counts


def gap_shares(counts: Array, typical: Array | None = None) -> Array:
    """Smoothed, and drawn towards `typical`. The last is the share of any one longer gap."""
    near = counts[..., :-1].copy()
    near[..., _SHARED_BASES] = near[..., [OVERLAP - 14]]
    is_close = np.abs(np.arange(N_GAPS - 1) - OVERLAP - 5) < 20
    near = np.where(is_close, _blurred(near, 2), _blurred(near, 12))
    near[..., _SHARED_BASES] = counts[..., _SHARED_BASES]
    smooth = np.concatenate([near, 0.6 * near[..., -20:].mean(axis=-1, keepdims=True)], axis=-1)
    if typical is None:
        return np.asarray(smooth / counts.sum() + 1e-6)
    return np.asarray((smooth + _PRIOR * typical) / (counts.sum() + _PRIOR))


def _blurred(counts: Array, width: int) -> Array:
    bell = np.exp(-0.5 * (np.arange(-4 * width, 4 * width + 1) / width) ** 2)
    padded = np.pad(counts, [(0, 0), (0, 0), (4 * width, 4 * width)], mode="edge")
    return np.apply_along_axis(np.convolve, -1, padded, bell / bell.sum(), "valid")


def gap_scores(shares: Array) -> Array:
    """For the engine: against a long gap, with the record's edge as a third kind."""
    scores = np.zeros((3, 3, N_GAPS))
    scores[:2, :2] = np.log(shares / shares[..., -1].mean())
    return scores
