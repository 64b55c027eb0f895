"""A plain transition matrix, dense or sparse."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from hmmcore.arrays import Floats, Ints, make_read_only
from hmmcore.errors import InputError
from hmmcore.parts import LearntArray
from hmmcore.transitions.base import GraphTransitions
from hmmcore.transitions.graph import Graph, complete_graph, normalise_edges
from hmmcore.validation import check_distributions

_SPARSE_FRACTION = 0.25  # Below this fraction of nonzeros, the sparse kernel is the faster.


def is_sparse(matrix: object) -> bool:
    return hasattr(matrix, "tocsr")


class Matrix(GraphTransitions):
    """The transitions of a model that was given an array or a scipy sparse matrix."""

    distributions = ("probabilities",)
    is_countable = has_constrainable_entries = True

    def __init__(self, graph: Graph, probabilities: Floats, given_sparse: bool) -> None:
        super().__init__(graph, probabilities, graph.n_nodes)
        self.given_sparse = given_sparse

    @classmethod
    def from_array(cls, matrix: Any, n_states: int) -> Self:
        """Check a user's array or scipy sparse matrix."""
        if not is_sparse(matrix):
            matrix = check_distributions("transitions", matrix, 2)
        if matrix.shape != (n_states, n_states):
            raise InputError(
                f"transitions has shape {matrix.shape}, but start has {n_states} states"
            )
        if is_sparse(matrix):
            return cls(*_read_sparse(matrix), given_sparse=True)
        if np.count_nonzero(matrix) >= _SPARSE_FRACTION * matrix.size:
            return cls(complete_graph(n_states), matrix, given_sparse=False)
        return cls(Graph(n_states, *matrix.nonzero()), matrix[matrix > 0], given_sparse=False)

    def with_probabilities(self, probabilities: Floats) -> Self:
        return type(self)(self.graph, probabilities, self.given_sparse)

    def select_states(self, order: Ints) -> Self:
        permuted, n = self.public_form[order][:, order], self.n_states
        is_complete = len(self.probabilities) == n * n and not self.given_sparse
        return self.with_probabilities(permuted) if is_complete else self.from_array(permuted, n)

    def as_matrix(self, values: Floats) -> Any:
        """Arrange a value for each edge as a matrix: dense or sparse, as this one was given."""
        return self.graph.as_sparse(values) if self.given_sparse else self.graph.as_dense(values)

    @cached_property
    def _dense(self) -> Any:
        return make_read_only(self.as_matrix(self.probabilities))

    @property
    def public_form(self) -> Any:
        return self.as_matrix(self.probabilities) if self.given_sparse else self._dense

    def _learnt_arrays(self) -> Iterator[LearntArray]:
        yield LearntArray("", "probabilities", self.probabilities)

    def _with_learnt_arrays(self, arrays: Iterator[Floats]) -> Self:
        return self.with_probabilities(next(arrays))

    def _distribution_numbers(self, array: LearntArray) -> Ints:
        return self.graph.sources

    def _in_public_shape(self, array: LearntArray, values: Floats) -> Any:
        return self.as_matrix(values)


def _read_sparse(matrix: Any) -> tuple[Graph, Floats]:
    from scipy.sparse import coo_array

    if matrix.dtype.kind not in "biuf":
        raise InputError("transitions must hold real numbers")
    try:
        given = matrix.tocoo()
        # Made anew, because scipy then checks that every index is inside the matrix.
        entries = coo_array((given.data, given.coords), given.shape, dtype=np.float64, copy=True)
    except ValueError as error:
        raise InputError(f"transitions is not a valid sparse matrix: {error}") from None
    entries.sum_duplicates()
    entries.eliminate_zeros()
    sources, targets, values = entries.row, entries.col, entries.data
    for edge in np.flatnonzero(~np.isfinite(values) | (values < 0))[:1]:
        position = f"transitions[{sources[edge]}, {targets[edge]}]"
        raise InputError(f"{position} is {values[edge]}, but must be finite, and zero or more")
    n_states = matrix.shape[0]
    probabilities = normalise_edges("transitions", n_states, sources, values)  # type: ignore[arg-type]
    return Graph(n_states, sources, targets), probabilities  # type: ignore[arg-type]
