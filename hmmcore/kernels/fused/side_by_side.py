"""The E-steps of many small models on one tile, in one call, and EM's momentum."""

import math
from typing import NamedTuple

from hmmcore.arrays import Floats
from hmmcore.kernels.fused.passes import Buffers, FoldedTile, SmallChain, smooth_tile
from hmmcore.kernels.jit import inlined, kernel

MIN_PROBABILITY = 1e-12
"""Of a start or a transition, so that scaled arithmetic cannot underflow."""

_LEAST_COUNT = 1e-100  # A probability that fell to zero would stay so in every later run.
_MOMENTUM_LAG, _ROUNDING = 3, 1e-7


class Runs(NamedTuple):
    """The state of EM for S models of n states, which `smooth_side_by_side` updates."""

    chains: Floats
    """(S, n + 1, n): the weights of transitions and, in the last row, of starts. They become the
    expected counts, extrapolated."""
    smoothed: Floats
    """(S, n, places): gamma, extrapolated."""
    plain_chains: Floats
    plain_smoothed: Floats
    """The same two before they were extrapolated."""
    ages: Floats
    """(S,): the iterations since the log-likelihood last fell."""
    log_likelihoods: Floats
    """(S,): minus infinity if the data are impossible."""


@inlined
def _add_momentum(rate: float, counts: Floats, earlier: Floats) -> None:
    """Extrapolate expected counts from those of the last iteration, as Nesterov does.

    counts = max(c + rate * (c - earlier), c / 10),  earlier = c = the old counts
    """
    for index in range(len(counts)):
        count = counts[index]
        counts[index] = max(count + rate * (count - earlier[index]), 0.1 * count) + _LEAST_COUNT
        earlier[index] = count


@inlined
def _normalise(counts: Floats, chain: SmallChain) -> None:
    """Set the chain's probabilities from the `counts` (n + 1, n) of transitions and starts."""
    n = counts.shape[1]
    for source in range(n + 1):
        total = 1e-300
        for target in range(n):
            total += counts[source, target]
        for target in range(n):
            chain.start[target] = probability = max(counts[source, target] / total, MIN_PROBABILITY)
            if source < n:
                chain.by_source[source * n + target] = probability
                chain.by_target[target * n + source] = probability


@kernel
def smooth_side_by_side(
    chain: SmallChain, tile: FoldedTile, buffers: Buffers, no_junctions: Floats, runs: Runs
) -> None:
    """Run forward-backward for each model, with momentum unless its log-likelihood fell.

    `chain` is overwritten with each model's in turn. The tile's source has all their states.
    """
    (table, means, scales, log_constants), cuts, steps, first, last, step_weights = tile
    for model in range(len(runs.chains)):
        counts, gamma = runs.chains[model], runs.smoothed[model]
        _normalise(counts, chain)
        own = slice(model * len(gamma), (model + 1) * len(gamma))
        source = (table if len(means) else table[own], means[own], scales[own], log_constants[own])
        scored = FoldedTile(source, cuts, steps, first, last, step_weights)
        score = smooth_tile(chain, scored, buffers, no_junctions, gamma, counts.reshape(-1))
        age = runs.ages[model] if score >= runs.log_likelihoods[model] - _ROUNDING else 0.0
        runs.log_likelihoods[model], runs.ages[model] = score, 0.0
        if score > -math.inf:
            rate, runs.ages[model] = age / (age + _MOMENTUM_LAG), age + 1
            _add_momentum(rate, counts.reshape(-1), runs.plain_chains[model].reshape(-1))
            _add_momentum(rate, gamma.reshape(-1), runs.plain_smoothed[model].reshape(-1))
