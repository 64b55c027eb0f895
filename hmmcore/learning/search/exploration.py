"""A thorough search for the best optimum on small data.

Runs of EM go side by side. After every few iterations, those that have converged or fallen behind
give way to fresh starts, and to moves from the best optima so far.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.data.kmeans import standardise
from hmmcore.data.sequences import Batch
from hmmcore.inference.tiling.tiles import Tile
from hmmcore.learning.search.initialisation import Initialiser
from hmmcore.learning.search.proposals import Proposals
from hmmcore.learning.search.side_by_side import SideBySide, Snapshot, can_stack
from hmmcore.models.hmm import HMM

SAME_OPTIMUM = 0.1
"""Runs whose log-likelihoods differ by less are taken to have reached the same optimum."""

SAMPLING_ERROR = 0.02
"""How far, for each step, a small excerpt may err in the gap between two optima."""

_RUNS, _SURVIVORS, _OPTIMA = 32, 12, 8
_ITERATIONS = (5, 3)  # A generation's. The gain over the second part shows how far a run may go.
_GAIN_AHEAD, _SLACK, _CONVERGED_GAIN = 4.0, 0.5, 0.02
_FRESH_FRACTION, _PARENT_TEMPERATURE = 0.35, 3.0
_PATIENCE, _MAX_GENERATIONS = 4, 30
_MAJORITY, _QUORUM, _RIVAL_GAP, _RIVAL_GAIN = 0.6, 4, 1.0, 0.2
_MAX_STATES, _MAX_CELLS, _MIN_STEPS = 12, 100_000, 10


class Exploration(NamedTuple):
    """The best optima found, from the first down, and the objective at which each run ended."""

    optima: list[Snapshot]
    ends: Floats
    is_unrivalled: bool
    """Whether the first is the only optimum in sight, so that the others are runs on their way."""


class _Generation(NamedTuple):
    """The search so far, and each run's objective below the best, with its latest gain."""

    optima: list[Snapshot]
    ends: Floats
    n_fresh: int
    gaps: Floats
    gains: Floats


def explore(initialiser: Initialiser, batch: Batch, min_starts: int) -> Exploration | None:
    """Search until some generations bring no gain. Return None if the problem does not suit."""
    best, last_gain = -np.inf, 0
    for count, (optima, ends, n_fresh, gaps, gains) in enumerate(_evolve(initialiser, batch), 1):
        last_gain = count if optima[0].objective > best + SAME_OPTIMUM else last_gain
        best = optima[0].objective
        is_unrivalled = count == 1 and _is_unrivalled(gaps, gains)
        is_easy = count == 1 and np.mean(gaps > -SAME_OPTIMUM) > _MAJORITY
        is_stale = count >= min(last_gain + _PATIENCE, _MAX_GENERATIONS)
        if (is_unrivalled or is_easy or is_stale) and n_fresh >= min_starts:
            return Exploration(optima, ends, is_unrivalled)
    return None


def find_clear_optimum(initialiser: Initialiser, excerpt: Batch) -> Exploration | None:
    """Return a small excerpt's optima, if the first starts agree and moves then find no rival."""
    best, margin = np.inf, SAMPLING_ERROR * len(excerpt.values)
    for count, (optima, ends, _, gaps, gains) in enumerate(_evolve(initialiser, excerpt), 1):
        is_rival = (gaps < -_RIVAL_GAP) & (gaps > -margin) & (gaps + _GAIN_AHEAD * gains < 0)
        is_agreed = count > 1 or np.count_nonzero(gaps > -SAME_OPTIMUM) >= _QUORUM
        if is_rival.any() or not is_agreed or optima[0].objective > best + _RIVAL_GAP:
            break
        if count == 2:
            return Exploration(optima, ends, True)
        best = optima[0].objective
    return None


def _evolve(initialiser: Initialiser, batch: Batch) -> Iterator[_Generation]:
    """Yield one generation after another; none if the problem does not suit."""
    template, rng, scale = initialiser.template, initialiser.rng, _get_unit(batch)
    if not _is_small(template, batch) or batch.labels is not None or template.emissions.memory:
        return
    model = initialiser.from_quantiles()
    if not can_stack(model, initialiser.x):
        return
    runs = SideBySide(model.emissions, batch, initialiser.rules, _RUNS)
    proposals = Proposals(_to_points(model, runs.x, runs.tile, rng), runs.tile, runs.n, rng)
    runs.restart(np.arange(_RUNS), proposals.make_fresh(_RUNS))
    optima: list[Snapshot] = []
    ends: list[float] = []
    n_fresh = _RUNS
    while True:
        objectives, gains = _run_generation(runs, scale)
        if not (optima := _keep_best_optima(optima, runs, objectives)):
            return
        gaps = objectives - optima[0].objective
        yield _Generation(optima, np.append(ends, objectives), n_fresh, gaps, gains)
        hopes = np.where(gains < _CONVERGED_GAIN, -np.inf, gaps + _GAIN_AHEAD * gains)
        ranked = np.argsort(-hopes.round(3), kind="stable")
        free = ranked[min(np.count_nonzero(hopes > -_SLACK), _SURVIVORS) :]
        ends += objectives[free].tolist()
        count = round(_FRESH_FRACTION * len(free))
        odds = np.array([optimum.objective for optimum in optima]) / _PARENT_TEMPERATURE
        parents = (odds + rng.gumbel(size=(len(free) - count, len(odds)))).argmax(axis=1)
        runs.restart(free[:count], proposals.make_fresh(count))
        smoothed = np.array([optima[parent].smoothed for parent in parents])
        runs.restart(free[count:], [proposals.make_moves(smoothed)])
        n_fresh += count


def _is_unrivalled(gaps: Floats, gains: Floats) -> bool:
    """Whether several runs reached the best optimum, and none is settling elsewhere."""
    has_rival = ((gaps < -_RIVAL_GAP) & (gains < _RIVAL_GAIN)).any()
    return bool(np.count_nonzero(gaps > -SAME_OPTIMUM) >= _QUORUM and not has_rival)


def _get_unit(batch: Batch) -> float:
    """Return the weight of one step, in which gains are measured."""
    return 1.0 if batch.weights is None else float(batch.weights.mean())


def _is_small(template: HMM, batch: Batch) -> bool:
    """Whether a pass is so quick that Python's share of it matters."""
    size = sum(array.values.size for array in template.emissions._learnt_arrays())
    steps, n = len(batch.values), template.n_states
    return 1 < n <= _MAX_STATES and _MIN_STEPS <= steps <= _MAX_CELLS / max(size, 2 * n)


def _to_points(model: HMM, x: Floats, tile: Tile, rng: np.random.Generator) -> Floats:
    """Embed the folded observations, and put them in their order again."""
    folded = model.emissions.embed(x, rng)
    points = np.empty((tile.steps, folded.shape[1]))
    tile.unfold(np.ascontiguousarray(folded.T), points)
    return standardise(points)


def _run_generation(runs: SideBySide, unit: float) -> tuple[Floats, Floats]:
    """Return each run's objective, and what it gained in the last iterations."""
    runs.iterate(_ITERATIONS[0])
    before = runs.log_likelihoods.clip(min=-1e300)
    runs.iterate(_ITERATIONS[1])
    gains = np.abs(runs.log_likelihoods.clip(min=-1e300) - before)
    return runs.compute_objectives() / unit, gains / unit


def _keep_best_optima(
    optima: list[Snapshot], runs: SideBySide, objectives: Floats
) -> list[Snapshot]:
    """Merge the runs into the list of distinct optima. Among equals the earliest stays."""
    levels = np.append([optimum.objective for optimum in optima], objectives)
    kept: list[Snapshot] = []
    if levels.max() == -np.inf:
        return kept
    for index in np.argsort((levels.max() - levels).round(3), kind="stable").tolist():
        if len(kept) == _OPTIMA or levels[index] == -np.inf:
            break
        if not kept or levels[index] < kept[-1].objective - SAME_OPTIMUM / 2:
            run = index - len(optima)
            kept.append(optima[index] if run < 0 else runs.take_snapshot(run, levels[index]))
    return kept
