"""Expected counts for a semi-Markov chain, without a trellis of its many expanded states."""

import math

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.data.sequences import Batch
from hmmcore.inference.batch import Inference
from hmmcore.kernels.decoding.ages import AgeChain, smooth_ages
from hmmcore.kernels.simd import LANES, allocate_aligned
from hmmcore.transitions.chain import Chain
from hmmcore.transitions.durations import SemiMarkov

_MIN_AGES = LANES  # Fewer do not fill a vector.
_MAX_CELLS = 1 << 22  # This bounds the memory.


def can_count_visits(inference: Inference) -> bool:
    """Whether `count_visits` suits the chain and the data, whose sequences must be whole."""
    chain, part, batch = inference.chain, inference.chain.part, inference.batch
    if not isinstance(part, SemiMarkov) or chain.start_regression or part.block < _MIN_AGES:
        return False
    is_whole = inference.entry is None and batch.bounds[-1] == inference.steps
    return is_whole and batch.values.size + inference.steps * part.n_states <= _MAX_CELLS


def count_visits(
    chain: Chain, batch: Batch, scores: Floats
) -> tuple[float, Floats, Floats, Floats] | None:
    """Do the E-step, given the log densities `scores` (N, steps).

    Returns:
        The log-likelihood, the counts of starts and of edges, and the weighted gamma (N, steps). Or
        None if underflow might matter or a step is impossible, which the usual pass deals with.
    """
    part = chain.part
    assert isinstance(part, SemiMarkov)
    n, steps = scores.shape
    by_step = np.empty((2 * n + 3) * steps + n)  # The allocator keeps one block for the next pass.
    table, others, exits = np.split(by_step, [n * steps, (n + 3) * steps])
    table, (peaks, normalisers, weights) = table.reshape(n, -1), others.reshape(3, -1)
    if not np.isfinite(scores.max(axis=0, out=peaks)).all():
        return None
    np.exp(np.subtract(scores, peaks, out=table), out=table)
    weights[:] = 1.0 if batch.weights is None else batch.weights.repeat(np.diff(batch.bounds))
    is_first = np.zeros(steps + 1, bool)
    is_first[batch.bounds] = True

    given, block = _lay_out(part, chain.start[:: part.block]), math.isqrt(steps) + 1
    rows = allocate_aligned((2 * block + 3) * given.start.size // LANES)
    rows = rows.reshape(-1, *given.start.shape)
    rows[:] = 0.0
    buffers = rows[3 : 3 + block], rows[3 + block :], rows[2], exits.reshape(n, -1)
    by_age, by_jump = rows[:2].reshape(n, -1, 2, LANES), np.zeros((n, n))
    if not smooth_ages(given, is_first, weights, table, normalisers, buffers, by_age, by_jump):
        return None
    edges = np.append(by_age.swapaxes(2, 3).reshape(n, -1, 2)[:, : part.block], by_jump)
    table *= weights
    peaks += np.log(normalisers, out=normalisers)
    return float(weights @ peaks), table[:, is_first.nonzero()[0][:-1]].sum(axis=1), edges, table


def _lay_out(part: SemiMarkov, start: Floats) -> AgeChain:
    n, width = part.n_states, (-(-part.block // LANES) + 1) * LANES
    message, ageing, looping, leaving = tables = np.zeros((4, n, width))
    ageing[:, : part.block], leaving[:, : part.block] = part.hazards.transpose(2, 0, 1)
    last = np.arange(n), part.last_ages
    looping[last], ageing[last] = ageing[last], 0.0
    message[:, 0] = start
    hazards = allocate_aligned(tables[1:].size // LANES).reshape(-1, 3, LANES)
    hazards[:] = tables[1:].reshape(3, -1, LANES).swapaxes(0, 1)
    return AgeChain(message, part.last_ages, hazards, part.probabilities[-n * n :].reshape(n, n))
