"""The prefilter: each sequence's best ungapped alignment, in saturating bytes (as HMMER's SSV).

The columns are bent into a ring, closed by columns that wipe out any score. A lane follows one
diagonal round the ring, so no score moves between lanes and no lane idles at a sequence's ends.
`FLOOR` stands for a score of zero, so saturation is what lets an alignment start anywhere.
"""

from hmmcore.arrays import Array, Bytes, Floats, Ints
from hmmcore.kernels.jit import kernel, unsigned
from hmmcore.kernels.profile.vectors import (
    BAND,
    FLOOR,
    add_saturating,
    floor_band,
    max_bands,
    max_lane,
)


@kernel
def best_diagonals(ring: Array, symbols: Bytes, begins: Ints, ends: Ints, scores: Floats) -> None:
    """Fill `scores` (sequences,) with the maximum of S over all steps t and columns k.

        S_t(k) = clip(S_t-1(k - 1) + ring[x_t, k], 0, 255)

    Sequence s is `symbols[begins[s]:ends[s]]`. `ring` (symbols, width) holds the rounded log odds:
    whole bands of columns, and then the first band again.
    """
    width = ring.shape[1]
    period = width - BAND
    for sequence in range(len(begins)):
        best = floor_band()
        for band in range(period // BAND):
            runs, column = floor_band(), band * BAND
            step, end = begins[sequence], ends[sequence]
            while step < end:
                count = min(end - step, period - column)
                for k in range(count):
                    row = symbols[unsigned(step + k)] * width
                    runs = add_saturating(runs, ring, row + column + k)
                    best = max_bands(best, runs)
                step, column = step + count, 0
        scores[sequence] = max_lane(best) - FLOOR
