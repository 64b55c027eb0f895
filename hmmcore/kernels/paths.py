"""Single paths through a trellis: the best one, and random ones."""

import math

from ..arrays import Bytes, Floats, Ints, Pointers
from .arithmetic import BEST, LOG, SCALED, Links, links_at
from .jit import inlined, kernel, unsigned
from .layout import pitch
from .simd import LANES


@kernel
def trace_back(pointers: Pointers, n: int, rows: int, following: int, path: Pointers) -> None:
    """Fill `path` with the best states of a tile, given the state of the step after it.

    Lanes are traced side by side from a guess, since each look-up waits on the one before. Then
    each is traced from its true end until the two paths meet.
    """
    steps = len(path)
    inner_rows = min(max(steps - (LANES - 1) * rows, 0), rows) - 1  # Each has a next in every lane.
    for row in range(rows - 1, -1, -1):
        here = (row + 2) * pitch(n) * LANES
        if row < inner_rows:
            for lane in range(LANES):
                state = path[unsigned(lane * rows + row + 1)]
                path[unsigned(lane * rows + row)] = pointers[unsigned(here + state * LANES + lane)]
            continue
        for lane in range(LANES):
            step = lane * rows + row
            if step < steps:
                state = path[unsigned(step + 1)] if row + 1 < rows and step + 1 < steps else 0
                path[unsigned(step)] = pointers[unsigned(here + state * LANES + lane)]
    for lane in range((steps - 1) // rows, -1, -1):
        end = min((lane + 1) * rows, steps)
        state = following if end == steps else path[end]
        for step in range(end - 1, lane * rows - 1, -1):
            state = pointers[((step - lane * rows + 2) * pitch(n) + state) * LANES + lane]
            if path[step] == state:
                break
            path[step] = state


@kernel
def settled_state(pointers: Pointers, n: int, rows: int, survivors: Pointers) -> int:
    """The best state of a tile's first step, if every path through its first rows agrees; or -1."""
    for state in range(n):
        survivors[state] = state
    count = n
    for row in range(rows - 1, -1, -1):
        kept = 0
        for survivor in range(count):
            state = pointers[((row + 2) * pitch(n) + survivors[survivor]) * LANES]
            if not kept or state != survivors[kept - 1]:
                survivors[kept] = state
                kept += 1
        count = kept
    return int(survivors[0]) if count == 1 else -1


@inlined
def _draw(odds: Floats, begin: int, end: int, uniform: float) -> int:
    """An index from `begin` to `end` in proportion to `odds`, never one whose odds are zero."""
    total = 0.0
    for index in range(begin, end):
        total += odds[index]
    remaining, drawn = uniform * total, begin
    for index in range(begin, end):
        if odds[index] > 0:
            drawn = index
            remaining -= odds[index]
            if remaining < 0:
                break
    return drawn


@inlined
def _weight_at(weights: Floats, row: int, link: int, lane: int) -> float:
    if weights.ndim == 1:
        return float(weights[link])
    return float(weights[row, link, lane])


@inlined
def _ways_in(
    arithmetic: int,
    links: Links,
    nodes: Floats,
    n: int,
    rows: int,
    step: int,
    node: int,
    odds: Floats,
) -> int:
    """Score each way from `step` into `node`, or for -1 each state to end in. Returns how many."""
    offsets, sources, weights = links
    lane, row = step // rows, step % rows
    here = row * pitch(len(offsets) - 1) * LANES + lane
    if node < 0:
        for state in range(n):
            odds[state] = nodes[here + state * LANES]
        return n
    for choice in range(offsets[node + 1] - offsets[node]):
        link = offsets[node] + choice
        value, weight = nodes[here + sources[link] * LANES], _weight_at(weights, row, link, lane)
        odds[choice] = value * weight if arithmetic == SCALED else value + weight
    return int(offsets[node + 1] - offsets[node])


@inlined
def _following(cuts: Bytes, step: int, node: int) -> int:
    """`node`, or -1 if `step` ends its sequence."""
    rows = len(cuts) - 1
    return -1 if cuts[step % rows + 1] >> step // rows & 1 else node


@inlined
def _source(links: Links, node: int, choice: int) -> int:
    return choice if node < 0 else int(links[1][links[0][node] + choice])


@inlined
def _highest(odds: Floats, choices: int) -> int:
    best = 0
    for choice in range(1, choices):
        best = choice if odds[choice] > odds[best] else best
    return best


@kernel
def sample_back(
    arithmetic: int,
    links: Links,
    nodes: Floats,
    n: int,
    cuts: Bytes,
    odds: Floats,
    following: int,
    uniforms: Floats,
    path: Pointers,
) -> None:
    """Fill `path` with a draw from the posterior, given the state of the step after the tile.

    `uniforms` has a row for each step, with one for each link that its move may take.
    """
    node = following
    for step in range(len(path) - 1, -1, -1):
        node = _following(cuts, step, node)
        for uniform in uniforms[step]:
            choices = _ways_in(arithmetic, links, nodes, n, len(cuts) - 1, step, node, odds)
            if arithmetic == LOG:
                peak = odds[_highest(odds, choices)]
                for choice in range(choices):
                    odds[choice] = math.exp(odds[choice] - peak)
            node = _source(links, node, _draw(odds, 0, choices, uniform))
            if node < n:
                break
        path[step] = node


@kernel
def best_from(
    links: Links,
    nodes: Floats,
    n: int,
    cuts: Bytes,
    odds: Floats,
    step: int,
    node: int,
    limit: float,
    path: Pointers,
    losses: Floats,
    places: Ints,
) -> int:
    """Put `node` at `step` of `path`, with the best way there, and list the ways passed over.

    Those that lose no more than `limit` are counted, and listed as far as there is room.
    """
    found = 0
    while True:
        if node < n:
            path[step], step = node, step - 1
            if step < 0:
                return found
            node = _following(cuts, step, node)
        choices = _ways_in(BEST, links, nodes, n, len(cuts) - 1, step, node, odds)
        best = _highest(odds, choices)
        for choice in range(choices):
            loss = odds[best] - odds[choice]
            if choice != best and loss <= limit and loss < math.inf:
                if found < len(losses):
                    losses[found] = loss
                    places[found, 0], places[found, 1] = step, _source(links, node, choice)
                found += 1
        node = _source(links, node, best)


@kernel
def walk(start: Floats, links: Links, uniforms: Floats, path: Pointers) -> None:
    """Fill `path` with a run of the chain. Links are by source, perhaps with a row a step."""
    offsets, targets, weights = links
    node = path[0] = _draw(start, 0, len(start), uniforms[0, 0])
    for step in range(1, len(path)):
        odds = links_at(offsets, targets, weights, step - 1)[2]
        for uniform in uniforms[step]:
            node = targets[_draw(odds, offsets[node], offsets[node + 1], uniform)]
            if node < len(start):
                break
        path[step] = node
