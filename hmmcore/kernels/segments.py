"""Forward and Viterbi over candidate segments with gaps between them, in logarithms.

Each segment has an *entry* at its begin. Segments of one kind that end at one position share an
*exit*. A path's score up to an exit is complete before any later segment reads it, because no
overlap is as long as a segment.
"""

import math

from hmmcore.arrays import Floats, Ints
from hmmcore.kernels.jit import inlined, kernel

Endpoints = tuple[Ints, Ints, Ints]
"""Positions in rising order, the kind of each, and each sequence's first index among them."""


@inlined
def _combine(summing: bool, a: float, b: float) -> float:
    """log(exp(a) + exp(b)) if `summing`, and otherwise max(a, b)."""
    high, low = max(a, b), min(a, b)
    return high + math.log1p(math.exp(low - high)) if summing and low > high - 40 else high


@inlined
def _include(summing: bool, high: float, scale: float, path: float) -> tuple[float, float]:
    """Add exp(path) to scale * exp(high), where `high` is the best path so far. It takes no log."""
    if summing and abs(path - high) < 40:
        ratio = math.exp(-abs(path - high))
        return (path, 1 + scale * ratio) if path > high else (high, scale + ratio)
    return (path, 1.0) if path > high else (high, scale)


@kernel
def sweep_segments(
    summing: bool,
    gaps: Floats,
    tails: Floats,
    rates: Floats,
    overlap: int,
    entries: Endpoints,
    exits: Endpoints,
    exit_of: Ints,
    scores: Floats,
    entering: Floats,
    origins: Ints,
    leaving: Floats,
    best_entries: Ints,
    far: Floats,
    far_origins: Ints,
) -> None:
    """Run the forward recursion or, unless `summing`, Viterbi's, which has max for logsumexp.

        entering[e] = logsumexp over exits x of (leaving[x] + gap(x, e))
        leaving[x] = logsumexp over entries e with exit_of[e] = x of (entering[e] + scores[e])

    With g = begin of e - end of x + overlap >= 0, gap(x, e) is `gaps[kind of x, kind of e, g]`.
    From the last column L on, it is that column plus, for any one tail k, `tails[..., k]` minus
    `rates[k] * (g - L)`. Such distant exits are accumulated in `far`, as if at position 0.

    `gaps` is (kinds, kinds, L + 1), `tails` is (kinds, kinds, tails), and `far` and `far_origins`
    are (kinds, tails). `scores`, `exit_of`, `entering` and its back pointers `origins` are
    (entries,). `leaving` and its back pointers `best_entries` are (exits,).

    Each sequence's first exit is its start and its last entry is its end, both of the boundary's
    kind. `leaving` must begin as 0 at those starts and -inf elsewhere.
    """
    (begins, entry_kinds, first_entries), (ends, exit_kinds, first_exits) = entries, exits
    last = gaps.shape[2] - 1
    for sequence in range(len(first_entries) - 1):
        oldest, stop = first_exits[sequence], first_exits[sequence + 1]
        for kind in range(len(far)):
            for tail in range(len(rates)):
                far[kind, tail] = -math.inf
        total, origin, computed_for = -math.inf, -1, (-1, -1)
        for entry in range(first_entries[sequence], first_entries[sequence + 1]):
            reach, kind = begins[entry] + overlap, entry_kinds[entry]
            while oldest < stop and reach - ends[oldest] >= last:
                earlier = exit_kinds[oldest]
                for tail in range(len(rates)):
                    path = leaving[oldest] + rates[tail] * (ends[oldest] + last)
                    if path > far[earlier, tail]:
                        far_origins[earlier, tail] = oldest
                    far[earlier, tail] = _combine(summing, far[earlier, tail], path)
                oldest += 1
            if (reach, kind) != computed_for:
                total, scale, origin, computed_for = -math.inf, 1.0, -1, (reach, kind)
                for earlier in range(len(far)):
                    if gaps[earlier, kind, last] == -math.inf:
                        continue
                    for tail in range(len(rates)):
                        path = far[earlier, tail] + gaps[earlier, kind, last]
                        path += tails[earlier, kind, tail] - rates[tail] * reach
                        origin = far_origins[earlier, tail] if path > total else origin
                        total, scale = _include(summing, total, scale, path)
                for near in range(oldest, stop):
                    if ends[near] > reach:
                        break
                    path = leaving[near] + gaps[exit_kinds[near], kind, reach - ends[near]]
                    origin = near if path > total else origin
                    total, scale = _include(summing, total, scale, path)
                total += math.log(scale) if summing else 0.0
            entering[entry], origins[entry] = total, origin
            if exit_of[entry] >= 0:
                path = total + scores[entry]
                if path > leaving[exit_of[entry]]:
                    best_entries[exit_of[entry]] = entry
                leaving[exit_of[entry]] = _combine(summing, leaving[exit_of[entry]], path)


@kernel
def trace_segments(last_entries: Ints, origins: Ints, best_entries: Ints, chosen: Ints) -> int:
    """List the entries of the Viterbi paths in `chosen`, last first, and return their number.

        the entry before e = best_entries[origins[e]]

    `last_entries` is (sequences,), and the back pointers are those of `sweep_segments`.
    """
    count = 0
    for sequence in range(len(last_entries) - 1, -1, -1):
        entry = best_entries[origins[last_entries[sequence]]]
        while entry >= 0:
            chosen[count], entry = entry, best_entries[origins[entry]]
            count += 1
    return count
