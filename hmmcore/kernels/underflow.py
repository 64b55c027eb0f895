"""A bound on what underflow has cost a scaled message, carried along with it.

Each step loses at most `LOST` of its sum before normalising. That is harmless for an entry far
above it. An entry within `MARGIN` of the bound is *doubtful*: it may be wrong by the whole bound,
and passes that error on, multiplied by its evidence. So the bound grows only while the data
favour a doubtful state, and scaled arithmetic is given up once the bound itself is not negligible.

A bound of zero says more: every entry is accurate, and every zero is an impossible state.
"""

import math

from ..arrays import Floats
from .arithmetic import Links, weight_of
from .evidence import Source, score_of, scored_states
from .jit import inlined
from .simd import EVERY_LANE, Vector, if_greater, load, maximum, minimum, splat, where

LOST = 1e-270
"""`exp` drops terms below 1e-280, and a step sums fewer than 1e10 of them."""

MARGIN = 1e20


@inlined
def _false_zeros(
    links: Links,
    n: int,
    scores: Source,
    row: int,
    before: Floats,
    after: Floats,
    limit: Vector,
    lanes: int,
) -> int:
    """Those of `lanes` in which a state that is possible has an entry below `limit`."""
    offsets, neighbours, weights = links
    copies, found = n // scored_states(scores), 0
    for state in range(n):
        small = (load(after, state) < limit) & lanes & ~found
        for link in range(offsets[state], offsets[state + 1] if small else 0):
            source = neighbours[link]
            if source >= n:  # What a silent node had is not kept, so it may have been possible.
                found |= small if weight_of(weights, link) > 0.0 else 0
            elif weights.ndim > 1 or weight_of(weights, link) > 0.0:  # Those that change are not 0.
                reached = small & (load(before, source) > 0.0)
                if reached:
                    emitted = score_of(splat(0.0), scores, source // copies, row)
                    found |= reached & (emitted > -math.inf)
    return found


@inlined
def is_clear(smallest: Vector, scale: Vector, bound: Vector) -> bool:
    """Whether a step from an accurate message has left every entry far above what it may lose."""
    return bool((smallest > scale * (LOST * MARGIN)) & (bound == 0.0) == EVERY_LANE)


@inlined
def next_bound(
    links: Links,
    n: int,
    scores: Source,
    row: int,
    evidence: Floats,
    before: Floats,
    after: Floats,
    scale: Vector,
) -> tuple[Vector, bool]:
    """The bound for the message `after` a step, and whether the step itself was accurate."""
    bound, smallest = load(before, n), splat(1.0)
    for state in range(n):
        smallest = minimum(smallest, load(after, state))
    if is_clear(smallest, scale, bound):
        return bound, True
    doubted = splat(0.0)
    for state in range(n):
        seen = if_greater(bound * MARGIN, load(before, state), load(evidence, state), 0.0)
        doubted = maximum(doubted, seen)
    grown = (bound * doubted + LOST) * scale
    limit = grown * MARGIN
    small, exact = smallest < limit, bound == 0.0
    doubtful = small & ~exact | _false_zeros(
        links, n, scores, row, before, after, limit, small & exact
    )
    return where(doubtful, grown, 0.0), not limit > 1.0
