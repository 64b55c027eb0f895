"""Which nodes of a trellis may follow which."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from hmmcore.arrays import Ints
from hmmcore.errors import InputError

MOST_LINKS = 1 << 23
"""In a graph that is grown from fewer numbers than it has links."""


class Graph:
    """Links are numbered by source, then by target."""

    def __init__(self, n_nodes: int, sources: Ints, targets: Ints) -> None:
        self.n_nodes = n_nodes
        self.sources = sources.astype(np.int64).ravel()
        self.targets = targets.astype(np.int64).ravel()
        self.loops = np.flatnonzero(self.sources == self.targets)
        self.source_offsets = np.searchsorted(self.sources, np.arange(n_nodes + 1))
        self.by_target = np.argsort(self.targets, kind="stable")
        self.target_offsets = np.searchsorted(self.targets[self.by_target], np.arange(n_nodes + 1))
        self.sources_by_target = self.sources[self.by_target]

    def layout(self, by_source: bool) -> tuple[Ints, Ints]:
        """The offsets and neighbours of `Links`."""
        if by_source:
            return self.source_offsets, self.targets
        return self.target_offsets, self.sources_by_target

    @cached_property
    def _keys(self) -> Ints:
        return self.sources * self.n_nodes + self.targets

    def __reduce__(self) -> tuple[Any, ...]:
        if len(self.sources) == self.n_nodes**2:
            return complete_graph, (self.n_nodes,)
        return Graph, (self.n_nodes, self.sources, self.targets)

    def find(self, sources: Ints, targets: Ints) -> Ints:
        """The number of each of these links, or -1 where there is none."""
        keys = sources * self.n_nodes + targets
        if len(self.sources) == self.n_nodes**2:
            return keys
        found = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[found] == keys, found, -1)


@lru_cache(maxsize=8)
def complete_graph(n_nodes: int) -> Graph:
    return Graph(n_nodes, *np.divmod(np.arange(n_nodes**2), n_nodes))


def require_few_links(count: int, what: str) -> None:
    if count > MOST_LINKS:
        raise InputError(f"{what} would take {count:,} links a step; the limit is {MOST_LINKS:,}")
