"""Fitting without starting values: several starts, of which the promising ones go on."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import generator, order_by, whole_number
from hmmcore.data.sequences import Batch
from hmmcore.em.baum_welch import Learner
from hmmcore.em.prior import Prior
from hmmcore.em.restrictions import Tied
from hmmcore.em.run import Climb, advance_all
from hmmcore.emissions.base import Emissions
from hmmcore.errors import InputError
from hmmcore.inference.results import Fit
from hmmcore.learning.initialisation import Seeder
from hmmcore.learning.problem import Task, posed
from hmmcore.models.hmm import HMM, MAX_ITER, TOL, Seed
from hmmcore.parallel.cluster import on_cluster
from hmmcore.transitions.base import Transitions
from hmmcore.transitions.logistic import Logistic

RESTARTS = 8

_ROUNDS = ((10, 4), (40, 2))  # After so many updates, keep so many starts.
_PLAIN_UPDATES = 8  # Until then, where a climb is heading changes too fast to leap there.
_WORTHWHILE = 1.0  # A smaller gain is more likely the same optimum, a little further on.
_SEARCH_STEPS = 100_000
KEEP_POSSIBLE = Prior(start=1e-3, transitions=1e-3, emissions=1e-3)


def fit(
    x: Any,
    family: type[Emissions],
    n_states: int | None = None,
    *,
    seed: Seed = 0,
    restarts: int = RESTARTS,
    max_iter: int = MAX_ITER,
    tol: float | None = TOL,
    labels: Any = None,
    inputs: Any = None,
    weights: ArrayLike | None = None,
    prior: Prior | None = None,
    tied: Tied | None = None,
    stationary: bool = False,
    transitions: type[Transitions] | None = None,
    states: Iterable[Hashable] | None = None,
    client: Any = None,
    **options: Any,
) -> Fit:
    """Choose starting values and fit, keeping the best of `restarts` tries.

    States are returned in rising order of their means, unless labels, ties or the prior tell
    them apart. `transitions` is a kind other than a plain matrix; it is `Logistic` if there are
    `inputs` that the family does not take. `options` go to the family's `blank`, such as
    `covariance="diagonal"`, or to the kind's `grown`, such as `order=3`. `client`, Dask's or a
    scheduler's address, spreads the restarts and the sequences over its workers.
    """
    options |= {"labels": labels, "inputs": inputs, "weights": weights, "states": states}
    options |= {"prior": prior, "tied": tied, "stationary": stationary, "transitions": transitions}
    task = posed(x, family, n_states, **options)
    with on_cluster(client):
        return solved(task, generator(seed), restarts, max_iter, tol)


def solved(
    task: Task, rng: np.random.Generator, restarts: int, max_iter: int, tol: float | None
) -> Fit:
    """Logistic transitions race as they are. Larger kinds grow out of the best plain fit."""
    whole_number("restarts", restarts, 1)
    if task.kind in (None, Logistic):
        result = _from_nothing(task, rng, restarts, max_iter, tol)
    else:
        model = task.grown(
            _from_nothing(task._replace(kind=None), rng, restarts, max_iter, TOL).model
        )
        result = _finished(Learner(model, task.batch, task.terms), model, max_iter, tol)
    prior, tied = task.terms.prior, task.terms.tied
    is_symmetric = (prior is None or prior.is_alike_for_all_states()) and (
        not isinstance(tied, dict) or all(value is True for value in tied.values())
    )
    is_free = task.batch.labels is None and is_symmetric
    return replace(result, model=ordered(result.model)) if is_free else result


def _from_nothing(
    task: Task, rng: np.random.Generator, restarts: int, max_iter: int, tol: float | None
) -> Fit:
    batch, shape = task.batch, task.grown(task.blank)
    learner = Learner(shape, batch, task.terms)
    if task.kind is Logistic and (tamed := _without_outliers(batch)) is not batch:
        rough = _from_nothing(task._replace(batch=tamed), rng, restarts, max_iter, tol)
        return _finished(learner, rough.model, max_iter, tol)
    seeder = Seeder(task.blank, batch, rng)
    if seeder.labels_cover_all_states or batch.is_fully_labelled():
        return _finished(learner, task.grown(seeder.from_labels()), max_iter, tol)
    if batch.labels is None and len(batch.values) > 2 * _SEARCH_STEPS:
        # What the excerpt lacks must not become impossible, for zeros stay zero.
        terms = task.terms._replace(prior=KEEP_POSSIBLE)
        search = Learner(shape, batch.excerpt(_SEARCH_STEPS), terms)
        best = _best(task, search, seeder, restarts, max_iter, TOL)
        return _finished(learner, best.model, max_iter, tol)
    return _best(task, learner, seeder, restarts, max_iter, tol)


def _without_outliers(batch: Batch) -> Batch:
    """One far input keeps every step of the slopes so short that a climb seems to have ended."""
    assert batch.inputs is not None
    low, high = np.quantile(batch.inputs, [0.01, 0.99], axis=0, method="nearest")
    slack = np.where(high > low, 10 * (high - low), np.inf)
    tamed = batch.inputs.clip(low - slack, high + slack)
    return batch if np.array_equal(tamed, batch.inputs) else replace(batch, inputs=tamed)


def _finished(learner: Learner, model: HMM, max_iter: int, tol: float | None) -> Fit:
    climb = Climb(learner, model, max_iter, tol, leaps_after=2)
    climb.advance(max_iter)
    return climb.result()


def fit_supervised(x: Any, labels: Any, family: type[Emissions], **options: Any) -> Fit:
    """`fit` with the states that `labels` names. If every step has a label, this is counting.

    None, NaN or -1 marks a step whose state is unknown.
    """
    if labels is None:
        raise InputError("labels is None; use `fit` to learn without labels")
    return fit(x, family, labels=labels, **options)


def _best(
    task: Task, learner: Learner, seeder: Seeder, restarts: int, max_iter: int, tol: float | None
) -> Fit:
    """The best of the starts, regrouped for as long as that improves it."""

    def race(starts: Iterable[HMM], rounds: Iterable[tuple[int, int]]) -> Climb:
        climbs = [
            Climb(learner, task.grown(start), max_iter, tol, _PLAIN_UPDATES) for start in starts
        ]
        for updates, kept in rounds:
            advance_all(climbs, updates)
            climbs = _leaders(climbs, kept)
        return climbs[0]

    best = race(map(seeder.from_clusters, range(restarts)), (*_ROUNDS, (max_iter, 1)))
    # A fit that is cut short has no optimum to leave, and labels hold their states in place.
    may_regroup = seeder.n > 2 and max_iter > _ROUNDS[-1][0] and learner.batch.labels is None
    may_regroup &= not task.blank.emissions.memory
    splits = 2 * min(seeder.n, 2 * restarts)
    for _ in range(restarts - 1 if may_regroup else 0):
        rival = race(seeder.regrouped(best.model, splits), _ROUNDS)
        if rival.objective < best.objective + _WORTHWHILE * learner.mean_weight:
            break
        best = rival
        advance_all([best], max_iter)
    return best.result()


def _leaders(climbs: list[Climb], count: int) -> list[Climb]:
    """The highest. Among equals the earliest wins, so that rounding decides nothing."""
    leaders: list[Climb] = []
    rest = list(climbs)
    while rest and len(leaders) < count:
        level = max(climb.objective for climb in rest) - 1e-6
        leaders.append(next(climb for climb in rest if climb.objective >= level))
        rest.remove(leaders[-1])
    return leaders


def ordered(model: HMM) -> HMM:
    """In rising order of the states' means. Names stay where they were."""
    moved = model.reordered(order_by(model.emissions.sort_keys()))
    return HMM(moved.start, moved.chain.part, moved.emissions.canonical(), model.states)
