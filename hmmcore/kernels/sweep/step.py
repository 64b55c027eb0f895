"""What a sweep is given, and how it takes a message through one row."""

from typing import NamedTuple

from hmmcore.arrays import Bytes, Floats, Pointers
from hmmcore.kernels.jit import inlined
from hmmcore.kernels.simd import (
    EVERY_LANE,
    LANES,
    Vector,
    if_greater,
    load,
    maximum,
    splat,
    store,
    where,
)
from hmmcore.kernels.sweep.arithmetic import (
    BEST,
    LOG,
    LOWEST,
    SCALED,
    Links,
    is_complete,
    links_at,
    normalise_logs,
    propagate_best,
    propagate_log,
    propagate_scaled,
)
from hmmcore.kernels.sweep.dominant import propagate_leading
from hmmcore.kernels.sweep.evidence import Source
from hmmcore.kernels.sweep.layout import pitch
from hmmcore.kernels.sweep.silent import pass_silent, point_past_silent
from hmmcore.kernels.sweep.underflow import (
    LOST,
    MARGIN,
    add_doubts,
    is_clear,
    newly_doubtful,
    weigh_doubts,
)

EVERY_ROW = -1


class Sweep(NamedTuple):
    backwards: bool
    links: Links
    weakest: float
    """The least weight of a complete matrix. Zero has underflow bounded step by step instead."""
    transposed: Floats
    """The weights from the links' other ends, for `propagate_leading`; or empty."""
    restart: Floats
    """The message that follows a cut."""
    entry: Floats
    cuts: Bytes
    source: Source
    known: int
    """The places that have an observation."""
    kept: tuple[int, int]
    """The rows whose messages are wanted. `EVERY_ROW` also keeps the evidence for a sweep back."""
    evidence: Floats
    peaks: Floats
    messages: Floats
    doubts: Floats
    """Laid out as the messages, and written only beside those that have a bound."""
    totals: Floats
    pointers: Pointers


@inlined
def _follow_underflow(
    links: Links,
    is_dense: bool,
    n: int,
    message: Floats,
    weighed: Floats,
    task: Sweep,
    origins: Floats | None,
    row: int,
    seen: int,
    here: int,
    scale: Vector,
) -> bool:
    """Bring the doubts after `message` up to date with its step. False if that was not accurate."""
    doubts, carried, lost = message[(n + 1) * LANES :], load(message, n) > 0.0, splat(1.0)
    if carried:
        lost = lost + weigh_doubts(n, carried, doubts, task.evidence[seen * LANES :], weighed)
        if origins is not None:
            pass_silent(SCALED, task.backwards, links, n, weighed, origins)
        propagate_scaled(links, is_dense, weighed, scale, n, doubts)
    before, lanes = task.messages[here * LANES :], carried
    if carried != EVERY_LANE:
        lanes |= newly_doubtful(links, n, task.source, row, before, message, scale)
    if lanes:
        add_doubts(n, carried, lanes, scale, message, doubts)
    return not lost * scale > 1 / (LOST * MARGIN)


@inlined
def advance(
    arithmetic: int,
    n: int,
    band: int,
    message: Floats,
    weighed: Floats,
    task: Sweep,
    room: Floats | None,
    origins: Floats | None,
    row: int,
    seen: int,
    here: int,
) -> bool:
    """Take `message` through the step of `row`, whose evidence begins at the slot `seen`.

    Unless there is a `weakest` link, it has been copied to the slot `here` of the messages.
    """
    links = links_at(task.links[0], task.links[1], task.links[2], row)
    is_dense, total = room is None or is_complete(links[0], links[2], n), splat(0.0)
    for state in range(n):
        arrived, evident = load(message, state), load(task.evidence, seen + state)
        product = arrived * evident if arithmetic == SCALED else arrived + evident
        store(weighed, state, product)
        if not state:
            total = product
        else:
            total = total + product if arithmetic == SCALED else maximum(product, total)
    if arithmetic == LOG:
        total = normalise_logs(weighed, n)
    if origins is not None:
        pass_silent(arithmetic, task.backwards, links, n, weighed, origins)
    if arithmetic == SCALED:
        scale, is_done = 1.0 / total, False
        if room is not None and len(task.transposed):
            least = total * task.weakest
            is_done = propagate_leading(task.transposed, least, weighed, scale, n, message, room)
        if not is_done:
            propagate_scaled(links, is_dense, weighed, scale, n, message)
        if not is_clear(splat(task.weakest), scale, load(message, n)):
            if room is None or task.weakest:
                return False
            given = (links, is_dense, n, message, weighed, task, origins, row, seen, here, scale)
            if not _follow_underflow(*given):
                return False
    elif arithmetic == LOG:
        propagate_log(links, weighed, n, message)
    else:
        there, shift = (row + 2) * pitch(n), maximum(total, LOWEST)
        propagate_best(links, is_dense, band, weighed, shift, n, message, task.pointers, there)
        if origins is not None:
            point_past_silent(n, origins, task.pointers, there)
    store(task.totals, row, total)
    return True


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
def begin_anew(
    arithmetic: int, n: int, message: Floats, weighed: Floats, task: Sweep, row: int, cut: int
) -> None:
    """In the lanes of `cut`, where a sequence has ended with the step just taken."""
    for state in range(n + 1):
        store(message, state, where(cut, task.restart[state], load(message, state)))
    if arithmetic == BEST:
        _point_at_best(weighed, n, cut, task.pointers, (row + 2) * pitch(n))
