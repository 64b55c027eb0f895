"""The lengths of exons, of introns and of the DNA between genes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.spliced.kernels.kmers import Array

WIDTH = 300  # Shorter gaps have a chance each; longer ones, a mixture of geometric tails.
RATES = 1 / np.array([200, 1_000, 5_000, 30_000])
LOG_LENGTHS = np.linspace(0, 11, 56)
"""Where the density of exons' lengths is kept."""

_SHORTEST_INTRON_SHARE = 0.75  # of the shortest that is usual
_CROWDED = 3000  # gaps for each unit of log length, past which smoothing narrows no further


class GapLengths(NamedTuple):
    """The chance of a length `n` is `near[n]`, or `tails @ exp(-RATES * (n - WIDTH))`."""

    near: Array
    tails: Array

    def at_least(self) -> "GapLengths":
        """The chances of each length or more, for a gap that the record's end cuts short."""
        tails = self.tails / -np.expm1(-RATES)
        return GapLengths(self.near[::-1].cumsum()[::-1] + tails.sum(), tails)

    def times(self, factor: float) -> "GapLengths":
        return GapLengths(self.near * factor, self.tails * factor)


def intron_lengths(lengths: Array) -> GapLengths:
    near, tails = _gap_lengths(lengths, spread=0.017, doubt=4)
    near[: max(int(_SHORTEST_INTRON_SHARE * np.quantile(lengths, 0.005)), 4)] = 0
    return GapLengths(near, tails)


def intergenic_lengths(lengths: Array) -> GapLengths:
    """Much is left to doubt, as the known genes are seldom all the genes."""
    return _gap_lengths(lengths, spread=0.25, doubt=4 + len(lengths) / 4)


def exon_lengths(by_type: Sequence[Array]) -> Array:
    """For single, first, last and inner exons, the log chance of that type and each length.

    The first two are the choices at a start, and the others those after an intron.
    """
    counts = np.array([3 * _bells(LOG_LENGTHS, np.log([200]), 1.5)[:, 0]] * len(by_type))
    for row, lengths in zip(counts, by_type, strict=True):
        row += _bells(LOG_LENGTHS, np.log(lengths), 1.2 * (len(lengths) + 1) ** -0.2).sum(axis=1)
    choices = counts.reshape(2, -1).sum(axis=1).repeat(2) * LOG_LENGTHS[1]
    counts[::2] *= 3  # Only one length in three reaches a stop in frame.
    return np.asarray(np.log(counts / choices[:, None]) - LOG_LENGTHS)


def _bells(points: Array, centres: Array, spreads: Array | float) -> Array:
    """Normal densities: a row for each point, and a column for each centre."""
    distances = (points[:, None] - centres) / spreads
    return np.asarray(np.exp(-(distances**2) / 2) / spreads / np.sqrt(2 * np.pi))


def _gap_lengths(lengths: Array, spread: float, doubt: float) -> GapLengths:
    """`doubt` counts as that many gaps, of all sizes."""
    counts, logs = np.bincount(lengths[lengths < WIDTH], minlength=WIDTH), np.log1p(range(WIDTH))
    # Where lengths are few, each is smoothed further.
    crowding = _bells(logs, logs, 0.1) @ counts
    bells = (
        _bells(logs, logs, spread * np.sqrt(1 + _CROWDED / (crowding + 1))) / np.exp(logs)[:, None]
    )
    near = bells @ (counts / bells.sum(axis=0))
    near += doubt / (len(RATES) + 1) / WIDTH

    firsts = -np.expm1(-RATES)
    beyond = lengths[lengths >= WIDTH, None] - WIDTH
    log_chances, tails = np.log(firsts) - RATES * beyond, np.ones(len(RATES))
    chances = np.exp(log_chances - log_chances.max(axis=1, keepdims=True))
    for _ in range(50):
        tails = tails * (chances.T @ (1 / (chances @ tails))) + doubt / (len(RATES) + 1)
    return GapLengths(near, tails * firsts).times(1 / (len(lengths) + doubt))
