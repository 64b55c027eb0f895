"""A block bootstrap. Every measure is taken on the same resamples, so differences are paired."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmcore.arrays import Floats

Replicates = NDArray[np.float64]
"""A statistic of the history itself, and then of each resample. NaN where it is undefined."""

RESAMPLES = 2000
MIN_BLOCKS, MAX_BLOCKS = 10, 200
_MIN_PERIODS = 50
_MAX_UNDEFINED_FRACTION = 0.05


class BlockBootstrap:
    """Resamples non-overlapping blocks of about a year, as regimes and volatility last months."""

    def __init__(self, periods: int, years: float) -> None:
        count = min(max(round(years), MIN_BLOCKS), MAX_BLOCKS, periods)
        self._starts = np.arange(count) * periods // count
        resamples = RESAMPLES if periods >= _MIN_PERIODS else 0
        drawn = np.random.default_rng(0).integers(count, size=(resamples, count))
        self._indices = np.vstack([np.arange(count), drawn])

    def mean(self, values: ArrayLike, where: ArrayLike = True) -> Replicates:
        mask = np.broadcast_to(where, np.shape(values))
        return divide_or_nan(self._sum(np.where(mask, values, 0)), self._sum(mask))

    def max_drawdown(self, returns: Floats) -> Replicates:
        """The largest fraction of wealth lost from a peak, given each period's simple return."""
        paths = [np.r_[0, part.cumsum()] for part in np.split(np.log1p(returns), self._starts[1:])]
        summaries = [(p[-1], p.max(), p.min(), (np.maximum.accumulate(p) - p).max()) for p in paths]
        growth, high, low, within_blocks = np.array(summaries).T[:, self._indices]
        opening = growth.cumsum(axis=1) - growth
        peak = np.maximum.accumulate(opening + high, axis=1)
        across_blocks = peak[:, :-1] - (opening + low)[:, 1:]
        return np.asarray(-np.expm1(-np.hstack([within_blocks, across_blocks]).max(axis=1)))

    def _sum(self, values: ArrayLike) -> Replicates:
        sums = np.add.reduceat(np.asarray(values, np.float64), self._starts)
        return np.asarray(sums[self._indices].sum(axis=1))


def divide_or_nan(numerators: Replicates, denominators: Replicates) -> Replicates:
    return np.asarray(numerators / np.where(denominators > 0, denominators, np.nan))


def point_estimate(replicates: Replicates) -> float | None:
    return None if np.isnan(replicates[0]) else float(replicates[0])


def percentile_interval(replicates: Replicates) -> list[float] | None:
    """The 95% percentile interval, or None if the statistic is undefined on many resamples."""
    resampled = replicates[1:]
    if not len(resampled) or np.isnan(resampled).mean() > _MAX_UNDEFINED_FRACTION:
        return None
    return [float(end) for end in np.nanquantile(resampled, [0.025, 0.975])]
