"""Chains whose next state depends on several earlier ones."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints, Pointers, distributions, finite_array, whole_number
from hmmcore.errors import InputError
from hmmcore.transitions.base import Transitions
from hmmcore.transitions.graph import Graph, require_few_links

_HIGHEST = 24


class HigherOrder(Transitions):
    """Transitions that depend on several earlier states.

    `table[a, ..., b, c]` is the probability of `c` after `a, ..., b`, oldest first.

    A table with k + 1 axes is of order k. `opening` has the tables of orders 1 to k - 1, for a
    sequence's first moves; by default they are `table`, averaged over the states that are lacking.
    """

    distributions = ("table", "opening")
    is_countable = True

    def __init__(self, table: ArrayLike, opening: Sequence[ArrayLike] | None = None) -> None:
        given = finite_array("table", table, tuple(range(2, _HIGHEST + 2)))
        n, self.order = len(given), given.ndim - 1
        given = _checked_table("table", given, n, self.order)
        if opening is None:
            opening = [given.mean(axis=tuple(range(k))) for k in range(self.order - 1, 0, -1)]
        if not isinstance(opening, list | tuple) or len(opening) != self.order - 1:
            raise InputError(f"opening must be a list of {self.order - 1} tables, lowest first")
        shorter = enumerate(opening)
        tables = [_checked_table(f"opening[{k}]", each, n, k + 1) for k, each in shorter] + [given]
        *self.opening, self.table = tables
        graph, self._inner = _histories(n, self.order)
        probabilities = np.empty((graph.n_nodes, n))
        for inner, each in zip(self._inner, tables, strict=True):
            probabilities[inner] = each
        super().__init__(graph, probabilities, n, graph.n_nodes // n)

    @classmethod
    def grown(cls, matrix: Floats, order: int = 2) -> Self:
        n, k = len(matrix), whole_number("order", order, 1)
        if k > _HIGHEST:
            raise InputError(f"order is {k}, but must be {_HIGHEST} or less")
        _require_small(n, k)
        return cls(np.broadcast_to(matrix, (n,) * (k + 1)))

    def with_probabilities(self, probabilities: Floats) -> Self:
        *opening, table = self._tables(probabilities)
        return type(self)(table, opening)

    def selected(self, order: Ints) -> Self:
        tables = [each[np.ix_(*[order] * each.ndim)] for each in (*self.opening, self.table)]
        return type(self)(tables[-1], tables[:-1])

    def inner_path(self, path: Pointers, bounds: Ints) -> Pointers:
        steps = np.arange(len(path))
        lengths = np.minimum(steps - np.repeat(bounds[:-1], np.diff(bounds)) + 1, self.order)
        inner = np.empty_like(path)
        for length, numbers in enumerate(self._inner, start=1):
            at = steps[lengths == length]
            inner[at] = numbers[tuple(path[at - back] for back in reversed(range(length)))]
        return inner

    def backed_off(self, counts: Floats, strength: float) -> Floats:
        """For each link, what the history without its oldest state expects, as a probability.

        That in turn leans on a shorter history by `strength` counts, down to no history at all.
        """
        pooled = self._tables(counts)
        for length in range(self.order - 1, 0, -1):
            pooled[length - 1] = pooled[length - 1] + pooled[length].sum(axis=0)
        expected = pooled[0].sum(axis=0) + 1
        shares = np.empty((self.n_inner, self.n_states))
        for inner, seen in zip(self._inner, pooled, strict=True):
            shares[inner] = expected = expected / expected.sum(axis=-1, keepdims=True)
            expected = seen + strength * expected
        return shares.ravel()

    def _tables(self, links: Floats) -> list[Floats]:
        return [links.reshape(-1, self.n_states)[inner] for inner in self._inner]


def _checked_table(name: str, given: ArrayLike, n: int, order: int) -> Floats:
    table = distributions(name, given, order + 1)
    if set(table.shape) != {n}:
        raise InputError(f"{name} has shape {table.shape}, but there are {n} states")
    return table


def _require_small(n: int, order: int) -> None:
    links = sum(n ** (length + 1) for length in range(1, order + 1))
    require_few_links(links, f"a chain of order {order} on {n} states")


@lru_cache(maxsize=4)
def _histories(n: int, order: int) -> tuple[Graph, list[Ints]]:
    """The graph and, for each length, the inner state of each history."""
    _require_small(n, order)
    offsets = np.cumsum([0] + [n**length for length in range(order)])
    inner = [
        (offsets[k] + np.arange(n**k)[:, None] + offsets[-1] * np.arange(n)).reshape((n,) * (k + 1))
        for k in range(order)
    ]
    targets = np.empty((n * offsets[-1], n), np.int64)
    for numbers, longer in zip(inner, [*inner[1:], inner[-1]], strict=True):
        targets[numbers] = longer
    return Graph(len(targets), np.arange(targets.size) // n, targets), inner
