"""When models are refitted. It never depends on how many rows are still to come."""

from itertools import pairwise

from hmmapps.regimes.model.history import WARM_UP

REFIT_EVERY = 252
_CENTURY = 100 * REFIT_EVERY


def stretches(rows: int) -> list[tuple[int, int]]:
    """The first row of each, and the row after its last. Row 0 has no return, and is in none."""
    firsts = [1, WARM_UP + 1, REFIT_EVERY // 2 + 1, *range(REFIT_EVERY + 1, _CENTURY, REFIT_EVERY)]
    while firsts[-1] < rows:  # Ever rarer, or the work would grow with the square of the length.
        firsts.append(firsts[-1] + firsts[-1] // 10)
    return list(pairwise([*(first for first in firsts if first < rows), rows]))
