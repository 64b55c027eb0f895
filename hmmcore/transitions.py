"""A transition matrix as a list of links, which serves dense and sparse models alike."""

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .arrays import Floats, Ints, distributions, log_of, read_only, row_divisors
from .errors import InputError
from .kernels.arithmetic import Links

if TYPE_CHECKING:
    from .logistic import InTile
    from .sequences import Batch
    from .tiles import Tile

_SPARSE_SHARE = 0.25  # With fewer links than this, visiting each beats the dense kernel.


def is_sparse(matrix: object) -> bool:
    return hasattr(matrix, "tocsr")


class Graph:
    """Which states may follow which. Links are numbered by source, then by target."""

    def __init__(self, n_states: int, sources: Ints, targets: Ints) -> None:
        self.n_states = n_states
        self.sources = sources.astype(np.int64)
        self.targets = targets.astype(np.int64)
        self.loops = np.flatnonzero(self.sources == self.targets)
        self.source_offsets = np.searchsorted(self.sources, np.arange(n_states + 1))
        self.by_target = np.argsort(self.targets, kind="stable")
        self.target_offsets = np.searchsorted(self.targets[self.by_target], np.arange(n_states + 1))
        self.sources_by_target = self.sources[self.by_target]

    def layout(self, by_source: bool) -> tuple[Ints, Ints]:
        """The offsets and neighbours of `Links`."""
        if by_source:
            return self.source_offsets, self.targets
        return self.target_offsets, self.sources_by_target

    @cached_property
    def _keys(self) -> Ints:
        return self.sources * self.n_states + self.targets

    def find(self, sources: Ints, targets: Ints) -> Ints:
        """The number of each of these links, or -1 where there is none."""
        keys = sources * self.n_states + targets
        if len(self.sources) == self.n_states**2:
            return keys
        found = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[found] == keys, found, -1)


@lru_cache(maxsize=8)
def _complete_graph(n_states: int) -> Graph:
    return Graph(n_states, *np.divmod(np.arange(n_states**2), n_states))


class Transitions:
    """The probability of each link of a graph."""

    n_inputs = 0

    def __init__(self, graph: Graph, probabilities: Floats, given_sparse: bool) -> None:
        self.graph, self.n_states = graph, graph.n_states
        self.probabilities = np.array(probabilities)
        self.given_sparse = given_sparse
        self._links: dict[tuple[bool, bool], Links] = {}

    @classmethod
    def checked(cls, matrix: Any, n_states: int) -> Self:
        """From a user's array or scipy sparse matrix."""
        if not is_sparse(matrix):
            matrix = distributions("transitions", matrix, 2)
        if matrix.shape != (n_states, n_states):
            raise InputError(
                f"transitions has shape {matrix.shape}, but start has {n_states} states"
            )
        if is_sparse(matrix):
            return cls(*_sparse_links(matrix), given_sparse=True)
        if np.count_nonzero(matrix) >= _SPARSE_SHARE * matrix.size:
            return cls(_complete_graph(n_states), matrix.ravel(), given_sparse=False)
        return cls(Graph(n_states, *matrix.nonzero()), matrix[matrix > 0], given_sparse=False)

    def with_probabilities(self, probabilities: Floats) -> Self:
        return type(self)(self.graph, probabilities, self.given_sparse)

    def as_sparse(self) -> Any:
        from scipy.sparse import csr_array

        graph = self.graph
        parts = (self.probabilities, graph.targets, graph.source_offsets)
        matrix = csr_array(parts, shape=(graph.n_states, graph.n_states), copy=True)
        matrix.eliminate_zeros()
        return matrix

    @cached_property
    def _dense(self) -> Floats:
        matrix = np.zeros((self.graph.n_states, self.graph.n_states))
        matrix[self.graph.sources, self.graph.targets] = self.probabilities
        return read_only(matrix)

    @property
    def matrix(self) -> Any:
        """Dense or sparse, as it was given."""
        return self.as_sparse() if self.given_sparse else self._dense

    @cached_property
    def dwell(self) -> float:
        """The mean stay in the second most persistent state: the time scale of forgetting."""
        stays = self.probabilities[self.graph.loops]
        return 1 / max(1 - float(np.sort(stays)[-2]), 1e-9) if len(stays) > 1 else 1.0

    def in_tile(self, batch: "Batch", tile: "Tile") -> "Self | InTile":
        """What has the `links` of that tile."""
        return self

    def links(self, logarithms: bool, by_source: bool, arriving: bool = False) -> Links:
        """The links in the form that kernels take."""
        key = (logarithms, by_source)
        if key not in self._links:
            graph = self.graph
            weights = log_of(self.probabilities) if logarithms else self.probabilities
            ordered = weights if by_source else weights[graph.by_target]
            self._links[key] = (*graph.layout(by_source), ordered)
        return self._links[key]

    def no_statistics(self) -> Floats:
        return np.zeros(len(self.probabilities))

    def pseudo_statistics(self, counts: Floats) -> Floats:
        return counts


def _sparse_links(matrix: Any) -> tuple[Graph, Floats]:
    from scipy.sparse import coo_array

    if matrix.dtype.kind not in "biuf":
        raise InputError("transitions must hold real numbers")
    try:
        given = matrix.tocoo()
        # Made anew, because scipy then checks that every index is inside the matrix.
        links = coo_array((given.data, given.coords), given.shape, dtype=np.float64, copy=True)
    except ValueError as error:
        raise InputError(f"transitions is not a valid sparse matrix: {error}") from None
    links.sum_duplicates()
    links.eliminate_zeros()
    sources, targets, values = links.row, links.col, links.data
    for link in np.flatnonzero(~np.isfinite(values) | (values < 0))[:1]:
        position = f"transitions[{sources[link]}, {targets[link]}]"
        raise InputError(f"{position} is {values[link]}, but must be finite, and zero or more")
    n_states = matrix.shape[0]
    divisors = row_divisors("transitions", np.bincount(sources, values, n_states).astype(float))
    probabilities = values if divisors is None else values / divisors[sources]
    return Graph(n_states, sources, targets), probabilities  # type: ignore[arg-type]
