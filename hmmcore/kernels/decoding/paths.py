"""Single paths through a trellis: the best one, and random ones."""

import math

from hmmcore.arrays import Bytes, Floats, Ints, Pointers
from hmmcore.kernels.jit import inlined, kernel, unsigned
from hmmcore.kernels.simd import LANES
from hmmcore.kernels.sweep.arithmetic import BEST, LOG, SCALED, Links, links_at
from hmmcore.kernels.sweep.layout import pitch

_FEW_CHOICES = 24  # Up to so many, counting through all beats a branch that cannot be foreseen.

Way = tuple[Links, Floats, int, Bytes, Floats]
"""The links by target, each node's score at each step, the number of states, the cuts, and room."""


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
        total += odds[unsigned(index)]
    passed, drawn = 0.0, begin
    for index in range(begin, end):
        passed += odds[unsigned(index)]
        if end - begin > _FEW_CHOICES and passed > uniform * total:
            break
        drawn += (passed <= uniform * total) & (passed < total)
    return drawn


@inlined
def _weight_at(weights: Floats, row: int, link: int, lane: int) -> float:
    if weights.ndim == 1:
        return float(weights[link])
    return float(weights[row, link, lane])


@inlined
def _ways_in(arithmetic: int, way: Way, row: int, lane: int, node: int) -> int:
    """Score each way from a step into `node`, or for -1 each state to end in. Returns how many."""
    (offsets, sources, weights), nodes, n, _, odds = way
    here = row * pitch(len(offsets) - 1) * LANES + lane
    if node < 0:
        for state in range(n):
            odds[state] = nodes[here + state * LANES]
        return n
    first = offsets[unsigned(node)]
    choices = int(offsets[unsigned(node + 1)] - first)
    for choice in range(choices):
        link = unsigned(first + choice)
        value = nodes[unsigned(here + sources[link] * LANES)]
        weight = _weight_at(weights, row, link, lane)
        odds[choice] = value * weight if arithmetic == SCALED else value + weight
    return choices


@inlined
def _following(cuts: Bytes, row: int, lane: int, node: int) -> int:
    """`node`, or -1 if the step ends its sequence."""
    return -1 if cuts[unsigned(row + 1)] >> lane & 1 else node


@inlined
def _source(links: Links, node: int, choice: int) -> int:
    return choice if node < 0 else int(links[1][unsigned(links[0][unsigned(node)] + choice)])


@inlined
def _highest(odds: Floats, choices: int) -> int:
    best = 0
    for choice in range(1, choices):
        best = choice if odds[choice] > odds[best] else best
    return best


@inlined
def _drawn_before(
    arithmetic: int, way: Way, uniforms: Floats, row: int, lane: int, following: int
) -> int:
    links, _, n, cuts, odds = way
    step, node = unsigned(lane * (len(cuts) - 1) + row), _following(cuts, row, lane, following)
    for turn in range(uniforms.shape[1]):
        choices = _ways_in(arithmetic, way, row, lane, node)
        if not choices:  # Only a guess can be a state that nothing leads to.
            return -1
        if arithmetic == LOG:
            peak = odds[_highest(odds, choices)]
            for choice in range(choices):
                odds[choice] = math.exp(odds[choice] - peak)
        node = _source(links, node, _draw(odds, 0, choices, uniforms[step, turn]))
        if node < n:
            break
    return node


@kernel
def sample_back(
    arithmetic: int, way: Way, following: int, uniforms: Floats, path: Pointers
) -> None:
    """Fill `path` with a draw from the posterior, given the state of the step after the tile.

    `uniforms` has a row for each step, with one for each link that its move may take. They fix
    each state given the next, so lanes can start from a guess, as in `trace_back`.
    """
    steps, rows = len(path), len(way[3]) - 1
    for row in range(rows - 1, -1, -1):
        for lane in range(LANES):
            step = lane * rows + row
            if step < steps:
                state = path[unsigned(step + 1)] if row + 1 < rows and step + 1 < steps else -1
                path[unsigned(step)] = _drawn_before(arithmetic, way, uniforms, row, lane, state)
    for lane in range((steps - 1) // rows, -1, -1):
        end = min((lane + 1) * rows, steps)
        state = following if end == steps else path[end]
        for step in range(end - 1, lane * rows - 1, -1):
            state = _drawn_before(arithmetic, way, uniforms, step - lane * rows, lane, state)
            if path[step] == state:
                break
            path[step] = state


@kernel
def best_from(
    way: Way, step: int, node: int, path: Pointers, known: Pointers, losses: Floats, places: Ints
) -> tuple[int, int]:
    """Put `node` at `step` of `path`, with the best way there, until that meets the `known` path.

    The ways passed over are listed as far as there is room. Returns how many there are, and the
    step of the meeting, or else zero.
    """
    links, _, n, cuts, odds = way
    found, rows = 0, len(cuts) - 1
    while True:
        is_state = node < n
        if is_state:
            path[step] = node
            if step == 0 or known[step] == node:
                return found, step
            step -= 1
        lane, row = divmod(step, rows)
        node = _following(cuts, row, lane, node) if is_state else node
        choices = _ways_in(BEST, way, row, lane, node)
        best = _highest(odds, choices)
        for choice in range(choices):
            loss = odds[best] - odds[choice]
            if choice != best and loss < math.inf:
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
