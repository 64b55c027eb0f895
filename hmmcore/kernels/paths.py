"""Single paths through a trellis: the best one, and random ones."""

import math

from ..arrays import Bytes, Floats, Pointers
from .arithmetic import SCALED, Links, links_at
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
    for row in range(rows - 1, -1, -1):
        for lane in range(LANES):
            step = lane * rows + row
            if step < steps:
                state = path[unsigned(step + 1)] if row + 1 < rows and step + 1 < steps else 0
                path[unsigned(step)] = pointers[
                    unsigned(((row + 2) * pitch(n) + state) * LANES + lane)
                ]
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


@kernel
def sample_back(
    arithmetic: int,
    links: Links,
    forward: Floats,
    evidence: Floats,
    cuts: Bytes,
    following: int,
    uniforms: Floats,
    odds: Floats,
    path: Pointers,
) -> None:
    """Fill `path` with a draw from the posterior, given the state of the step after the tile."""
    offsets, sources, weights = links
    n, rows = len(offsets) - 1, len(cuts) - 1
    state = following
    for step in range(len(path) - 1, -1, -1):
        lane, row = step // rows, step % rows
        is_last = cuts[row + 1] >> lane & 1
        first_link = offsets[state]
        choices = n if is_last else offsets[state + 1] - first_link
        peak = -math.inf
        for choice in range(choices):
            source = choice if is_last else sources[first_link + choice]
            place = (row * pitch(n) + source) * LANES + lane
            arrived, seen = forward[place + pitch(n) * LANES], evidence[place]
            weight = 1.0 if is_last else _weight_at(weights, row, first_link + choice, lane)
            if arithmetic == SCALED:
                odds[choice] = arrived * seen * weight
            else:
                odds[choice] = arrived + seen + (0.0 if is_last else weight)
                peak = max(peak, odds[choice])
        if arithmetic != SCALED:
            for choice in range(choices):
                odds[choice] = math.exp(odds[choice] - peak)
        choice = _draw(odds, 0, choices, uniforms[step])
        state = choice if is_last else sources[first_link + choice]
        path[step] = state


@kernel
def walk(start: Floats, links: Links, uniforms: Floats, path: Pointers) -> None:
    """Fill `path` with a run of the chain. Links are by source, perhaps with a row a step."""
    offsets, targets, weights = links
    state = _draw(start, 0, len(start), uniforms[0])
    path[0] = state
    for step in range(1, len(path)):
        odds = links_at(offsets, targets, weights, step - 1)[2]
        state = targets[_draw(odds, offsets[state], offsets[state + 1], uniforms[step])]
        path[step] = state
