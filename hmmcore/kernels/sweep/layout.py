"""Folding a tile's steps into lanes, and back. `hmmcore.kernels` defines the terms.

A tile always has at least one place of padding, and the first stands for the step after the tile.
"""

from hmmcore.arrays import Bytes, Floats, Ints
from hmmcore.kernels.jit import brief_kernel, inlined, kernel, summing_kernel, unsigned
from hmmcore.kernels.simd import LANES, load, load_across, registers, store

MIN_ROWS = 3
"""The rows whose emission probabilities are computed together, and so the least in a tile."""

_BLOCK = (0,) * LANES


@inlined
def row_stride(n: int) -> int:
    """The slots in a row of `n` states and an error bound: odd, so that rows share no cache set."""
    return (n + 1) | 1


@kernel
def fold(values: Floats, folded: Floats) -> None:
    """Fold steps into lanes: folded[c, row * LANES + lane] = values[lane * rows + row, c].

    `values` is (steps, columns) and `folded` is (columns, places). Padding repeats the last step.
    """
    steps, columns = values.shape
    rows = folded.shape[1] // LANES
    whole_rows, block, row, column = max(steps - (LANES - 1) * rows, 0), registers(_BLOCK), 0, 0
    for first in range(0, whole_rows * columns - LANES + 1, LANES):
        store(block, 0, load_across(values, first, rows * columns))
        for slot in range(LANES):
            store(folded, column * rows + row, load(block, slot))
            row, column = (row + 1, 0) if column + 1 == columns else (row, column + 1)
    for rest in range(row, rows):
        for lane in range(LANES):
            step = unsigned(min(lane * rows + rest, steps - 1))
            for column in range(columns):
                folded[column, unsigned(rest * LANES + lane)] = values[step, column]


@kernel
def unfold(folded: Floats, first: int, values: Floats) -> None:
    """Undo `fold`: values[lane * rows + row - first, c] = folded[c, row * LANES + lane].

    `folded` is (columns, places), and `values` (steps, columns) gets the steps from `first` on.
    """
    steps, columns = values.shape
    rows = folded.shape[1] // LANES
    for row in range(rows):
        for lane in range(LANES):
            step = lane * rows + row - first
            if 0 <= step < steps:
                for column in range(columns):
                    values[unsigned(step), column] = folded[column, unsigned(row * LANES + lane)]


@brief_kernel
def mark_cuts(ends: Ints, begin: int, steps: int, cuts: Bytes) -> None:
    """Set bit `t // rows` of `cuts[t % rows]` for each step t that follows the end of a sequence.

    `cuts` is (rows + 1,); its last entry is for the step after each lane. `ends` are the ends, in
    order, that fall in the tile, whose first step is `begin`. Padding counts as sequences of one
    step, but its first place continues a sequence that has not ended.
    """
    rows = len(cuts) - 1
    for row in range(rows):
        cuts[row] = 0
    lane = 0
    for end in ends:
        while end - begin >= (lane + 1) * rows:
            lane += 1
        cuts[end - begin - lane * rows] |= 1 << lane
    for step in range(steps + 1, rows * LANES):
        cuts[step % rows] |= 1 << step // rows
    cuts[rows] = cuts[0] >> 1 | 1 << LANES - 1


@brief_kernel
def clear_outside(folded: Floats, first: int, last: int) -> None:
    """Zero `folded` (columns, places) at every step t outside first <= t < last."""
    rows = folded.shape[1] // LANES
    for lane in range(LANES):
        before, after = min(first - lane * rows, rows), max(last - lane * rows, 0)
        for column in range(len(folded)):
            for row in range(before):
                folded[column, unsigned(row * LANES + lane)] = 0.0
            for row in range(after, rows):
                folded[column, unsigned(row * LANES + lane)] = 0.0


@summing_kernel
def are_finite(values: Floats) -> bool:
    """Whether all of `values` (size,) are finite: then sum(values * 0) is 0, and not NaN."""
    zero_or_nan = 0.0
    for place in range(len(values)):
        zero_or_nan += values[place] * 0.0
    return zero_or_nan == 0.0
