"""The one recursion behind a profile's forward, backward and Viterbi passes.

Backward is forward through the mirrored profile. Eight neighbouring columns share a vector. The
chain of silent states within a step is a linear recurrence, which three doublings solve.

A sequence of `n` steps fills `n + 1` rows of `flanks` and of `cells`. A kind of cell that is not
needed afterwards has one row, which is written over.
"""

import math

from hmmcore.arrays import Bytes, Floats, Ints
from hmmcore.kernels.jit import inlined, kernel, unsigned
from hmmcore.kernels.profile.vectors import slide
from hmmcore.kernels.simd import LANES, Vector, fma, load, maximum, splat, store, sum_lanes

MATCH, INSERT, DELETE = range(3)
Cells = tuple[Floats, Floats, Floats]  # For each kind of state: rows x columns.
# Of some columns: what they send on to the next delete state, and the weight of skipping them all.
Stretch = tuple[Vector, Vector]

# A column's weights: its links, as `Profile` takes them, and then its entry and its exit.
MM, MI, MD, IM, II, DM, DD, ENTRY, EXIT = range(9)
N_WEIGHTS = 9

# Paths that may begin a pass, that end one at this step, and that have made at least one.
WAITING, LEAVING, FINISHED, LOG_SCALE = range(4)
N_FLANKS = 4

# The modes differ in type, so each is compiled apart, with no test in its inner loop.
Mode = bool | None
SUM, BEST = None, True

_SMALL, _LARGE = 1e-20, 1e20


@inlined
def _join(mode: Mode, value: Vector, weight: Vector, others: Vector) -> Vector:
    return fma(value, weight, others) if mode is None else maximum(value * weight, others)


@inlined
def _chained(mode: Mode, first: Stretch, second: Stretch) -> Stretch:
    return _join(mode, first[0], second[1], second[0]), first[1] * second[1]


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
    """`weights` is (vectors, N_WEIGHTS, LANES)."""
    n, zero = len(weights), splat(0.0)
    matches, inserts, deletes = cells
    stride, gap_stride = n * (len(matches) > 1), n * (len(inserts) > 1)
    row = 0
    for sequence in range(len(lengths)):
        loop = loops[sequence]
        waiting, leaving, finished, log_scale = 1.0, 0.0, 0.0, 0.0
        for v in range(n):
            store(matches, row * stride + v, zero)
            store(inserts, row * gap_stride + v, zero)
            store(deletes, row * gap_stride + v, zero)
        for step in range(lengths[sequence] + 1):
            at = unsigned(row)
            flanks[at, WAITING], flanks[at, LEAVING] = waiting, leaving
            flanks[at, FINISHED], flanks[at, LOG_SCALE] = finished, log_scale
            row += 1
            if step == lengths[sequence]:
                break
            old, new = (row - 1) * stride, row * stride
            old_gap, new_gap = (row - 1) * gap_stride, row * gap_stride
            emitted = symbols[unsigned(firsts[sequence] + direction * step)] * n
            entering = splat(waiting * (1.0 - loop))
            onward = deleted = exits = zero
            last_1 = last_2 = last_4 = zero, zero
            for v in range(n):
                w = v * N_WEIGHTS
                match, insert = load(matches, old + v), load(inserts, old_gap + v)
                ahead = load(deletes, old_gap + v) * load(weights, w + DM)
                ahead = _join(mode, insert, load(weights, w + IM), ahead)
                ahead = _join(mode, match, load(weights, w + MM), ahead)
                insert = insert * load(weights, w + II)
                store(inserts, new_gap + v, _join(mode, match, load(weights, w + MI), insert))

                match = _join(mode, entering, load(weights, w + ENTRY), slide(onward, ahead, 1))
                match = match * load(odds, emitted + v)
                store(matches, new + v, match)
                exits = _join(mode, match, load(weights, w + EXIT), exits)

                one = match * load(weights, w + MD), load(weights, w + DD)
                before = slide(last_1[0], one[0], 1), slide(last_1[1], one[1], 1)
                two = _chained(mode, before, one)
                before = slide(last_2[0], two[0], 2), slide(last_2[1], two[1], 2)
                four = _chained(mode, before, two)
                before = slide(last_4[0], four[0], 4), slide(last_4[1], four[1], 4)
                eight = _chained(mode, before, four)
                passed = _join(mode, deleted, eight[1], eight[0])
                store(deletes, new_gap + v, slide(deleted, passed, 1))
                onward, deleted, last_1, last_2, last_4 = ahead, passed, one, two, four

            if mode is None:
                leaving = sum_lanes(exits)
                waiting, finished = waiting * loop + leaving * repeat, finished * loop + leaving
            else:
                exits = maximum(exits, slide(exits, exits, 4))
                exits = maximum(exits, slide(exits, exits, 2))
                leaving = sum_lanes(maximum(exits, slide(exits, exits, 1))) / LANES
                waiting = max(waiting * loop, leaving * repeat)
                finished = max(finished * loop, leaving)
            size = waiting + finished
            if size < _SMALL or size > _LARGE:
                factor = 1.0 / size
                waiting, leaving, finished = waiting * factor, leaving * factor, finished * factor
                log_scale += math.log(size)
                for v in range(n):
                    store(matches, new + v, load(matches, new + v) * factor)
                    store(inserts, new_gap + v, load(inserts, new_gap + v) * factor)
                    store(deletes, new_gap + v, load(deletes, new_gap + v) * factor)
