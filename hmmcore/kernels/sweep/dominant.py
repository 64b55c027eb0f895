"""A scaled step through a large, complete matrix when the evidence leaves few states in play.

Every entry of the next message is at least the total times the weakest link. Sources that all
together stay below the rounding of that cannot change it, so this is the same sum, not a beam.
"""

from numba.cpython.unsafe.numbers import trailing_zeros

from hmmcore.arrays import Floats
from hmmcore.kernels.jit import inlined, unsigned
from hmmcore.kernels.simd import (
    LANES,
    Vector,
    fma,
    if_greater,
    load,
    load_across,
    load_run,
    splat,
    store,
    sum_lanes,
    zeros,
)

FEWEST_STATES = 64
"""With fewer, finding the leading sources costs as much as it saves."""

_ROUNDING = 2.0**-56
_LARGEST_SHARE = 0.25  # Of the sources. Beyond it, taking all of them in all lanes is quicker.
_WORD = 52  # The bits of a whole number that a double holds.


@inlined
def _mark(weighed: Floats, least: Vector, n: int, marks: Floats) -> float:
    """Set a bit in each lane for each source above `least`, and count them all."""
    count = splat(0.0)
    for word in range(-(-n // _WORD)):
        bits, bit = splat(0.0), splat(1.0)
        for source in range(word * _WORD, min((word + 1) * _WORD, n)):
            value = load(weighed, source)
            bits = if_greater(value, least, bits + bit, bits)
            count, bit = if_greater(value, least, count + 1.0, count), bit + bit
        store(marks, word, bits)
    return float(sum_lanes(count))


@inlined
def _list_marked(marks: Floats, weighed: Floats, n: int, lane: int, shares: Floats) -> int:
    """Write where the row of each of the lane's sources begins, and its weight; and count them."""
    count = 0
    for word in range(-(-n // _WORD)):
        bits = int(marks[unsigned(word * LANES + lane)])
        while bits:
            source = word * _WORD + trailing_zeros(bits)
            shares[unsigned(2 * count)] = source * n
            shares[unsigned(2 * count + 1)] = weighed[unsigned(source * LANES + lane)]
            count, bits = count + 1, bits & bits - 1
    return count


@inlined
def _sum_rows(total: Vector, rows: Floats, first: int, shares: Floats, count: int) -> Vector:
    for place in range(count):
        row, share = int(shares[unsigned(2 * place)]), shares[unsigned(2 * place + 1)]
        total = fma(load_run(total, rows, row + first), share, total)
    return total


@inlined
def propagate_leading(
    rows: Floats,
    least: Vector,
    weighed: Floats,
    scale: Vector,
    n: int,
    message: Floats,
    room: Floats,
) -> bool:
    """As `propagate_scaled`, if few enough sources count. Each lane is summed by itself.

    `rows` is the matrix by source, and `least` the total times its weakest link.
    """
    shares, marks = room[n * LANES :], room[(LANES + 2) * n :]
    if not _mark(weighed, least * (_ROUNDING / n), n, marks) < _LARGEST_SHARE * LANES * n:
        return False
    whole = n - n % (8 * LANES)
    for lane in range(LANES):
        count = _list_marked(marks, weighed, n, lane, shares)
        for first in range(0, whole, 8 * LANES):
            store(room[lane * n + first :], 0, _sum_rows(zeros(8), rows, first, shares, count))
        for rest in range(whole, n, 5 * LANES):
            first = min(rest, n - 5 * LANES)
            store(room[lane * n + first :], 0, _sum_rows(zeros(5), rows, first, shares, count))
    for state in range(0, n, LANES):
        first = min(state, n - LANES)
        store(message, first, load_across(room, first, n) * scale)
    return True
