"""Fitting without starting values: several starts, of which the promising ones go on."""

import inspect
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import generator, listed, order_by, whole_number
from ..emissions.base import Emissions
from ..errors import InputError
from ..inputs import with_inputs
from ..labels import packed_labels, with_labels_and_weights
from ..logistic import Logistic
from ..model import HMM, MAX_ITER, TOL, Seed
from ..results import Fit
from ..sequences import Batch, pack
from ..symbols import code_span, distinct_values
from .baum_welch import Climb, Learner
from .prior import Prior
from .restrictions import Tied
from .starting import Seeder

MOST_STATES = 5000
"""Fitting from nothing learns every transition, and their number is the square of this."""

_ROUNDS = ((10, 4), (40, 2))  # After so many updates, keep so many starts.
_WORTHWHILE = 1.0  # A smaller gain is more likely the same optimum, a little further on.
_SEARCH_STEPS = 100_000
_KEEP_POSSIBLE = Prior(start=1e-3, transitions=1e-3, emissions=1e-3)


def fit(
    x: Any,
    family: type[Emissions],
    n_states: int | None = None,
    *,
    seed: Seed = 0,
    restarts: int = 8,
    max_iter: int = MAX_ITER,
    tol: float | None = TOL,
    labels: Any = None,
    inputs: Any = None,
    weights: ArrayLike | None = None,
    prior: Prior | None = None,
    tied: Tied | None = None,
    states: Iterable[Hashable] | None = None,
    **options: Any,
) -> Fit:
    """Choose starting values and fit, keeping the best of `restarts` tries.

    States are returned in rising order of their means, unless labels, ties or the prior tell
    them apart. `options` go to the family's `blank`, such as `covariance="diagonal"`.
    With `inputs`, the best fit without them goes on with `Logistic` transitions.
    """
    batch = pack(x)
    if not len(batch.values):
        raise InputError("x has no observations")
    n, names = _states(n_states, states, None if labels is None else packed_labels(labels, batch))
    uniform = np.full(n, 1 / n)
    blank = HMM(uniform, np.tile(uniform, (n, 1)), _blank(family, batch, n, options), names)
    batch = with_inputs(batch.encoded(blank.emissions), inputs, None)
    batch = with_labels_and_weights(batch, labels, weights, n, blank.states)
    given = (generator(seed), whole_number("restarts", restarts, 1), max_iter, tol, prior, tied)
    result = _from_nothing(blank, replace(batch, inputs=None), *given)
    if batch.inputs is None:
        return result
    plain = result.model
    # A move that is all but impossible on average may be likely under some inputs.
    flat = Logistic(0.99 * plain.transitions + 0.01 / n, np.zeros((n, n, batch.inputs.shape[1])))
    driven = HMM(plain.start, flat, plain.emissions, plain.states)
    return Learner(driven, batch, prior, (), tied).run(driven, max_iter, tol)


def _from_nothing(
    blank: HMM,
    batch: Batch,
    rng: np.random.Generator,
    restarts: int,
    max_iter: int,
    tol: float | None,
    prior: Prior | None,
    tied: Tied | None,
) -> Fit:
    learner, seeder = Learner(blank, batch, prior, (), tied), Seeder(blank, batch, rng)
    if seeder.labels_cover_all_states or batch.is_fully_labelled():
        return learner.run(seeder.from_labels(), max_iter, tol)
    if batch.labels is None and len(batch.values) > 2 * _SEARCH_STEPS:
        # What the excerpt lacks must not become impossible, for zeros stay zero.
        search = Learner(blank, batch.excerpt(_SEARCH_STEPS), _KEEP_POSSIBLE, (), tied)
        result = learner.run(_best(search, seeder, restarts, max_iter, TOL).model, max_iter, tol)
    else:
        result = _best(learner, seeder, restarts, max_iter, tol)
    is_symmetric = (prior is None or prior.is_alike_for_all_states()) and (
        not isinstance(tied, dict) or all(value is True for value in tied.values())
    )
    return (
        replace(result, model=_ordered(result.model))
        if batch.labels is None and is_symmetric
        else result
    )


def fit_supervised(x: Any, labels: Any, family: type[Emissions], **options: Any) -> Fit:
    """`fit` with the states that `labels` names. If every step has a label, this is counting.

    None, NaN or -1 marks a step whose state is unknown.
    """
    if labels is None:
        raise InputError("labels is None; use `fit` to learn without labels")
    return fit(x, family, labels=labels, **options)


def _states(n_states: int | None, states: Any, labels: Any) -> tuple[int, list[Hashable] | None]:
    names = None if states is None else listed("states", states)
    implied = 0
    if names is None and labels is not None:
        found = [name for name in distinct_values(labels, "labels") if name != -1]
        implied = code_span(found)
        names = found if found and not implied else None
    if n_states is None:
        n_states = len(names) if names else implied or None
    n = whole_number("n_states", n_states, 1)
    if names is not None and len(names) != n:
        raise InputError(f"n_states is {n}, but {len(names)} are named; name them all in `states`")
    if n > MOST_STATES:
        raise InputError(
            f"{n} states are more than the {MOST_STATES} that can be fitted from nothing"
        )
    return n, names


def _blank(family: type[Emissions], batch: Batch, n: int, options: dict[str, Any]) -> Emissions:
    if not (isinstance(family, type) and issubclass(family, Emissions)):
        raise InputError(
            "family must be a class such as Gaussian; to start from values, use HMM.fit"
        )
    try:
        inspect.signature(family.blank).bind(batch.values, n, **options)
    except TypeError as error:
        raise InputError(f"fitting {family.__name__} {error}") from None
    with batch.locating_errors():
        return family.blank(batch.values, n, **options)


def _best(learner: Learner, seeder: Seeder, restarts: int, max_iter: int, tol: float | None) -> Fit:
    """The best of the starts, regrouped for as long as that improves it."""

    def race(starts: Iterable[HMM], rounds: Iterable[tuple[int, int]]) -> Climb:
        climbs = [Climb(learner, start, max_iter, tol) for start in starts]
        for updates, kept in rounds:
            for climb in climbs:
                climb.advance(updates)
            climbs = _leaders(climbs, kept)
        return climbs[0]

    best = race(map(seeder.from_clusters, range(restarts)), (*_ROUNDS, (max_iter, 1)))
    # A fit that is cut short has no optimum to leave, and labels hold their states in place.
    may_regroup = seeder.n > 2 and max_iter > _ROUNDS[-1][0] and learner.batch.labels is None
    splits = 2 * min(seeder.n, 2 * restarts)
    for _ in range(restarts - 1 if may_regroup else 0):
        rival = race(seeder.regrouped(best.model, splits), _ROUNDS)
        if rival.objective < best.objective + _WORTHWHILE * learner.mean_weight:
            break
        best = rival
        best.advance(max_iter)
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


def _ordered(model: HMM) -> HMM:
    order = order_by(model.emissions.sort_keys())
    emissions = model.emissions.selected(order).canonical()
    return HMM(model.start[order], model.transitions[np.ix_(order, order)], emissions, model.states)
