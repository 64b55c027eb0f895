"""The log score of a tile, from the peaks and normalisers that `sweep` left."""

from hmmcore.arrays import Floats
from hmmcore.kernels.elementary import log
from hmmcore.kernels.jit import kernel
from hmmcore.kernels.simd import LANES, load, splat, store, sum_lanes, where
from hmmcore.kernels.sweep.arithmetic import SCALED

_SMALL_PRODUCT = 1e-50  # An accurate total is above 1e-250, so the next product is still normal.


@kernel
def score_steps(
    arithmetic: int,
    totals: Floats,
    peaks: Floats,
    rows: int,
    first: int,
    last: int,
    step_scores: Floats,
) -> float:
    """The log-likelihood of the steps from `first` up to `last`.

    If `step_scores` has room, it gets each step's share, and zero for the other places.
    """
    running, product = splat(0.0), splat(1.0)
    steps = splat(0.0)
    for lane in range(LANES):
        steps = where(1 << lane, float(lane * rows), steps)
    for row in range(rows):
        own, steps = (steps > first - 0.5) & (steps < last - 0.5), steps + 1.0
        score, total = load(peaks, row), load(totals, row)
        score = where(own, score if arithmetic == SCALED else score + total, 0.0)
        if arithmetic == SCALED:
            product = product * where(own, total, 1.0)
            if len(step_scores) or product < _SMALL_PRODUCT:
                score, product = score + log(product), splat(1.0)
        if len(step_scores):
            store(step_scores, row, score)
        running = running + score
    return float(sum_lanes(running + log(product)))
