"""The posterior along a batch: the probability that a base lies in an island."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.formats.intervals import Intervals


class Track(NamedTuple):
    """The posterior of an island along a batch, as runs of one value.

    From `edges[i]` to `edges[i + 1]` the posterior is `percents[i]`.

    Whole percents make long runs, and sums that do not depend on their order.
    """

    edges: NDArray[np.int64]
    percents: NDArray[np.uint8]

    def means(self, intervals: Intervals) -> NDArray[np.float64]:
        """The mean posterior in each interval, from 0 to 1."""
        totals = np.r_[0, np.cumsum(np.diff(self.edges) * self.percents)]
        run = self.edges[1:-1].searchsorted(intervals, side="right")
        before = totals[run] + (intervals - self.edges[run]) * self.percents[run]
        return np.asarray(np.diff(before)[:, 0] / (100 * np.diff(intervals)[:, 0]))


def changes(posterior: NDArray[np.float64]) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """The steps at which the rounded posterior differs from the last, and its percent there.

    Before the first step it is taken to be unknown.
    """
    percents = (100 * posterior + 0.5).astype(np.uint8)
    steps = np.flatnonzero(np.diff(percents, prepend=np.uint8(255)))
    return steps, percents[steps]
