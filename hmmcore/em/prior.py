"""Priors, as counts and observations that are added to the data's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Ints, finite_array, log_of, require
from hmmcore.emissions.base import Statistics
from hmmcore.errors import InputError
from hmmcore.models.hmm import HMM
from hmmcore.transitions.higher_order import HigherOrder


@dataclass(frozen=True, kw_only=True)
class Prior:
    """Pseudo-counts, each a number or an array. None is added where the model has a zero."""

    start: ArrayLike = 0.0
    """For each state."""
    transitions: ArrayLike = 0.0
    """For each transition."""
    sticky: ArrayLike = 0.0
    """For each state's transition to itself, on top of `transitions`."""
    emissions: ArrayLike = 0.0
    """For each state: that many observations like the pooled data or, for symbols, of each one."""
    back_off: float = 0.0
    """For each history of a higher-order chain: that many moves as its shorter history expects."""

    def is_alike_for_all_states(self) -> bool:
        return not any(np.ndim(value) for value in vars(self).values())


class PseudoData:
    """A prior laid out for one model's structure."""

    def __init__(
        self,
        prior: Prior,
        model: HMM,
        observations: Array,
        groups: Ints | None,
        seen: Callable[[], Floats],
    ) -> None:
        """States with the same number in `groups` share their emissions, and so their prior.

        `seen` gives the expected count of each link under `model`.
        """
        n, links = model.n_states, model.chain.part
        self.start = counts_of(prior, "start", (n,)) * (model.start > 0)
        moves, stays = counts_of(prior, "transitions", (n, n)), counts_of(prior, "sticky", (n,))
        self.links = links.prior_counts(moves, stays)
        if (strength := float(counts_of(prior, "back_off", ()))) and isinstance(links, HigherOrder):
            self.links = self.links + strength * links.backed_off(seen(), strength)
        self.links = self.links * (links.probabilities > 0)
        self.x: Floats | None = None
        strengths = counts_of(prior, "emissions", (n,))
        if groups is not None:
            strengths = np.bincount(groups, strengths)[groups] / np.bincount(groups)[groups]
        if strengths.any() and len(observations):
            points, weight = model.emissions.pseudo_observations(observations)
            self.x = np.asarray(points, np.float64)
            runs = n**model.emissions.memory
            strengths = np.repeat(strengths / runs, runs)
            self.weights = weight * strengths * (model.emissions.log_density(self.x) > -np.inf)

    def add_statistics(self, model: HMM, total: Statistics | None) -> Statistics | None:
        if self.x is None:
            return total
        statistics: Statistics = model.emissions.add_statistics(total, self.x, self.weights)
        return statistics

    def log_density(self, model: HMM) -> float:
        """Of the model's parameters under the prior, up to a constant."""
        logs = [log_of(np.concatenate([model.start, model.chain.part.probabilities]))]
        if self.x is not None:
            logs.append(model.emissions.log_density(self.x).ravel("F"))
        used, counts = self._counts
        return float(counts @ np.concatenate(logs)[used])

    @cached_property
    def _counts(self) -> tuple[Ints, Floats]:
        """Where there are any, among the starts, the links and the observations; and how many."""
        seen = [] if self.x is None else [self.weights.ravel("F")]
        counts = np.concatenate([self.start, self.links, *seen])
        return np.flatnonzero(counts), counts[counts > 0]


def counts_of(prior: Prior, field: str, shape: tuple[int, ...]) -> Floats:
    name = f"prior.{field}"
    counts = finite_array(name, getattr(prior, field), (0, len(shape)))
    require(name, counts, (counts >= 0) & (counts <= 1e30), "from 0 to 1e30")
    if counts.ndim and counts.shape != shape:
        raise InputError(f"{name} has shape {counts.shape}, but must be a number or {shape}")
    return np.broadcast_to(counts, shape)
