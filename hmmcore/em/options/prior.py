"""Priors for MAP estimation, as pseudo-counts and pseudo-observations."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Ints, safe_log
from hmmcore.emissions.base import Statistics
from hmmcore.errors import InputError
from hmmcore.inference.model import BaseHMM
from hmmcore.validation import check_entries, check_finite_array


@dataclass(frozen=True, kw_only=True)
class Prior:
    """Pseudo-counts for a fit. None is added where the model has a zero.

    Args:
        start: One number or (N,), added to each state's count of starts.
        transitions: One number or (N, N), added to each transition's count.
        sticky: One number or (N,), added to each self-transition on top of `transitions`.
        emissions: One number or (N,). Each state sees that many observations like the pooled
            data or, for symbols, that many of each symbol.
        back_off: Each history of a higher-order chain sees that many transitions, spread as the
            next shorter history predicts.
        centred: The counts of starts and transitions are seen at the covariates' origin. With
            this, a fit first moves that to the median of any covariate that lies far from it.
    """

    start: ArrayLike = 0.0
    transitions: ArrayLike = 0.0
    sticky: ArrayLike = 0.0
    emissions: ArrayLike = 0.0
    back_off: float = 0.0
    centred: bool = False

    def is_alike_for_all_states(self) -> bool:
        return not any(np.ndim(value) for value in vars(self).values())


class PseudoCounts:
    """A prior laid out for one model's structure."""

    def __init__(
        self,
        prior: Prior,
        model: BaseHMM,
        observations: Array,
        groups: Ints | None,
        count_edges: Callable[[], Floats],
    ) -> None:
        """States with the same number in `groups` share their emissions, and so their prior.

        `count_edges` returns the expected count of each edge under `model`.
        """
        n, part = model.n_states, model.chain.part
        self.start = read_counts(prior, "start", (n,)) * (model.start > 0)
        pairs = read_counts(prior, "transitions", (n, n))
        sticky = read_counts(prior, "sticky", (n,))
        self.transitions = part.prior_counts(pairs, sticky)
        if strength := float(read_counts(prior, "back_off", ())):
            self.transitions = self.transitions + part.back_off_counts(count_edges, strength)
        self.transitions = self.transitions * (part.probabilities > 0)
        self.x: Floats | None = None
        strengths = read_counts(prior, "emissions", (n,))
        if groups is not None:
            strengths = np.bincount(groups, strengths)[groups] / np.bincount(groups)[groups]
        if strengths.any() and len(observations):
            points, weight = model.emissions.pseudo_observations(observations)
            self.x = np.asarray(points, np.float64)
            runs = n**model.emissions.memory
            strengths = np.repeat(strengths / runs, runs)
            self.weights = weight * strengths * (model.emissions.log_density(self.x) > -np.inf)

    def add_statistics(self, model: BaseHMM, total: Statistics | None) -> Statistics | None:
        if self.x is None:
            return total
        statistics: Statistics = model.emissions.add_statistics(total, self.x, self.weights)
        return statistics

    def log_density(self, model: BaseHMM) -> float:
        """Return the log prior density of the model's parameters, up to a constant."""
        logs = [safe_log(np.concatenate([model.start, model.chain.part.probabilities]))]
        if self.x is not None:
            logs.append(model.emissions.log_density(self.x).ravel("F"))
        used, counts = self._counts
        return float(counts @ np.concatenate(logs)[used])

    @property
    def total(self) -> float:
        """The number of pseudo-counts and pseudo-observations in all."""
        return float(self._counts[1].sum())

    @cached_property
    def _counts(self) -> tuple[Ints, Floats]:
        """The positions and values of the nonzero counts of starts, edges and observations."""
        observed = [] if self.x is None else [self.weights.ravel("F")]
        counts = np.concatenate([self.start, self.transitions, *observed])
        return np.flatnonzero(counts), counts[counts > 0]


def read_counts(prior: Prior, field: str, shape: tuple[int, ...]) -> Floats:
    """Check one field of the prior, and broadcast it to `shape`."""
    name = f"prior.{field}"
    counts = check_finite_array(name, getattr(prior, field), (0, len(shape)))
    check_entries(name, counts, (counts >= 0) & (counts <= 1e30), "from 0 to 1e30")
    if counts.ndim and counts.shape != shape:
        raise InputError(f"{name} has shape {counts.shape}, but must be a number or {shape}")
    return np.broadcast_to(counts, shape)
