"""The arguments of a sweep, and one time step of its recursion."""

from typing import NamedTuple

from hmmcore.arrays import Bytes, Floats, Pointers
from hmmcore.kernels.jit import inlined
from hmmcore.kernels.simd import (
    EVERY_LANE,
    LANES,
    Vector,
    if_greater,
    load,
    load_across,
    maximum,
    splat,
    store,
    store_runs,
    where,
)
from hmmcore.kernels.sweep.arithmetic import (
    LOG,
    LOWEST,
    SCALED,
    VITERBI,
    Edges,
    edges_at,
    is_complete,
    normalise_logs,
    propagate_best,
    propagate_log,
    propagate_max,
    propagate_scaled,
)
from hmmcore.kernels.sweep.dominant import propagate_dominant
from hmmcore.kernels.sweep.emission import EmissionSource
from hmmcore.kernels.sweep.layout import row_stride
from hmmcore.kernels.sweep.silent import propagate_silent, skip_silent_pointers
from hmmcore.kernels.sweep.underflow import (
    MAX_LOSS,
    SAFETY_FACTOR,
    find_inexact_lanes,
    is_safe_from_underflow,
    update_error_bounds,
    weight_error_bounds,
)

EVERY_ROW = -1


class SweepTask(NamedTuple):
    """The inputs and output buffers of a sweep over one tile. `stride` is `row_stride(n)`."""

    backwards: bool
    edges: Edges
    """Grouped by target state for a forward sweep, and by source for a backward one."""
    min_transition: float
    """The smallest entry of a dense matrix, or zero to have underflow tracked at each step."""
    transposed: Floats
    """The transposed dense matrix, for `propagate_dominant`; or empty."""
    restart: Floats
    """(n + 1,): the message at the start of each sequence, which is pi in a forward sweep."""
    entry: Floats
    """(n + 1,): the message that enters the tile."""
    cuts: Bytes
    """(rows + 1,): where sequences start; see `mark_cuts`."""
    source: EmissionSource
    n_observed: int
    """The number of steps that have an observation."""
    kept_rows: tuple[int, int]
    """The two rows whose messages are wanted. `EVERY_ROW` keeps all, and `emission_probs` too."""
    emission_probs: Floats
    """(rows, stride, LANES): b_j(t) over the step's largest. A backward sweep only reads it."""
    max_scores: Floats
    """(rows, LANES): max_j log b_j(t)."""
    messages: Floats
    """(rows + 2, stride, LANES): m_t and its total error bound. The tile's row r is row r + 1."""
    error_bounds: Floats
    """Laid out as the messages, and written only beside those whose total bound is not zero.

    Viterbi has none. Without `pointers` it keeps delta here instead, as (rows, LANES, n).
    """
    normalisers: Floats
    """(rows, LANES): a forward sweep's c_t, or its logarithm unless the arithmetic is `SCALED`."""
    pointers: Pointers
    """(rows + 2, stride, LANES): psi. Row r + 2 holds the best predecessors in the tile's row r.

    It may be empty if the matrix is large and dense; `trace_back` then finds those that it needs.
    """


@inlined
def _track_underflow(
    edges: Edges,
    is_dense: bool,
    n: int,
    message: Floats,
    weighted: Floats,
    task: SweepTask,
    origins: Floats | None,
    row: int,
    emission_slot: int,
    message_slot: int,
    scale: Vector,
) -> bool:
    """Take the error bounds through the step; see `underflow`. False if c_t is not accurate."""
    error_bounds, carried, lost = message[(n + 1) * LANES :], load(message, n) > 0.0, splat(1.0)
    if carried:
        lost = lost + weight_error_bounds(
            n, carried, error_bounds, task.emission_probs[emission_slot * LANES :], weighted
        )
        if origins is not None:
            propagate_silent(SCALED, task.backwards, edges, n, weighted, origins)
        propagate_scaled(edges, is_dense, weighted, scale, n, error_bounds)
    before, lanes = task.messages[message_slot * LANES :], carried
    if carried != EVERY_LANE:
        lanes |= find_inexact_lanes(edges, n, task.source, row, before, message, scale)
    if lanes:
        update_error_bounds(n, carried, lanes, scale, message, error_bounds)
    return not lost * scale > 1 / (MAX_LOSS * SAFETY_FACTOR)


@inlined
def _keep_by_lane(weighted: Floats, n: int, kept: Floats) -> None:
    """Transpose `weighted` (n, LANES) into `kept` (LANES, n), for n >= LANES."""
    for state in range(0, n, LANES):
        first = min(state, n - LANES)
        store_runs(kept, first, load_across(weighted, first * LANES, LANES), n)


@inlined
def advance(
    arithmetic: int,
    n: int,
    band: int,
    message: Floats,
    weighted: Floats,
    task: SweepTask,
    buffer: Floats | None,
    origins: Floats | None,
    row: int,
    emission_slot: int,
    message_slot: int,
) -> bool:
    """Take `message` through the step of `row`, in all lanes.

        w(i) = m_t(i) b_i(t),    c_t = sum_i w(i),    m_t+1(j) = sum_i w(i) a_ij / c_t

    `LOG` does this in logarithms, and `VITERBI` has maxima for the sums. w goes to `weighted`.
    Unless the task has a `min_transition`, m_t must have been copied to `message_slot` of its
    messages. Returns False if underflow could change a `SCALED` result.
    """
    edges = edges_at(task.edges[0], task.edges[1], task.edges[2], row)
    is_dense, total = buffer is None or is_complete(edges[0], edges[2], n), splat(0.0)
    for state in range(n):
        incoming, emitted = load(message, state), load(task.emission_probs, emission_slot + state)
        product = incoming * emitted if arithmetic == SCALED else incoming + emitted
        store(weighted, state, product)
        if not state:
            total = product
        else:
            total = total + product if arithmetic == SCALED else maximum(product, total)
    if arithmetic == LOG:
        total = normalise_logs(weighted, n)
    if origins is not None:
        propagate_silent(arithmetic, task.backwards, edges, n, weighted, origins)
    if arithmetic == SCALED:
        scale, is_done = 1.0 / total, False
        if buffer is not None and len(task.transposed):
            threshold = total * task.min_transition
            is_done = propagate_dominant(
                task.transposed, threshold, weighted, scale, n, message, buffer
            )
        if not is_done:
            propagate_scaled(edges, is_dense, weighted, scale, n, message)
        if not is_safe_from_underflow(splat(task.min_transition), scale, load(message, n)):
            if buffer is None or task.min_transition:
                return False
            args = (
                edges,
                is_dense,
                n,
                message,
                weighted,
                task,
                origins,
                row,
                emission_slot,
                message_slot,
                scale,
            )
            if not _track_underflow(*args):
                return False
    elif arithmetic == LOG:
        propagate_log(edges, weighted, n, message)
    elif buffer is not None and not len(task.pointers):
        _keep_by_lane(weighted, n, task.error_bounds[row * LANES * n :])
        propagate_max(edges[2], weighted, maximum(total, LOWEST), n, message)
    else:
        pointer_slot, shift = (row + 2) * row_stride(n), maximum(total, LOWEST)
        propagate_best(
            edges, is_dense, band, weighted, shift, n, message, task.pointers, pointer_slot
        )
        if origins is not None:
            skip_silent_pointers(n, origins, task.pointers, pointer_slot)
    if not task.backwards:
        store(task.normalisers, row, total)
    return True


@inlined
def _point_at_best(weighted: Floats, n: int, cut: int, pointers: Pointers, slot: int) -> None:
    """Where a sequence has ended, make every state point back at its best last state."""
    best, origin = load(weighted, 0), splat(0.0)
    for state in range(1, n):
        origin = if_greater(load(weighted, state), best, state, origin)
        best = maximum(load(weighted, state), best)
    for state in range(n):
        store(pointers, slot + state, where(cut, origin, load(pointers, slot + state)))


@inlined
def restart_lanes(
    arithmetic: int, n: int, message: Floats, weighted: Floats, task: SweepTask, row: int, cut: int
) -> None:
    """Start a new sequence in the lanes of `cut`, where one has ended with the step just taken."""
    for state in range(n + 1):
        store(message, state, where(cut, task.restart[state], load(message, state)))
    if arithmetic == VITERBI and len(task.pointers):
        _point_at_best(weighted, n, cut, task.pointers, (row + 2) * row_stride(n))
