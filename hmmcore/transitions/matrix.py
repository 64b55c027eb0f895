"""A plain transition matrix, dense or sparse."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from hmmcore.arrays import Floats, Ints, distributions, read_only, row_divisors
from hmmcore.errors import InputError
from hmmcore.transitions.base import Transitions
from hmmcore.transitions.graph import Graph, complete_graph

_SPARSE_SHARE = 0.25  # With fewer links than this, visiting each beats the dense kernel.


def is_sparse(matrix: object) -> bool:
    return hasattr(matrix, "tocsr")


class Matrix(Transitions):
    distributions = ("probabilities",)
    is_countable = True

    def __init__(self, graph: Graph, probabilities: Floats, given_sparse: bool) -> None:
        super().__init__(graph, probabilities, graph.n_nodes)
        self.given_sparse = given_sparse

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
            return cls(complete_graph(n_states), matrix, given_sparse=False)
        return cls(Graph(n_states, *matrix.nonzero()), matrix[matrix > 0], given_sparse=False)

    def with_probabilities(self, probabilities: Floats) -> Self:
        return type(self)(self.graph, probabilities, self.given_sparse)

    def selected(self, order: Ints) -> Self:
        moved, n = self.shown[order][:, order], self.n_states
        is_complete = len(self.probabilities) == n * n and not self.given_sparse
        return self.with_probabilities(moved) if is_complete else self.checked(moved, n)

    def laid_out(self, values: Floats) -> Any:
        """A value for each link as a matrix: dense or sparse, as this one was given."""
        if self.given_sparse:
            return self.as_sparse(values)
        matrix = np.zeros((self.n_states, self.n_states))
        matrix[self.graph.sources, self.graph.targets] = values
        return matrix

    @cached_property
    def _dense(self) -> Any:
        return read_only(self.laid_out(self.probabilities))

    @property
    def shown(self) -> Any:
        return self.as_sparse() if self.given_sparse else self._dense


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
