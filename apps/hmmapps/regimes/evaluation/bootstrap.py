"""A block bootstrap. Every measure is taken on the same resamples, so differences are paired."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmapps.regimes.model.features import Floats

Draws = NDArray[np.float64]
"""A measure on the history itself, then on each resample. NaN where it is undefined."""

RESAMPLES = 2000
FEWEST_BLOCKS, MOST_BLOCKS = 10, 200
_FEWEST_STEPS = 50
_MOST_UNDEFINED = 0.05


class Blocks:
    """Cuts the steps into runs of about a year, since regimes and volatility last for months."""

    def __init__(self, steps: int, years: float) -> None:
        count = min(max(round(years), FEWEST_BLOCKS), MOST_BLOCKS, steps)
        self._firsts = np.arange(count) * steps // count
        resamples = RESAMPLES if steps >= _FEWEST_STEPS else 0
        drawn = np.random.default_rng(0).integers(count, size=(resamples, count))
        self._picks = np.vstack([np.arange(count), drawn])

    def mean(self, values: ArrayLike, where: ArrayLike = True) -> Draws:
        counted = np.broadcast_to(where, np.shape(values))
        return divided(self._sum(np.where(counted, values, 0)), self._sum(counted))

    def worst_drawdown(self, earned: Floats) -> Draws:
        """The largest share of wealth lost between any two steps, given each step's return."""
        paths = [np.r_[0, part.cumsum()] for part in np.split(np.log1p(earned), self._firsts[1:])]
        outlines = [(p[-1], p.max(), p.min(), (np.maximum.accumulate(p) - p).max()) for p in paths]
        growth, high, low, fall_within = np.array(outlines).T[:, self._picks]
        opening = growth.cumsum(axis=1) - growth
        peak = np.maximum.accumulate(opening + high, axis=1)
        fall_across = peak[:, :-1] - (opening + low)[:, 1:]
        return np.asarray(-np.expm1(-np.hstack([fall_within, fall_across]).max(axis=1)))

    def _sum(self, values: ArrayLike) -> Draws:
        sums = np.add.reduceat(np.asarray(values, np.float64), self._firsts)
        return np.asarray(sums[self._picks].sum(axis=1))


def divided(parts: Draws, wholes: Draws) -> Draws:
    return np.asarray(parts / np.where(wholes > 0, wholes, np.nan))


def observed(draws: Draws) -> float | None:
    return None if np.isnan(draws[0]) else float(draws[0])


def interval(draws: Draws) -> list[float] | None:
    """The middle 95% of the resamples, or None if too few of them give a value."""
    resampled = draws[1:]
    if not len(resampled) or np.isnan(resampled).mean() > _MOST_UNDEFINED:
        return None
    return [float(end) for end in np.nanquantile(resampled, [0.025, 0.975])]
