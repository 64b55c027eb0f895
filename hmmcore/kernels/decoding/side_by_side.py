"""The E-steps of many small models on one tile, in one call, and EM's momentum."""

import math
from typing import NamedTuple

import numba

from hmmcore.arrays import Bytes, Floats, Ints, Pointers
from hmmcore.kernels.decoding.likelihood import score_steps
from hmmcore.kernels.decoding.posterior import count_starts, count_transitions, smooth_states
from hmmcore.kernels.jit import inlined, kernel
from hmmcore.kernels.sweep.arithmetic import SCALED
from hmmcore.kernels.sweep.emission import EmissionSource
from hmmcore.kernels.sweep.recursion import sweep_small
from hmmcore.kernels.sweep.step import EVERY_ROW, SweepTask

TileData = tuple[tuple[Ints, Ints], EmissionSource, Bytes, int, Floats]
"""The graph of a dense matrix, the states of all models, the cuts, the steps and their weights."""

Buffers = tuple[Floats, Floats, Floats, Floats, Floats, Floats, Pointers]
"""A workspace's emission probabilities, greatest scores, forward and backward messages,
normalisers, scratch and pointers.
"""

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
def _normalise_chain(chain: Floats, probabilities: Floats) -> None:
    """Fill `probabilities` with the matrix, its transpose, and two messages: the start and ones."""
    n = chain.shape[1]
    start, ones = probabilities[2 * n * n :], probabilities[2 * n * n + n + 1 :]
    for source in range(n + 1):
        total = 1e-300
        for target in range(n):
            total += chain[source, target]
        for target in range(n):
            probability = max(chain[source, target] / total, MIN_PROBABILITY)
            if source < n:
                probabilities[source * n + target] = probability
                probabilities[(n + target) * n + source] = probability
            start[target], ones[target] = probability, 1.0
    start[n] = ones[n] = 0.0


@inlined
def _make_task(backwards: bool, model: int, n: int, data: TileData, buffers: Buffers) -> SweepTask:
    """Describe one model's sweep, after `_normalise_chain` has filled the scratch."""
    graph, (table, means, scales, log_constants), cuts, steps, _ = data
    emitted, max_scores, forward, backward, normalisers, scratch, pointers = buffers
    own = slice(model * n, (model + 1) * n)
    source = (table if len(means) else table[own], means[own], scales[own], log_constants[own])
    edges = (graph[0], graph[1], scratch[0 if backwards else n * n :][: n * n])
    first = scratch[2 * n * n + backwards * (n + 1) :][: n + 1]
    messages, every_row = backward if backwards else forward, numba.int64(EVERY_ROW)
    given = (first, first, cuts, source, steps, (every_row, every_row))
    arrays = (emitted, max_scores, messages, messages, normalisers, pointers)
    return SweepTask(backwards, edges, MIN_PROBABILITY, scratch[:0], *given, *arrays)


@inlined
def _count(data: TileData, buffers: Buffers, chain: Floats, gamma: Floats) -> float:
    """After both sweeps: fill `gamma`, put the counts in `chain`, and return the log-likelihood."""
    graph, _, cuts, steps, step_weights = data
    emitted, max_scores, forward, backward, normalisers, scratch, _ = buffers
    n, rows, scaled, empty = len(gamma), len(cuts) - 1, numba.int64(SCALED), scratch[:0]
    passes = (forward, backward, emitted, normalisers, cuts, step_weights, gamma, empty)
    if not smooth_states(scaled, n, *passes):
        return -math.inf
    edges, counts = (graph[0], graph[1], scratch[: n * n]), chain.reshape(-1)
    count_transitions(scaled, edges, forward, backward, step_weights, rows, counts[: n * n])
    for target in range(n):
        chain[n, target] = 0.0
    count_starts(gamma, cuts, counts[n * n :])
    terms = (normalisers, max_scores, rows, numba.int64(0), steps, step_weights, empty)
    return score_steps(scaled, *terms)


@inlined
def _finish(model: int, is_swept: bool, data: TileData, buffers: Buffers, runs: Runs) -> None:
    """Turn a model's sweeps into its results, with momentum unless its log-likelihood fell."""
    chain, gamma = runs.chains[model], runs.smoothed[model]
    score = _count(data, buffers, chain, gamma) if is_swept else -math.inf
    age = runs.ages[model] if score >= runs.log_likelihoods[model] - _ROUNDING else 0.0
    runs.log_likelihoods[model], runs.ages[model] = score, 0.0
    if score > -math.inf:
        rate, runs.ages[model] = age / (age + _MOMENTUM_LAG), age + 1
        _add_momentum(rate, chain.reshape(-1), runs.plain_chains[model].reshape(-1))
        _add_momentum(rate, gamma.reshape(-1), runs.plain_smoothed[model].reshape(-1))


@kernel
def smooth_side_by_side(
    states: tuple[int, ...], data: TileData, buffers: Buffers, runs: Runs
) -> None:
    """Run forward-backward for each of the models, with n = len(states), by the usual kernels.

    This alone is compiled for each n, so the rest of the work is in the functions above.
    """
    for model in range(len(runs.chains)):
        _normalise_chain(runs.chains[model], buffers[5])
        is_swept = True
        for direction in range(2):
            task = _make_task(direction == 1, model, len(states), data, buffers)
            is_swept = is_swept and sweep_small(numba.int64(SCALED), task, states, ())
        _finish(model, is_swept, data, buffers, runs)
