"""Searches beyond the one exact best path: the runners-up, and a pruned search."""

import math
from bisect import insort
from collections.abc import Iterator
from itertools import count, pairwise
from typing import Any

import numpy as np

from hmmcore.arrays import Floats, Ints, Pointers
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.tiling.tiles import Tile, log_densities
from hmmcore.inference.tiling.trellis import Trellis, invalid_scores
from hmmcore.inference.tiling.workspace import Workspace
from hmmcore.kernels.decoding import beam as kernels
from hmmcore.kernels.decoding import paths
from hmmcore.validation import checked_beam

MOST_CELLS = 1 << 26
"""Steps times states in `n_best`, which keeps the whole trellis."""

_BLOCK_SCORES = 1 << 19


def ranked_paths(inference: Inference, k: int) -> Iterator[tuple[Pointers, float]]:
    """The `k` best paths in order. Each is an earlier one, but for one detour and its best past."""
    chain, steps = inference.chain, inference.steps
    if steps * chain.transitions.graph.n_nodes > MOST_CELLS:
        raise InputError(f"n_best takes up to {MOST_CELLS:,} steps times states; split x")
    tile = Tile(0, steps, inference.batch.bounds)
    trellis = Trellis(chain, inference.emissions, inference.batch, tile, None, Workspace())
    trellis.maximise()
    trellis.require_possible()
    way, block, order = trellis.way_back(), chain.transitions.block, count()
    best = np.full(steps + 1, -1, np.int32)
    # A detour from the best path that is not among its `k` best is in none of the `k` best paths.
    shared_losses, shared_places = np.empty(0), np.empty((0, 2), np.int64)
    waiting: list[tuple[Any, ...]] = [(0.0, next(order), steps, 0, best)]
    for wanted in range(k - 1, -1, -1):
        if not waiting:
            return
        loss, _, step, node, parent = waiting.pop(0)
        path = parent.copy()
        losses, places, met = _detours(way, step, node, path, best)
        path[:met], is_shared = best[:met], shared_places[:, 0] < met
        yield path[:-1] if block == 1 else path[:-1] // block, trellis.log_score - loss
        losses = np.concatenate([losses, shared_losses[is_shared]])
        worst = waiting[-1][0] if 0 < wanted <= len(waiting) else math.inf
        chosen = _lowest(losses, wanted, worst - loss)
        losses, places = losses[chosen], np.concatenate([places, shared_places[is_shared]])[chosen]
        if wanted == k - 1:
            best, shared_losses, shared_places = path, losses, places
        for extra, place in zip(losses.tolist(), places.tolist(), strict=True):
            insort(waiting, (loss + extra, next(order), *place, path))
        del waiting[wanted:]


def _detours(
    way: paths.Way, step: int, node: int, path: Pointers, known: Pointers
) -> tuple[Floats, Ints, int]:
    """What each detour on the way back loses, its step and node, and where `known` is met."""
    found, room = 256, 0
    while found > room:
        room = found
        losses, places = np.empty(room), np.empty((room, 2), np.int64)
        found, met = paths.best_from(way, step, node, path, known, losses, places)
    return losses[:found], places[:found], met


def _lowest(losses: Floats, count: int, limit: float) -> Ints:
    """Up to `limit`, in rising order, and among equals in the order given."""
    near = np.flatnonzero(losses <= limit)
    if count < len(near):
        near = near[losses[near] <= np.partition(losses[near], count)[count]]
    return near[np.argsort(losses[near], kind="stable")[:count]]


def beam_search(inference: Inference, beam: float) -> tuple[Pointers, float]:
    """The best path that stays within `beam` of each step's best; exact if none does."""
    chain, batch, transitions = inference.chain, inference.batch, inference.chain.transitions
    if transitions.has_silent or transitions.n_inputs:
        raise InputError(f"a beam cannot search {type(chain.part).__name__} transitions")
    n, links = transitions.n_inner, transitions.links(logarithms=True, by_source=True)
    beam = checked_beam(beam)
    path, total = np.empty(inference.steps, np.int32), 0.0
    states, earlier = np.empty(4 * n, np.int32), np.empty(4 * n, np.int64)
    first, kept = np.flatnonzero(chain.start).astype(np.int32), np.empty(n)
    for begin, end in pairwise(np.unique(batch.bounds).tolist()):
        front = (chain.log_start.copy(), np.full(n, -1), np.resize(first, n))
        counts, step = np.array([len(first), 0, 0]), begin
        while step < end:
            steps = slice(step, min(step + _BLOCK_SCORES // n + 1, end))
            labels = None if batch.labels is None else batch.labels[steps]
            columns = np.array(batch.values[steps].T, float, ndmin=2, order="C")
            scores = chain.spread(log_densities(inference.emissions, batch, columns, labels)[0]).T
            if not scores.max() < math.inf:
                raise invalid_scores(inference.emissions, batch, step + int(scores.argmax()) // n)
            while len(scores):
                tokens = (states, earlier)
                done = kernels.extend_paths(links, scores, beam, front, tokens, kept, counts)
                step, scores = step + done, scores[done:]
                if len(scores):
                    states, earlier = np.tile(states, 2), np.tile(earlier, 2)
        if counts[1] == counts[2]:
            return inference.viterbi()
        best = int(kept[: counts[1] - counts[2]].argmax())
        kernels.trace_tokens((states, earlier), counts[2] + best, path[begin:end])
        total += float(kept[best])
    return path // transitions.block, total
