"""Several chains that move independently, side by side."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache, reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints, distributions
from hmmcore.constraints import Constraint
from hmmcore.errors import InputError
from hmmcore.transitions.base import Transitions
from hmmcore.transitions.graph import Graph, require_few_links


class Factorial(Transitions):
    """The transitions of several independent chains.

    A matrix for each chain. A state is a state of each, numbered with the last chain fastest.

    A step moves one chain after another, through silent nodes, so it costs the number of states
    times the sum of the chains' sizes.
    """

    distributions = ("matrices",)

    def __init__(self, matrices: Sequence[ArrayLike]) -> None:
        self.matrices = square_matrices("matrices", matrices)
        self.sizes = tuple(map(len, self.matrices))
        graph, self._originals = _stages(self.sizes)
        entries = np.concatenate([matrix.ravel() for matrix in self.matrices])
        super().__init__(graph, entries[self._originals], math.prod(self.sizes))

    def chain_states(self, states: ArrayLike) -> Ints:
        """(steps, chains), from a path of joint states."""
        return np.stack(np.unravel_index(np.asarray(states), self.sizes), axis=-1)

    def chain_probabilities(self, probabilities: ArrayLike) -> list[Floats]:
        """For each chain (steps, its states), from (steps, joint states)."""
        rest, found = np.asarray(probabilities), []
        for size in self.sizes:
            rest = rest.reshape(len(rest), size, -1)
            found.append(rest.sum(axis=2))
            rest = rest.sum(axis=1)
        return found

    @cached_property
    def dwell(self) -> float:
        stays = [np.sort(matrix.diagonal())[-2] for matrix in self.matrices if len(matrix) > 1]
        return 1 / max(1 - float(max(stays, default=0)), 1e-9)

    def prior_counts(self, moves: Floats, stays: Floats) -> Floats:
        if np.ptp(moves[0]) or np.ptp(moves[:, 0]) or np.ptp(stays):
            raise InputError("a prior on Factorial transitions takes numbers, not arrays")
        counts = [(moves[0, 0] + stays[0] * np.eye(n)).ravel() * n for n in self.sizes]
        return np.asarray(np.concatenate(counts)[self._originals] / self.n_states)

    def start_counts(self, counts: Floats) -> Floats:
        """The chains begin independently too."""
        shares = self.chain_probabilities(counts[None] / counts.sum())
        return np.asarray(counts.sum() * all_together([own[0] for own in shares]))

    def updated(self, statistics: Floats, rule: Constraint, reach: Floats) -> Self:
        ends = np.cumsum(np.square(self.sizes))
        counts = np.split(np.bincount(self._originals, statistics).astype(float), ends[:-1])
        return type(self)(list(map(rule.distributions, counts, self.matrices)))


def all_together(distributions: list[Floats]) -> Floats:
    """The probability of each joint state, for independent chains."""
    return np.asarray(reduce(lambda a, b: np.outer(a, b).ravel(), distributions))


def square_matrices(name: str, given: Sequence[ArrayLike]) -> list[Floats]:
    if not isinstance(given, list | tuple | np.ndarray) or not len(given):
        raise InputError(f"{name} must be a list with a matrix for each chain")
    matrices = [distributions(f"{name}[{k}]", matrix, 2) for k, matrix in enumerate(given)]
    for k, matrix in enumerate(matrices):
        if len(matrix) != matrix.shape[1]:
            raise InputError(f"{name}[{k}] has shape {matrix.shape}, but must be square")
    return matrices


@lru_cache(maxsize=4)
def _stages(sizes: tuple[int, ...]) -> tuple[Graph, Ints]:
    """The graph, and for each link its entry among the chains' matrices laid end to end."""
    n = math.prod(sizes)
    require_few_links(n * sum(sizes), f"exact inference on {len(sizes)} chains")
    states, stages, first = np.arange(n)[:, None], [], 0
    for stage, size in enumerate(sizes):
        stride = math.prod(sizes[stage + 1 :])
        old, new = states // stride % size, np.arange(size)
        targets = (stage + 1) % len(sizes) * n + states + (new - old) * stride
        links = np.broadcast_arrays(stage * n + states, targets, first + old * size + new)
        stages.append(np.reshape(links, (3, -1)))
        first += size * size
    sources, targets, originals = np.hstack(stages)
    return Graph(n * len(sizes), sources, targets), originals
