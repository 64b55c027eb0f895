"""Runs of EM that compete under the fit's own objective, with its prior and constraints.

Each runs for a few iterations. The worst are dropped in rounds, and the best is run to the end.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hmmcore.data.kmeans import SAMPLED_POINTS
from hmmcore.em.baum_welch import BaumWelch, FitOptions
from hmmcore.em.result import Fit
from hmmcore.em.run import EMRun, advance_all
from hmmcore.errors import InputError
from hmmcore.learning.problem import Problem
from hmmcore.learning.search.exploration import (
    SAME_OPTIMUM,
    SAMPLING_ERROR,
    Exploration,
    explore,
    find_clear_optimum,
)
from hmmcore.learning.search.initialisation import Initialiser, Merge, find_least_likely
from hmmcore.models.hmm import HMM
from hmmcore.transitions.logistic import Logistic

KMEANS_STARTS = 8

_ROUNDS = ((10, 4), (40, 2))  # After so many iterations, keep so many runs.
_PLAIN_ITERATIONS = 8  # Until then, EM changes direction too fast to be extrapolated.
_MIN_GAIN = 1.0  # A smaller gain is more likely the same optimum, a little further on.
# An excerpt's optima go on to the whole data if they differ, but by less than it may err a step.
_FINALISTS, _FINAL_ROUND, _DISTINCT, _EXCERPT_ERROR, _VAST = 4, 6, 5.0, 0.005, 5_000_000
# With more states or dimensions, random guesses seldom part the clusters as well as k-means does.
_FEW_STATES, _FEW_FEATURES = 6, 4
# If a pass over all the data costs no more than so many steps, it can judge each round of moves.
_CHEAP_PASS, _HEAT_ROUNDS, _SETTLED = 200_000, ((10, 5), (22, 1)), 14
_MERGE_ITERATIONS = 1
_RARE_ITERATIONS, _RARE_GAIN = 3, 20.0  # A state can gain less by closing in on one step.
_MAX_PILOT_MIXING = 20.0  # A few short windows misjudge the shares of states that last longer.
_REVIVED = 0.2
_PSEUDO_COUNT_WORTH = 20.0  # About the most that one adds to the gap between two optima.


class Race:
    """The search for one problem's best optimum."""

    def __init__(
        self,
        problem: Problem,
        learner: BaumWelch,
        initialiser: Initialiser,
        max_iter: int,
        tol: float | None,
    ) -> None:
        self.problem, self.learner, self.initialiser = problem, learner, initialiser
        self.max_iter, self.tol = max_iter, tol
        self._runs: list[EMRun[HMM]] = []
        self._is_thorough = max_iter > _ROUNDS[-1][0]  # Fewer iterations reach no optimum.
        # Labelled states must not be merged.
        may_merge = learner.batch.labels is None and not problem.template.emissions.memory
        may_merge &= self._is_thorough
        self._may_split = may_merge and initialiser.n > 2
        is_sampled = len(learner.batch.values) > SAMPLED_POINTS
        self._seeks_rare_states = may_merge and initialiser.n > 1 and is_sampled

    def find_best(self, restarts: int | None) -> Fit[HMM]:
        """Race the optima of an exploration, if there is one, and else or also k-means starts."""
        found = None
        if self._is_thorough and (restarts is None or restarts > KMEANS_STARTS):
            with suppress(InputError), np.errstate(all="ignore"):  # The race will name any fault.
                found = explore(self.initialiser, self.learner.batch, restarts or 0)
        if found is None:
            best = self._race_from_clusters([], restarts or KMEANS_STARTS)
            best = self._seek_rare_states(self, best, restarts)
            return self._count_starts(best, None, 0)
        least = found.optima[0].objective - self._compute_margin(found)
        optima = [optimum for optimum in found.optima if optimum.objective >= least]
        starts = [optimum.to_model(self.problem.template) for optimum in optima]
        if self._needs_clusters():
            best = self._race_from_clusters(starts, KMEANS_STARTS)
        else:
            best = self._race(starts, (*_ROUNDS, (self.max_iter, 1)), plain_iterations=1)
        if isinstance(best.model.chain.part, Logistic):
            best = self._revive_transitions(best)
        return self._count_starts(best, found, len(starts))

    def follow_pilot(self, draw_pilot: Callable[[], "Race"]) -> Fit[HMM] | None:
        """Go on from the optimum of a small excerpt, unless a search of more data might beat it."""
        if not (self._is_thorough and self._is_plain) or self.initialiser.n > _FEW_STATES:
            return None
        found = None
        with suppress(InputError), np.errstate(all="ignore"):
            if not (pilot := draw_pilot())._needs_clusters():
                found = find_clear_optimum(pilot.initialiser, pilot.learner.batch)
        if found is None:
            return None
        rough = pilot._race([found.optima[0].to_model(self.problem.template)], [(1, 1)])
        if rough.model.chain.transitions.mixing_time > _MAX_PILOT_MIXING:
            return None
        merge, merged = pilot._race_merges(rough.model)[0]
        if merged.objective > rough.objective - SAMPLING_ERROR * pilot.learner.n_observations:
            return None  # More data may find a better use for that state.
        best = self._race([rough.model], [(self.max_iter, 1)], plain_iterations=1)
        if self._try_rare_state(pilot, best, merge):
            return None
        return self._count_starts(best, found, 1)

    @property
    def _is_plain(self) -> bool:
        """Whether the fit has an exploration's objective, but for any prior."""
        options = self.learner.options._replace(prior=None)
        return self.problem.kind is None and options == FitOptions()

    def _compute_margin(self, found: Exploration) -> float:
        """Return how far behind in likelihood an optimum may be, and yet be best for this fit."""
        if not self._is_plain:
            return np.inf
        if (prior := self.learner.prior) is None or found.is_unrivalled:
            return 0.0
        return _PSEUDO_COUNT_WORTH * prior.total / self.learner.mean_weight

    def _revive_transitions(self, best: EMRun[HMM]) -> EMRun[HMM]:
        """Run again with every transition likely: covariates may explain those that were rare."""
        model, n = best.model, best.model.n_states
        matrix = (1 - _REVIVED) * model.chain.part.transition_matrix() + _REVIVED / n
        start = HMM(self.problem.template.start, matrix, model.emissions, model.states)
        revived = self._race([start], [(self.max_iter, 1)])
        gain = (revived.objective - best.objective) / self.learner.mean_weight
        return revived if gain > SAME_OPTIMUM else best

    def run_final(self, heat: "Race", restarts: int | None) -> Fit[HMM]:
        """Search on an excerpt, and race its best few optima, which it may rank wrongly.

        If a pass over all the data is cheap, they also judge each split-and-merge move.
        """
        judges_moves = self._may_split and self.learner.pass_cost <= _CHEAP_PASS
        heat._may_split &= not judges_moves
        heat._seeks_rare_states = False  # That is done on all the data.
        rough, n_runs = heat.find_best(restarts), len(heat._runs)
        leader, led_the_heat = self._race_finalists(heat, heat._runs)
        best = (
            self._judge_moves(heat, leader, restarts or KMEANS_STARTS) if judges_moves else leader
        )
        best = self._seek_rare_states(heat, best, restarts)
        best.advance(self.max_iter)
        n_best = rough.n_best_starts if best is leader and led_the_heat else 1
        n_starts = rough.n_starts + len(heat._runs) - n_runs + len(self._runs)
        return replace(best.result(), n_starts=n_starts, n_best_starts=n_best)

    def _judge_moves(self, heat: "Race", best: EMRun[HMM], restarts: int) -> EMRun[HMM]:
        """Try moves on the excerpt, and their finalists on all the data, while they gain much."""
        best.advance(_SETTLED)
        merges = heat._rank_merges(best.model)
        for attempt in range(restarts - 1):
            n_runs = len(heat._runs)
            heat._race(heat._split(merges.pop(0), restarts), _HEAT_ROUNDS)
            candidate = self._race_finalists(heat, heat._runs[n_runs:])[0]
            candidate.advance(_SETTLED)
            gain = candidate.objective - best.objective
            best = candidate if gain > _DISTINCT * self.learner.mean_weight else best
            if gain > _DISTINCT * heat.learner.mean_weight:
                merges = heat._rank_merges(best.model)
            elif attempt:  # If the first merge fails, the next best has a turn.
                break
        return best

    def _seek_rare_states(self, heat: "Race", best: EMRun[HMM], restarts: int | None) -> EMRun[HMM]:
        """Free a state for the least likely steps of all the data, while that gains much.

        A state of a few dozen steps may be missing from every sample that starts are made from.
        """
        for _ in range((restarts or KMEANS_STARTS) - 1 if self._seeks_rare_states else 0):
            if not (
                candidate := self._try_rare_state(heat, best, heat._rank_merges(best.model)[0])
            ):
                break
            best = candidate
            advance_all([best], self.max_iter)
        return best

    def _try_rare_state(self, heat: "Race", best: EMRun[HMM], merge: Merge) -> EMRun[HMM] | None:
        surprises = find_least_likely(best.model, self.learner.batch)
        start = heat.initialiser.from_surprises(merge, surprises)
        run = self._race([start], [(_RARE_ITERATIONS, 1)], plain_iterations=2)
        return (
            None if run.objective < best.objective + _RARE_GAIN * self.learner.mean_weight else run
        )

    def _race_finalists(self, heat: "Race", runs: list[EMRun[HMM]]) -> tuple[EMRun[HMM], bool]:
        """Return the best of the heat's `runs` on all the data, and whether it led the heat."""
        unit, finalists = heat.learner.mean_weight, list[EMRun[HMM]]()
        for run in _keep_best(runs, len(runs)):
            if not finalists or run.objective < finalists[-1].objective - _DISTINCT * unit:
                finalists.append(run)
        least = finalists[0].objective - _EXCERPT_ERROR * heat.learner.n_observations
        count = _FINALISTS if self._is_thorough and len(self.learner.batch.values) < _VAST else 1
        runs = [
            EMRun(self.learner, run.model, self.max_iter, self.tol, 2)
            for run in finalists[:count]
            if run.objective >= least
        ]
        advance_all(runs, _FINAL_ROUND)
        [best] = _keep_best(runs, 1)
        return best, best is runs[0]

    def _needs_clusters(self) -> bool:
        initialiser = self.initialiser
        has_many_features = initialiser.template.emissions.n_features > _FEW_FEATURES
        return initialiser.n > _FEW_STATES or has_many_features or initialiser.has_outliers

    def _race_from_clusters(self, others: list[HMM], restarts: int) -> EMRun[HMM]:
        """Take the best of the starts, and try split-and-merge moves on it while they gain."""
        initialiser = self.initialiser
        starts = [*others, *map(initialiser.from_clusters, range(restarts))]
        best = self._race(starts, (*_ROUNDS, (self.max_iter, 1)))
        for _ in range(restarts - 1 if self._may_split else 0):
            splits = self._split(self._rank_merges(best.model)[0], restarts)
            candidate = self._race(splits, _ROUNDS)
            if candidate.objective < best.objective + _MIN_GAIN * self.learner.mean_weight:
                break
            best = candidate
            advance_all([best], self.max_iter)
        return best

    def _rank_merges(self, model: HMM) -> list[Merge]:
        return [merge for merge, _ in self._race_merges(model)]

    def _race_merges(self, model: HMM) -> list[tuple[Merge, EMRun[HMM]]]:
        """Put first those that lose least likelihood, which alike emissions alone do not tell."""
        merges = self.initialiser.list_merges(model)
        starts = map(self.problem.convert, map(self.initialiser.from_merge, merges))
        runs = [EMRun(self.learner, start, _MERGE_ITERATIONS, None) for start in starts]
        advance_all(runs, _MERGE_ITERATIONS)
        return [(merges[runs.index(run)], run) for run in _keep_best(runs, len(runs))]

    def _split(self, merge: Merge, restarts: int) -> Iterable[HMM]:
        n = self.initialiser.n
        return self.initialiser.from_splits(merge, 2 * min(n, 2 * restarts))

    def _race(
        self,
        starts: Iterable[HMM],
        rounds: Iterable[tuple[int, int]],
        plain_iterations: int = _PLAIN_ITERATIONS,
    ) -> EMRun[HMM]:
        settings = self.max_iter, self.tol, plain_iterations
        runs = [EMRun(self.learner, self.problem.convert(start), *settings) for start in starts]
        self._runs += runs
        for iterations, kept in rounds:
            advance_all(runs, iterations)
            runs = _keep_best(runs, kept)
        return runs[0]

    def _count_starts(self, best: EMRun[HMM], found: Exploration | None, n_raced: int) -> Fit[HMM]:
        """The first `n_raced` runs each stand for the explored starts that ended at its optimum."""
        level = best.objective - SAME_OPTIMUM * self.learner.mean_weight
        is_best = np.array([run.objective >= level for run in self._runs])
        n_starts, n_best = len(is_best) - n_raced, int(is_best[n_raced:].sum())
        if found is not None:
            levels = np.array([optimum.objective for optimum in found.optima[:n_raced]])
            gaps = np.abs(found.ends[:, None] - levels[is_best[:n_raced]])
            n_starts += len(found.ends)
            n_best += int((gaps < SAME_OPTIMUM).any(axis=1).sum())
        return replace(best.result(), n_starts=n_starts, n_best_starts=max(n_best, 1))


def _keep_best(runs: list[EMRun[HMM]], count: int) -> list[EMRun[HMM]]:
    """Return the `count` best runs. Among equals the earliest wins, so rounding decides nothing."""
    best: list[EMRun[HMM]] = []
    rest = list(runs)
    while rest and len(best) < count:
        level = max(run.objective for run in rest) - 1e-6
        best.append(next(run for run in rest if run.objective >= level))
        rest.remove(best[-1])
    return best
