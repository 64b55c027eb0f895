"""Draw an island's ends where its CpGs thin out, as UCSC's track does.

The posterior tells well whether there is an island, but its ends are vague, and it dips in a large
island where a few CpGs are missing.
"""

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.cpg.model.kernels.segments import find_maximal_segments
from hmmapps.genome.formats.intervals import Intervals

USUAL_SPACING = 18  # UCSC scores +17 for a CpG and -1 for any other base
SPACINGS = range(6, 37)  # those that training tries
BREAK_PENALTY = 2**32  # more than any segment scores


def find_dense_segments(
    positions: NDArray[np.int64], breaks: NDArray[np.int64], spacing: int
) -> Intervals:
    """Return the maximal segments, where a step from CpG to CpG scores `spacing` less its length.

    Args:
        positions: The position of each CpG's C.
        breaks: The sorted positions that no segment may cross.
        spacing: The distance between CpGs that counts neither for an island nor against it.
    """
    totals = np.full(len(positions), spacing, np.int64)
    following = positions.searchsorted(breaks)
    totals[following[following < len(totals)]] -= BREAK_PENALTY
    np.cumsum(totals, out=totals)
    totals -= positions
    segments = np.empty((len(totals), 2), np.int64)
    count = find_maximal_segments(totals, segments, np.empty(len(totals), np.int64))
    found: Intervals = positions[segments[:count]]
    found[:, 1] += len("CG")
    return found
