"""The sweeps and the E-step of one tile, for a small matrix with no zero, in scaled arithmetic."""

import math
from typing import NamedTuple

from hmmcore.arrays import Bytes, Floats, Ints, Pointers
from hmmcore.kernels.fused import callees
from hmmcore.kernels.jit import inlined
from hmmcore.kernels.simd import LANES
from hmmcore.kernels.sweep.arithmetic import SCALED
from hmmcore.kernels.sweep.emission import EmissionSource
from hmmcore.kernels.sweep.layout import locate_message, row_stride
from hmmcore.kernels.sweep.step import EVERY_ROW, SweepTask

SWEEP_CALLEES = (callees.sweep_small, callees.score_steps)
SMOOTHING_CALLEES = (callees.smooth_states, callees.count_transitions, callees.count_starts)


class SmallChain(NamedTuple):
    """A dense chain of n states. For Viterbi, its numbers are logarithms."""

    addresses: Ints
    """From `callees.locate`."""
    offsets: Ints
    neighbours: Ints
    by_source: Floats
    by_target: Floats
    """(n * n,): the matrix, and its transpose."""
    min_transition: float
    start: Floats
    uniform: Floats
    """(n + 1,): two messages."""


class FoldedTile(NamedTuple):
    """A tile that ends a sequence, or a margin. Its own steps are from `first` to `last`."""

    source: EmissionSource
    cuts: Bytes
    steps: int
    first: int
    last: int
    step_weights: Floats


class Buffers(NamedTuple):
    """Those of a `Workspace`."""

    emission_probs: Floats
    max_scores: Floats
    forward: Floats
    backward: Floats
    normalisers: Floats
    scratch: Floats
    pointers: Pointers


@inlined
def sweep_tile(
    arithmetic: int,
    backwards: bool,
    keeps_all: bool,
    chain: SmallChain,
    tile: FoldedTile,
    buffers: Buffers,
    junctions: Floats,
) -> bool:
    """Run a sweep. `junctions` (2, n), unless it is empty, gets the messages beside the margins."""
    rows, n = len(tile.cuts) - 1, len(chain.start) - 1
    weights, restart, messages = chain.by_target, chain.start, buffers.forward
    if backwards:
        weights, restart, messages = chain.by_source, chain.uniform, buffers.backward
    task = SweepTask(
        backwards,
        (chain.offsets, chain.neighbours, weights),
        chain.min_transition,
        weights[:0],
        restart,
        restart if tile.cuts[0] & 1 else chain.uniform,
        tile.cuts,
        tile.source,
        tile.steps,
        (EVERY_ROW if keeps_all else tile.first % rows, tile.last % rows),
        buffers.emission_probs,
        buffers.max_scores,
        messages,
        messages,
        buffers.normalisers,
        buffers.pointers,
    )
    is_done = callees.sweep_small(chain.addresses, arithmetic, task)
    for side in range(len(junctions)):
        place = locate_message(row_stride(n), rows, tile.last if side else tile.first)
        for state in range(n):
            junctions[side, state] = messages[place + state * LANES]
    return bool(is_done)


@inlined
def score_tile(arithmetic: int, chain: SmallChain, tile: FoldedTile, buffers: Buffers) -> float:
    """After a forward sweep: return the weighted score of the tile's own steps."""
    normalisers, rows, weights = buffers.normalisers, len(tile.cuts) - 1, tile.step_weights
    empty = weights[:0]
    score: float = callees.score_steps(
        chain.addresses,
        arithmetic,
        normalisers,
        buffers.max_scores,
        rows,
        tile.first,
        tile.last,
        weights,
        empty,
    )
    return score


@inlined
def smooth_tile(
    chain: SmallChain,
    tile: FoldedTile,
    buffers: Buffers,
    junctions: Floats,
    gamma: Floats,
    counts: Floats,
) -> float:
    """Run forward-backward, and return the log-likelihood; minus infinity if it may underflow.

    `gamma` is (n, places). `counts` (n * n + n,) gets the expected transitions, and then starts.
    `junctions` has those of the two sweeps.
    """
    n, rows = len(gamma), len(tile.cuts) - 1
    for direction in range(2):
        if not sweep_tile(SCALED, direction == 1, True, chain, tile, buffers, junctions[direction]):
            return -math.inf
    emitted, _, forward, backward, normalisers, scratch, _ = buffers
    cuts, weights = tile.cuts, tile.step_weights
    if not callees.smooth_states(
        chain.addresses,
        SCALED,
        n,
        forward,
        backward,
        emitted,
        normalisers,
        cuts,
        weights,
        gamma,
        scratch,
    ):
        return -math.inf
    edges = (chain.offsets, chain.neighbours, chain.by_source)
    callees.count_transitions(
        chain.addresses, SCALED, edges, forward, backward, weights, rows, counts[: n * n]
    )
    for state in range(n):
        counts[n * n + state] = 0.0
    callees.count_starts(chain.addresses, gamma, cuts, counts[n * n :])
    return score_tile(SCALED, chain, tile, buffers)
