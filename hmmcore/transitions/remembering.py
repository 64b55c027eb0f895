"""A first-order chain whose inner states recall its last states, for emissions that need them."""

from functools import lru_cache

import numpy as np

from hmmcore.arrays import Floats, Ints
from hmmcore.errors import InputError
from hmmcore.inference.tiling.tiles import Tile
from hmmcore.kernels.sweep.arithmetic import Links
from hmmcore.transitions.base import Moves, Transitions
from hmmcore.transitions.graph import Graph, require_few_links


class Remembering(Transitions):
    """An inner state's digits are the state, and then the `memory` before it, latest first."""

    def __init__(self, plain: Transitions, memory: int) -> None:
        if plain.graph.n_nodes != plain.n_states:
            raise InputError(
                f"emissions that depend on earlier states cannot have {type(plain).__name__} "
                "transitions"
            )
        self.plain, self.memory, self.n_inputs = plain, memory, plain.n_inputs
        graph, self.originals = _copies(plain.graph, memory)
        n = plain.n_states
        super().__init__(graph, plain.probabilities[self.originals], n, n**memory)

    def by_step(self, inputs: Floats | None) -> Floats:
        return np.take(self.plain.by_step(inputs), self.originals, axis=-1)

    def in_tile(self, inputs: Floats | None, tile: Tile) -> Moves:
        return _Copied(self, self.plain.in_tile(inputs, tile))


class _Copied:
    def __init__(self, transitions: Remembering, plain: Moves) -> None:
        self.transitions, self.plain = transitions, plain

    def links(self, logarithms: bool, by_source: bool, arriving: bool = False) -> Links:
        graph, originals = self.transitions.graph, self.transitions.originals
        weights = self.plain.links(logarithms, True, arriving)[2]
        chosen = originals if by_source else originals[graph.by_target]
        return *graph.layout(by_source), weights.take(chosen, axis=weights.ndim // 2)

    def statistics(self, taken: Floats) -> Floats:
        order = np.argsort(self.transitions.originals, kind="stable")
        copies = taken[order].reshape(-1, self.transitions.block, *taken.shape[1:])
        return self.plain.statistics(copies.sum(axis=1))


@lru_cache(maxsize=4)
def _copies(graph: Graph, memory: int) -> tuple[Graph, Ints]:
    """The graph of inner states, and the plain link that each of its links stands for."""
    n, block = graph.n_nodes, graph.n_nodes**memory
    require_few_links(len(graph.sources) * block, f"a memory of {memory} states")
    sources = (graph.sources[:, None] * block + np.arange(block)).ravel()
    order = np.argsort(sources, kind="stable")
    sources, originals = sources[order], order // block
    return Graph(n * block, sources, graph.targets[originals] * block + sources // n), originals
