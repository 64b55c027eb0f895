"""Expected counts and sufficient statistics, which add up over tiles, threads and machines."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hmmcore.arrays import Bools, Floats, Ints
from hmmcore.em.visits import can_count_visits, count_visits
from hmmcore.emissions.base import Statistics, sum_statistics
from hmmcore.inference.batch import Inference
from hmmcore.inference.model import BaseHMM
from hmmcore.inference.tiling.plans import Job
from hmmcore.inference.tiling.tiles import Tile, TileEmissions, log_densities
from hmmcore.inference.tiling.trellis import (
    find_first_invalid,
    make_density_error,
    make_impossible_error,
)
from hmmcore.inference.tiling.workspace import Workspace
from hmmcore.kernels.decoding import posterior
from hmmcore.transitions.logit.newton import drop_gradient


@dataclass
class Counts:
    """The result of an E-step: the log-likelihood, and the statistics of each part of the model."""

    log_likelihood: float
    start: Floats
    transitions: Floats
    emissions: Statistics | None = None
    start_derivatives: Floats | float = 0.0
    """The statistics of a start that depends on covariates."""

    def add(self, other: "Counts") -> None:
        self.log_likelihood += other.log_likelihood
        self.start += other.start
        self.transitions = self.transitions + other.transitions
        self.start_derivatives = self.start_derivatives + other.start_derivatives
        if other.emissions is not None:
            self.emissions = sum_statistics(self.emissions, other.emissions)

    def scale(self, factor: float) -> "Counts":
        emissions = self.emissions and tuple(factor * sums for sums in self.emissions)
        return Counts(
            factor * self.log_likelihood,
            factor * self.start,
            factor * self.transitions,
            emissions,
            factor * self.start_derivatives,
        )

    def add_discounted(self, earlier: "Counts | None", discount: float) -> "Counts":
        """Return these counts plus `discount` times the earlier ones."""
        total = self.scale(1.0)
        if earlier is not None:
            total.add(earlier.scale(discount))
        return total

    def carry_over(self, earlier: BaseHMM, later: BaseHMM) -> "Counts":
        """Restate counts that were gathered under the model `earlier` for the model `later`."""
        emissions = self.emissions and later.emissions.carried(self.emissions, earlier.emissions)
        return Counts(
            self.log_likelihood,
            self.start,
            later.chain.part.carry_over(self.transitions),
            emissions,
            drop_gradient(np.atleast_1d(self.start_derivatives)),
        )


def sum_counts(jobs: Iterator[Counts]) -> Counts:
    total = next(jobs)
    for more in jobs:
        total.add(more)
    return total


class Expectation:
    """The E-step on one batch. If every step is labelled, it counts and needs no trellis.

    Args:
        inference: The model and the data.
        wants_emissions: Whether to gather the statistics of the emissions.
        groups: (N,). States with the same number share their observations evenly.
        smoothed: (steps, N), to be filled with the posterior state probabilities.
    """

    def __init__(
        self,
        inference: Inference,
        wants_emissions: bool,
        groups: Ints | None,
        smoothed: Floats | None = None,
    ) -> None:
        self.smoothed = smoothed
        self.inference, self.wants_emissions, self.groups = inference, wants_emissions, groups
        self.batch, self.chain = inference.batch, inference.chain
        is_countable = self.chain.part.is_countable and not inference.emissions.memory
        is_countable &= self.chain.start_regression is None
        self.is_counting = is_countable and self.batch.is_fully_labelled()
        if self.is_counting:
            assert self.batch.labels is not None
            self.path = self.chain.part.expand_path(self.batch.labels, self.batch.bounds)

    def compute_counts(self) -> Counts:
        if counts := self._count_fused():
            return counts
        is_semi_markov = self.smoothed is None and can_count_visits(self.inference)
        if is_semi_markov and (counts := self._count_visits()):
            return counts
        work = self._count if self.is_counting else self._infer
        return self.inference.map_jobs(
            work, sum_counts, "counting" if self.is_counting else "smoothing"
        )

    def _make_empty_counts(self) -> Counts:
        # Counting fills in an entry for each edge. Otherwise each kind of transitions gives its
        # statistics their shape, so the sum starts as a scalar zero, which adds to any shape.
        shape = self.chain.part.probabilities.shape if self.is_counting else ()
        return Counts(0.0, np.zeros(self.chain.part.n_states), np.zeros(shape))

    def _infer(self, job: Job, workspace: Workspace) -> Counts:
        total = self._make_empty_counts()
        for trellis, states in self.inference.iterate_smoothed(job, workspace):
            total.log_likelihood += trellis.weighted_log_score()
            total.transitions = total.transitions + trellis.transition_statistics()
            pooled = self.chain.sum_by_state(states)
            posterior.count_starts(pooled, trellis.cuts, total.start)
            if regression := self.chain.start_regression:
                places, inputs = trellis.find_starts()
                total.start_derivatives += regression.statistics(pooled[:, places], inputs)
            if self.smoothed is not None:
                trellis.tile.unfold(pooled, self.smoothed)
            self._add_emissions(total, trellis.scored.x, trellis.scored.missing, states)
        return total

    def _count_fused(self) -> Counts | None:
        fused = self.inference.fuse() if self.smoothed is None and self.groups is None else None
        if fused is None or (found := fused.count()) is None:
            return None
        score, starts, transitions, emissions = found
        statistics = self.chain.transitions.statistics(transitions)
        return Counts(score, starts, statistics, emissions if self.wants_emissions else None)

    def _count_visits(self) -> Counts | None:
        batch = self.batch
        columns = np.array(batch.values.T, float, ndmin=2, order="C")
        scores, x, missing = log_densities(self.inference.emissions, batch, columns, batch.labels)
        if (found := count_visits(self.chain, batch, scores)) is None:
            return None
        self._add_emissions(total := Counts(*found[:3]), x, missing, found[3])
        return total

    def _count(self, job: Job, workspace: Workspace) -> Counts:
        total, batch, emissions = self._make_empty_counts(), self.batch, self.inference.emissions
        for tile in job:
            scored = TileEmissions(emissions, batch, tile, masked=False)
            weights = tile.step_weights(batch)
            table = scored.source[0]
            if not table.max() < np.inf:
                raise make_density_error(emissions, batch, find_first_invalid(tile, table))
            expanded = tile.fold(self.path[tile.begin : tile.end])[0].astype(np.int64)
            labels, places = expanded // self.chain.transitions.block, np.arange(tile.places)
            scores = table[labels, places] + self._count_transitions(total, tile, expanded, weights)
            scores[weights == 0] = 0.0
            if scores.min() == -np.inf:
                raise make_impossible_error(batch, tile, scores)
            total.log_likelihood += float(np.sum(scores * weights))
            states = np.zeros(table.shape)
            states[labels, places] = weights
            self._add_emissions(total, scored.x, scored.missing, states)
        return total

    def _count_transitions(
        self, total: Counts, tile: Tile, labels: Ints, weights: Floats
    ) -> Floats:
        """Count the start or transition into each step, and return its log probability."""
        before = self.path[np.arange(tile.begin - 1, tile.end - 1)]
        before[tile.bounds[tile.bounds < tile.end] - tile.begin] = -1
        sources = tile.fold(before)[0].astype(np.int64)
        is_first, transitions = sources < 0, self.chain.transitions
        edges = transitions.graph.find(sources.clip(min=0), labels)
        total.start += np.bincount(
            labels // transitions.block, weights * is_first, len(total.start)
        )
        np.add.at(total.transitions, edges, weights * ~is_first)
        log_transitions = np.where(
            edges < 0, -np.inf, transitions.edges(True, by_source=True)[2][edges]
        )
        return np.where(is_first, self.chain.log_start[labels], log_transitions)

    def _add_emissions(
        self, total: Counts, x: Floats | None, missing: Bools | None, states: Floats
    ) -> None:
        if not self.wants_emissions or x is None:
            return
        if missing is not None:
            states[:, missing] = 0.0
        if self.groups is not None:
            for group in np.flatnonzero(np.bincount(self.groups) > 1):
                states[self.groups == group] = states[self.groups == group].mean(axis=0)
        total.emissions = self.inference.emissions.add_statistics(total.emissions, x, states.T)
