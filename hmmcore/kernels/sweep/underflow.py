"""A running bound on the error that underflow has caused in a scaled message.

A step loses at most `MAX_LOSS` from each entry before normalising, which is harmless for an entry
far above that. An entry within `SAFETY_FACTOR` of what it may have lost is *inexact*, and gets an
error bound e(j), in units of `MAX_LOSS`. It goes through the same recursion as the message:

    e_t+1(j) = (1 + sum_i e_t(i) b_i(t) a_ij) / c_t

So an error bound grows only while the data favour its state. The *total bound*,
`MAX_LOSS * sum_j e(j)`, is stored after the message's `n` entries, and scaled arithmetic is given
up for logarithms once it is not negligible. Where the total is zero, e is undefined, every entry
is accurate, and every zero is an impossible state.
"""

import math

from hmmcore.arrays import Floats
from hmmcore.kernels.jit import inlined
from hmmcore.kernels.simd import EVERY_LANE, Vector, if_greater, load, minimum, splat, store, where
from hmmcore.kernels.sweep.arithmetic import Edges, edge_weight
from hmmcore.kernels.sweep.emission import EmissionSource, log_density, n_scored_states

MAX_LOSS = 1e-270
"""`exp` drops terms below 1e-280, and a step sums fewer than 1e10 of them."""

SAFETY_FACTOR = 1e20


@inlined
def _find_false_zeros(
    edges: Edges,
    n: int,
    source: EmissionSource,
    row: int,
    before: Floats,
    after: Floats,
    limit: Vector,
    lanes: int,
) -> int:
    """Return those of `lanes` in which a state that is possible has an entry below `limit`."""
    offsets, neighbours, weights = edges
    copies, found = n // n_scored_states(source), 0
    for state in range(n):
        small = (load(after, state) < limit) & lanes & ~found
        for edge in range(offsets[state], offsets[state + 1] if small else 0):
            predecessor = neighbours[edge]
            # A silent node's value is not kept, so we must assume that it was above zero.
            if predecessor >= n:
                found |= small if edge_weight(weights, edge) > 0.0 else 0
            # Weights that vary with time have further axes, and are taken to be above zero.
            elif weights.ndim > 1 or edge_weight(weights, edge) > 0.0:
                reached = small & (load(before, predecessor) > 0.0)
                if reached:
                    emitted = log_density(splat(0.0), source, predecessor // copies, row)
                    found |= reached & (emitted > -math.inf)
    return found


@inlined
def is_safe_from_underflow(smallest: Vector, scale: Vector, bound: Vector) -> bool:
    """Whether a step from an accurate message has left every entry far above what it may lose."""
    return bool((smallest > scale * (MAX_LOSS * SAFETY_FACTOR)) & (bound == 0.0) == EVERY_LANE)


@inlined
def init_error_bounds(n: int, message: Floats, error_bounds: Floats) -> None:
    """Set e for a message that has only a total bound: any inexact entry may have all of it."""
    bound = load(message, n)
    for state in range(n):
        store(
            error_bounds,
            state,
            if_greater(bound * SAFETY_FACTOR, load(message, state), bound / MAX_LOSS, 0.0),
        )


@inlined
def weight_error_bounds(
    n: int, lanes: int, error_bounds: Floats, emission_probs: Floats, weighted: Floats
) -> Vector:
    """Set weighted[i] = e(i) b_i(t) in `lanes` and zero in the others, and return the sum."""
    total = splat(0.0)
    for state in range(n):
        product = where(lanes, load(error_bounds, state) * load(emission_probs, state), 0.0)
        store(weighted, state, product)
        total = total + product
    return total


@inlined
def find_inexact_lanes(
    edges: Edges,
    n: int,
    source: EmissionSource,
    row: int,
    before: Floats,
    after: Floats,
    scale: Vector,
) -> int:
    """Return the lanes whose message was accurate `before` a step, and is not `after` it."""
    smallest, limit = splat(1.0), scale * (MAX_LOSS * SAFETY_FACTOR)
    for state in range(n):
        smallest = minimum(smallest, load(after, state))
    lanes = (smallest < limit) & (load(before, n) == 0.0)
    return _find_false_zeros(edges, n, source, row, before, after, limit, lanes) if lanes else 0


@inlined
def update_error_bounds(
    n: int, carried: int, lanes: int, scale: Vector, message: Floats, error_bounds: Floats
) -> None:
    """Add the step's own loss, 1 / c_t, to e, and store the total bound in `lanes`.

    `carried` has the lanes that came into the step with error bounds.
    """
    bound = splat(0.0)
    for state in range(n):
        error_bound = where(carried, load(error_bounds, state), 0.0) + scale
        error_bound = if_greater(
            error_bound * (MAX_LOSS * SAFETY_FACTOR), load(message, state), error_bound, 0.0
        )
        store(error_bounds, state, error_bound)
        bound = bound + error_bound
    store(message, n, where(lanes, bound * MAX_LOSS, 0.0))
