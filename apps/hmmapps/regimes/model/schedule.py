"""The walk-forward's refit schedule. It never depends on how many rows are still to come."""

from itertools import pairwise

from hmmapps.regimes.data.history import WARM_UP

REFIT_EVERY = 252
_CENTURY = 100 * REFIT_EVERY

Window = tuple[int, int]
"""The rows between two refits: the first, and the one after the last."""


def split_windows(rows: int) -> list[Window]:
    """Split a series at each refit. The first window is the warm-up; row 0 has no return."""
    firsts = [1, WARM_UP + 1, REFIT_EVERY // 2 + 1, *range(REFIT_EVERY + 1, _CENTURY, REFIT_EVERY)]
    while firsts[-1] < rows:  # Ever rarer, or the work would grow with the square of the length.
        firsts.append(firsts[-1] + firsts[-1] // 10)
    return list(pairwise([*(first for first in firsts if first < rows), rows]))
