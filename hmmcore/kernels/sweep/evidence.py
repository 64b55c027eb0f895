"""From log densities to evidence, a few rows at a time, so that it is used while it is in cache."""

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
from hmmcore.kernels.sweep.layout import FEWEST_ROWS, pitch

Source = tuple[Floats, Floats, Floats, Floats]
"""A table of scores (states, places) and three empty arrays. Or, which spares making that table:
observations (features, places), and the means, scales and peaks of diagonal Gaussians."""


@inlined
def scored_states(source: Source) -> int:
    return len(source[1]) or len(source[0])


@inlined
def score_of(like: Vector, source: Source, state: int, row: int) -> Vector:
    """For as many rows as `like`, which is zero, has vectors."""
    table, means, scales, peaks = source
    rows, own = table.shape[1] // LANES, unsigned(state)
    if not len(means):
        return load_bundle(like, table, state * rows + row)
    score = like + peaks[own]
    for feature in range(len(table)):
        values = load_bundle(like, table, feature * rows + row)
        z = (values - means[own, feature]) * scales[own, feature]
        score = fma(0.0 - z, z, score)
    return score


@inlined
def _ignore_padding(
    arithmetic: int, n: int, rows: int, known: int, top: int, evidence: Floats, peaks: Floats
) -> None:
    for row in range(FEWEST_ROWS):
        padding = 0
        for lane in range(LANES):
            padding |= (lane * rows + top + row >= known) << lane
        store(peaks, top + row, where(padding, 0.0, load(peaks, top + row)))
        for slot in range(row * pitch(n), row * pitch(n) + n):
            neutral = 1.0 if arithmetic == SCALED else 0.0
            store(evidence, slot, where(padding, neutral, load(evidence, slot)))


@inlined
def observe(
    arithmetic: int,
    n: int,
    copies: int,
    source: Source,
    known: int,
    top: int,
    evidence: Floats,
    peaks: Floats,
) -> bool:
    """Begin `evidence` with that of `FEWEST_ROWS` rows from `top`, relative to each step's peak.

    Each scored state stands for so many `copies` of the `n`. Places from `known` on are padding.
    Returns False if a score is NaN or plus infinity.
    """
    zero, stride = zeros(FEWEST_ROWS), pitch(n)
    peak, invalid, is_table = zero + LOWEST, zero, not len(source[1])
    scored = n if copies == 1 else scored_states(source)
    for state in range(scored):
        score = score_of(zero, source, state, top)
        if is_table:
            invalid = if_greater(math.inf, score, invalid, 1.0)
        peak = maximum(score, peak)
        store_apart(evidence, state * copies, score, stride)
    store(peaks, top, peak)
    for state in range(scored):
        gap = load_apart(zero, evidence, state * copies, stride) - peak
        seen = exp(gap) if arithmetic == SCALED else gap
        store_apart(evidence, state * copies, seen, stride)
        for copy in range(1, copies):
            store_apart(evidence, state * copies + copy, seen, stride)
    rows = source[0].shape[1] // LANES
    if (LANES - 1) * rows + top + FEWEST_ROWS > known:
        _ignore_padding(arithmetic, n, rows, known, top, evidence, peaks)
    return not is_table or bool(sum_lanes(invalid) == 0)
