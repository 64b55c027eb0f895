"""The length distributions of exons, introns and intergenic DNA."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.arrays import Array

HISTOGRAM_WIDTH = 300  # Longer lengths follow a mixture of geometric tails.
TAIL_RATES = 1 / np.array([200, 1_000, 5_000, 30_000])
LOG_LENGTHS = np.linspace(0, 11, 56)
"""The grid on which the density of exon lengths is tabulated."""

_MIN_INTRON_FRACTION = 0.75  # of the shortest length that is common
_DENSE_SAMPLE = 3000  # lengths per unit of log length, past which the bandwidth stops shrinking


class LengthDistribution(NamedTuple):
    """A histogram of short lengths, and geometric tails for the rest.

    The probability of length `n` is `near[n]` below `HISTOGRAM_WIDTH`, and from there on
    `tails @ exp(-TAIL_RATES * (n - HISTOGRAM_WIDTH))`.
    """

    near: Array
    tails: Array

    def survival(self) -> "LengthDistribution":
        """Return the survival function, for a length that the record's end censors."""
        tails = self.tails / -np.expm1(-TAIL_RATES)
        return LengthDistribution(self.near[::-1].cumsum()[::-1] + tails.sum(), tails)

    def scale(self, factor: float) -> "LengthDistribution":
        return LengthDistribution(self.near * factor, self.tails * factor)


def fit_intron_lengths(lengths: Array) -> LengthDistribution:
    near, tails = _fit_lengths(lengths, bandwidth=0.017, pseudocount=4)
    shortest = np.quantile(lengths, 0.005) if len(lengths) else 40
    near[: max(int(_MIN_INTRON_FRACTION * shortest), 4)] = 0
    return LengthDistribution(near, tails)


def fit_intergenic_lengths(lengths: Array) -> LengthDistribution:
    """Fit with a strong prior, since the annotated genes are seldom all the genes."""
    return _fit_lengths(lengths, bandwidth=0.25, pseudocount=4 + len(lengths) / 4)


def fit_exon_lengths(by_type: Sequence[Array]) -> Array:
    """Estimate the joint log probability of an exon's type and length, by kernel smoothing.

    The types are single and initial, which are the choices at a start codon, and terminal and
    internal, which are those after an intron.
    """
    counts = np.array([3 * _normal_pdf(LOG_LENGTHS, np.log([200]), 1.5)[:, 0]] * len(by_type))
    for row, lengths in zip(counts, by_type, strict=True):
        bandwidth = 1.2 * (len(lengths) + 1) ** -0.2
        row += _normal_pdf(LOG_LENGTHS, np.log(lengths), bandwidth).sum(axis=1)
    choices = counts.reshape(2, -1).sum(axis=1).repeat(2) * LOG_LENGTHS[1]
    counts[::2] *= 3  # Only one length in three reaches a stop in frame.
    return np.asarray(np.log(counts / choices[:, None]) - LOG_LENGTHS)


def _normal_pdf(points: Array, centres: Array, sds: Array | float) -> Array:
    """Return normal densities, shape (points, centres)."""
    distances = (points[:, None] - centres) / sds
    return np.asarray(np.exp(-(distances**2) / 2) / sds / np.sqrt(2 * np.pi))


def _fit_lengths(lengths: Array, bandwidth: float, pseudocount: float) -> LengthDistribution:
    """Fit the histogram with an adaptive kernel, and the tails by EM.

    The prior counts as `pseudocount` observations, spread over all lengths.
    """
    counts = np.bincount(lengths[lengths < HISTOGRAM_WIDTH], minlength=HISTOGRAM_WIDTH)
    logs = np.log1p(range(HISTOGRAM_WIDTH))
    prior_per_part = pseudocount / (len(TAIL_RATES) + 1)  # for the histogram, and for each tail
    # Where lengths are few, each is smoothed further.
    density = _normal_pdf(logs, logs, 0.1) @ counts
    bandwidths = bandwidth * np.sqrt(1 + _DENSE_SAMPLE / (density + 1))
    kernels = _normal_pdf(logs, logs, bandwidths) / np.exp(logs)[:, None]
    near = kernels @ (counts / kernels.sum(axis=0))
    near += prior_per_part / HISTOGRAM_WIDTH

    stop_probabilities = -np.expm1(-TAIL_RATES)
    beyond = lengths[lengths >= HISTOGRAM_WIDTH, None] - HISTOGRAM_WIDTH
    log_likelihoods = np.log(stop_probabilities) - TAIL_RATES * beyond
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True))
    tails = np.ones(len(TAIL_RATES))
    for _ in range(50):
        tails = tails * (likelihoods.T @ (1 / (likelihoods @ tails))) + prior_per_part
    total = len(lengths) + pseudocount
    return LengthDistribution(near, tails * stop_probabilities).scale(1 / total)
