"""The hidden Markov chain alone: where it starts, how it moves, and where it settles."""

from typing import Any

import numpy as np

from .arrays import Floats, Pointers, log_of
from .kernels import paths
from .logistic import Logistic
from .transitions import Transitions


class Chain:
    """Checked start probabilities and transitions."""

    def __init__(self, start: Floats, transitions: Transitions) -> None:
        self.start = start
        self.log_start = log_of(start)
        self.restarts = (np.append(start, 0.0), np.append(self.log_start, 0.0))
        """The start as a message without underflow: scaled, and in logarithms."""
        self.transitions = transitions

    def walk(self, steps: int, rng: np.random.Generator, inputs: Floats | None = None) -> Pointers:
        path = np.empty(steps, np.int32)
        offsets, targets, weights = self.transitions.links(logarithms=False, by_source=True)
        if inputs is not None and isinstance(self.transitions, Logistic):
            weights = self.transitions.by_step(inputs)
        paths.walk(self.start, (offsets, targets, weights), rng.random(steps), path)
        return path

    def stationary(self) -> Floats:
        """The long-run share of time in each state, for a chain that begins at `start`."""
        from scipy import sparse
        from scipy.sparse.csgraph import connected_components

        matrix = self.transitions.as_sparse()
        # Rates of leaving are summed, not taken from 1, which would lose small ones to rounding.
        moves = (matrix - sparse.diags_array(matrix.diagonal())).tocsr()
        outflow = (sparse.diags_array(moves.sum(axis=1)) - moves).T.tocsr()
        n_classes, classes = connected_components(matrix, connection="strong")
        sources, targets = moves.nonzero()
        transient = np.isin(classes, classes[sources[classes[sources] != classes[targets]]])

        visits = _solve(outflow, transient, self.start)
        arrivals = np.where(transient, 0.0, self.start + moves.T @ visits)

        # With one state of each closed class held at 1, balance fixes the others.
        held = np.zeros(len(classes))
        by_persistence = np.lexsort((outflow.diagonal(), classes))
        held[by_persistence[np.unique(classes[by_persistence], return_index=True)[1]]] = 1.0
        held[transient] = 0.0
        shares = held + _solve(outflow, ~transient & (held == 0), moves.T @ held)
        sizes = np.bincount(classes, shares, n_classes)
        masses = np.bincount(classes, arrivals, n_classes)
        result = shares * masses[classes] / np.where(transient, 1.0, sizes[classes])
        return np.asarray(result / result.sum())


def _solve(matrix: Any, among: Any, inflow: Floats) -> Floats:
    from scipy.sparse.linalg import spsolve

    solution, states = np.zeros(len(among)), np.flatnonzero(among)
    if len(states):
        solution[states] = spsolve(matrix[states][:, states].tocsc(), inflow[states])
    return solution.clip(min=0)
