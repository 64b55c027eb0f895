"""The other kernels in a row, for a sequence so short that calling each would cost more."""

import math

import numba

from ..arrays import Bytes, Floats, Ints, Pointers
from .arithmetic import BEST
from .densities import diagonal_distances, look_up
from .jit import kernel
from .layout import FEWEST_ROWS, clear_outside, fold, mark_cuts
from .paths import trace_back
from .simd import LANES
from .sweep import prepare_evidence, score_steps, sweep

PART = 1 << 13
"""The numbers in each part of the room."""

PARTS = 9


@kernel
def solve_short(
    arithmetic: int,
    steps: int,
    indices: Ints,
    numbers: Floats,
    room: Floats,
    pointers: Pointers,
    cuts: Bytes,
) -> float:
    """The log score of the values at the start of `room`, or NaN if they need more care.

    `indices` has the numbers of states, features and symbols, and the links'
    offsets and neighbours. `numbers` has their weights, the start, and then a table of log
    probabilities or, without symbols, the means, whitening and peaks of diagonal Gaussians. For
    `BEST`, the path is left in the second half of `pointers`.
    """
    n, d, symbols = indices[0], indices[1], indices[2]
    count, rows = len(indices) - n - 4, max(steps // LANES + 1, FEWEST_ROWS) | 1
    links = (indices[3 : n + 4], indices[n + 4 :], numbers[:count])
    start, family = numbers[count : count + n + 1], numbers[count + n + 1 :]
    for value in room[: steps * d]:
        if not (0 <= value < symbols and value == int(value) if symbols else abs(value) < math.inf):
            return math.nan

    folded = room[PART : PART + d * rows * LANES].reshape(d, rows * LANES)
    scores = room[2 * PART : 2 * PART + n * rows * LANES].reshape(n, rows * LANES)
    fold(room[: steps * d].reshape(steps, d), folded)
    if symbols:
        look_up(family.reshape(symbols + 1, n), folded[0], scores)
    else:
        means, whitening = family[: n * d].reshape(n, d), family[n * d : 2 * n * d].reshape(n, d)
        diagonal_distances(folded, means, whitening, -0.5, family[2 * n * d :], scores)
    clear_outside(scores, numba.int64(0), steps)

    evidence, messages, scratch = room[3 * PART :], room[4 * PART :], room[5 * PART :]
    peaks, totals, own_cuts = room[6 * PART :], room[7 * PART :], cuts[: rows + 1]
    ends = room[8 * PART : 8 * PART + 1].view(numba.int64)
    ends[0] = steps
    mark_cuts(ends, numba.int64(0), steps, own_cuts)
    if not prepare_evidence(arithmetic, scores, evidence, peaks) or not sweep(
        arithmetic,
        numba.boolean(False),
        links,
        start,
        start,
        own_cuts,
        scores,
        evidence,
        messages,
        totals,
        pointers,
        scratch,
        None,
    ):
        return math.nan
    if arithmetic == BEST:
        trace_back(pointers, n, rows, numba.int64(0), pointers[PART : PART + steps])
    return score_steps(arithmetic, totals, peaks, rows, numba.int64(0), steps, peaks[:0])
