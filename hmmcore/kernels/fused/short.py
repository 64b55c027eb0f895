"""The other kernels in one call, for a sequence so short that calling each would cost more."""

import math

import numba

from hmmcore.arrays import Bytes, Floats, Ints, Pointers
from hmmcore.kernels.fused import callees
from hmmcore.kernels.jit import kernel
from hmmcore.kernels.simd import LANES, as_table
from hmmcore.kernels.sweep.arithmetic import VITERBI
from hmmcore.kernels.sweep.layout import count_rows
from hmmcore.kernels.sweep.step import EVERY_ROW, SweepTask

SECTION = 1 << 13
"""The length of each section of the buffer."""

N_SECTIONS = 9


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
    numbers of states, features, symbols and edges, whether to use `sweep_small`, the edges' offsets
    and neighbours, and the table of `callees`. `probabilities` holds the edges' weights, the least
    of them for `sweep_small`, and pi. `family` is a flat table of log probabilities
    (symbols + 1, n) or, without symbols, the Gaussian arrays of `EmissionSource`.

    For `VITERBI`, the path is left in the second half of `pointers` (2 * SECTION,). Returns NaN if
    x is invalid, has missing values or underflows; the general code handles those.
    """
    n, n_features, n_symbols, count = indices[0], indices[1], indices[2], indices[3]
    edges = (indices[5 : n + 6], indices[n + 6 : n + 6 + count], probabilities[:count])
    addresses, start, rows = indices[n + 6 + count :], probabilities[count + 1 :], count_rows(steps)
    for value in buffer[: steps * n_features]:
        if not (
            0 <= value < n_symbols and value == int(value) if n_symbols else abs(value) < math.inf
        ):
            return math.nan

    table = as_table(buffer[SECTION:], n_features, rows * LANES)
    callees.fold(addresses, as_table(buffer, steps, n_features), table)
    if n_symbols:
        codes, table = table[0], as_table(buffer[2 * SECTION :], n, rows * LANES)
        callees.look_up(addresses, as_table(family, n_symbols + 1, n), codes, table)
    n_gaussians = 0 if n_symbols else n
    means = as_table(family, n_gaussians, n_features)
    scales = as_table(family[means.size :], n_gaussians, n_features)
    source = (table, means, scales, family[2 * means.size :])

    emission_probs = buffer[3 * SECTION :]
    messages = buffer[4 * SECTION :]
    scratch = buffer[5 * SECTION :]
    max_scores = buffer[6 * SECTION :]
    normalisers = buffer[7 * SECTION :]
    tile_cuts = cuts[: rows + 1]
    callees.mark_cuts(addresses, indices[:0], 0, steps, False, tile_cuts)
    args = (start, start, tile_cuts, source, steps, (numba.int64(EVERY_ROW), numba.int64(0)))
    arrays = (emission_probs, max_scores, messages, buffer[8 * SECTION :], normalisers, pointers)
    task = SweepTask(numba.boolean(False), edges, probabilities[count], start[:0], *args, *arrays)
    if not (
        callees.sweep_small(addresses, arithmetic, task)
        if indices[4]
        else callees.sweep(addresses, arithmetic, task, scratch, None)
    ):
        return math.nan
    if arithmetic == VITERBI:
        callees.trace_back(
            addresses, pointers, None, n, rows, 0, pointers[SECTION : SECTION + steps]
        )
    empty = max_scores[:0]
    score: float = callees.score_steps(
        addresses, arithmetic, normalisers, max_scores, rows, 0, steps, empty, empty
    )
    return score
