"""Higher-order Markov chains, whose next state depends on several earlier ones."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints, Pointers
from hmmcore.errors import InputError
from hmmcore.transitions.base import GraphTransitions
from hmmcore.transitions.graph import Graph
from hmmcore.validation import (
    check_distributions,
    check_edge_count,
    check_finite_array,
    check_whole_number,
)

_MAX_ORDER = 24


class HigherOrder(GraphTransitions):
    """Transitions that depend on several earlier states.

    Args:
        table: (N,) * (k + 1) for order k. `table[a, ..., b, c]` is the probability of `c` after
            `a, ..., b`, oldest first.
        opening: The tables of orders 1 to k - 1, for the first transitions of a sequence. By
            default they are `table`, averaged over the states that are lacking.
    """

    distributions = ("table", "opening")
    is_countable = True
    default_back_off = 1.0

    def __init__(self, table: ArrayLike, opening: Sequence[ArrayLike] | None = None) -> None:
        given = check_finite_array("table", table, tuple(range(2, _MAX_ORDER + 2)))
        n, self.order = len(given), given.ndim - 1
        given = _check_table("table", given, n, self.order)
        if opening is None:
            opening = [given.mean(axis=tuple(range(k))) for k in range(self.order - 1, 0, -1)]
        if not isinstance(opening, list | tuple) or len(opening) != self.order - 1:
            raise InputError(f"opening must be a list of {self.order - 1} tables, lowest first")
        shorter = enumerate(opening)
        tables = [_check_table(f"opening[{k}]", each, n, k + 1) for k, each in shorter] + [given]
        *self.opening, self.table = tables
        graph, self._expanded = _build_graph(n, self.order)
        probabilities = np.empty((graph.n_nodes, n))
        for expanded, each in zip(self._expanded, tables, strict=True):
            probabilities[expanded] = each
        super().__init__(graph, probabilities, n, graph.n_nodes // n)

    @classmethod
    def from_matrix(cls, matrix: Floats, order: int = 2) -> Self:
        """Return a chain of this `order` in which only the latest state matters."""
        n, k = len(matrix), check_whole_number("order", order, 1)
        if k > _MAX_ORDER:
            raise InputError(f"order is {k}, but must be {_MAX_ORDER} or less")
        _check_size(n, k)
        return cls(np.broadcast_to(matrix, (n,) * (k + 1)))

    def with_probabilities(self, probabilities: Floats) -> Self:
        *opening, table = self._split_by_order(probabilities)
        return type(self)(table, opening)

    def select_states(self, order: Ints) -> Self:
        tables = [each[np.ix_(*[order] * each.ndim)] for each in (*self.opening, self.table)]
        return type(self)(tables[-1], tables[:-1])

    def expand_path(self, path: Pointers, bounds: Ints) -> Pointers:
        steps = np.arange(len(path))
        lengths = np.minimum(steps - np.repeat(bounds[:-1], np.diff(bounds)) + 1, self.order)
        expanded = np.empty_like(path)
        for length, numbers in enumerate(self._expanded, start=1):
            at = steps[lengths == length]
            expanded[at] = numbers[tuple(path[at - back] for back in reversed(range(length)))]
        return expanded

    def back_off_counts(self, count_edges: Callable[[], Floats], strength: float) -> Floats:
        """Give each history `strength` counts, spread as the next shorter history predicts.

        That prediction is smoothed in the same way, down to no history at all.
        """
        pooled = self._split_by_order(count_edges())
        for length in range(self.order - 1, 0, -1):
            pooled[length - 1] = pooled[length - 1] + pooled[length].sum(axis=0)
        expected = pooled[0].sum(axis=0) + 1
        probabilities = np.empty((self.graph.n_nodes, self.n_states))
        for expanded, seen in zip(self._expanded, pooled, strict=True):
            probabilities[expanded] = expected = expected / expected.sum(axis=-1, keepdims=True)
            expected = seen + strength * expected
        return strength * probabilities.ravel()

    def _split_by_order(self, edges: Floats) -> list[Floats]:
        return [edges.reshape(-1, self.n_states)[expanded] for expanded in self._expanded]


def _check_table(name: str, given: ArrayLike, n: int, order: int) -> Floats:
    table = check_distributions(name, given, order + 1)
    if set(table.shape) != {n}:
        raise InputError(f"{name} has shape {table.shape}, but there are {n} states")
    return table


def _check_size(n: int, order: int) -> None:
    edges = sum(n ** (length + 1) for length in range(1, order + 1))
    check_edge_count(edges, f"a chain of order {order} on {n} states")


@lru_cache(maxsize=4)
def _build_graph(n: int, order: int) -> tuple[Graph, list[Ints]]:
    """Return the graph and, for each length, the expanded state of each history."""
    _check_size(n, order)
    offsets = np.cumsum([0] + [n**length for length in range(order)])
    expanded = [
        (offsets[k] + np.arange(n**k)[:, None] + offsets[-1] * np.arange(n)).reshape((n,) * (k + 1))
        for k in range(order)
    ]
    targets = np.empty((n * offsets[-1], n), np.int64)
    for numbers, longer in zip(expanded, [*expanded[1:], expanded[-1]], strict=True):
        targets[numbers] = longer
    return Graph(len(targets), np.arange(targets.size) // n, targets), expanded
