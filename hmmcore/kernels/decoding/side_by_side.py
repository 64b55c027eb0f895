"""The E-steps of many small models on one tile, in one call, and EM's momentum."""

import math

import numba

from hmmcore.arrays import Bytes, Floats, Ints, Pointers
from hmmcore.kernels.decoding.likelihood import score_steps
from hmmcore.kernels.decoding.posterior import count_starts, count_transitions, smooth_states
from hmmcore.kernels.jit import inlined, kernel
from hmmcore.kernels.sweep.arithmetic import SCALED
from hmmcore.kernels.sweep.emission import EmissionSource
from hmmcore.kernels.sweep.recursion import sweep_small
from hmmcore.kernels.sweep.step import EVERY_ROW, SweepTask

Buffers = tuple[Floats, Floats, Floats, Floats, Floats, Floats, Pointers]
"""A workspace's emission probabilities, greatest scores, forward and backward messages,
normalisers, scratch and pointers.
"""

MIN_PROBABILITY = 1e-12
"""Of a start or a transition, so that scaled arithmetic cannot underflow."""

_LEAST_COUNT = 1e-100  # A probability that fell to zero would stay so in every later run.
_MOMENTUM_LAG, _ROUNDING = 3, 1e-7


@inlined
def _add_momentum(rate: float, counts: Floats, earlier: Floats) -> None:
    """Extrapolate expected counts from those of the last iteration, as Nesterov does.

    counts = max(c + rate * (c - earlier), c / 10),  earlier = c = the old counts
    """
    for index in range(len(counts)):
        count = counts[index]
        counts[index] = max(count + rate * (count - earlier[index]), 0.1 * count) + _LEAST_COUNT
        earlier[index] = count


@kernel
def smooth_side_by_side(
    states: tuple[int, ...],
    graph: tuple[Ints, Ints],
    source: EmissionSource,
    cuts: Bytes,
    steps: int,
    step_weights: Floats,
    buffers: Buffers,
    chains: Floats,
    smoothed: Floats,
    momentum: tuple[Floats, Floats, Floats],
    log_likelihoods: Floats,
) -> None:
    """Run forward-backward for each of S models with n = len(states) states, by the usual kernels.

    `source` has the S * n states of all, and `graph` is that of a dense matrix.
    `chains`, (S, n + 1, n), has each model's weights of transitions and, in its last row, of
    starts. They are normalised, and then replaced by their expected counts. `smoothed`, (S * n,
    places), gets gamma. A model under which the data are impossible gets a log-likelihood of -inf.

    Both results are then extrapolated. `momentum` keeps them as they were, and for each model the
    number of iterations since its log-likelihood last fell.
    """
    n, rows = len(states), len(cuts) - 1
    emitted, max_scores, forward, backward, normalisers, scratch, pointers = buffers
    matrix, transposed = scratch[: n * n], scratch[n * n : 2 * n * n]
    start, ones = scratch[2 * n * n :][: n + 1], scratch[2 * n * n + n + 1 :][: n + 1]
    rest, zero = scratch[2 * (n * n + n + 1) :], numba.int64(0)
    (table, means, scales, log_constants), (plain_chains, plain_smoothed, ages) = source, momentum
    for model in range(len(chains)):
        low, high = model * n, (model + 1) * n
        chain, gamma = chains[model], smoothed[low:high]
        for source_state in range(n + 1):
            total = 1e-300
            for target in range(n):
                total += chain[source_state, target]
            for target in range(n):
                probability = max(chain[source_state, target] / total, MIN_PROBABILITY)
                if source_state < n:
                    matrix[source_state * n + target] = probability
                    transposed[target * n + source_state] = probability
                start[target], ones[target] = probability, 1.0
        start[n] = ones[n] = 0.0
        own_table = table if len(means) else table[low:high]
        own = (own_table, means[low:high], scales[low:high], log_constants[low:high])
        is_possible = True
        for direction in range(2):
            backwards = direction == 1
            edges = (graph[0], graph[1], matrix if backwards else transposed)
            first, messages = (ones, backward) if backwards else (start, forward)
            given = (first, first, cuts, own, steps, (zero + EVERY_ROW, zero + EVERY_ROW))
            arrays = (emitted, max_scores, messages, messages, normalisers)
            task = SweepTask(backwards, edges, MIN_PROBABILITY, rest[:0], *given, *arrays, pointers)
            is_possible = is_possible and sweep_small(zero + SCALED, task, states, ())
        passes = (forward, backward, emitted, normalisers, cuts, step_weights, gamma, rest)
        if not (is_possible and smooth_states(zero + SCALED, zero + n, *passes)):
            log_likelihoods[model], ages[model] = -math.inf, 0.0
            continue
        terms = (normalisers, max_scores, rows, zero, steps, step_weights, rest[:0])
        score = score_steps(zero + SCALED, *terms)
        edges, counts = (graph[0], graph[1], matrix), chain.reshape(-1)
        count_transitions(
            zero + SCALED, edges, forward, backward, step_weights, rows, counts[: n * n]
        )
        for target in range(n):
            chain[n, target] = 0.0
        count_starts(gamma, cuts, counts[n * n :])
        age = ages[model] if score >= log_likelihoods[model] - _ROUNDING else 0.0
        rate, ages[model], log_likelihoods[model] = age / (age + _MOMENTUM_LAG), age + 1, score
        _add_momentum(rate, counts, plain_chains[model].reshape(-1))
        _add_momentum(rate, gamma.reshape(-1), plain_smoothed[model].reshape(-1))
