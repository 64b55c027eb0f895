"""The hidden Markov chain without its emissions: start probabilities and transitions."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hmmcore.arrays import Floats, Pointers, safe_log
from hmmcore.kernels.decoding import paths
from hmmcore.transitions.base import Transitions
from hmmcore.transitions.prepared import PreparedTransitions
from hmmcore.validation import check_edge_count

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Chain:
    """A Markov chain over expanded states, from checked start probabilities and transitions.

    Args:
        start: (N,), the start probabilities.
        part: The transitions.
        memory: How many earlier states the emissions depend on.

    Attributes:
        start: The start probability of each expanded state.
        part: The transitions as they were given, and as they are learnt.
        transitions: The same, laid out for the kernels.
    """

    def __init__(self, start: Floats, part: Transitions, memory: int = 0) -> None:
        self.part = part
        self.transitions = PreparedTransitions(part, memory)
        self._restart = np.zeros(self.transitions.n_expanded + 1)
        self._restart[: -1 : self.transitions.block] = start
        self.start = self._restart[:-1]

    @cached_property
    def log_start(self) -> Floats:
        return safe_log(self.start)

    @cached_property
    def reaches_all(self) -> bool:
        """Whether every state is possible at every step."""
        return bool(self.transitions.min_probability and self.start.all())

    def restart(self, logarithms: bool) -> Floats:
        """Return the start probabilities as a forward message, with an error bound of zero."""
        return self._log_restart if logarithms else self._restart

    @cached_property
    def _log_restart(self) -> Floats:
        return np.append(self.log_start, 0.0)

    def expand_rows(self, scores: Floats) -> Floats:
        """Repeat the rows of `scores`, so that each expanded state has one."""
        copies = len(self.start) // len(scores)
        return scores if copies == 1 else np.repeat(scores, copies, axis=0)

    def sum_by_state(self, expanded: Floats, rows: int | None = None) -> Floats:
        """Sum the rows of expanded states into one for each state, or into `rows` rows."""
        rows = rows or self.part.n_states
        return (
            expanded
            if len(expanded) == rows
            else expanded.reshape(rows, -1, *expanded.shape[1:]).sum(1)
        )

    def draw_uniforms(self, steps: int, rng: np.random.Generator) -> Floats:
        """Draw a uniform number for each choice that each step's transition may need."""
        return rng.random((steps, self._most_hops))

    def sample_path(
        self, steps: int, rng: np.random.Generator, inputs: Floats | None = None
    ) -> Pointers:
        """Sample a path of states from the chain."""
        path = np.empty(steps, np.int32)
        edges = (
            *self.transitions.graph.layout(by_source=True),
            self.transitions.edge_probabilities(inputs),
        )
        paths.simulate_chain(self.start, edges, self.draw_uniforms(steps, rng), path)
        return path // self.transitions.block

    def propagate(self, amounts: Floats, inputs: Floats | None) -> Floats:
        """Apply one transition to each column of `amounts` (expanded states, columns)."""
        graph, n = self.transitions.graph, len(amounts)
        onward = graph.as_sparse(self.transitions.edge_probabilities(inputs).ravel()).T
        moving, arrived = np.pad(amounts, ((0, graph.n_nodes - n), (0, 0))), 0 * amounts
        for _ in range(self._most_hops):
            moving = onward @ moving
            arrived, moving[:n] = arrived + moving[:n], 0.0
        return arrived

    @property
    def _most_hops(self) -> int:
        """The most edges in one transition, which may pass through silent nodes."""
        return -(-self.transitions.graph.n_nodes // self.transitions.n_expanded)

    def mean_matrix(self) -> "csr_array[np.float64]":
        """Return the (N, N) transition matrix, averaged over the stationary distribution."""
        from scipy.sparse import csr_array

        n, n_expanded = self.part.n_states, len(self.start)
        if self.part.graph.n_nodes == n:
            return csr_array(self.part.graph.as_sparse(self.part.probabilities))
        check_edge_count(n * self.transitions.graph.n_nodes, "the mean transition matrix")
        fractions = np.repeat(np.eye(n), n_expanded // n, axis=0) * (
            self.stationary()[:, None] + 1e-12
        )
        return csr_array(
            self.sum_by_state(self.propagate(fractions / fractions.sum(axis=0), None)).T
        )

    def stationary(self) -> Floats:
        """Return the long-run fraction of time in each expanded state, beginning at `start`."""
        from scipy import sparse
        from scipy.sparse.csgraph import connected_components

        matrix = self.transitions.graph.as_sparse(self.transitions.probabilities)
        # Rates of leaving are summed, not taken from 1, which would lose small ones to rounding.
        leaving = (matrix - sparse.diags_array(matrix.diagonal())).tocsr()
        outflow = (sparse.diags_array(leaving.sum(axis=1)) - leaving).T.tocsr()
        n_classes, classes = connected_components(matrix, connection="strong")
        sources, targets = leaving.nonzero()
        transient = np.isin(classes, classes[sources[classes[sources] != classes[targets]]])

        n = len(self.start)
        start = np.pad(self.start, (0, len(classes) - n))
        visits = _solve(outflow, transient, start)
        arrivals = np.where(transient, 0.0, start + leaving.T @ visits)

        # With one state of each closed class held at 1, balance fixes the others.
        held = np.zeros(len(classes))
        by_persistence = np.lexsort((outflow.diagonal(), classes))
        held[by_persistence[np.unique(classes[by_persistence], return_index=True)[1]]] = 1.0
        held[transient] = 0.0
        fractions = held + _solve(outflow, ~transient & (held == 0), leaving.T @ held)
        fractions[n:] = 0.0  # No time is spent in silent nodes.
        sizes = np.bincount(classes, fractions, n_classes)
        masses = np.bincount(classes, arrivals, n_classes)
        result = fractions * masses[classes] / np.where(transient, 1.0, sizes[classes])
        return np.asarray(result[:n] / result.sum())


def _solve(matrix: Any, among: Any, inflow: Floats) -> Floats:
    """Solve the balance equations of the states `among`, leaving the others at zero."""
    from scipy.sparse.linalg import spsolve

    solution, states = np.zeros(len(among)), np.flatnonzero(among)
    if len(states):
        solution[states] = spsolve(matrix[states][:, states].tocsc(), inflow[states])
    return solution.clip(min=0)
