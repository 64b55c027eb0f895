"""The one recursion behind a profile's forward, backward and Viterbi algorithms.

Backward is forward through the mirrored profile. Here the lanes of a vector are eight neighbouring
columns. The chain of delete states within a step is a linear recurrence, which is solved by a
parallel prefix scan in three doublings.
"""

import math

from hmmcore.arrays import Bytes, Floats, Ints
from hmmcore.kernels.jit import inlined, kernel, unsigned
from hmmcore.kernels.simd import (
    Vector,
    fma,
    load,
    max_lanes,
    maximum,
    shift_up,
    splat,
    store,
    sum_lanes,
)

MATCH, INSERT, DELETE = range(3)
Cells = tuple[Floats, Floats, Floats]  # For each kind of state: rows x columns.
# For a run of columns: what it sends to the next delete state, and the product of its DD weights.
DeleteChain = tuple[Vector, Vector]

# A column's weights: its transitions, as `Profile` takes them, and then its entry and its exit.
MM, MI, MD, IM, II, DM, DD, ENTRY, EXIT = range(9)
N_WEIGHTS = 9

# The columns of `flanks`: the paths that may enter the profile next, that exit it at this step,
# and that have been through it at least once; and the log of the scaling factors so far.
BEFORE, EXITING, AFTER, LOG_SCALE = range(4)
N_FLANKS = 4

# The modes differ in type, so each is compiled apart, with no test in its inner loop.
Mode = bool | None
SUM, VITERBI = None, True

_SMALL, _LARGE = 1e-20, 1e20


@inlined
def _accumulate(mode: Mode, value: Vector, weight: Vector, others: Vector) -> Vector:
    """`value * weight + others` or, for Viterbi, the larger of the two terms."""
    return fma(value, weight, others) if mode is None else maximum(value * weight, others)


@inlined
def _compose(mode: Mode, first: DeleteChain, second: DeleteChain) -> DeleteChain:
    return _accumulate(mode, first[0], second[1], second[0]), first[1] * second[1]


@kernel
def sweep(
    mode: Mode,
    odds: Floats,
    weights: Floats,
    symbols: Bytes,
    firsts: Ints,
    direction: int,
    lengths: Ints,
    loops: Floats,
    repeat: float,
    cells: Cells,
    flanks: Floats,
) -> None:
    """Run the forward recursion in scaled odds or, for `VITERBI`, the same with max for +.

        M_t(k) = odds[x_t, k] * (M_t-1(k-1) MM + I_t-1(k-1) IM + D_t-1(k-1) DM
                                 + BEFORE_t-1 (1 - loop) ENTRY_k)
        I_t(k) = M_t-1(k) MI + I_t-1(k) II
        D_t(k) = M_t(k-1) MD + D_t(k-1) DD
        EXITING_t = sum_k M_t(k) EXIT_k
        BEFORE_t = BEFORE_t-1 loop + EXITING_t repeat
        AFTER_t = AFTER_t-1 loop + EXITING_t

    Each transition's weight is that of the column that it leaves. `odds` is (symbols, width) and
    `weights` is (width / LANES, N_WEIGHTS, LANES). Sequence s has `lengths[s]` symbols, read from
    `firsts[s]` in `direction` 1 or -1, and its own `loops[s]`. It fills `lengths[s] + 1` rows of
    `flanks` (rows, N_FLANKS) and of each of `cells` (rows, width). A kind of cell that is not
    needed afterwards has one row, which is overwritten.
    """
    n, zero = len(weights), splat(0.0)
    matches, inserts, deletes = cells
    stride, insert_stride = n * (len(matches) > 1), n * (len(inserts) > 1)
    delete_stride = n * (len(deletes) > 1)
    row = 0
    for sequence in range(len(lengths)):
        loop = loops[sequence]
        flank_before, exiting, flank_after, log_scale = 1.0, 0.0, 0.0, 0.0
        for v in range(n):
            store(matches, row * stride + v, zero)
            store(inserts, row * insert_stride + v, zero)
            store(deletes, row * delete_stride + v, zero)
        for step in range(lengths[sequence] + 1):
            at = unsigned(row)
            flanks[at, BEFORE], flanks[at, EXITING] = flank_before, exiting
            flanks[at, AFTER], flanks[at, LOG_SCALE] = flank_after, log_scale
            row += 1
            if step == lengths[sequence]:
                break
            old, new = (row - 1) * stride, row * stride
            old_insert, new_insert = (row - 1) * insert_stride, row * insert_stride
            old_delete, new_delete = (row - 1) * delete_stride, row * delete_stride
            emitted = symbols[unsigned(firsts[sequence] + direction * step)] * n
            entering = splat(flank_before * (1.0 - loop))
            last_outgoing = deleted = exits = zero
            last_1 = last_2 = last_4 = zero, zero
            for v in range(n):
                w = v * N_WEIGHTS
                match, insert = load(matches, old + v), load(inserts, old_insert + v)
                outgoing = load(deletes, old_delete + v) * load(weights, w + DM)
                outgoing = _accumulate(mode, insert, load(weights, w + IM), outgoing)
                outgoing = _accumulate(mode, match, load(weights, w + MM), outgoing)
                insert = insert * load(weights, w + II)
                store(
                    inserts, new_insert + v, _accumulate(mode, match, load(weights, w + MI), insert)
                )

                match = _accumulate(
                    mode, entering, load(weights, w + ENTRY), shift_up(last_outgoing, outgoing, 1)
                )
                match = match * load(odds, emitted + v)
                store(matches, new + v, match)
                exits = _accumulate(mode, match, load(weights, w + EXIT), exits)

                one = match * load(weights, w + MD), load(weights, w + DD)
                before = shift_up(last_1[0], one[0], 1), shift_up(last_1[1], one[1], 1)
                two = _compose(mode, before, one)
                before = shift_up(last_2[0], two[0], 2), shift_up(last_2[1], two[1], 2)
                four = _compose(mode, before, two)
                before = shift_up(last_4[0], four[0], 4), shift_up(last_4[1], four[1], 4)
                eight = _compose(mode, before, four)
                passed = _accumulate(mode, deleted, eight[1], eight[0])
                store(deletes, new_delete + v, shift_up(deleted, passed, 1))
                last_outgoing, deleted, last_1, last_2, last_4 = outgoing, passed, one, two, four

            if mode is None:
                exiting = sum_lanes(exits)
                flank_before = flank_before * loop + exiting * repeat
                flank_after = flank_after * loop + exiting
            else:
                exiting = max_lanes(exits)
                flank_before = max(flank_before * loop, exiting * repeat)
                flank_after = max(flank_after * loop, exiting)
            size = flank_before + flank_after
            if size < _SMALL or size > _LARGE:
                factor = 1.0 / size
                flank_before = flank_before * factor
                exiting = exiting * factor
                flank_after = flank_after * factor
                log_scale += math.log(size)
                for v in range(n):
                    store(matches, new + v, load(matches, new + v) * factor)
                    store(inserts, new_insert + v, load(inserts, new_insert + v) * factor)
                    store(deletes, new_delete + v, load(deletes, new_delete + v) * factor)
