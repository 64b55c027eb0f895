"""The recursion behind forward, backward and Viterbi, over a tile that is folded into lanes.

Only the first lane knows the message that enters it. The others start from a guess, and are
run again from the message that their neighbour ended with until the new run meets the old. A
chain forgets where it started within tens of steps, so this costs little. One that never
forgets takes eight runs, the cost of not folding. Either way the result is the plain recursion's.

A message is what arrives at a step, before that step's evidence: forwards, the prediction;
backwards, the likelihood of the later steps. Its `n` entries are followed by a bound on their
underflow, and in the message under way by its doubts; see `underflow`.
Messages have a spare row at each end, so row `r` of the tile is their row `r + 1`.
"""

from hmmcore.arrays import Floats
from hmmcore.kernels.jit import inlined, kernel, unsigned
from hmmcore.kernels.simd import EVERY_LANE, LANES, load, maximum, registers, store, where
from hmmcore.kernels.sweep.arithmetic import BEST, SCALED
from hmmcore.kernels.sweep.evidence import observe, scored_states
from hmmcore.kernels.sweep.layout import FEWEST_ROWS, pitch
from hmmcore.kernels.sweep.step import EVERY_ROW, Sweep, advance, begin_anew
from hmmcore.kernels.sweep.underflow import assume_doubts

_COMPARED_EVERY = 8  # In rows, since comparing two runs costs about as much as a step.
_AGREEMENT = 4e-15  # Two runs have met when they differ by no more than their own rounding.


@inlined
def _agreeing(arithmetic: int, count: int, new: Floats, first: int, old: Floats, slot: int) -> int:
    lanes = EVERY_LANE
    for place in range(count):
        was, now = load(old, slot + place), load(new, first + place)
        size = now if arithmetic == SCALED else maximum(now, 0.0 - now) + 1.0
        lanes &= (maximum(was - now, now - was) < size * _AGREEMENT) | (was == now)
    return lanes


@inlined
def _has_met(
    arithmetic: int, n: int, message: Floats, task: Sweep, here: int, doubted: int
) -> bool:
    """Whether the run before had the same message at the slot `here`, and the same doubts."""
    lanes = _agreeing(arithmetic, n + 1, message, 0, task.messages, here)
    if doubted:
        lanes &= _agreeing(arithmetic, n, message, n + 1, task.doubts, here) | ~doubted
    return lanes == EVERY_LANE


@inlined
def _sweep(
    arithmetic: int,
    n: int,
    band: int,
    message: Floats,
    weighed: Floats,
    task: Sweep,
    room: Floats | None,
    origins: Floats | None,
) -> bool:
    """Without `room`, the matrix is complete and `message` must stay in registers."""
    backwards, entry, cuts = task.backwards, task.entry, task.cuts
    kept, messages = task.kept, task.messages
    rows, copies = len(cuts) - 1, 1 if room is None else n // scored_states(task.source)
    direction = -1 if backwards else 1
    first_row, first_lane = (rows - 1, LANES - 1) if backwards else (0, 0)
    outlet = (first_row + 1 + direction * rows) * pitch(n)
    keeps_all, observed = kept[0] == EVERY_ROW, rows if backwards else 0
    looks_back = room is not None and arithmetic == SCALED and not task.weakest

    for state in range(n + 1):
        guess = 1.0 if arithmetic == SCALED and state < n else 0.0
        store(message, state, where(1 << first_lane, entry[state], guess))

    for run in range(LANES):
        # The first run may overwrite its evidence as it goes. Later ones keep theirs for the next.
        is_passing, first_held = not run and not keeps_all, 0
        if looks_back:
            assume_doubts(n, message, message[(n + 1) * LANES :])
        for done in range(rows):
            row, is_compared = first_row + direction * done, done & (_COMPARED_EVERY - 1) == 0
            is_kept = keeps_all | is_compared | (row == kept[0]) | (row == kept[1])
            here = (row + 1) * pitch(n) if is_kept else 0
            doubted = load(message, n) > 0.0 if looks_back else 0
            if run and is_compared and _has_met(arithmetic, n, message, task, here, doubted):
                return True
            if is_kept and doubted:
                for state in range(n):
                    store(task.doubts, here + state, load(message, n + 1 + state))
            if is_kept or looks_back:
                for state in range(n + 1):
                    store(messages, here + state, load(message, state))
            if row >= observed:
                top = min(row, rows - FEWEST_ROWS)
                first_held, observed = top if is_passing else 0, top + FEWEST_ROWS
                fresh = task.evidence[unsigned((top - first_held) * pitch(n) * LANES) :]
                if not observe(
                    arithmetic, n, copies, task.source, task.known, top, fresh, task.peaks
                ):
                    return False
            seen = (row - first_held) * pitch(n)
            given = (message, weighed, task, room, origins, row, seen, here)
            if not advance(arithmetic, n, band, *given):
                return False
            cut = cuts[unsigned(row if backwards else row + 1)]
            if cut:
                begin_anew(arithmetic, n, message, weighed, task, row, cut)

        observed = 0 if is_passing else observed
        for state in range(n + 1):
            store(messages, outlet + state, load(message, state))
            handed_over = load(messages[(outlet + state) * LANES - direction :], 0)
            store(message, state, where(1 << first_lane, entry[state], handed_over))
    return True


@kernel
def sweep(arithmetic: int, task: Sweep, scratch: Floats, origins: Floats | None) -> bool:
    """Fill in each step's peak, its normaliser in the totals and, for `BEST`, the pointers.

    `origins` is room for silent nodes. Without any it is None, which compiles them away.
    Returns False if a score is invalid, or as soon as underflow could change a `SCALED` result.
    """
    n, nodes = len(task.restart) - 1, len(task.links[0])
    message, room = scratch[nodes * LANES :], scratch[3 * nodes * LANES :]
    return _sweep(arithmetic, n, 0, message, scratch, task, room, origins)


@kernel
def sweep_few(arithmetic: int, task: Sweep, states: tuple[int, ...], band: tuple[int, ...]) -> bool:
    """`sweep`, scaled or best, through a small complete matrix. It is compiled for each size.

    With few states each step waits for the one before, unless its numbers stay in registers.
    `states` and `band` are as long as the numbers that they stand for; see `propagate_best`.
    """
    given = (len(states), len(band), registers(states), registers(states), task, None, None)
    return _sweep(BEST, *given) if arithmetic == BEST else _sweep(SCALED, *given)
