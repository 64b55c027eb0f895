"""The other kernels in a row, for a sequence so short that calling each would cost more."""

import math

import numba

from hmmcore.arrays import Bytes, Floats, Ints, Pointers
from hmmcore.kernels.decoding.likelihood import score_steps
from hmmcore.kernels.decoding.paths import trace_back
from hmmcore.kernels.densities import look_up
from hmmcore.kernels.jit import kernel
from hmmcore.kernels.simd import LANES
from hmmcore.kernels.sweep.arithmetic import BEST
from hmmcore.kernels.sweep.layout import FEWEST_ROWS, fold, mark_cuts
from hmmcore.kernels.sweep.recursion import sweep
from hmmcore.kernels.sweep.step import EVERY_ROW, Sweep

PART = 1 << 13
"""The numbers in each part of the room."""

PARTS = 10


@kernel
def solve_short(
    arithmetic: int,
    steps: int,
    indices: Ints,
    numbers: Floats,
    family: Floats,
    room: Floats,
    pointers: Pointers,
    cuts: Bytes,
) -> float:
    """The log score of the values at the start of `room`, or NaN if they need more care.

    `indices` has the numbers of states, features and symbols, and the links' offsets and
    neighbours. `numbers` has their weights, and the start. `family` is a table of log probabilities
    or, without symbols, the means, scales and peaks of diagonal Gaussians. For `BEST`, the path
    is left in the second half of `pointers`.
    """
    n, d, symbols = indices[0], indices[1], indices[2]
    count, rows = len(indices) - n - 4, max(steps // LANES + 1, FEWEST_ROWS) | 1
    links = (indices[3 : n + 4], indices[n + 4 :], numbers[:count])
    start = numbers[count:]
    for value in room[: steps * d]:
        if not (0 <= value < symbols and value == int(value) if symbols else abs(value) < math.inf):
            return math.nan

    table = room[PART : PART + d * rows * LANES].reshape(d, rows * LANES)
    fold(room[: steps * d].reshape(steps, d), table)
    if symbols:
        codes, table = table[0], room[2 * PART : 2 * PART + n * rows * LANES].reshape(n, -1)
        look_up(family.reshape(symbols + 1, n), codes, table)
    bells = 0 if symbols else n
    means, scales = family[: bells * d], family[bells * d : 2 * bells * d]
    source = (table, means.reshape(bells, d), scales.reshape(bells, d), family[2 * bells * d :])

    evidence, messages, scratch = room[3 * PART :], room[4 * PART :], room[5 * PART :]
    peaks, totals, own_cuts = room[6 * PART :], room[7 * PART :], cuts[: rows + 1]
    ends = room[8 * PART : 8 * PART + 1].view(numba.int64)
    ends[0], zero = steps, numba.int64(0)
    mark_cuts(ends, zero, steps, own_cuts)
    given = (start, start, own_cuts, source, steps, (zero + EVERY_ROW, zero))
    arrays = (evidence, peaks, messages, room[9 * PART :], totals, pointers)
    task = Sweep(numba.boolean(False), links, 0.0, start[:0], *given, *arrays)
    if not sweep(arithmetic, task, scratch, None):
        return math.nan
    if arithmetic == BEST:
        trace_back(pointers, n, rows, zero, pointers[PART : PART + steps])
    return score_steps(arithmetic, totals, peaks, rows, zero, steps, peaks[:0])
