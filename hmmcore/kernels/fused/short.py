"""The other kernels in one call, for a sequence so short that calling each would cost more."""

import math

import numba
import numpy as np

from hmmcore.arrays import Bytes, Floats, Ints, Pointers
from hmmcore.kernels.decoding.likelihood import score_steps
from hmmcore.kernels.decoding.paths import trace_back
from hmmcore.kernels.densities import look_up
from hmmcore.kernels.jit import kernel
from hmmcore.kernels.simd import LANES
from hmmcore.kernels.sweep.arithmetic import VITERBI
from hmmcore.kernels.sweep.layout import count_rows, fold, mark_cuts
from hmmcore.kernels.sweep.recursion import sweep
from hmmcore.kernels.sweep.step import EVERY_ROW, SweepTask

SECTION = 1 << 13
"""The length of each section of the buffer."""

N_SECTIONS = 10


@kernel
def solve_short(
    arithmetic: int,
    steps: int,
    indices: Ints,
    probabilities: Floats,
    family: Floats,
    buffer: Floats,
    pointers: Pointers,
    cuts: Bytes,
) -> float:
    """Return log P(x), or for `VITERBI` max_q log P(x, q), by `fold`, `sweep` and `score_steps`.

    x (steps, features) lies at the start of `buffer` (N_SECTIONS * SECTION,). `indices` holds the
    numbers of states, features and symbols, and then the edges' offsets and neighbours.
    `probabilities` holds the edges' weights and then pi. `family` is a flat table of log
    probabilities (symbols + 1, n) or, without symbols, the Gaussian arrays of `EmissionSource`.

    For `VITERBI`, the path is left in the second half of `pointers` (2 * SECTION,). Returns NaN if
    x is invalid, has missing values or underflows; the general code handles those.
    """
    n, n_features, n_symbols = indices[0], indices[1], indices[2]
    count, rows = len(indices) - n - 4, count_rows(steps)
    edges = (indices[3 : n + 4], indices[n + 4 :], probabilities[:count])
    start = probabilities[count:]
    for value in buffer[: steps * n_features]:
        if not (
            0 <= value < n_symbols and value == int(value) if n_symbols else abs(value) < math.inf
        ):
            return math.nan

    table = buffer[SECTION : SECTION + n_features * rows * LANES].reshape(n_features, rows * LANES)
    fold(buffer[: steps * n_features].reshape(steps, n_features), table)
    if n_symbols:
        codes, table = table[0], buffer[2 * SECTION : 2 * SECTION + n * rows * LANES].reshape(n, -1)
        look_up(family.reshape(n_symbols + 1, n), codes, table)
    n_gaussians = 0 if n_symbols else n
    means = family[: n_gaussians * n_features]
    scales = family[n_gaussians * n_features : 2 * n_gaussians * n_features]
    source = (
        table,
        means.reshape(n_gaussians, n_features),
        scales.reshape(n_gaussians, n_features),
        family[2 * n_gaussians * n_features :],
    )

    emission_probs = buffer[3 * SECTION :]
    messages = buffer[4 * SECTION :]
    scratch = buffer[5 * SECTION :]
    max_scores = buffer[6 * SECTION :]
    normalisers = buffer[7 * SECTION :]
    tile_cuts = cuts[: rows + 1]
    ends = buffer[8 * SECTION : 8 * SECTION + 1].view(np.int64)
    ends[0], zero = steps, numba.int64(0)
    mark_cuts(ends, zero, steps, numba.boolean(False), tile_cuts)
    args = (start, start, tile_cuts, source, steps, (zero + EVERY_ROW, zero))
    arrays = (emission_probs, max_scores, messages, buffer[9 * SECTION :], normalisers, pointers)
    task = SweepTask(numba.boolean(False), edges, 0.0, start[:0], *args, *arrays)
    if not sweep(arithmetic, task, scratch, None):
        return math.nan
    if arithmetic == VITERBI:
        trace_back(pointers, None, n, rows, zero, pointers[SECTION : SECTION + steps])
    empty = max_scores[:0]
    return score_steps(arithmetic, normalisers, max_scores, rows, zero, steps, empty, empty)
