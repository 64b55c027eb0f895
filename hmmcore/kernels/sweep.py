"""The recursion behind forward, backward and Viterbi, over a tile that is folded into lanes.

Only the first lane knows the message that enters it. The others start from a guess, and are
run again from the message that their neighbour ended with until the new run meets the old. A
chain forgets where it started within tens of steps, so this costs little. One that never
forgets takes eight runs, the cost of not folding. Either way the result is the plain recursion's.

A message is what arrives at a step, before that step's evidence: forwards, the prediction;
backwards, the likelihood of the later steps. Its `n` entries are followed by a bound on their
underflow. Messages have a spare row at each end, so row `r` of the tile is their row `r + 1`.
"""

from ..arrays import Bytes, Floats, Pointers
from .arithmetic import (
    BEST,
    LOG,
    LOWEST,
    SCALED,
    Links,
    is_complete,
    links_at,
    log_sum,
    propagate_best,
    propagate_log,
    propagate_scaled,
)
from .elementary import log
from .evidence import Source, observe, scored_states
from .jit import inlined, kernel, unsigned
from .layout import FEWEST_ROWS, pitch
from .leading import propagate_leading
from .silent import pass_silent, point_past_silent
from .simd import (
    EVERY_LANE,
    LANES,
    if_greater,
    load,
    maximum,
    registers,
    splat,
    store,
    sum_lanes,
    where,
)
from .underflow import is_clear, next_bound

EVERY_ROW = -1

_COMPARED_EVERY = 8  # In rows, since comparing two runs costs about as much as a step.
_SMALL_PRODUCT = 1e-50  # An accurate total is above 1e-250, so the next product is still normal.
_AGREEMENT = 4e-15  # Two runs have met when they differ by no more than their own rounding.

Arrays = tuple[Floats, Floats, Floats, Floats, Pointers]

Task = tuple[
    bool, Links, tuple[float, Floats], Floats, Floats, Bytes, Source, int, tuple[int, int], Arrays
]
"""What a sweep is given, in this order:

- whether it runs backwards;
- the links;
- the weakest link, or 0 to bound underflow step by step; and the rows that `leading` takes, if any;
- the message that follows a cut, and the one that enters the tile;
- the cuts;
- the source of scores, and the number of places before the padding;
- the two rows whose messages are wanted. With `EVERY_ROW` all are, and so is the evidence, which a
  backward sweep reads;
- arrays for the evidence, the peaks, the messages, the totals and the pointers.
"""


@inlined
def _agree(arithmetic: int, n: int, message: Floats, messages: Floats, slot: int) -> bool:
    lanes = EVERY_LANE
    for state in range(n + 1):
        old, new = load(messages, slot + state), load(message, state)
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
    message: Floats,
    weighed: Floats,
    task: Task,
    room: Floats | None,
    origins: Floats | None,
    row: int,
    seen: int,
    here: int,
) -> bool:
    """Take `message` through the step of `row`, whose evidence begins at the slot `seen`.

    If it may be needed again, it has been copied to the slot `here` of the messages.
    """
    backwards, all_links, (weakest, rows), _, _, _, source, _, _, arrays = task
    evidence, _, messages, totals, pointers = arrays
    links = links_at(all_links[0], all_links[1], all_links[2], row)
    is_dense = room is None or is_complete(links[0], links[2], n)
    total = splat(0.0)
    for state in range(n):
        arrived, evident = load(message, state), load(evidence, seen + state)
        product = arrived * evident if arithmetic == SCALED else arrived + evident
        store(weighed, state, product)
        if not state:
            total = product
        else:
            total = total + product if arithmetic == SCALED else maximum(product, total)
    if origins is not None:
        pass_silent(arithmetic, backwards, links, n, weighed, origins)
    if arithmetic == SCALED:
        scale, is_done = 1.0 / total, False
        if room is not None and len(rows):
            is_done = propagate_leading(rows, total * weakest, weighed, scale, n, message, room)
        if not is_done:
            propagate_scaled(links, is_dense, weighed, scale, n, message)
        if not is_clear(splat(weakest), scale, load(message, n)):
            if room is None or weakest:
                return False
            given = (source, row, evidence[seen * LANES :], messages[here * LANES :], message)
            bound, is_accurate = next_bound(links, n, *given, scale)
            store(message, n, bound)
            if not is_accurate:
                return False
    elif arithmetic == LOG:
        total = log_sum(weighed, n)
        propagate_log(links, weighed, maximum(total, LOWEST), n, message)
    else:
        there, shift = (row + 2) * pitch(n), maximum(total, LOWEST)
        propagate_best(links, is_dense, weighed, shift, n, message, pointers, there)
        if origins is not None:
            point_past_silent(n, origins, pointers, there)
    store(totals, row, total)
    return True


@inlined
def _sweep(
    arithmetic: int,
    n: int,
    message: Floats,
    weighed: Floats,
    task: Task,
    room: Floats | None,
    origins: Floats | None,
) -> bool:
    """Without `room`, the matrix is complete and `message` must stay in registers."""
    backwards, _, (weakest, _), restart, entry, cuts, source, known, kept, arrays = task
    evidence, peaks, messages, _, pointers = arrays
    rows, copies = len(cuts) - 1, 1 if room is None else n // scored_states(source)
    direction = -1 if backwards else 1
    first_row, first_lane = (rows - 1, LANES - 1) if backwards else (0, 0)
    outlet = (first_row + 1 + direction * rows) * pitch(n)
    keeps_all, observed = kept[0] == EVERY_ROW, rows if backwards else 0
    looks_back = room is not None and arithmetic == SCALED and not weakest

    for state in range(n + 1):
        guess = 1.0 if arithmetic == SCALED and state < n else 0.0
        store(message, state, where(1 << first_lane, entry[state], guess))

    for run in range(LANES):
        # The first run may overwrite its evidence as it goes. Later ones keep theirs for the next.
        is_passing, first_held = not run and not keeps_all, 0
        for done in range(rows):
            row, is_compared = first_row + direction * done, done & (_COMPARED_EVERY - 1) == 0
            is_kept = keeps_all | is_compared | (row == kept[0]) | (row == kept[1])
            here = (row + 1) * pitch(n) if is_kept else 0
            if run and is_compared and _agree(arithmetic, n, message, messages, here):
                return True
            if is_kept or looks_back:
                for state in range(n + 1):
                    store(messages, here + state, load(message, state))
            if row >= observed:
                top = min(row, rows - FEWEST_ROWS)
                first_held, observed = top if is_passing else 0, top + FEWEST_ROWS
                fresh = evidence[unsigned((top - first_held) * pitch(n) * LANES) :]
                if not observe(arithmetic, n, copies, source, known, top, fresh, peaks):
                    return False
            seen = (row - first_held) * pitch(n)
            if not _advance(arithmetic, n, message, weighed, task, room, origins, row, seen, here):
                return False
            cut = cuts[unsigned(row if backwards else row + 1)]
            if cut:
                for state in range(n + 1):
                    store(message, state, where(cut, restart[state], load(message, state)))
                if arithmetic == BEST:
                    _point_at_best(weighed, n, cut, pointers, (row + 2) * pitch(n))

        observed = 0 if is_passing else observed
        for state in range(n + 1):
            store(messages, outlet + state, load(message, state))
            handed_over = load(messages[(outlet + state) * LANES - direction :], 0)
            store(message, state, where(1 << first_lane, entry[state], handed_over))
    return True


@kernel
def sweep(arithmetic: int, task: Task, scratch: Floats, origins: Floats | None) -> bool:
    """Fill in each step's peak, its normaliser in the totals and, for `BEST`, the pointers.

    `origins` is room for silent nodes. Without any it is None, which compiles them away.
    Returns False if a score is invalid, or as soon as underflow could change a `SCALED` result.
    """
    n, nodes = len(task[3]) - 1, len(task[1][0])
    message, room = scratch[nodes * LANES :], scratch[2 * nodes * LANES :]
    return _sweep(arithmetic, n, message, scratch, task, room, origins)


@kernel
def sweep_few(arithmetic: int, task: Task, states: tuple[int, ...]) -> bool:
    """`sweep`, scaled or best, through a small complete matrix. It is compiled for each size.

    With few states each step waits for the one before, unless its numbers stay in registers.
    """
    given = (len(states), registers(states), registers(states), task, None, None)
    return _sweep(BEST, *given) if arithmetic == BEST else _sweep(SCALED, *given)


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
