"""Cutting tiles, folding their steps into lanes, and back.

A tile always has at least one place of padding, and the first stands for the step after the tile.
`hmmcore.kernels` defines the terms.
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


@inlined
def count_rows(steps: int) -> int:
    """The rows of a tile: odd, for the cache."""
    return max(steps // LANES + 1, MIN_ROWS) | 1


@inlined
def locate_message(stride: int, rows: int, step: int) -> int:
    """The index of the first entry of a step's message. The others follow, `LANES` apart."""
    return (step % rows + 1) * stride * LANES + step // rows


@brief_kernel
def cut_tiles(bounds: Ints, total: int, capacity: int, before: int, after: int, tiles: Ints) -> int:
    """Cut `total` steps into tiles, at a sequence's end where there is one, and count them.

    Where a sequence is split, the margins reach `before` and `after` steps into the neighbours.
    A tile's row of `tiles` has its first step, its number of steps, the range of its own among
    those, and the range of the `bounds` that lie in it or at its edges.
    """
    count = first = low = 0
    while first < total:
        last, high = min(first + capacity, total), low
        while high < len(bounds) and bounds[high] <= last:
            high += 1
        last = bounds[high - 1] if bounds[high - 1] > first else last
        begin, end, following = first, last, high - 1
        if low == len(bounds) or bounds[low] > first:
            begin = max(first - before, bounds[low - 1])
            low -= bounds[low - 1] == begin
        if bounds[high - 1] < last:
            end, following = last + after, high
            if high < len(bounds) and bounds[high] <= end:
                end, high = bounds[high], high + 1
        tile = tiles[count]
        tile[0], tile[1], tile[2], tile[3] = begin, end - begin, first - begin, last - begin
        tile[4], tile[5] = low, high
        count, first, low = count + 1, last, following
    return count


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
def mark_cuts(ends: Ints, begin: int, steps: int, is_open: bool, cuts: Bytes) -> None:
    """Set bit `t // rows` of `cuts[t % rows]` for each step t that follows the end of a sequence.

    `cuts` is (rows + 1,); its last entry is for the step after each lane. `ends` are the ends, in
    order, that fall in the tile, whose first step is `begin`. Padding counts as sequences of one
    step, but its first place continues the last sequence if the tile `is_open`.
    """
    rows = len(cuts) - 1
    for row in range(rows):
        cuts[row] = 0
    lane = 0
    for end in ends:
        while end - begin >= (lane + 1) * rows:
            lane += 1
        cuts[end - begin - lane * rows] |= 1 << lane
    for step in range(steps + is_open, rows * LANES):
        cuts[step % rows] |= 1 << step // rows
    cuts[rows] = cuts[0] >> 1 | 1 << LANES - 1


@inlined
def _fill_steps(folded: Floats, first: int, last: int, value: float) -> None:
    rows = len(folded) // LANES
    for lane in range(first // rows, (last + rows - 1) // rows):
        for row in range(max(first - lane * rows, 0), min(last - lane * rows, rows)):
            folded[unsigned(row * LANES + lane)] = value


@brief_kernel
def weigh_steps(
    bounds: Ints, weights: Floats, low: int, begin: int, first: int, last: int, folded: Floats
) -> None:
    """Fill `folded` (places,) with the weight of each step's sequence.

    That is one if there are no `weights`, and zero outside first <= t < last. The tile's first step
    is `begin`, and no bound before `bounds[low]` lies after it.
    """
    for place in range(len(folded)):
        folded[place] = 1.0
    sequence = max(low - 1, 0)
    while sequence < len(weights) and bounds[sequence] - begin < last:
        start, end = bounds[sequence] - begin, bounds[sequence + 1] - begin
        _fill_steps(folded, max(start, first), min(end, last), weights[sequence])
        sequence += 1
    _fill_steps(folded, 0, first, 0.0)
    _fill_steps(folded, last, len(folded), 0.0)


@summing_kernel
def are_finite(values: Floats) -> bool:
    """Whether all of `values` (size,) are finite: then sum(values * 0) is 0, and not NaN."""
    zero_or_nan = 0.0
    for place in range(len(values)):
        zero_or_nan += values[place] * 0.0
    return zero_or_nan == 0.0
