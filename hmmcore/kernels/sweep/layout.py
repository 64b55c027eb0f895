"""Folding a stretch of steps into lanes.

A tile of `rows * LANES` places holds step `t` in row `t % rows` of lane `t // rows`: each lane
is a run of consecutive steps, and one vector operation advances all eight runs. The places
after the last step are padding. There is always one, and it stands for the step that follows.
"""

from hmmcore.arrays import Bytes, Floats, Ints
from hmmcore.kernels.jit import brief_kernel, inlined, kernel, summing_kernel, unsigned
from hmmcore.kernels.simd import LANES, load_across, store

FEWEST_ROWS = 3
"""Rows whose evidence is prepared together."""


@inlined
def pitch(n: int) -> int:
    """Slots in a row of `n` states and one more: odd, so rows do not compete for cache sets."""
    return (n + 1) | 1


@kernel
def fold(values: Floats, folded: Floats) -> None:
    """Fill `folded` (columns, places) from `values` (steps, columns), padding with the last."""
    steps, columns = values.shape
    rows = folded.shape[1] // LANES
    whole_rows = max(steps - (LANES - 1) * rows, 0)
    transposed = whole_rows // LANES * LANES if columns == 1 else 0
    for row in range(0, transposed, LANES):
        store(folded, row, load_across(values, row, rows))
    for column in range(columns):
        source, target = values[:, column], folded[column]
        for row in range(transposed, whole_rows):
            for lane in range(LANES):
                target[unsigned(row * LANES + lane)] = source[unsigned(lane * rows + row)]
        for row in range(whole_rows, rows):
            for lane in range(LANES):
                target[row * LANES + lane] = source[min(lane * rows + row, steps - 1)]


@kernel
def unfold(folded: Floats, first: int, values: Floats) -> None:
    """The inverse of `fold`, for the steps from `first` on."""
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
    """Set a lane's bit in `cuts[row]` where a sequence ends just before that row.

    `ends` are the ends, in order, that fall in the tile, whose first step is `begin`. Padding
    counts as sequences of one step, but its first place continues a sequence that has not ended.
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
    """Write zero into `folded` (columns, places), but for the steps from `first` up to `last`."""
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
    nothing = 0.0
    for place in range(len(values)):
        nothing += values[place] * 0.0
    return nothing == 0.0
