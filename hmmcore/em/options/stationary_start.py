"""Start probabilities that are bound to be the stationary distribution of the transitions."""

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.constraints import MIN_COUNT
from hmmcore.data.sequences import Batch
from hmmcore.errors import InputError
from hmmcore.transitions.base import Transitions


class StationaryStart:
    """With covariates, the start is stationary under their mean over the sequences' first steps."""

    def __init__(self, transitions: Transitions, batch: Batch) -> None:
        if transitions.graph.n_nodes != transitions.n_states:
            raise InputError(f"stationary=True cannot go with {type(transitions).__name__}")
        firsts = np.unique(batch.bounds)[:-1]
        self.inputs = None if batch.inputs is None else batch.inputs[firsts].mean(0, keepdims=True)

    def start(self, transitions: Transitions) -> Floats:
        return self._solve(transitions)[1]

    def adjust_statistics(
        self, transitions: Transitions, statistics: Floats, starts: Floats
    ) -> Floats:
        """Add the gradient of the starts' log-likelihood to the statistics of the transitions."""
        probabilities, stationary, inverse = self._solve(transitions)
        sources, targets = transitions.graph.sources, transitions.graph.targets
        start_gradient = np.divide(
            starts, stationary, out=np.zeros_like(starts), where=stationary > 0
        )
        flows, effects = probabilities * stationary[sources], inverse - stationary @ inverse
        value, bound = effects @ start_gradient, np.abs(effects) @ start_gradient
        gradient = flows * (
            value[targets] - np.bincount(sources, probabilities * value[targets])[sources]
        )
        # A bound on the size of the gradient, which keeps a step from overshooting.
        damping = flows * (
            bound[targets] + np.bincount(sources, probabilities * bound[targets])[sources]
        )
        if not transitions.is_countable:
            # Counts in proportion to the probabilities add nothing to the gradient.
            counts = gradient + np.bincount(sources, damping)[sources] * probabilities
            if self.inputs is None or not transitions.n_inputs:
                return statistics + transitions.edge_statistics(counts)
            given = (counts[:, None], self.inputs.T, probabilities[:, None])
            return statistics + transitions.step_statistics(*given)
        expected = np.bincount(sources, statistics)[sources] * probabilities
        ratios = (statistics + gradient + damping).clip(min=0) / np.maximum(
            expected + damping, MIN_COUNT
        )
        return np.asarray(expected * ratios)

    def _solve(self, transitions: Transitions) -> tuple[Floats, Floats, Floats]:
        """Return the edges' probabilities, the stationary distribution and a fundamental matrix."""
        graph, probabilities = (
            transitions.graph,
            transitions.edge_probabilities(self.inputs).ravel(),
        )
        system = np.eye(graph.n_nodes) + 1.0
        system[graph.sources, graph.targets] -= probabilities
        try:
            inverse = np.linalg.inv(system)
        except np.linalg.LinAlgError:
            raise InputError("these transitions have several stationary distributions") from None
        stationary = inverse.sum(axis=0).clip(min=0)
        return probabilities, stationary / stationary.sum(), np.asarray(inverse, np.float64)
