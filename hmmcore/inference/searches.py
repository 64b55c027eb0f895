"""Variants of Viterbi decoding: the n best paths, and beam search."""

import math
from bisect import insort
from collections.abc import Iterator
from itertools import count, pairwise
from typing import Any

import numpy as np

from hmmcore.arrays import Floats, Ints, Pointers, safe_log
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.tiling.tiles import Tile, log_densities
from hmmcore.inference.tiling.trellis import Trellis, make_density_error
from hmmcore.inference.tiling.workspace import Workspace
from hmmcore.kernels.decoding import beam as kernels
from hmmcore.kernels.decoding import paths
from hmmcore.validation import check_beam

MAX_CELLS = 1 << 26
"""The limit on steps times states in `n_best`, which keeps the whole trellis."""

_BLOCK_SCORES = 1 << 19


def find_n_best(inference: Inference, k: int) -> Iterator[tuple[Pointers, float]]:
    """Yield the `k` best paths and their log probabilities, best first.

    Each leaves an earlier one by a single detour, and takes the best way back from there.
    """
    chain, steps = inference.chain, inference.steps
    if steps * chain.transitions.graph.n_nodes > MAX_CELLS:
        raise InputError(f"n_best takes up to {MAX_CELLS:,} steps times states; split x")
    tile = Tile(0, steps, inference.batch.bounds)
    trellis = Trellis(chain, inference.emissions, inference.batch, tile, None, Workspace())
    trellis.viterbi()
    trellis.require_possible()
    walk, block, order = trellis.prepare_backward_walk(), chain.transitions.block, count()
    best = np.full(steps + 1, -1, np.int32)
    # A detour from the best path that is not among its `k` best is in none of the `k` best paths.
    shared_losses, shared_detours = np.empty(0), np.empty((0, 2), np.int64)
    queue: list[tuple[Any, ...]] = [(0.0, next(order), steps, 0, best)]
    for wanted in range(k - 1, -1, -1):
        if not queue:
            return
        loss, _, step, node, parent = queue.pop(0)
        path = parent.copy()
        losses, detours, merged = _list_detours(walk, step, node, path, best)
        path[:merged], is_shared = best[:merged], shared_detours[:, 0] < merged
        yield path[:-1] if block == 1 else path[:-1] // block, trellis.log_score - loss
        losses = np.concatenate([losses, shared_losses[is_shared]])
        worst = queue[-1][0] if 0 < wanted <= len(queue) else math.inf
        chosen = _select_lowest(losses, wanted, worst - loss)
        losses = losses[chosen]
        detours = np.concatenate([detours, shared_detours[is_shared]])[chosen]
        if wanted == k - 1:
            best, shared_losses, shared_detours = path, losses, detours
        for extra, detour in zip(losses.tolist(), detours.tolist(), strict=True):
            insort(queue, (loss + extra, next(order), *detour, path))
        del queue[wanted:]


def _list_detours(
    walk: paths.BackwardWalk, step: int, node: int, path: Pointers, best_path: Pointers
) -> tuple[Floats, Ints, int]:
    """Trace a path back; return each further detour's loss, its step and node, and the merge."""
    found, capacity = 256, 0
    while found > capacity:
        capacity = found
        losses, detours = np.empty(capacity), np.empty((capacity, 2), np.int64)
        found, merged = paths.trace_detour(walk, step, node, path, best_path, losses, detours)
    return losses[:found], detours[:found], merged


def _select_lowest(losses: Floats, count: int, limit: float) -> Ints:
    """Return the indices of the `count` lowest losses up to `limit`, in a stable rising order."""
    near = np.flatnonzero(losses <= limit)
    if count < len(near):
        near = near[losses[near] <= np.partition(losses[near], count)[count]]
    return near[np.argsort(losses[near], kind="stable")[:count]]


def beam_search(inference: Inference, beam: float) -> tuple[Pointers, float]:
    """Return the best path that stays within `beam` of each step's best, or else Viterbi's."""
    chain, batch, transitions = inference.chain, inference.batch, inference.chain.transitions
    if transitions.has_silent or transitions.n_columns:
        raise InputError(f"a beam cannot search {type(chain.part).__name__} transitions")
    n, edges = transitions.n_expanded, transitions.edges(logarithms=True, by_source=True)
    beam = check_beam(beam)
    path, total = np.empty(inference.steps, np.int32), 0.0
    states, previous = np.empty(4 * n, np.int32), np.empty(4 * n, np.int64)
    first, token_scores = np.flatnonzero(chain.start).astype(np.int32), np.empty(n)
    for begin, end in pairwise(np.unique(batch.bounds).tolist()):
        start = chain.get_start(None if batch.inputs is None else batch.inputs[begin:end])
        frontier = (safe_log(start), np.full(n, -1), np.resize(first, n))
        counts, step = np.array([len(first), 0, 0]), begin
        while step < end:
            steps = slice(step, min(step + _BLOCK_SCORES // n + 1, end))
            labels = None if batch.labels is None else batch.labels[steps]
            columns = np.array(batch.values[steps].T, float, ndmin=2, order="C")
            scores = chain.expand_rows(
                log_densities(inference.emissions, batch, columns, labels)[0]
            ).T
            if not scores.max() < math.inf:
                raise make_density_error(
                    inference.emissions, batch, step + int(scores.argmax()) // n
                )
            while len(scores):
                tokens = (states, previous)
                done = kernels.extend_paths(
                    edges, scores, beam, frontier, tokens, token_scores, counts
                )
                step, scores = step + done, scores[done:]
                if len(scores):
                    states, previous = np.tile(states, 2), np.tile(previous, 2)
        if counts[1] == counts[2]:
            return inference.viterbi()
        best = int(token_scores[: counts[1] - counts[2]].argmax())
        kernels.trace_tokens((states, previous), counts[2] + best, path[begin:end])
        total += float(token_scores[best])
    return path // transitions.block, total
