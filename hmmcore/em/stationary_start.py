"""A start that is bound to be the transitions' stationary distribution."""

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.constraints import EMPTY
from hmmcore.data.sequences import Batch
from hmmcore.errors import InputError
from hmmcore.transitions.base import Transitions
from hmmcore.transitions.logistic import Logistic


class SteadyStart:
    """With inputs, it is stationary under those of the sequences' first steps, on average."""

    def __init__(self, transitions: Transitions, batch: Batch) -> None:
        if transitions.graph.n_nodes != transitions.n_states:
            raise InputError(f"stationary=True cannot go with {type(transitions).__name__}")
        firsts = np.unique(batch.bounds)[:-1]
        self.inputs = None if batch.inputs is None else batch.inputs[firsts].mean(0, keepdims=True)

    def start(self, transitions: Transitions) -> Floats:
        return self._solved(transitions)[1]

    def pull(self, transitions: Transitions, statistics: Floats, starts: Floats) -> Floats:
        """The statistics of the links, with the slope that the counts of starts add to them."""
        chances, shares, inverse = self._solved(transitions)
        sources, targets = transitions.graph.sources, transitions.graph.targets
        surprises = np.divide(starts, shares, out=np.zeros_like(starts), where=shares > 0)
        flows, effects = chances * shares[sources], inverse - shares @ inverse
        worth, sway = effects @ surprises, np.abs(effects) @ surprises
        slopes = flows * (worth[targets] - np.bincount(sources, chances * worth[targets])[sources])
        # As large as the slope could be, which keeps a step from overshooting.
        inertia = flows * (sway[targets] + np.bincount(sources, chances * sway[targets])[sources])
        if isinstance(transitions, Logistic):
            assert self.inputs is not None
            taken = slopes + np.bincount(sources, inertia)[sources] * chances
            given = (taken[:, None], self.inputs.T, chances[:, None])
            return statistics + transitions.slopes_and_curvatures(*given)
        expected = np.bincount(sources, statistics)[sources] * chances
        ratios = (statistics + slopes + inertia).clip(min=0) / np.maximum(expected + inertia, EMPTY)
        return np.asarray(expected * ratios)

    def _solved(self, transitions: Transitions) -> tuple[Floats, Floats, Floats]:
        """The links' probabilities, the stationary shares, and a fundamental matrix."""
        graph, chances = transitions.graph, transitions.by_step(self.inputs).ravel()
        system = np.eye(graph.n_nodes) + 1.0
        system[graph.sources, graph.targets] -= chances
        try:
            inverse = np.linalg.inv(system)
        except np.linalg.LinAlgError:
            raise InputError("these transitions have several stationary distributions") from None
        shares = inverse.sum(axis=0).clip(min=0)
        return chances, shares / shares.sum(), np.asarray(inverse, np.float64)
