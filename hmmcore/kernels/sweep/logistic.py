"""Transition probabilities that depend on covariates, by multinomial logistic regression."""

from hmmcore.arrays import Floats, Ints
from hmmcore.kernels.elementary import exp, log
from hmmcore.kernels.jit import kernel
from hmmcore.kernels.simd import LANES, fma, load, maximum, splat, store
from hmmcore.kernels.sweep.arithmetic import LOWEST, SCALED


@kernel
def compute_transition_weights(
    arithmetic: int,
    offsets: Ints,
    positions: Ints,
    coefficients: Floats,
    covariates: Floats,
    table: Floats,
) -> None:
    """Compute each step's transition probabilities or, unless `SCALED`, their logarithms.

        a_ij(t) = softmax over j of (coefficients[k, 0] + coefficients[k, 1:] @ covariates[:, t])

    Here k is the edge from i to j, and the edges from i are `offsets[i]:offsets[i + 1]`.
    `coefficients` is (edges, 1 + covariates) and `covariates` is (covariates, places). Edge k goes
    to `table[:, positions[k]]`, where `table` is (rows, edges, LANES).
    """
    rows = covariates.shape[1] // LANES
    for row in range(rows):
        weights = table[row]
        for source in range(len(offsets) - 1):
            max_logit, total = splat(LOWEST), splat(0.0)
            for edge in range(offsets[source], offsets[source + 1]):
                logit = splat(coefficients[edge, 0])
                for column in range(len(covariates)):
                    logit = fma(
                        coefficients[edge, column + 1], load(covariates, column * rows + row), logit
                    )
                store(weights, positions[edge], logit)
                max_logit = maximum(max_logit, logit)
            for edge in range(offsets[source], offsets[source + 1]):
                gap = load(weights, positions[edge]) - max_logit
                odds = exp(gap)
                store(weights, positions[edge], odds if arithmetic == SCALED else gap)
                total = total + odds
            total = 1.0 / total if arithmetic == SCALED else log(total)
            for edge in range(offsets[source], offsets[source + 1]):
                odds = load(weights, positions[edge])
                store(
                    weights, positions[edge], odds * total if arithmetic == SCALED else odds - total
                )
