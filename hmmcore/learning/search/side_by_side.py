"""EM on many small models at once, so that they share the cost of each call from Python.

The models' emissions are one family with all their states. They have plain transition matrices, and
no prior or constraint. A run is started by a guess of each step's state probabilities.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from hmmcore.arrays import Floats, Ints
from hmmcore.constraints import Rules
from hmmcore.data.sequences import Batch
from hmmcore.emissions.base import Emissions
from hmmcore.inference.tiling.messages import make_uniform_message
from hmmcore.inference.tiling.tiles import Tile, TileEmissions
from hmmcore.inference.tiling.workspace import Workspace
from hmmcore.kernels.fused import callees
from hmmcore.kernels.fused.passes import SMOOTHING_CALLEES, SWEEP_CALLEES, FoldedTile, SmallChain
from hmmcore.kernels.fused.side_by_side import MIN_PROBABILITY, Runs, smooth_side_by_side
from hmmcore.kernels.simd import LANES, allocate_aligned
from hmmcore.kernels.sweep.arithmetic import SCALED
from hmmcore.models.hmm import HMM
from hmmcore.transitions.graph import complete_graph

_POOLED_STEPS = 0.3  # Each state starts with this much of all the data, which keeps it possible.
_MIXED_TRANSITIONS = 0.03
# A spike is a state of few steps, whose density is far above the other states'.
_SPIKE_STEPS, _SPIKE_LOG_RATIO = 8, 3.0


class Snapshot(NamedTuple):
    """One run at some iteration."""

    objective: float
    smoothed: Floats
    """(N, places) its posterior state probabilities."""
    counts: Floats
    """(N + 1, N) its expected transitions and, in the last row, starts."""
    emissions: Emissions
    first_state: int
    """Where its own states begin in `emissions`."""

    def to_model(self, template: HMM) -> HMM:
        # EM never raises a probability from zero, and the search has seen no prior or covariates.
        chain = self.counts + 1e-6
        chain /= chain.sum(axis=1, keepdims=True)
        emissions = self.emissions.select_states(self.first_state + np.arange(template.n_states))
        return HMM(chain[-1], chain[:-1], _keep_possible(emissions, template), template.states)


def _keep_possible(emissions: Emissions, template: HMM) -> Emissions:
    """Give a trace of the template's probability to symbols and counts that the data lack."""
    pairs = zip(emissions._learnt_arrays(), template.emissions._learnt_arrays(), strict=True)
    return emissions._with_learnt_arrays(
        own.values + 1e-12 * blank.values * (own.values == 0) * own.keeps_zeros
        for own, blank in pairs
    )


def can_stack(model: HMM, x: Floats) -> bool:
    """Whether the family can hold several models' states, since its states share nothing."""
    family, n = model.emissions, model.n_states
    try:
        twice = family.select_states(np.tile(np.arange(n), 2))
        is_repeated = np.allclose(twice.log_density(x[:8]), np.tile(family.log_density(x[:8]), 2))
    except Exception:  # A user's family may take its number of states for granted.
        return False
    is_separate = is_repeated and _count_variables(twice) == 2 * _count_variables(family)
    return is_separate and _locate_callees(n) is not None


def _locate_callees(n: int) -> Any:
    return callees.locate(n, *SWEEP_CALLEES, *SMOOTHING_CALLEES)


def _count_variables(family: Emissions) -> int:
    arrays = family._learnt_arrays()
    numbers = ((each.owner or family).variables(each.argument, each.values) for each in arrays)
    return sum(len(set(own[own >= 0].tolist())) for own in numbers)


class SideBySide:
    """`size` runs of EM, with Nesterov's momentum on their expected counts.

    Arrays over steps are folded, as in a `Tile`.

    Attributes:
        step_weights: (places,) the weight of each step, which is zero for padding.
        log_likelihoods: (size,) that of each run at its last iteration.
    """

    def __init__(self, emissions: Emissions, batch: Batch, rules: Rules, size: int) -> None:
        self.n = n = emissions.n_states
        self.batch, self.rules = batch, rules
        self.tile = tile = Tile(0, len(batch.values), batch.bounds)
        self.step_weights = tile.step_weights(batch)
        self._scored = TileEmissions(emissions, batch, tile)
        assert self._scored.x is not None
        self.x = self._scored.x
        self._emissions = emissions.select_states(np.tile(np.arange(n), size))
        cells = allocate_aligned(2 * size * n * tile.rows).reshape(2, size, n, tile.places)
        cells[1] = 0.0
        self._weights, self._smoothed = cells
        self._chains, self._counts = np.zeros((2, size, n + 1, n))
        self._ages, self.log_likelihoods = np.zeros(size), np.zeros(size)

    def restart(self, runs: Ints, guesses: Iterable[Floats]) -> None:
        """Start these runs anew from their `guesses`, which come in arrays (some, N, places)."""
        self._chains[runs, -1], self._ages[runs] = 1.0, 0.0
        for some in guesses:
            weights = some + _POOLED_STEPS / self.tile.steps
            weights *= self.step_weights
            counts = weights[:, :, :-LANES] @ some[:, :, LANES:].swapaxes(1, 2)
            mixed = _MIXED_TRANSITIONS / self.n * counts.sum(axis=2, keepdims=True)
            own, runs = runs[: len(some)], runs[len(some) :]
            self._weights[own], self._chains[own, :-1] = weights, counts + mixed

    def iterate(self, times: int) -> None:
        """Do an M-step and an E-step of every run, so many times."""
        n, size, tile = self.n, len(self._ages), self.tile
        messages = np.zeros(n + 1), make_uniform_message(n, SCALED)
        edges = *complete_graph(n).layout(by_source=True), np.empty(n * n), np.empty(n * n)
        chain = SmallChain(_locate_callees(n), *edges, MIN_PROBABILITY, *messages)
        layout = tile.cuts(), tile.steps, 0, tile.steps, self.step_weights
        by_state = self._weights.reshape(size * n, -1)
        plain = self._counts, self._smoothed
        runs = Runs(self._chains, self._weights, *plain, self._ages, self.log_likelihoods)
        with Workspace.borrow() as workspace:
            workspace.reserve(tile.rows, n, n)
            buffers, no_junctions = workspace.get_buffers(), np.empty((2, 0, n))
            for _ in range(times):
                if self._scored.missing is not None:
                    by_state[:, self._scored.missing] = 0.0
                statistics = self._emissions.statistics(self.x, by_state.T)
                self._emissions = self._emissions.updated(statistics, self.rules)
                self._scored = TileEmissions(self._emissions, self.batch, tile)
                scored = FoldedTile(self._scored.source, *layout)
                smooth_side_by_side(chain, scored, buffers, no_junctions, runs)

    def compute_objectives(self) -> Floats:
        """Return the log-likelihoods, less what the runs owe to spikes.

        A continuous density can gain without limit by closing in on a few steps, and a thorough
        search would often end there.
        """
        peaks = self._compute_peaks().reshape(-1, self.n).clip(min=-1e300)
        steps = self._smoothed.sum(axis=2) / self.step_weights.max()
        usual = np.average(peaks, axis=1, weights=steps + 1e-300, keepdims=True)
        excess = (peaks - usual).clip(0, 1e3)
        owed = excess * (steps + 1) * ((excess > _SPIKE_LOG_RATIO) & (steps < _SPIKE_STEPS))
        return np.asarray(self.log_likelihoods - owed.sum(axis=1) * self.step_weights.max())

    def _compute_peaks(self) -> Floats:
        """Return each state's greatest log density at any step."""
        table, means = self._scored.source[:2]
        scores = self._emissions.log_density(self.x).T if len(means) else table
        return np.asarray(scores.max(axis=1))

    def take_snapshot(self, run: int, objective: float) -> Snapshot:
        own = self._smoothed[run].copy(), self._counts[run].copy()
        return Snapshot(objective, *own, self._emissions, run * self.n)
