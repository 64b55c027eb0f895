"""The posterior probability that each base lies in an island."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.formats.intervals import Intervals, count_overlaps


class PosteriorTrack(NamedTuple):
    """The run-length encoded posterior along a batch of records.

    It is rounded to whole percents, which gives long runs and sums that are exact in any order.

    Attributes:
        edges: Shape (n_runs + 1,). Run `i` covers the bases from `edges[i]` to `edges[i + 1]`.
        percents: Shape (n_runs,). The posterior in each run, from 0 to 100.
    """

    edges: NDArray[np.int64]
    percents: NDArray[np.uint8]

    def means(self, intervals: Intervals) -> NDArray[np.float64]:
        """Return the mean posterior, from 0 to 1, in each of the (n, 2) intervals."""
        cumulative = np.r_[0, np.cumsum(np.diff(self.edges) * self.percents)]
        index = self.edges[1:-1].searchsorted(intervals, side="right")
        before = cumulative[index] + (intervals - self.edges[index]) * self.percents[index]
        return np.asarray(np.diff(before)[:, 0] / (100 * np.diff(intervals)[:, 0]))

    def erase(self, intervals: Intervals) -> "PosteriorTrack":
        """Return the track with zeros in the intervals."""
        edges = np.union1d(self.edges, intervals)
        percents = self.percents[self.edges.searchsorted(edges[:-1], side="right") - 1]
        percents[count_overlaps(np.column_stack([edges[:-1], edges[1:]]), intervals) > 0] = 0
        return PosteriorTrack(edges, percents)


def run_length_encode(
    posterior: NDArray[np.float64],
) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """Round the posterior to percents, and return the first index and the value of each run."""
    percents = (100 * posterior + 0.5).astype(np.uint8)
    steps = np.flatnonzero(np.diff(percents, prepend=np.uint8(255)))
    return steps, percents[steps]
