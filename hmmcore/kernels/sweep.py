"""The recursion behind forward, backward and Viterbi, over a tile that is folded into lanes.

Only the first lane knows the message that enters it. The others start from a guess, and are
run again from the message that their neighbour ended with until the new run meets the old. A
chain forgets where it started within tens of steps, so this costs little. One that never
forgets takes eight runs, the cost of not folding. Either way the result is the plain recursion's.

Evidence and messages hold `pitch(n)` slots a row. Messages have a spare row at each end, so
row `r` of the tile is their row `r + 1`. A message is what arrives at a step, before that step's
evidence: forwards, the prediction; backwards, the likelihood of the later steps.
"""

import math

from ..arrays import Bytes, Floats, Ints, Pointers
from .arithmetic import (
    BEST,
    LOG,
    LOWEST,
    SCALED,
    TRUSTED,
    Links,
    log_sum,
    propagate_best,
    propagate_log,
    propagate_scaled,
)
from .elementary import exp, log
from .jit import inlined, kernel, unsigned
from .simd import (
    EVERY_LANE,
    LANES,
    Vector,
    if_greater,
    load,
    maximum,
    splat,
    store,
    sum_lanes,
    where,
)

_AGREEMENT = 4e-15  # Two runs have met when they differ by no more than their own rounding.


@inlined
def pitch(n: int) -> int:
    """Slots in a row: an odd number, so that rows do not compete for the same cache sets."""
    return n | 1


@kernel
def prepare_evidence(arithmetic: int, scores: Floats, evidence: Floats, peaks: Floats) -> bool:
    """Turn log densities (states, places) into evidence relative to each step's peak.

    Returns False if a score is NaN or plus infinity.
    """
    n, rows = scores.shape[0], scores.shape[1] // LANES
    valid = EVERY_LANE
    for row in range(rows):
        peak = splat(LOWEST)
        for state in range(n):
            score = load(scores, state * rows + row)
            valid &= score < math.inf
            peak = maximum(score, peak)
        store(peaks, row, peak)
        for state in range(n):
            gap = load(scores, state * rows + row) - peak
            store(evidence, row * pitch(n) + state, exp(gap) if arithmetic == SCALED else gap)
    return valid == EVERY_LANE


@inlined
def _lost_to_underflow(
    links: Links, scores: Floats, messages: Floats, row: int, here: int, there: int, skip: int
) -> bool:
    """Whether an entry of the new message is too small to trust, and not an impossible state's."""
    offsets, neighbours, weights = links
    n, rows = scores.shape[0], scores.shape[1] // LANES
    for state in range(n):
        small = (load(messages, there + state) < TRUSTED) & ~skip
        if small:
            for link in range(offsets[state], offsets[state + 1]):
                source = neighbours[link]
                alive = load(messages, here + source) > 0.0
                emits = load(scores, source * rows + row) > -math.inf
                if weights[link] > 0 and small & alive & emits:
                    return True
    return False


@inlined
def _differ(arithmetic: int, old: Vector, new: Vector) -> int:
    size = new if arithmetic == SCALED else maximum(new, 0.0 - new) + 1.0
    close = maximum(old - new, new - old) < size * _AGREEMENT
    return (close | (old == new)) ^ EVERY_LANE


@inlined
def _point_at_best(weighed: Floats, n: int, cut: int, pointers: Pointers, slot: int) -> None:
    """Where a sequence has ended, make every state point back at its best last state."""
    best, origin = load(weighed, 0), splat(0.0)
    for state in range(1, n):
        origin = if_greater(load(weighed, state), best, state, origin)
        best = maximum(load(weighed, state), best)
    for state in range(n):
        store(pointers, slot + state, where(cut, origin, load(pointers, slot + state)))


@kernel
def sweep(
    arithmetic: int,
    backwards: bool,
    offsets: Ints,
    neighbours: Ints,
    weights: Floats,
    restart: Floats,
    entry: Floats,
    scores: Floats,
    evidence: Floats,
    cuts: Bytes,
    messages: Floats,
    totals: Floats,
    pointers: Pointers,
    scratch: Floats,
) -> bool:
    """Fill in `messages`, each step's normaliser in `totals` and, for `BEST`, `pointers`.

    `entry` is the message that enters the tile, and `restart` the one that follows a cut.
    Returns False as soon as underflow could change a `SCALED` result.
    """
    links = (offsets, neighbours, weights)
    n, rows = scores.shape[0], scores.shape[1] // LANES
    stride = pitch(n)
    direction = -1 if backwards else 1
    first_row = rows - 1 if backwards else 0
    first_lane = LANES - 1 if backwards else 0
    inlet = (first_row + 1) * stride
    outlet = inlet + direction * rows * stride
    weighed, earlier = scratch, scratch[n * LANES :]

    for state in range(n):
        guess = 1.0 if arithmetic == SCALED else 0.0
        store(messages, inlet + state, where(1 << first_lane, entry[state], guess))

    for run in range(LANES):
        row = first_row
        for _ in range(rows):
            here = (row + 1) * stride
            there = here + direction * stride
            cut = int(cuts[unsigned(row if backwards else row + 1)])
            if run:
                for state in range(n):
                    store(earlier, state, load(messages, there + state))

            if arithmetic == SCALED:
                total = splat(0.0)
                for state in range(n):
                    product = load(messages, here + state) * load(evidence, here - stride + state)
                    store(weighed, state, product)
                    total = total + product
                smallest = propagate_scaled(links, weighed, 1.0 / total, n, messages, there)
                if total < TRUSTED:
                    return False
                suspect = (smallest < TRUSTED) & ~cut
                if suspect and _lost_to_underflow(links, scores, messages, row, here, there, cut):
                    return False
            else:
                total = splat(-math.inf)
                for state in range(n):
                    product = load(messages, here + state) + load(evidence, here - stride + state)
                    store(weighed, state, product)
                    total = maximum(product, total)
                if arithmetic == LOG:
                    total = log_sum(weighed, n)
                    propagate_log(links, weighed, maximum(total, LOWEST), n, messages, there)
                else:
                    shift = maximum(total, LOWEST)
                    propagate_best(links, weighed, shift, n, messages, pointers, there)
            store(totals, row, total)

            if cut:
                for state in range(n):
                    arrived = load(messages, there + state)
                    store(messages, there + state, where(cut, restart[state], arrived))
                if arithmetic == BEST:
                    _point_at_best(weighed, n, cut, pointers, there)
            if run:
                differs = 0
                for state in range(n):
                    differs |= _differ(
                        arithmetic, load(earlier, state), load(messages, there + state)
                    )
                if not differs:
                    return True
            row += direction

        differs = 0
        for state in range(n):
            old = load(messages, inlet + state)
            for lane in range(LANES):
                if lane != first_lane:
                    handed_over = messages[(outlet + state) * LANES + lane - direction]
                    messages[(inlet + state) * LANES + lane] = handed_over
            differs |= _differ(arithmetic, old, load(messages, inlet + state))
        if not differs:
            break
    return True


@kernel
def score_steps(
    arithmetic: int, totals: Floats, peaks: Floats, rows: int, steps: int, step_scores: Floats
) -> float:
    """Write each step's share of the log-likelihood, zero for padding, and return the sum."""
    running = splat(0.0)
    whole_lanes, last_rows = steps // rows, steps % rows
    for row in range(rows):
        total = load(totals, row)
        score = load(peaks, row) + (log(total) if arithmetic == SCALED else total)
        score = where((1 << whole_lanes + (row < last_rows)) - 1, score, 0.0)
        store(step_scores, row, score)
        running = running + score
    return sum_lanes(running)
