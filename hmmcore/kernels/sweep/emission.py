"""Emission probabilities from log densities, a few rows at a time, to be used while in cache."""

import math

from hmmcore.arrays import Floats
from hmmcore.kernels.elementary import exp
from hmmcore.kernels.jit import inlined, unsigned
from hmmcore.kernels.simd import (
    LANES,
    Vector,
    fma,
    if_greater,
    load,
    load_apart,
    load_bundle,
    maximum,
    store,
    store_apart,
    sum_lanes,
    where,
    zeros,
)
from hmmcore.kernels.sweep.arithmetic import LOWEST, SCALED
from hmmcore.kernels.sweep.layout import MIN_ROWS, row_stride

EmissionSource = tuple[Floats, Floats, Floats, Floats]
"""A table of log densities (states, places), and three empty arrays.

Diagonal Gaussians need no table. They give the observations (features, places), their means and
scales 1 / (sigma sqrt 2), both (states, features), and their log normalising constants (states,).
"""


@inlined
def n_scored_states(source: EmissionSource) -> int:
    return len(source[1]) or len(source[0])


@inlined
def log_density(like: Vector, source: EmissionSource, state: int, row: int) -> Vector:
    """log b_j(t) for j = `state`, in as many rows from `row` on as the zero `like` has vectors."""
    table, means, scales, log_constants = source
    rows, index = table.shape[1] // LANES, unsigned(state)
    if not len(means):
        return load_bundle(like, table, state * rows + row)
    # The first feature is taken apart, since a loop would cost more than it.
    z = (load_bundle(like, table, row) - means[index, 0]) * scales[index, 0]
    score = fma(-1.0 * z, z, log_constants[index])
    for feature in range(1, len(table)):
        at = (index, unsigned(feature))
        z = (load_bundle(like, table, feature * rows + row) - means[at]) * scales[at]
        score = fma(-1.0 * z, z, score)
    return score


@inlined
def _ignore_padding(
    arithmetic: int,
    n: int,
    rows: int,
    n_observed: int,
    first_row: int,
    emission_probs: Floats,
    max_scores: Floats,
) -> None:
    """Set b_j(t) = 1 at the places of padding."""
    for row in range(MIN_ROWS):
        padding = 0
        for lane in range(LANES):
            padding |= (lane * rows + first_row + row >= n_observed) << lane
        store(max_scores, first_row + row, where(padding, 0.0, load(max_scores, first_row + row)))
        for slot in range(row * row_stride(n), row * row_stride(n) + n):
            neutral = 1.0 if arithmetic == SCALED else 0.0
            store(emission_probs, slot, where(padding, neutral, load(emission_probs, slot)))


@inlined
def compute_emissions(
    arithmetic: int,
    n: int,
    copies: int,
    source: EmissionSource,
    n_observed: int,
    first_row: int,
    emission_probs: Floats,
    max_scores: Floats,
) -> bool:
    """Compute the emission probabilities of `MIN_ROWS` rows, relative to each step's largest.

        max_scores[t] = max_j log b_j(t)
        emission_probs[t, j] = exp(log b_j(t) - max_scores[t])     without the exp unless `SCALED`

    `max_scores` is (rows, LANES), and `emission_probs` (MIN_ROWS, stride, LANES) begins at
    `first_row`. Each state of `source` stands for `copies` of the `n` expanded states. Steps from
    `n_observed` on are padding. Returns False if a log density is NaN or plus infinity.
    """
    zero, stride = zeros(MIN_ROWS), row_stride(n)
    max_score, invalid, is_table = zero + LOWEST, zero, not len(source[1])
    scored = n if copies == 1 else n_scored_states(source)
    for state in range(scored):
        score = log_density(zero, source, state, first_row)
        if is_table:
            invalid = if_greater(math.inf, score, invalid, 1.0)
        max_score = maximum(score, max_score)
        store_apart(emission_probs, state * copies, score, stride)
    store(max_scores, first_row, max_score)
    for state in range(scored):
        gap = load_apart(zero, emission_probs, state * copies, stride) - max_score
        emitted = exp(gap) if arithmetic == SCALED else gap
        store_apart(emission_probs, state * copies, emitted, stride)
        for copy in range(1, copies):
            store_apart(emission_probs, state * copies + copy, emitted, stride)
    rows = source[0].shape[1] // LANES
    if (LANES - 1) * rows + first_row + MIN_ROWS > n_observed:
        _ignore_padding(arithmetic, n, rows, n_observed, first_row, emission_probs, max_scores)
    return not is_table or bool(sum_lanes(invalid) == 0)
