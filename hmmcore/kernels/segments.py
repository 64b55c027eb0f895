"""The recursion over candidate segments with gaps between them, in logarithms.

Segments of one kind that end at one place share an *exit*. A path's score up to an exit is
complete before any later segment looks at it, because no overlap is as long as a segment.
"""

import math

from hmmcore.arrays import Floats, Ints
from hmmcore.kernels.jit import inlined, kernel

Places = tuple[Ints, Ints, Ints]
"""Positions in rising order, a kind for each, and where each sequence's own begin."""


@inlined
def _joined(summing: bool, a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high + math.log1p(math.exp(low - high)) if summing and low > high - 40 else high


@kernel
def sweep_segments(
    summing: bool,
    gaps: Floats,
    tails: Floats,
    rates: Floats,
    overlap: int,
    entries: Places,
    exits: Places,
    exit_of: Ints,
    scores: Floats,
    entering: Floats,
    origins: Ints,
    leaving: Floats,
    winners: Ints,
    far: Floats,
    far_origins: Ints,
) -> None:
    """Score the paths into each entry: their sum, or else their best, and the exit that it left.

    Each sequence's first exit is its start and its last entry is its end, both of the boundary's
    kind. `leaving` begins as -inf but for those starts; `winners` gets each exit's best entry.
    `far` holds, by kind and tail, the exits beyond a row's reach, as if they lay at position 0.
    """
    (begins, entry_kinds, first_entries), (ends, exit_kinds, first_exits) = entries, exits
    last = gaps.shape[2] - 1
    for sequence in range(len(first_entries) - 1):
        oldest, stop = first_exits[sequence], first_exits[sequence + 1]
        for kind in range(len(far)):
            for tail in range(len(rates)):
                far[kind, tail] = -math.inf
        total, origin, place = -math.inf, -1, (-1, -1)
        for entry in range(first_entries[sequence], first_entries[sequence + 1]):
            reach, kind = begins[entry] + overlap, entry_kinds[entry]
            while oldest < stop and reach - ends[oldest] >= last:
                earlier = exit_kinds[oldest]
                for tail in range(len(rates)):
                    path = leaving[oldest] + rates[tail] * (ends[oldest] + last)
                    if path > far[earlier, tail]:
                        far_origins[earlier, tail] = oldest
                    far[earlier, tail] = _joined(summing, far[earlier, tail], path)
                oldest += 1
            if (reach, kind) != place:
                total, origin, place = -math.inf, -1, (reach, kind)
                for earlier in range(len(far)):
                    if gaps[earlier, kind, last] == -math.inf:
                        continue
                    for tail in range(len(rates)):
                        path = far[earlier, tail] + gaps[earlier, kind, last]
                        path += tails[earlier, kind, tail] - rates[tail] * reach
                        origin = far_origins[earlier, tail] if path > total else origin
                        total = _joined(summing, total, path)
                for near in range(oldest, stop):
                    if ends[near] > reach:
                        break
                    path = leaving[near] + gaps[exit_kinds[near], kind, reach - ends[near]]
                    origin = near if path > total else origin
                    total = _joined(summing, total, path)
            entering[entry], origins[entry] = total, origin
            if exit_of[entry] >= 0:
                path = total + scores[entry]
                if path > leaving[exit_of[entry]]:
                    winners[exit_of[entry]] = entry
                leaving[exit_of[entry]] = _joined(summing, leaving[exit_of[entry]], path)


@kernel
def trace_segments(last_entries: Ints, origins: Ints, winners: Ints, chosen: Ints) -> int:
    """After a sweep for the best: list the best paths' entries, last first, and count them."""
    count = 0
    for sequence in range(len(last_entries) - 1, -1, -1):
        entry = winners[origins[last_entries[sequence]]]
        while entry >= 0:
            chosen[count], entry = entry, winners[origins[entry]]
            count += 1
    return count
