"""The log-likelihood of a tile, from the scaling factors of a forward sweep."""

from hmmcore.arrays import Floats
from hmmcore.kernels.elementary import log
from hmmcore.kernels.jit import kernel
from hmmcore.kernels.simd import EVERY_LANE, LANES, fma, load, splat, store, sum_lanes, where
from hmmcore.kernels.sweep.arithmetic import SCALED

_SMALL_PRODUCT = 1e-50  # An accurate c_t is above 1e-250, so the next product is still normal.


@kernel
def score_steps(
    arithmetic: int,
    normalisers: Floats,
    max_scores: Floats,
    rows: int,
    first: int,
    last: int,
    step_weights: Floats,
    step_scores: Floats,
) -> float:
    """Return the weighted sum over first <= t < last of log c_t + max_scores[t].

    Each term is log P(x_t | x_1 .. x_t-1); after a Viterbi sweep, the sum is the best path's log
    probability. `normalisers` (c_t) and `max_scores` are (rows, LANES), and so are the last two
    unless they are empty. `step_scores` gets each term without its weight, and zero elsewhere.
    """
    running, product, steps, weight = splat(0.0), splat(1.0), splat(0.0), splat(1.0)
    for lane in range(LANES):
        steps = where(1 << lane, float(lane * rows), steps)
    for row in range(rows):
        in_range, steps = (steps > first - 0.5) & (steps < last - 0.5), steps + 1.0
        if len(step_weights) and (load(step_weights, row) == weight) != EVERY_LANE:
            running, product = fma(log(product), weight, running), splat(1.0)
            weight = load(step_weights, row)
        score, normaliser = load(max_scores, row), load(normalisers, row)
        score = where(in_range, score if arithmetic == SCALED else score + normaliser, 0.0)
        if arithmetic == SCALED:
            product = product * where(in_range, normaliser, 1.0)
            if len(step_scores) or product < _SMALL_PRODUCT:
                score, product = score + log(product), splat(1.0)
        if len(step_scores):
            store(step_scores, row, score)
        running = running + score * weight
    return float(sum_lanes(fma(log(product), weight, running)))
