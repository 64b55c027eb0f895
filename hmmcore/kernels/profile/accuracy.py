"""The alignment to a profile with the maximum expected accuracy (Holmes and Durbin 1998)."""

import math

from hmmcore.arrays import Array, Bools, Bytes, Floats, Ints
from hmmcore.kernels.jit import inlined, kernel, unsigned
from hmmcore.kernels.profile.sweep import AFTER, BEFORE, INSERT, LOG_SCALE, MATCH, Cells
from hmmcore.kernels.simd import (
    LANES,
    Vector,
    load,
    load_run,
    max_lanes,
    maximum,
    reverse,
    shift_up,
    splat,
    store,
)

_IMPOSSIBLE = -math.inf


@kernel
def maximise_accuracy(
    inverse_odds: Floats,
    n_columns: int,
    symbols: Bytes,
    begins: Ints,
    lengths: Ints,
    loops: Floats,
    log_normalisers: Floats,
    forward: tuple[Cells, Floats],
    backward: tuple[Cells, Floats],
    counts: Floats,
    gains: Floats,
    states: Array,
    opens: Bools,
) -> None:
    """Find each sequence's one pass whose steps' posteriors gamma have the largest sum, `gains`.

        M_t(k) = gamma_t(M_k) + R_t-1(k)
        I_t(k) = gamma_t(I_k) + max(M_t-1(k), I_t-1(k))
        R_t(k) = max(N_t, I_t(k-1), M_t(j) for j < k)
        N_t = N_t-1 + gamma_t(the flank before), C_t = max(C_t-1 + gamma_t(the flank after), M_t(k))

    The inputs are those of `count_matches`, with match and insert cells. M and I overwrite the
    forward cells, and R the backward matches. `counts` (sequences, width) gets the sums of
    gamma(M), and `states` and `opens` are one path of `trace_back`.
    """
    (alpha, flanks), (beta, mirrored_flanks) = forward, backward
    matches, inserts, reaches = alpha[MATCH], alpha[INSERT], beta[MATCH]
    width = matches.shape[1]
    n = width // LANES
    first_row = 0
    for sequence in range(len(lengths)):
        length, before, after, end = lengths[sequence], 0.0, _IMPOSSIBLE, 0
        for k in range(width):
            matches[first_row, k] = inserts[first_row, k] = _IMPOSSIBLE
        for step in range(length):
            row, mirrored = first_row + step + 1, first_row + length - step
            old, new, back = unsigned(row - 1), unsigned(row), unsigned(mirrored)
            log_scale = mirrored_flanks[back, LOG_SCALE] + log_normalisers[sequence]
            factor = math.exp(flanks[new, LOG_SCALE] + log_scale) / (1 - loops[sequence])
            symbol = symbols[begins[sequence] + step]
            for v in range(n):
                # Past the last column, this reads from the row before, and multiplies it by zero.
                at, opposite = row * n + v, mirrored * width + n_columns - (v + 1) * LANES
                match = _load_reversed(reaches, opposite) * load(inverse_odds, symbol * n + v)
                match = load(matches, at) * (match * factor)
                store(matches, at, match)
                store(counts, sequence * n + v, load(counts, sequence * n + v) + match)
                insert = load(inserts, at) * _load_reversed(beta[INSERT], opposite - 1) * factor
                store(inserts, at, insert + maximum(load(matches, at - n), load(inserts, at - n)))
            for k in range(n_columns, width):
                matches[new, k] = _IMPOSSIBLE
            best = _add_reaches(matches, inserts, reaches, row * n, mirrored * n, n, before)
            after += (
                flanks[old, AFTER]
                * mirrored_flanks[back, BEFORE]
                * math.exp(flanks[old, LOG_SCALE] + log_scale)
            )
            if best >= after:
                after, end = best, step + 1
            log_scale = mirrored_flanks[mirrored - 1, LOG_SCALE] + log_normalisers[sequence]
            before += (
                flanks[new, BEFORE]
                * mirrored_flanks[mirrored - 1, AFTER]
                * math.exp(flanks[new, LOG_SCALE] + log_scale)
            )
        gains[sequence] = max(after, 0.0)
        if length:
            offset = first_row - sequence
            _trace_back(alpha, reaches, n_columns, first_row, length, end, states[offset:])
            step = end - 1
            while step > 0 and states[offset + step - 1] >= 0:
                step -= 1
            opens[offset + step] = True
        first_row += length + 1


@inlined
def _load_reversed(cells: Floats, index: int) -> Vector:
    return reverse(load_run(splat(0.0), cells, index))


@inlined
def _add_reaches(
    matches: Floats, inserts: Floats, reaches: Floats, row: int, target: int, n: int, flank: float
) -> float:
    """Add R to the `n` vectors of M from slot `row`, keep it from `target`, and return max M."""
    last_1 = last_2 = last_4 = last_insert = best = splat(_IMPOSSIBLE)
    running = splat(flank)
    for v in range(n):
        # The maxima over the last 1, 2, 4 and all columns: a prefix scan, as for delete states.
        one, insert = load(matches, row - n + v), load(inserts, row - n + v)
        two = maximum(shift_up(last_1, one, 1), one)
        four = maximum(shift_up(last_2, two, 2), two)
        whole = maximum(running, maximum(shift_up(last_4, four, 4), four))
        reach = maximum(shift_up(running, whole, 1), shift_up(last_insert, insert, 1))
        match = load(matches, row + v) + reach
        store(reaches, target + v, reach)
        store(matches, row + v, match)
        last_1, last_2, last_4, last_insert, running = one, two, four, insert, whole
        best = maximum(best, match)
    return float(max_lanes(best))


@inlined
def _trace_back(
    cells: Cells, reaches: Floats, n_columns: int, first_row: int, length: int, end: int, out: Array
) -> None:
    matches, inserts = cells[MATCH], cells[INSERT]
    state, k = MATCH, 0
    for column in range(n_columns):
        if matches[first_row + end, column] > matches[first_row + end, k]:
            k = column
    for step in range(end - 1, -1, -1):
        out[step], row = 2 * k + state, first_row + step
        if state == INSERT:
            state = MATCH if matches[row, k] >= inserts[row, k] else INSERT
            continue
        reach, k = reaches[first_row + length - step, k], k - 1
        if k >= 0 and matches[row, k] != reach and inserts[row, k] == reach:
            state = INSERT
            continue
        while k >= 0 and matches[row, k] != reach:
            k -= 1
        if k < 0:  # No state gave the maximum, so the flank did.
            return
