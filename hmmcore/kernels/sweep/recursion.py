"""The recursion behind forward, backward and Viterbi, over a tile that is folded into lanes.

All three pass a *message* m_t, which is what arrives at step t before its emission:

    forward    m_t(j) = P(q_t = j | x_1 .. x_t-1), so the scaled alpha_t(j) = m_t(j) b_j(t) / c_t
    backward   m_t(i) = beta_t(i), up to a factor for each step
    Viterbi    m_t(j) = delta_t(j) - log b_j(t), up to a term for each step

Only the first lane knows the message that enters it. The others start from a uniform guess, and
are run again from the message that their neighbour ended with, until the new run agrees with the
old. A chain forgets where it started within tens of steps, so this costs little. One that never
forgets takes eight runs, the cost of not folding. Either way the result is the plain recursion's.

A message's `n` entries are followed by a total bound on their underflow and, in the working
copy, by each entry's own error bound; see `underflow`.
"""

from hmmcore.arrays import Floats
from hmmcore.kernels.jit import inlined, kernel, unsigned
from hmmcore.kernels.simd import EVERY_LANE, LANES, load, maximum, registers, store, where
from hmmcore.kernels.sweep.arithmetic import SCALED, VITERBI
from hmmcore.kernels.sweep.emission import compute_emissions, n_scored_states
from hmmcore.kernels.sweep.layout import MIN_ROWS, row_stride
from hmmcore.kernels.sweep.step import EVERY_ROW, SweepTask, advance, restart_lanes
from hmmcore.kernels.sweep.underflow import init_error_bounds

_COMPARED_EVERY = 8  # In rows, since comparing two runs costs about as much as a step.
_TOLERANCE = 4e-15  # Two runs agree when they differ by no more than their own rounding.

Constant = tuple[tuple[()], ...]
"""A number that is known when a kernel is compiled, as the length of a tuple."""


@inlined
def _compare_lanes(
    arithmetic: int, count: int, new: Floats, first: int, old: Floats, slot: int
) -> int:
    """Return a bit for each lane in which `count` slots of `new` and `old` agree to rounding."""
    lanes = EVERY_LANE
    for index in range(count):
        before, after = load(old, slot + index), load(new, first + index)
        size = after if arithmetic == SCALED else maximum(after, 0.0 - after) + 1.0
        lanes &= (maximum(before - after, after - before) < size * _TOLERANCE) | (before == after)
    return lanes


@inlined
def _has_converged(
    arithmetic: int, n: int, message: Floats, task: SweepTask, message_slot: int, inexact_lanes: int
) -> bool:
    """Whether the previous run had the same message and error bounds at `message_slot`."""
    lanes = _compare_lanes(arithmetic, n + 1, message, 0, task.messages, message_slot)
    if inexact_lanes:
        lanes &= (
            _compare_lanes(arithmetic, n, message, n + 1, task.error_bounds, message_slot)
            | ~inexact_lanes
        )
    return lanes == EVERY_LANE


@inlined
def _sweep(
    arithmetic: int,
    n: int,
    band: int,
    message: Floats,
    weighted: Floats,
    task: SweepTask,
    buffer: Floats | None,
    origins: Floats | None,
) -> bool:
    """The loop that `sweep` and `sweep_small` share.

    `sweep_small` passes None for `buffer`. Its transition matrix is dense, and has so few states
    that `message` stays in the processor's registers.
    """
    backwards, entry, cuts = task.backwards, task.entry, task.cuts
    kept_rows, messages = task.kept_rows, task.messages
    rows, copies = len(cuts) - 1, 1 if buffer is None else n // n_scored_states(task.source)
    direction = -1 if backwards else 1
    first_row, first_lane = (rows - 1, LANES - 1) if backwards else (0, 0)
    exit_slot = (first_row + 1 + direction * rows) * row_stride(n)
    keeps_all, ready_rows = kept_rows[0] == EVERY_ROW, rows if backwards else 0
    tracks_underflow = buffer is not None and arithmetic == SCALED and not task.min_transition

    for state in range(n + 1):
        guess = 1.0 if arithmetic == SCALED and state < n else 0.0
        store(message, state, where(1 << first_lane, entry[state], guess))

    for run in range(LANES):
        # The first run may overwrite its emission probabilities. Later ones keep theirs for reuse.
        overwrites, first_held = not run and not keeps_all, 0
        if tracks_underflow:
            init_error_bounds(n, message, message[(n + 1) * LANES :])
        for done in range(rows):
            row, is_compared = first_row + direction * done, done & (_COMPARED_EVERY - 1) == 0
            is_kept = keeps_all | is_compared | (row == kept_rows[0]) | (row == kept_rows[1])
            message_slot = (row + 1) * row_stride(n) if is_kept else 0
            inexact_lanes = load(message, n) > 0.0 if tracks_underflow else 0
            if (
                run
                and is_compared
                and _has_converged(arithmetic, n, message, task, message_slot, inexact_lanes)
            ):
                return True
            if is_kept and inexact_lanes:
                for state in range(n):
                    store(task.error_bounds, message_slot + state, load(message, n + 1 + state))
            if is_kept or tracks_underflow:
                for state in range(n + 1):
                    store(messages, message_slot + state, load(message, state))
            if row >= ready_rows:
                top = min(row, rows - MIN_ROWS)
                first_held, ready_rows = top if overwrites else 0, top + MIN_ROWS
                fresh = task.emission_probs[unsigned((top - first_held) * row_stride(n) * LANES) :]
                if not compute_emissions(
                    arithmetic, n, copies, task.source, task.n_observed, top, fresh, task.max_scores
                ):
                    return False
            emission_slot = (row - first_held) * row_stride(n)
            args = (message, weighted, task, buffer, origins, row, emission_slot, message_slot)
            if not advance(arithmetic, n, band, *args):
                return False
            cut = cuts[unsigned(row if backwards else row + 1)]
            if cut:
                restart_lanes(arithmetic, n, message, weighted, task, row, cut)

        ready_rows = 0 if overwrites else ready_rows
        for state in range(n + 1):
            store(messages, exit_slot + state, load(message, state))
            handed_over = load(messages[(exit_slot + state) * LANES - direction :], 0)
            store(message, state, where(1 << first_lane, entry[state], handed_over))
    return True


@kernel
def sweep(arithmetic: int, task: SweepTask, scratch: Floats, origins: Floats | None) -> bool:
    """Run the forward, backward or Viterbi recursion over a tile. `SweepTask` gives the shapes.

        forward    alpha_t(j) = b_j(t) sum_i alpha_t-1(i) a_ij / c_t,  with sum_j alpha_t(j) = 1
        backward   beta_t(i) is proportional to sum_j a_ij b_j(t+1) beta_t+1(j)
        Viterbi    delta_t(j) = log b_j(t) + max_i (delta_t-1(i) + log a_ij),  psi_t(j) = that i

    `scratch` is (5 * nodes + 5, LANES). `origins` (nodes, LANES) is a buffer for silent nodes, or
    None if there are none, which compiles them away. Returns False if a log density is invalid, or
    as soon as underflow could change a `SCALED` result.
    """
    n, nodes = len(task.restart) - 1, len(task.edges[0])
    message, buffer = scratch[nodes * LANES :], scratch[3 * nodes * LANES :]
    return _sweep(arithmetic, n, 0, message, scratch, task, buffer, origins)


def constant(number: int) -> Constant:
    return ((),) * number


@kernel
def sweep_small(arithmetic: int, task: SweepTask, states: Constant, band: Constant) -> bool:
    """Run `sweep`, `SCALED` or `VITERBI`, through a small dense matrix; compiled for each size.

    With few states each step waits for the one before, unless its numbers stay in registers.
    `states` is n, and `band` is as in `propagate_best`.
    """
    args = (len(states), len(band), registers(states), registers(states), task, None, None)
    return _sweep(VITERBI, *args) if arithmetic == VITERBI else _sweep(SCALED, *args)
