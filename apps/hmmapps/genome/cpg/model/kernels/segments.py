"""Find the maximal scoring segments of a sequence of scores (Ruzzo and Tompa 1999)."""

import numpy as np
from numpy.typing import NDArray

from hmmcore import kernel


@kernel
def find_maximal_segments(
    totals: NDArray[np.int64], segments: NDArray[np.int64], lower: NDArray[np.int64]
) -> int:
    """Write the maximal segments in order, in linear time, and return their number.

        score(a, b) = totals[b] - totals[a]

    (a, b) is maximal if its score is positive and above that of every part of it, and no longer
    segment with that property contains it.

    Args:
        totals: (n + 1,) the running sum of n scores.
        segments: (n, 2) output: rows (a, b).
        lower: (n,) workspace: for each segment, the last before it that starts lower, or -1.
    """
    count = 0
    for end in range(1, len(totals)):
        start = end - 1
        if totals[end] <= totals[start]:
            continue
        while True:
            other = count - 1
            while other >= 0 and totals[segments[other, 0]] >= totals[start]:
                other = lower[other]
            if other < 0 or totals[segments[other, 1]] >= totals[end]:
                break
            start, count = segments[other, 0], other
        segments[count, 0], segments[count, 1], lower[count] = start, end, other
        count += 1
    return count
