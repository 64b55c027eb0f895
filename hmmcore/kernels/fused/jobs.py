"""A job's likelihood, Viterbi path or E-step in one call, tile after tile.

A tile then costs no Python, so it can be small enough for the second-level cache, and threads
need not wait for the global interpreter lock. Each kernel returns the job's score, or minus
infinity if the general code must take over.

`junctions` is (tiles, sweeps, 2, n): the messages at each tile's first step, and after its last.
"""

import math
from functools import cache
from typing import NamedTuple

from hmmcore.arrays import Bytes, Floats, Ints, Pointers
from hmmcore.kernels.fused import callees
from hmmcore.kernels.fused.passes import (
    SMOOTHING_CALLEES,
    SWEEP_CALLEES,
    Buffers,
    FoldedTile,
    SmallChain,
    score_tile,
    smooth_tile,
    sweep_tile,
)
from hmmcore.kernels.jit import inlined, kernel, unsigned
from hmmcore.kernels.simd import LANES, as_table, load
from hmmcore.kernels.sweep.arithmetic import HUGE_LOG_GAP, SCALED, VITERBI
from hmmcore.kernels.sweep.layout import count_rows


class Job(NamedTuple):
    """Consecutive tiles of a batch, the Gaussians that score them, and buffers to fold them in."""

    tiles: Ints
    """Rows from `cut_tiles`."""
    values: Floats
    """(steps, features), from the first tile's first step."""
    bounds: Ints
    weights: Floats
    """Those of the batch's sequences, or none."""
    gaussians: tuple[Floats, Floats, Floats]
    """As in `EmissionSource`. They are empty if a table (symbols + 1, n) scores the steps."""
    columns: Floats
    scores: Floats
    step_weights: Floats
    cuts: Bytes


@cache
def locate_callees(n: int, purpose: str, has_table: bool, is_weighted: bool) -> Ints | None:
    """Return the `addresses` that the kernel for a purpose needs: score, path or smoothing."""
    needed = [callees.fold, callees.mark_cuts, *SWEEP_CALLEES, *[callees.look_up] * has_table]
    if purpose == "smoothing":
        add_statistics = callees.add_symbol_counts if has_table else callees.add_moments
        needed += [callees.weigh_steps, *SMOOTHING_CALLEES, add_statistics]
    elif purpose == "path":
        needed.append(callees.trace_back)
    elif is_weighted:
        needed.append(callees.weigh_steps)
    return callees.locate(n, *needed)


@inlined
def _fold_tile(
    chain: SmallChain, job: Job, index: int, table: Floats | None, is_weighted: bool
) -> FoldedTile:
    tile, origin = job.tiles[index], job.tiles[0, 0]
    begin, steps, first, last, low, high = tile[0], tile[1], tile[2], tile[3], tile[4], tile[5]
    rows, n_features = count_rows(steps), job.values.shape[1]
    places = rows * LANES
    scores = as_table(job.columns, n_features, places)
    callees.fold(chain.addresses, job.values[begin - origin : begin - origin + steps], scores)
    if table is not None:
        scores = as_table(job.scores, table.shape[1], places)
        callees.look_up(chain.addresses, table, job.columns[:places], scores)
    cuts, step_weights = job.cuts[: rows + 1], job.step_weights[: places * is_weighted]
    callees.mark_cuts(chain.addresses, job.bounds[low:high], begin, steps, False, cuts)
    if is_weighted:
        callees.weigh_steps(
            chain.addresses, job.bounds, job.weights, low, begin, first, last, step_weights
        )
    means, scales, log_constants = job.gaussians
    return FoldedTile(
        (scores, means, scales, log_constants), cuts, steps, first, last, step_weights
    )


@kernel
def score_job(
    chain: SmallChain, job: Job, table: Floats | None, buffers: Buffers, junctions: Floats
) -> float:
    """Return the log-likelihood."""
    total = 0.0
    for index in range(len(job.tiles)):
        tile = _fold_tile(chain, job, index, table, len(job.weights) > 0)
        if not sweep_tile(SCALED, False, False, chain, tile, buffers, junctions[index, 0]):
            return -math.inf
        total += score_tile(SCALED, chain, tile, buffers)
    return total


@kernel
def decode_job(
    chain: SmallChain,
    job: Job,
    table: Floats | None,
    buffers: Buffers,
    junctions: Floats,
    states: Pointers,
    path: Pointers,
) -> float:
    """Fill the job's steps of the batch's `path`, by way of the buffer `states`.

    The path's states at the junctions take the place of a second sweep's messages.
    """
    total, n = 0.0, len(chain.start) - 1
    for index in range(len(job.tiles)):
        tile = _fold_tile(chain, job, index, table, False)
        if not sweep_tile(VITERBI, False, False, chain, tile, buffers, junctions[index, 0]):
            return -math.inf
        total += score_tile(VITERBI, chain, tile, buffers)
        rows, begin = len(tile.cuts) - 1, job.tiles[index, 0]
        for row in range(rows):
            if load(buffers.normalisers, row) < -HUGE_LOG_GAP:  # See `Trellis._forward`.
                return -math.inf
        callees.trace_back(
            chain.addresses, buffers.pointers, None, n, rows, 0, states[: tile.steps]
        )
        junctions[index, 1, 0, 0] = states[tile.first]
        junctions[index, 1, 1, 0] = states[tile.last]
        for step in range(tile.first, tile.last):
            path[unsigned(begin + step)] = states[unsigned(step)]
    return total


@kernel
def count_job(
    chain: SmallChain,
    job: Job,
    table: Floats | None,
    buffers: Buffers,
    junctions: Floats,
    counts: Floats,
    moments: tuple[Floats, Floats, Floats] | None,
    symbol_counts: Floats | None,
) -> float:
    """Add to the `counts` of `smooth_tile`, and to the statistics of the emissions."""
    total, n = 0.0, len(chain.start) - 1
    for index in range(len(job.tiles)):
        tile = _fold_tile(chain, job, index, table, True)
        places = len(tile.step_weights)
        gamma = as_table(job.scores, n, places)  # Once the sweeps have read them.
        total += smooth_tile(chain, tile, buffers, junctions[index], gamma, buffers.scratch)
        if not total > -math.inf:
            return -math.inf
        for entry in range(len(counts)):
            counts[entry] += buffers.scratch[entry]
        if moments is not None:
            x, means = tile.source[0], tile.source[1]
            callees.add_moments(
                chain.addresses, x, gamma, means, moments[0], moments[1], moments[2]
            )
        if symbol_counts is not None:
            callees.add_symbol_counts(chain.addresses, job.columns[:places], gamma, symbol_counts)
    return total
