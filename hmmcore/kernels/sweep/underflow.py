"""A bound on what underflow has cost a scaled message, carried along with it.

Each step loses at most `LOST` of its sum before normalising. That is harmless for an entry far
above it. An entry within `MARGIN` of what it may have lost is *doubtful*, and that amount, its
*doubt*, goes through the later steps as the message does. So a doubt grows only while the data
favour its state. The *bound* is the sum of the doubts, and scaled arithmetic is given up once it is
not negligible. Doubts are counted in units of `LOST`, and mean nothing where the bound is zero.

A bound of zero says more: every entry is accurate, and every zero is an impossible state.
"""

import math

from hmmcore.arrays import Floats
from hmmcore.kernels.jit import inlined
from hmmcore.kernels.simd import EVERY_LANE, Vector, if_greater, load, minimum, splat, store, where
from hmmcore.kernels.sweep.arithmetic import Links, weight_of
from hmmcore.kernels.sweep.evidence import Source, score_of, scored_states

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
def assume_doubts(n: int, message: Floats, doubts: Floats) -> None:
    """For a message that has come with its bound alone: any doubtful entry may have it all."""
    bound = load(message, n)
    for state in range(n):
        store(doubts, state, if_greater(bound * MARGIN, load(message, state), bound / LOST, 0.0))


@inlined
def weigh_doubts(n: int, lanes: int, doubts: Floats, evidence: Floats, weighed: Floats) -> Vector:
    total = splat(0.0)
    for state in range(n):
        product = where(lanes, load(doubts, state) * load(evidence, state), 0.0)
        store(weighed, state, product)
        total = total + product
    return total


@inlined
def newly_doubtful(
    links: Links, n: int, scores: Source, row: int, before: Floats, after: Floats, scale: Vector
) -> int:
    """The lanes that were accurate `before` a step, and are not `after` it."""
    smallest, limit = splat(1.0), scale * (LOST * MARGIN)
    for state in range(n):
        smallest = minimum(smallest, load(after, state))
    lanes = (smallest < limit) & (load(before, n) == 0.0)
    return _false_zeros(links, n, scores, row, before, after, limit, lanes) if lanes else 0


@inlined
def add_doubts(
    n: int, carried: int, lanes: int, scale: Vector, message: Floats, doubts: Floats
) -> None:
    """Add a step's own loss, in `lanes`, to the doubts `carried` through it, and sum the bound."""
    bound = splat(0.0)
    for state in range(n):
        doubt = where(carried, load(doubts, state), 0.0) + scale
        doubt = if_greater(doubt * (LOST * MARGIN), load(message, state), doubt, 0.0)
        store(doubts, state, doubt)
        bound = bound + doubt
    store(message, n, where(lanes, bound * LOST, 0.0))
