"""The graph of allowed transitions between the nodes of a trellis."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints
from hmmcore.errors import InputError
from hmmcore.validation import (
    check_entries,
    check_finite_array,
    check_row_sums,
    check_whole_numbers,
)


class Graph:
    """A directed graph whose edges are numbered by source, and then by target."""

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
        """Return the compressed sparse rows (or columns): offsets and neighbours."""
        if by_source:
            return self.source_offsets, self.targets
        return self.target_offsets, self.sources_by_target

    @cached_property
    def positions_by_target(self) -> Ints:
        """The position of each edge when they are sorted by target."""
        return np.argsort(self.by_target)

    def as_dense(self, values: Floats) -> Floats:
        """Arrange (..., edges) as (..., nodes, nodes)."""
        matrix = np.zeros((*values.shape[:-1], self.n_nodes, self.n_nodes))
        matrix[..., self.sources, self.targets] = values
        return matrix

    def as_sparse(self, values: Floats) -> Any:
        """Arrange (edges,) as a sparse matrix over the nodes."""
        from scipy.sparse import csr_array

        shape = (self.n_nodes, self.n_nodes)
        matrix = csr_array((values, self.targets, self.source_offsets), shape=shape, copy=True)
        matrix.eliminate_zeros()
        return matrix

    @cached_property
    def _keys(self) -> Ints:
        return self.sources * self.n_nodes + self.targets

    def __reduce__(self) -> tuple[Any, ...]:
        if len(self.sources) == self.n_nodes**2:
            return complete_graph, (self.n_nodes,)
        return Graph, (self.n_nodes, self.sources, self.targets)

    def find(self, sources: Ints, targets: Ints) -> Ints:
        """Return the number of each of these edges, or -1 where there is none."""
        keys = sources * self.n_nodes + targets
        if len(self.sources) == self.n_nodes**2:
            return keys
        found = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[found] == keys, found, -1)


@lru_cache(maxsize=8)
def complete_graph(n_nodes: int) -> Graph:
    return Graph(n_nodes, *np.divmod(np.arange(n_nodes**2), n_nodes))


def check_edges(
    name: str, n_nodes: int, sources: ArrayLike, targets: ArrayLike, probabilities: ArrayLike
) -> tuple[Graph, Floats]:
    """Check a user's edges, since the kernels check no index. Return them as a graph."""
    starts = check_whole_numbers(f"the sources of {name}", sources, 0, n_nodes - 1).astype(np.int64)
    ends = check_whole_numbers(f"the targets of {name}", targets, 0, n_nodes - 1).astype(np.int64)
    values = check_finite_array(f"the probabilities of {name}", probabilities, (1,))
    if not len(starts) == len(ends) == len(values):
        raise InputError(f"{name} must give three arrays of the same length")
    if (np.diff(starts * n_nodes + ends) <= 0).any():
        raise InputError(f"{name} must be sorted by source and then by target, with no repeats")
    return Graph(n_nodes, starts, ends), normalise_edges(name, n_nodes, starts, values)


def normalise_edges(name: str, n_nodes: int, sources: Ints, values: Floats) -> Floats:
    """Check that the probabilities from each node sum to one, and remove rounding errors."""
    check_entries(name, values, values >= 0, "zero or more")
    divisors = check_row_sums(name, np.bincount(sources, values, n_nodes).astype(float))
    return values.copy() if divisors is None else values / divisors[sources]
