"""The recursion behind forward, backward and Viterbi, over a tile that is folded into lanes.

Only the first lane knows the message that enters it. The others start from a guess, and are
run again from the message that their neighbour ended with until the new run meets the old. A
chain forgets where it started within tens of steps, so this costs little. One that never
forgets takes eight runs, the cost of not folding. Either way the result is the plain recursion's.

A message is what arrives at a step, before that step's evidence: forwards, the prediction;
backwards, the likelihood of the later steps. Its `n` entries are followed by a bound on their
underflow. Messages have a spare row at each end, so row `r` of the tile is their row `r + 1`.
"""

import math

from ..arrays import Bytes, Floats, Pointers
from .arithmetic import (
    BEST,
    LOG,
    LOWEST,
    SCALED,
    Links,
    links_at,
    log_sum,
    propagate_best,
    propagate_log,
    propagate_scaled,
)
from .elementary import exp, log
from .jit import inlined, kernel, unsigned
from .layout import FEWEST_ROWS, pitch
from .silent import pass_silent, point_past_silent
from .simd import (
    EVERY_LANE,
    LANES,
    if_greater,
    load,
    load_bundle,
    maximum,
    splat,
    store,
    store_apart,
    sum_lanes,
    where,
    zeros,
)
from .underflow import LOST, MARGIN, next_bound

_COMPARED_EVERY = 8  # In rows, since comparing two runs costs about as much as a step.
_SMALL_PRODUCT = 1e-50  # An accurate total is above 1e-250, so the next product is still normal.
_AGREEMENT = 4e-15  # Two runs have met when they differ by no more than their own rounding.


@kernel
def prepare_evidence(arithmetic: int, scores: Floats, evidence: Floats, peaks: Floats) -> bool:
    """Turn log densities (states, places) into evidence relative to each step's peak.

    Returns False if a score is NaN or plus infinity.
    """
    n, rows = scores.shape[0], scores.shape[1] // LANES
    invalid = zeros(FEWEST_ROWS)
    for top in range(0, rows, FEWEST_ROWS):
        row, peak = min(top, rows - FEWEST_ROWS), zeros(FEWEST_ROWS) + LOWEST
        for state in range(n):
            score = load_bundle(peak, scores, state * rows + row)
            invalid = if_greater(math.inf, score, invalid, 1.0)
            peak = maximum(score, peak)
        store(peaks, row, peak)
        for state in range(n):
            gap = load_bundle(peak, scores, state * rows + row) - peak
            seen = exp(gap) if arithmetic == SCALED else gap
            store_apart(evidence, row * pitch(n) + state, seen, pitch(n))
    return bool(sum_lanes(invalid) == 0)


@inlined
def _agree(arithmetic: int, n: int, earlier: Floats, messages: Floats, slot: int) -> bool:
    lanes = EVERY_LANE
    for state in range(n + 1):
        old, new = load(earlier, state), load(messages, slot + state)
        size = new if arithmetic == SCALED else maximum(new, 0.0 - new) + 1.0
        lanes &= (maximum(old - new, new - old) < size * _AGREEMENT) | (old == new)
    return lanes == EVERY_LANE


@inlined
def _point_at_best(weighed: Floats, n: int, cut: int, pointers: Pointers, slot: int) -> None:
    """Where a sequence has ended, make every state point back at its best last state."""
    best, origin = load(weighed, 0), splat(0.0)
    for state in range(1, n):
        origin = if_greater(load(weighed, state), best, state, origin)
        best = maximum(load(weighed, state), best)
    for state in range(n):
        store(pointers, slot + state, where(cut, origin, load(pointers, slot + state)))


@inlined
def _advance(
    arithmetic: int,
    n: int,
    all_links: Links,
    arrays: tuple[Floats, Floats, Floats, Floats, Pointers, Floats],
    origins: Floats | None,
    row: int,
    there: int,
    backwards: bool,
) -> bool:
    """Take the message of `row` through that step, to the slots from `there` onwards."""
    scores, evidence, messages, totals, pointers, weighed = arrays
    links = links_at(all_links[0], all_links[1], all_links[2], row)
    seen, here = row * pitch(n), (row + 1) * pitch(n)
    bound, is_accurate = splat(0.0), True
    if arithmetic == SCALED:
        total = splat(0.0)
        for state in range(n):
            product = load(messages, here + state) * load(evidence, seen + state)
            store(weighed, state, product)
            total = total + product
        scale = 1.0 / total
        if origins is not None:
            pass_silent(arithmetic, backwards, links, n, weighed, origins)
        smallest = propagate_scaled(links, weighed, scale, n, messages, there)
        is_clear = (smallest > scale * (LOST * MARGIN)) & (load(messages, here + n) == 0.0)
        if is_clear != EVERY_LANE:
            before, after = messages[here * LANES :], messages[there * LANES :]
            bound, is_accurate = next_bound(
                links, scores, row, evidence[seen * LANES :], before, after, scale, smallest
            )
    else:
        total = splat(-math.inf)
        for state in range(n):
            product = load(messages, here + state) + load(evidence, seen + state)
            store(weighed, state, product)
            total = maximum(product, total)
        if origins is not None:
            pass_silent(arithmetic, backwards, links, n, weighed, origins)
        if arithmetic == LOG:
            total = log_sum(weighed, n)
            propagate_log(links, weighed, maximum(total, LOWEST), n, messages, there)
        else:
            propagate_best(links, weighed, maximum(total, LOWEST), n, messages, pointers, there)
            if origins is not None:
                point_past_silent(n, origins, pointers, there)
    store(messages, there + n, bound)
    store(totals, row, total)
    return is_accurate


@inlined
def _sweep(
    arithmetic: int,
    n: int,
    backwards: bool,
    links: Links,
    restart: Floats,
    entry: Floats,
    cuts: Bytes,
    arrays: tuple[Floats, Floats, Floats, Floats, Pointers, Floats],
    origins: Floats | None,
) -> bool:
    _, _, messages, _, pointers, scratch = arrays
    rows, earlier = len(cuts) - 1, scratch[len(links[0]) * LANES :]
    direction = -1 if backwards else 1
    first_row, first_lane = (rows - 1, LANES - 1) if backwards else (0, 0)
    inlet = (first_row + 1) * pitch(n)
    outlet = inlet + direction * rows * pitch(n)

    for state in range(n + 1):
        guess = 1.0 if arithmetic == SCALED and state < n else 0.0
        store(messages, inlet + state, where(1 << first_lane, entry[state], guess))

    for run in range(LANES):
        row = first_row
        for _ in range(rows):
            there = (row + 1 + direction) * pitch(n)
            is_compared = run > 0 and row & (_COMPARED_EVERY - 1) == 0
            if is_compared:
                for state in range(n + 1):
                    store(earlier, state, load(messages, there + state))
            if not _advance(arithmetic, n, links, arrays, origins, row, there, backwards):
                return False
            cut = cuts[unsigned(row if backwards else row + 1)]
            if cut:
                for state in range(n + 1):
                    arrived = load(messages, there + state)
                    store(messages, there + state, where(cut, restart[state], arrived))
                if arithmetic == BEST:
                    _point_at_best(scratch, n, cut, pointers, there)
            if is_compared and _agree(arithmetic, n, earlier, messages, there):
                return True
            row += direction

        for state in range(n + 1):
            store(earlier, state, load(messages, inlet + state))
            for lane in range(LANES):
                if lane != first_lane:
                    handed_over = messages[(outlet + state) * LANES + lane - direction]
                    messages[(inlet + state) * LANES + lane] = handed_over
        if _agree(arithmetic, n, earlier, messages, inlet):
            break
    return True


@kernel
def sweep(
    arithmetic: int,
    backwards: bool,
    links: Links,
    restart: Floats,
    entry: Floats,
    cuts: Bytes,
    scores: Floats,
    evidence: Floats,
    messages: Floats,
    totals: Floats,
    pointers: Pointers,
    scratch: Floats,
    origins: Floats | None,
) -> bool:
    """Fill in `messages`, each step's normaliser in `totals` and, for `BEST`, `pointers`.

    `entry` is the message that enters the tile, and `restart` the one that follows a cut.
    `origins` is room for silent nodes. Without any it is None, which compiles them away.
    Returns False as soon as underflow could change a `SCALED` result.
    """
    n, arrays = len(scores), (scores, evidence, messages, totals, pointers, scratch)
    # Viterbi does so little for so few states that it pays to tell the compiler the count.
    if origins is None and links[2].ndim == 1:
        given = (backwards, links, restart, entry, cuts, arrays, None)
        if arithmetic == BEST and n == 2:
            return _sweep(BEST, 2, *given)
        if arithmetic == BEST and n == 3:
            return _sweep(BEST, 3, *given)
        if arithmetic == BEST and n == 4:
            return _sweep(BEST, 4, *given)
    return _sweep(arithmetic, n, backwards, links, restart, entry, cuts, arrays, origins)


@kernel
def score_steps(
    arithmetic: int,
    totals: Floats,
    peaks: Floats,
    rows: int,
    first: int,
    last: int,
    step_scores: Floats,
) -> float:
    """The log-likelihood of the steps from `first` up to `last`.

    If `step_scores` has room, it gets each step's share, and zero for the other places.
    """
    running, product = splat(0.0), splat(1.0)
    steps = splat(0.0)
    for lane in range(LANES):
        steps = where(1 << lane, float(lane * rows), steps)
    for row in range(rows):
        own, steps = (steps > first - 0.5) & (steps < last - 0.5), steps + 1.0
        score, total = load(peaks, row), load(totals, row)
        score = where(own, score if arithmetic == SCALED else score + total, 0.0)
        if arithmetic == SCALED:
            product = product * where(own, total, 1.0)
            if len(step_scores) or product < _SMALL_PRODUCT:
                score, product = score + log(product), splat(1.0)
        if len(step_scores):
            store(step_scores, row, score)
        running = running + score
    return float(sum_lanes(running + log(product)))
