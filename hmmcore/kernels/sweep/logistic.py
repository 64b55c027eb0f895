"""Link weights that change from step to step, as a softmax of the step's inputs."""

from hmmcore.arrays import Floats, Ints
from hmmcore.kernels.elementary import exp, log
from hmmcore.kernels.jit import kernel
from hmmcore.kernels.simd import LANES, fma, load, maximum, splat, store
from hmmcore.kernels.sweep.arithmetic import LOWEST, SCALED


@kernel
def weigh_links(
    arithmetic: int,
    offsets: Ints,
    places: Ints,
    coefficients: Floats,
    inputs: Floats,
    table: Floats,
) -> None:
    """Fill `table` (rows, links, lanes), in which link `k`, counted by source, is at `places[k]`.

    A link's `coefficients` are its logit at zero, and then a slope for each row of `inputs`.
    """
    rows = inputs.shape[1] // LANES
    for row in range(rows):
        weights = table[row]
        for source in range(len(offsets) - 1):
            peak, total = splat(LOWEST), splat(0.0)
            for link in range(offsets[source], offsets[source + 1]):
                logit = splat(coefficients[link, 0])
                for column in range(len(inputs)):
                    logit = fma(
                        coefficients[link, column + 1], load(inputs, column * rows + row), logit
                    )
                store(weights, places[link], logit)
                peak = maximum(peak, logit)
            for link in range(offsets[source], offsets[source + 1]):
                gap = load(weights, places[link]) - peak
                odds = exp(gap)
                store(weights, places[link], odds if arithmetic == SCALED else gap)
                total = total + odds
            total = 1.0 / total if arithmetic == SCALED else log(total)
            for link in range(offsets[source], offsets[source + 1]):
                odds = load(weights, places[link])
                store(weights, places[link], odds * total if arithmetic == SCALED else odds - total)
