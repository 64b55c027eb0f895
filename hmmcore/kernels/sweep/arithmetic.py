"""One step through a trellis, in each of the three arithmetics.

`SCALED` multiplies probabilities and is the fast one. `LOG` adds their logarithms and is exact
whatever their size. `BEST` keeps the best predecessor instead of summing over all, for Viterbi.

Links are `(offsets, neighbours, weights)`: state `j` draws on the states
`neighbours[offsets[j]:offsets[j + 1]]`, in rising order. With all `n * n` links present, several
states are worked on at once. Weights that change with time are (rows, links, lanes), and a step is
given its own row of them. Numba compiles each form by itself, so neither slows the other.
"""

import math
import sys

from hmmcore.arrays import Floats, Ints, Pointers
from hmmcore.kernels.elementary import exp, log
from hmmcore.kernels.jit import inlined, unsigned
from hmmcore.kernels.simd import (
    Vector,
    fma,
    if_greater,
    load,
    maximum,
    splat,
    splat_bundle,
    store,
    zeros,
)

SCALED, LOG, BEST = range(3)

LOWEST = -sys.float_info.max
"""Subtracted in place of minus infinity, so that what is impossible does not become NaN."""

FAR = 1e5
"""A gap between logarithms beside which others lose too many digits."""

Links = tuple[Ints, Ints, Floats]


@inlined
def links_at(offsets: Ints, neighbours: Ints, weights: Floats, row: int) -> Links:
    if weights.ndim == 1:
        return offsets, neighbours, weights
    return offsets, neighbours, weights[row]


@inlined
def weight_of(weights: Floats, link: int) -> Vector:
    if weights.ndim == 1:
        return splat(weights[unsigned(link)])
    return load(weights, link)


@inlined
def is_complete(offsets: Ints, weights: Floats, n: int) -> bool:
    return weights.ndim == 1 and len(weights) == n * n and len(offsets) == n + 1


@inlined
def sum_of(links: Links, weighed: Floats, node: int) -> Vector:
    offsets, neighbours, weights = links
    total = splat(0.0)
    for link in range(offsets[node], offsets[node + 1]):
        total = fma(weight_of(weights, link), load(weighed, neighbours[unsigned(link)]), total)
    return total


@inlined
def log_sum_of(links: Links, weighed: Floats, node: int) -> Vector:
    offsets, neighbours, weights = links
    peak = splat(LOWEST)
    for link in range(offsets[node], offsets[node + 1]):
        peak = maximum(peak, load(weighed, neighbours[link]) + weight_of(weights, link))
    total = splat(0.0)
    for link in range(offsets[node], offsets[node + 1]):
        gap = load(weighed, neighbours[link]) + weight_of(weights, link) - peak
        if gap > -50.0:  # Smaller terms are lost in rounding.
            total = total + exp(gap)
    return peak + log(total)


@inlined
def best_of(links: Links, weighed: Floats, node: int) -> tuple[Vector, Vector]:
    """The best score, and the lowest neighbour that gives it."""
    offsets, neighbours, weights = links
    best, origin = splat(-math.inf), splat(0.0)
    for link in range(offsets[node], offsets[node + 1]):
        source = neighbours[unsigned(link)]
        candidate = load(weighed, source) + weight_of(weights, link)
        origin = if_greater(candidate, best, source, origin)
        best = maximum(candidate, best)
    return best, origin


@inlined
def normalise_logs(values: Floats, n: int) -> Vector:
    """Make the exponentials of the first `n` slots sum to one, and return the log of their sum.

    The peak is taken off by itself, since beside a huge one the rest would be lost in rounding.
    """
    peak = splat(LOWEST)
    for state in range(n):
        peak = maximum(peak, load(values, state))
    total = splat(0.0)
    for state in range(n):
        total = total + exp(load(values, state) - peak)
    rest = log(total)
    for state in range(n):
        store(values, state, load(values, state) - peak - maximum(rest, 0.0))
    return peak + rest


@inlined
def _sum_bundle(like: Vector, weights: Floats, weighed: Floats, n: int, state: int) -> Vector:
    total = splat_bundle(like, weights, state * n, n) * load(weighed, 0)
    for source in range(1, n):
        link = splat_bundle(total, weights, state * n + source, n)
        total = fma(link, load(weighed, source), total)
    return total


@inlined
def propagate_scaled(
    links: Links, is_dense: bool, weighed: Floats, scale: Vector, n: int, message: Floats
) -> None:
    if not is_dense:
        for state in range(n):
            store(message, state, sum_of(links, weighed, state) * scale)
        return
    for state in range(0, n - 7, 8):
        store(message, state, _sum_bundle(zeros(8), links[2], weighed, n, state) * scale)
    if n & 4:
        store(message, n & ~7, _sum_bundle(zeros(4), links[2], weighed, n, n & ~7) * scale)
    if n & 2:
        store(message, n & ~3, _sum_bundle(zeros(2), links[2], weighed, n, n & ~3) * scale)
    if n & 1:
        store(message, n - 1, _sum_bundle(zeros(1), links[2], weighed, n, n - 1) * scale)


@inlined
def propagate_log(links: Links, weighed: Floats, n: int, message: Floats) -> None:
    for state in range(n):
        store(message, state, log_sum_of(links, weighed, state))


@inlined
def _best_bundle(
    like: Vector,
    state: int,
    first: int,
    count: int,
    weights: Floats,
    weighed: Floats,
    shift: Vector,
    n: int,
    message: Floats,
    pointers: Pointers,
    slot: int,
) -> None:
    best = splat_bundle(like, weights, state * n + first, n) + load(weighed, first)
    index = splat(first)
    origin = like + index
    for later in range(1, count):
        source, index = first + later, index + 1.0
        candidate = splat_bundle(like, weights, state * n + source, n) + load(weighed, source)
        origin = if_greater(candidate, best, index, origin)
        best = maximum(candidate, best)
    store(message, state, best - shift)
    store(pointers, slot + state, origin)


@inlined
def propagate_best(
    links: Links,
    is_dense: bool,
    band: int,
    weighed: Floats,
    shift: Vector,
    n: int,
    message: Floats,
    pointers: Pointers,
    slot: int,
) -> None:
    """Also note each state's best predecessor from `slot` onwards, the lowest if several tie.

    With a `band`, a complete matrix leads to each state from only so many, which end with itself.
    """
    given = (links[2], weighed, shift, n, message, pointers, slot)
    if band:
        for state in range(n):
            _best_bundle(zeros(1), state, max(state + 1 - band, 0), band, *given)
    elif is_dense:
        for state in range(0, n - 7, 8):
            _best_bundle(zeros(8), state, 0, n, *given)
        if n & 4:
            _best_bundle(zeros(4), n & ~7, 0, n, *given)
        if n & 2:
            _best_bundle(zeros(2), n & ~3, 0, n, *given)
        if n & 1:
            _best_bundle(zeros(1), n - 1, 0, n, *given)
    else:
        for state in range(n):
            best, origin = best_of(links, weighed, state)
            store(message, state, best - shift)
            store(pointers, slot + state, origin)
