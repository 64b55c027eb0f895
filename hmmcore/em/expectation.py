"""The expected counts and statistics of a batch under a model. They add, over tiles and jobs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hmmcore.arrays import Floats, Ints
from hmmcore.emissions.base import Statistics, summed
from hmmcore.inference.batch import Inference
from hmmcore.inference.tiling.plans import Job
from hmmcore.inference.tiling.tiles import Scored, Tile
from hmmcore.inference.tiling.trellis import first_invalid, impossible, invalid_scores
from hmmcore.inference.tiling.workspace import Workspace
from hmmcore.kernels.decoding import posterior
from hmmcore.models.hmm import HMM


@dataclass
class Counts:
    log_likelihood: float
    start: Floats
    links: Floats
    emissions: Statistics | None = None

    def add(self, other: "Counts") -> None:
        self.log_likelihood += other.log_likelihood
        self.start += other.start
        self.links += other.links
        if other.emissions is not None:
            self.emissions = summed(self.emissions, other.emissions)

    def scaled(self, factor: float) -> "Counts":
        emissions = self.emissions and tuple(factor * sums for sums in self.emissions)
        return Counts(
            factor * self.log_likelihood, factor * self.start, factor * self.links, emissions
        )

    def onto(self, earlier: "Counts | None", kept: float) -> "Counts":
        """These plus a share of earlier ones."""
        total = self.scaled(1.0)
        if earlier is not None:
            total.add(earlier.scaled(kept))
        return total

    def carried(self, earlier: HMM, later: HMM) -> "Counts":
        """As `later` would state what was counted under `earlier`."""
        emissions = self.emissions and later.emissions.carried(self.emissions, earlier.emissions)
        return Counts(
            self.log_likelihood, self.start, later.chain.part.carried(self.links), emissions
        )


def _summed(jobs: Iterator[Counts]) -> Counts:
    total = next(jobs)
    for more in jobs:
        total.add(more)
    return total


class Expectation:
    """Where every state is labelled, the expectations are plain counts and need no trellis."""

    def __init__(
        self,
        inference: Inference,
        wants_emissions: bool,
        groups: Ints | None,
        smoothed: Floats | None = None,
    ) -> None:
        """States with the same number in `groups` share their observations evenly.

        `smoothed` gets the probabilities of the states, where they are inferred.
        """
        self.smoothed = smoothed
        self.inference, self.wants_emissions, self.groups = inference, wants_emissions, groups
        self.batch, self.chain = inference.batch, inference.chain
        self.is_counting = self.chain.transitions.is_countable and self.batch.is_fully_labelled()
        if self.is_counting:
            assert self.batch.labels is not None
            self.path = self.chain.transitions.inner_path(self.batch.labels, self.batch.bounds)

    def counts(self) -> Counts:
        work = self._counted if self.is_counting else self._inferred
        return self.inference.over_jobs(
            work, _summed, "counting" if self.is_counting else "smoothing"
        )

    def _none(self) -> Counts:
        return Counts(0.0, np.zeros(self.chain.part.n_states), self.chain.part.no_statistics())

    def _inferred(self, job: Job, space: Workspace) -> Counts:
        total = self._none()
        for trellis, weights, states in self.inference.smoothed(job, space):
            total.log_likelihood += trellis.weighted_log_score()
            total.links += trellis.link_statistics(weights)
            pooled = self.chain.pooled(states)
            posterior.count_starts(pooled, trellis.cuts, total.start)
            if self.smoothed is not None:
                trellis.tile.unfold(pooled, self.smoothed)
            self._add_emissions(total, trellis.scored, states)
        return total

    def _counted(self, job: Job, space: Workspace) -> Counts:
        total, batch, emissions = self._none(), self.batch, self.inference.emissions
        for tile in job:
            scored, weights = Scored(emissions, batch, tile, masked=False), tile.step_weights(batch)
            table = scored.source[0]
            if not table.max() < np.inf:
                raise invalid_scores(emissions, batch, first_invalid(tile, table))
            inner = tile.fold(self.path[tile.begin : tile.end])[0].astype(np.int64)
            labels, places = inner // self.chain.transitions.block, np.arange(tile.places)
            scores = table[labels, places] + self._count_moves(total, tile, inner, weights)
            scores[weights == 0] = 0.0
            if scores.min() == -np.inf:
                raise impossible(batch, tile, scores)
            total.log_likelihood += float(np.sum(scores * weights))
            states = np.zeros(table.shape)
            states[labels, places] = weights
            self._add_emissions(total, scored, states)
        return total

    def _count_moves(self, total: Counts, tile: Tile, labels: Ints, weights: Floats) -> Floats:
        """Count how each labelled step was reached, and return the log probability of that."""
        before = self.path[np.arange(tile.begin - 1, tile.end - 1)]
        before[tile.bounds[tile.bounds < tile.end] - tile.begin] = -1
        sources = tile.fold(before)[0].astype(np.int64)
        is_first, transitions = sources < 0, self.chain.transitions
        links = transitions.graph.find(sources.clip(min=0), labels)
        total.start += np.bincount(
            labels // transitions.block, weights * is_first, len(total.start)
        )
        np.add.at(total.links, links, weights * ~is_first)
        moves = np.where(links < 0, -np.inf, transitions.links(True, by_source=True)[2][links])
        return np.where(is_first, self.chain.log_start[labels], moves)

    def _add_emissions(self, total: Counts, scored: Scored, states: Floats) -> None:
        if not self.wants_emissions or scored.x is None:
            return
        if scored.missing is not None:
            states[:, scored.missing] = 0.0
        if self.groups is not None:
            for group in np.flatnonzero(np.bincount(self.groups) > 1):
                states[self.groups == group] = states[self.groups == group].mean(axis=0)
        total.emissions = self.inference.emissions.add_statistics(
            total.emissions, scored.x, states.T
        )
