"""State and transition probabilities from the messages that `sweep` left."""

import math

from hmmcore.arrays import Bytes, Floats
from hmmcore.kernels.elementary import LOG_NEGLIGIBLE, exp
from hmmcore.kernels.jit import inlined, kernel
from hmmcore.kernels.simd import (
    LANES,
    Vector,
    add_lane_sums,
    fma,
    load,
    load_bundle,
    maximum,
    splat,
    store,
    where,
    zeros,
)
from hmmcore.kernels.sweep.arithmetic import LOWEST, SCALED, Links, normalise_logs
from hmmcore.kernels.sweep.layout import pitch
from hmmcore.kernels.sweep.underflow import LOST, MARGIN

_CACHED_ROWS = 48  # So many rows of a bundle stay in the first-level cache.


@kernel
def filter_states(
    arithmetic: int,
    forward: Floats,
    evidence: Floats,
    totals: Floats,
    filtered: Floats,
    scratch: Floats,
) -> None:
    """Fill `filtered` (states, places) with each step's probabilities given the steps so far."""
    n, rows = filtered.shape[0], filtered.shape[1] // LANES
    for row in range(rows):
        total = load(totals, row)
        for state in range(n):
            arrived = load(forward, (row + 1) * pitch(n) + state)
            seen = load(evidence, row * pitch(n) + state)
            if arithmetic == SCALED:
                store(filtered, state * rows + row, arrived * seen / total)
            else:
                store(scratch, state, arrived + seen)
        if arithmetic != SCALED:
            normalise_logs(scratch, n)
            for state in range(n):
                store(filtered, state * rows + row, exp(load(scratch, state)))


@kernel
def smooth_states(
    arithmetic: int,
    n: int,
    forward: Floats,
    backward: Floats,
    evidence: Floats,
    totals: Floats,
    cuts: Bytes,
    step_weights: Floats,
    smoothed: Floats,
    scratch: Floats,
) -> bool:
    """Fill `smoothed` (states, places) with weighted probabilities given the whole sequence.

    Each of its rows sums an equal share of the `n` inner states, which have the same evidence.
    The messages are overwritten with the two factors that `count_links` needs: a link's
    posterior is `forward[t, source] * weight * backward[t + 1, target]`.
    Returns False if underflow could change a `SCALED` result.
    """
    copies, rows, stride = n // len(smoothed), smoothed.shape[1] // LANES, pitch(n)
    for row in range(rows):
        here = (row + 1) * stride
        weight, last = load(step_weights, row), cuts[row + 1]
        if arithmetic == SCALED:
            scale, overlap = 1.0 / load(totals, row), splat(0.0)
            for state in range(len(smoothed)):
                first = here + state * copies
                seen = load(evidence, first - stride) * scale
                share = load(forward, first) * seen * load(backward, first)
                for slot in range(first + 1, first + copies):
                    share = fma(load(forward, slot) * seen, load(backward, slot), share)
                store(scratch, state, share)
                overlap = overlap + share
            error = (load(forward, here + n) + LOST) * scale + load(backward, here + n)
            if overlap < error * MARGIN:
                return False
            inverse, onward = 1.0 / overlap, where(last, 0.0, weight)
            for state in range(len(smoothed)):
                store(smoothed, state * rows + row, load(scratch, state) * inverse * weight)
                first = here + state * copies
                seen = load(evidence, first - stride) * scale
                for slot in range(first, first + copies):
                    store(forward, slot, load(forward, slot) * seen * onward)
                    store(backward, slot, seen * (load(backward, slot) * inverse))
        else:
            total = maximum(load(totals, row), LOWEST)
            for state in range(n):
                seen = load(evidence, here - stride + state) - total
                filtered = load(forward, here + state) + seen
                store(scratch, state, filtered + load(backward, here + state))
                store(forward, here + state, where(last, -math.inf, filtered))
                store(backward, here + state, seen + load(backward, here + state))
            overlap = maximum(normalise_logs(scratch, n), LOWEST)
            for state in range(len(smoothed)):
                share = splat(0.0)
                for inner in range(state * copies, (state + 1) * copies):
                    share = share + exp(load(scratch, inner))
                    store(backward, here + inner, load(backward, here + inner) - overlap)
                store(smoothed, state * rows + row, share * weight)
    # The step after a lane's last is the next lane's first.
    for state in range(n):
        for lane in range(LANES):
            following = backward[(stride + state) * LANES + (lane + 1) % LANES]
            backward[((rows + 1) * stride + state) * LANES + lane] = following
    return True


@inlined
def _count_bundle(
    zero: Vector,
    forward: Floats,
    backward: Floats,
    n: int,
    target: int,
    top: int,
    end: int,
    counts: Floats,
) -> None:
    stride = pitch(n)
    for source in range(n):
        total = zero
        for row in range(top + 1, end + 1):
            arrivals = load_bundle(zero, backward, (row + 1) * stride + target)
            total = fma(load(forward, row * stride + source), arrivals, total)
        add_lane_sums(counts, source * n + target, total)


@kernel
def count_links(
    arithmetic: int,
    links: Links,
    forward: Floats,
    backward: Floats,
    step_weights: Floats,
    rows: int,
    counts: Floats,
) -> None:
    """Fill `counts` with how often each link is expected to be taken; links are by source."""
    offsets, targets, weights = links
    n = len(offsets) - 1
    stride = pitch(n)
    for link in range(len(counts)):
        counts[link] = 0.0
    for top in range(0, rows, _CACHED_ROWS):
        end = min(top + _CACHED_ROWS, rows)
        done = 0
        if arithmetic == SCALED and len(weights) == n * n:
            while done + 8 <= n:
                _count_bundle(zeros(8), forward, backward, n, done, top, end, counts)
                done += 8
            if done + 4 <= n:
                _count_bundle(zeros(4), forward, backward, n, done, top, end, counts)
                done += 4
        for source in range(n):
            for link in range(offsets[source] + done, offsets[source + 1]):
                total, target, weight = splat(0.0), targets[link], weights[link]
                for row in range(top + 1, end + 1):
                    leaving = load(forward, row * stride + source)
                    arriving = load(backward, (row + 1) * stride + target)
                    if arithmetic == SCALED:
                        total = fma(leaving, arriving, total)
                    elif leaving + arriving + weight > LOG_NEGLIGIBLE:
                        share = exp(leaving + arriving + weight)
                        total = fma(share, load(step_weights, row - 1), total)
                add_lane_sums(counts, link, total)
    if arithmetic == SCALED:
        for link in range(len(counts)):
            counts[link] *= weights[link]


@kernel
def links_taken(
    arithmetic: int,
    links: Links,
    forward: Floats,
    backward: Floats,
    step_weights: Floats,
    taken: Floats,
) -> None:
    """As `count_links` for weights that change, but for each place: `taken` is (links, places)."""
    offsets, targets, weights = links
    n, rows = len(offsets) - 1, len(weights)
    for source in range(n):
        for link in range(offsets[source], offsets[source + 1]):
            for row in range(rows):
                leaving, weight = (
                    load(forward, (row + 1) * pitch(n) + source),
                    load(weights[row], link),
                )
                arriving = load(backward, (row + 2) * pitch(n) + targets[link])
                if arithmetic == SCALED:
                    store(taken, link * rows + row, leaving * weight * arriving)
                else:
                    share = exp(leaving + weight + arriving)
                    store(taken, link * rows + row, share * load(step_weights, row))


@kernel
def count_starts(smoothed: Floats, cuts: Bytes, counts: Floats) -> None:
    """Add the weighted probabilities of the steps that follow a cut to `counts`."""
    n, rows = smoothed.shape[0], smoothed.shape[1] // LANES
    for row in range(rows):
        if cuts[row]:
            for state in range(n):
                starting = where(cuts[row], load(smoothed, state * rows + row), 0.0)
                add_lane_sums(counts, state, starting)
