"""The hidden Markov chain alone: where it starts, how it moves, and where it settles."""

from functools import cached_property
from typing import Any

import numpy as np

from hmmcore.arrays import Floats, Pointers, log_of
from hmmcore.kernels.decoding import paths
from hmmcore.transitions.base import Transitions
from hmmcore.transitions.graph import require_few_links
from hmmcore.transitions.remembering import Remembering


class Chain:
    """Checked start probabilities and transitions, over inner states."""

    def __init__(self, start: Floats, part: Transitions, memory: int = 0) -> None:
        """`memory` is how many earlier states the emissions depend on."""
        self.part = part
        """The transitions as they were given, and are learnt."""
        self.transitions = Remembering(part, memory) if memory else part
        self._restart = np.zeros(self.transitions.n_inner + 1)
        self._restart[: -1 : self.transitions.block] = start
        self.start = self._restart[:-1]

    @cached_property
    def log_start(self) -> Floats:
        return log_of(self.start)

    @cached_property
    def reaches_all(self) -> bool:
        """Whether every state may be taken at every step."""
        return bool(self.transitions.weakest and self.start.all())

    def restart(self, logarithms: bool) -> Floats:
        """The start as a message that has lost nothing to underflow."""
        return self._log_restart if logarithms else self._restart

    @cached_property
    def _log_restart(self) -> Floats:
        return np.append(self.log_start, 0.0)

    def spread(self, scores: Floats) -> Floats:
        """With a row for each inner state."""
        copies = len(self.start) // len(scores)
        return scores if copies == 1 else np.repeat(scores, copies, axis=0)

    def pooled(self, inner: Floats, rows: int | None = None) -> Floats:
        """The rows of inner states, summed into those of the states or into so many."""
        rows = rows or self.part.n_states
        return inner if len(inner) == rows else inner.reshape(rows, -1, *inner.shape[1:]).sum(1)

    def uniforms(self, steps: int, rng: np.random.Generator) -> Floats:
        """One for each choice that each step's move may need."""
        return rng.random((steps, self._longest_move))

    def walk(self, steps: int, rng: np.random.Generator, inputs: Floats | None = None) -> Pointers:
        path = np.empty(steps, np.int32)
        links = (*self.transitions.graph.layout(by_source=True), self.transitions.by_step(inputs))
        paths.walk(self.start, links, self.uniforms(steps, rng), path)
        return path // self.transitions.block

    def moved(self, amounts: Floats, inputs: Floats | None) -> Floats:
        """Where one move takes amounts that lie on the inner states, a row on each."""
        graph, n = self.transitions.graph, len(amounts)
        onward = self.transitions.as_sparse(self.transitions.by_step(inputs).ravel()).T
        moving, arrived = np.pad(amounts, ((0, graph.n_nodes - n), (0, 0))), 0 * amounts
        for _ in range(self._longest_move):
            moving = onward @ moving
            arrived, moving[:n] = arrived + moving[:n], 0.0
        return arrived

    @property
    def _longest_move(self) -> int:
        return -(-self.transitions.graph.n_nodes // self.transitions.n_inner)

    def mean_moves(self) -> Any:
        """A sparse matrix: the long-run share of each state's steps that lead to each state."""
        from scipy.sparse import csr_array

        n, n_inner = self.part.n_states, len(self.start)
        if self.part.graph.n_nodes == n:
            return self.part.as_sparse()
        require_few_links(n * self.transitions.graph.n_nodes, "a table of all moves")
        shares = np.repeat(np.eye(n), n_inner // n, axis=0) * (self.stationary()[:, None] + 1e-12)
        return csr_array(self.pooled(self.moved(shares / shares.sum(axis=0), None)).T)

    def stationary(self) -> Floats:
        """The long-run share of time in each inner state, for a chain that begins at `start`."""
        from scipy import sparse
        from scipy.sparse.csgraph import connected_components

        matrix = self.transitions.as_sparse()
        # Rates of leaving are summed, not taken from 1, which would lose small ones to rounding.
        moves = (matrix - sparse.diags_array(matrix.diagonal())).tocsr()
        outflow = (sparse.diags_array(moves.sum(axis=1)) - moves).T.tocsr()
        n_classes, classes = connected_components(matrix, connection="strong")
        sources, targets = moves.nonzero()
        transient = np.isin(classes, classes[sources[classes[sources] != classes[targets]]])

        n = len(self.start)
        start = np.pad(self.start, (0, len(classes) - n))
        visits = _solve(outflow, transient, start)
        arrivals = np.where(transient, 0.0, start + moves.T @ visits)

        # With one state of each closed class held at 1, balance fixes the others.
        held = np.zeros(len(classes))
        by_persistence = np.lexsort((outflow.diagonal(), classes))
        held[by_persistence[np.unique(classes[by_persistence], return_index=True)[1]]] = 1.0
        held[transient] = 0.0
        shares = held + _solve(outflow, ~transient & (held == 0), moves.T @ held)
        shares[n:] = 0.0  # No time is spent in silent nodes.
        sizes = np.bincount(classes, shares, n_classes)
        masses = np.bincount(classes, arrivals, n_classes)
        result = shares * masses[classes] / np.where(transient, 1.0, sizes[classes])
        return np.asarray(result[:n] / result.sum())


def _solve(matrix: Any, among: Any, inflow: Floats) -> Floats:
    from scipy.sparse.linalg import spsolve

    solution, states = np.zeros(len(among)), np.flatnonzero(among)
    if len(states):
        solution[states] = spsolve(matrix[states][:, states].tocsc(), inflow[states])
    return solution.clip(min=0)
