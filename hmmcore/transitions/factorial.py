"""Several Markov chains that run independently, side by side."""

import math
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints
from hmmcore.errors import InputError
from hmmcore.transitions.base import GraphTransitions, TransitionRules
from hmmcore.transitions.graph import Graph
from hmmcore.validation import check_distributions, check_edge_count


class Factorial(GraphTransitions):
    """The transitions of several independent chains.

    A joint state is a state of each chain, numbered with the last chain fastest. A step advances
    one chain after another, through silent nodes, so it costs the number of joint states times
    the sum of the chains' sizes.

    Args:
        matrices: A transition matrix for each chain.
    """

    distributions = ("matrices",)

    def __init__(self, matrices: Sequence[ArrayLike]) -> None:
        self.matrices = check_matrices("matrices", matrices)
        self.sizes = tuple(map(len, self.matrices))
        graph, self._originals = _build_graph(self.sizes)
        entries = np.concatenate([matrix.ravel() for matrix in self.matrices])
        super().__init__(graph, entries[self._originals], math.prod(self.sizes))

    def chain_states(self, states: ArrayLike) -> Ints:
        """Split a path of joint states (steps,) into (steps, chains)."""
        return np.stack(np.unravel_index(np.asarray(states), self.sizes), axis=-1)

    def chain_probabilities(self, probabilities: ArrayLike) -> list[Floats]:
        """Marginalise (steps, joint states) into (steps, states) for each chain."""
        rest, found = np.asarray(probabilities), []
        for size in self.sizes:
            rest = rest.reshape(len(rest), size, -1)
            found.append(rest.sum(axis=2))
            rest = rest.sum(axis=1)
        return found

    def mixing_time(self) -> float:
        loops = [np.sort(matrix.diagonal())[-2] for matrix in self.matrices if len(matrix) > 1]
        return 1 / max(1 - float(max(loops, default=0)), 1e-9)

    def prior_counts(self, pairs: Floats, sticky: Floats) -> Floats:
        rows = pairs if pairs.strides[0] else pairs[0]  # A broadcast number may be too big to scan.
        if np.ptp(rows) or np.ptp(sticky):
            raise InputError("a prior on Factorial transitions takes numbers, not arrays")
        counts = [(pairs[0, 0] + sticky[0] * np.eye(n)).ravel() * n for n in self.sizes]
        return np.asarray(np.concatenate(counts)[self._originals] / self.n_states)

    def start_counts(self, counts: Floats) -> Floats:
        """Replace the counts by the product of their marginals: chains begin independently."""
        marginals = self.chain_probabilities(counts[None] / counts.sum())
        return np.asarray(counts.sum() * joint_distribution([own[0] for own in marginals]))

    def updated(self, statistics: Floats, rules: TransitionRules) -> Self:
        ends = np.cumsum(np.square(self.sizes))
        counts = np.split(np.bincount(self._originals, statistics).astype(float), ends[:-1])
        return type(self)(list(map(rules.constraint.distributions, counts, self.matrices)))


def joint_distribution(distributions: list[Floats]) -> Floats:
    """Return the probability of each joint state of independent chains."""
    return np.asarray(reduce(lambda a, b: np.outer(a, b).ravel(), distributions))


def check_matrices(name: str, given: Sequence[ArrayLike]) -> list[Floats]:
    if not isinstance(given, list | tuple | np.ndarray) or not len(given):
        raise InputError(f"{name} must be a list with a matrix for each chain")
    matrices = [check_distributions(f"{name}[{k}]", matrix, 2) for k, matrix in enumerate(given)]
    for k, matrix in enumerate(matrices):
        if len(matrix) != matrix.shape[1]:
            raise InputError(f"{name}[{k}] has shape {matrix.shape}, but must be square")
    return matrices


@lru_cache(maxsize=4)
def _build_graph(sizes: tuple[int, ...]) -> tuple[Graph, Ints]:
    """Return the graph, and each edge's entry among the chains' matrices laid end to end."""
    n = math.prod(sizes)
    check_edge_count(n * sum(sizes), f"exact inference on {len(sizes)} chains")
    states, stages, first = np.arange(n)[:, None], [], 0
    for stage, size in enumerate(sizes):
        stride = math.prod(sizes[stage + 1 :])
        old, new = states // stride % size, np.arange(size)
        targets = (stage + 1) % len(sizes) * n + states + (new - old) * stride
        edges = np.broadcast_arrays(stage * n + states, targets, first + old * size + new)
        stages.append(np.reshape(edges, (3, -1)))
        first += size * size
    sources, targets, originals = np.hstack(stages)
    return Graph(n * len(sizes), sources, targets), originals
