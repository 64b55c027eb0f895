"""Fitting without starting values."""

from collections.abc import Hashable, Iterable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, argsort_rows
from hmmcore.em.baum_welch import BaumWelch
from hmmcore.em.options.centring import Origins, choose_origins
from hmmcore.em.options.prior import Prior
from hmmcore.em.options.restrictions import Tied
from hmmcore.em.result import Fit
from hmmcore.em.run import run_em
from hmmcore.emissions.independent import ByColumn, Independent
from hmmcore.errors import InputError
from hmmcore.learning.problem import Problem, make_problem
from hmmcore.learning.search.excerpt import draw_excerpt
from hmmcore.learning.search.exploration import SAME_OPTIMUM
from hmmcore.learning.search.initialisation import Initialiser
from hmmcore.learning.search.racing import Race
from hmmcore.learning.state_order import arrange_states, find_pattern
from hmmcore.models.hmm import HMM, MAX_ITER, TOL, F, K, Seed
from hmmcore.parallel.cluster import on_cluster
from hmmcore.transitions.base import Transitions
from hmmcore.validation import check_whole_number, make_rng

_MAX_SEARCHED_STEPS, _EXCERPT_STEPS, _EXCERPT_TOL = 82_000, 41_000, 0.5
_MIN_PILOTED_STEPS, _PILOT_STEPS = 8000, 1500  # On fewer steps, a failed pilot costs too much.
_PACE_ITERATIONS = 60
SMOOTHING_PRIOR = Prior(start=1e-3, transitions=1e-3, emissions=1e-3)


@overload
def fit(
    x: Any, family: ByColumn, n_states: int | None = ..., **options: Any
) -> Fit[HMM[Independent, Any]]: ...
@overload
def fit(
    x: Any,
    family: type[F],
    n_states: int | None = ...,
    *,
    inputs: None = ...,
    times: None = ...,
    transitions: None = ...,
    **options: Any,
) -> Fit[HMM[F, Floats]]: ...
@overload
def fit(
    x: Any, family: type[F], n_states: int | None = ..., *, transitions: type[K], **options: Any
) -> Fit[HMM[F, K]]: ...
@overload
def fit(
    x: Any,
    family: type[F],
    n_states: int | None = ...,
    *,
    seed: Seed = ...,
    restarts: int | None = ...,
    max_iter: int = ...,
    tol: float | None = ...,
    labels: Any = ...,
    inputs: Any = ...,
    times: Any = ...,
    weights: ArrayLike | None = ...,
    prior: Prior | None = ...,
    tied: Tied | None = ...,
    stationary: bool = ...,
    start_covariates: bool = ...,
    transitions: type[Transitions] | None = ...,
    states: Iterable[Hashable] | None = ...,
    client: Any = ...,
    **options: Any,
) -> Fit[HMM[F, Any]]: ...
def fit(
    x: Any,
    family: type[F] | ByColumn,
    n_states: int | None = None,
    *,
    seed: Seed = 0,
    restarts: int | None = None,
    max_iter: int = MAX_ITER,
    tol: float | None = TOL,
    labels: Any = None,
    inputs: Any = None,
    times: Any = None,
    weights: ArrayLike | None = None,
    prior: Prior | None = None,
    tied: Tied | None = None,
    stationary: bool = False,
    start_covariates: bool = False,
    transitions: type[Transitions] | None = None,
    states: Iterable[Hashable] | None = None,
    client: Any = None,
    **options: Any,
) -> Fit[HMM[Any, Any]]:
    """Fit an HMM by Baum-Welch (EM), choosing starting values and keeping the best of several.

    The states come back in rising order of their means, unless labels, ties, the prior or the
    transitions tell them apart.

    Args:
        x: The observations: one sequence, a list of sequences, or `Sequences`.
        family: The class of the emissions, such as `Gaussian`; or one for each column, as in
            `{"step": Gamma, "angle": VonMises}`, which makes `Independent` emissions.
        n_states: The number of states. `labels` or `states` may imply it.
        seed: An integer or a numpy `Generator`.
        restarts: The number of starts. By default it depends on the size of the data, and on how
            much the starts disagree.
        max_iter: The most iterations.
        tol: Stop when an iteration gains no more than this. None never stops.
        labels: The known state of each step, in the form of `x`, with None, NaN or -1 if unknown.
        inputs: (steps, n_inputs), the covariates, in the form of `x`.
        times: The time of each step, in the form of `x`. Datetimes count in days.
        weights: A weight for each sequence; 2 counts it twice.
        prior: Pseudo-counts, for a maximum a posteriori fit.
        tied: The parameters that stay equal, as in `HMM.fit`.
        stationary: Bind the start to the stationary distribution of the transitions.
        start_covariates: Let the start depend on each sequence's first row of `inputs`.
        transitions: A subclass of `Transitions`. The default is a plain matrix, or `Logistic` if
            there are `inputs` that nothing else takes. With `times`, it is `ContinuousTime` or
            `ProportionalHazards`.
        states: A name for each state.
        client: A Dask client or a scheduler's address, whose workers share the work.
        **options: For the family's `blank`, such as `covariance="diagonal"`, or for the
            transitions' `from_matrix`, such as `order=3`.

    Returns:
        The fitted `model`, and how the fit went.
    """
    options |= {"labels": labels, "inputs": inputs, "weights": weights, "states": states}
    options |= {"prior": prior, "tied": tied, "stationary": stationary, "transitions": transitions}
    options |= {"times": times, "start_covariates": start_covariates}
    problem = make_problem(x, family, n_states, **options)
    with on_cluster(client):
        return solve_problem(problem, make_rng(seed), restarts, max_iter, tol)


def solve_problem(
    problem: Problem,
    rng: np.random.Generator,
    restarts: int | None,
    max_iter: int,
    tol: float | None,
) -> Fit[HMM]:
    """Fit the problem. Most kinds of transitions start from the best fit with a plain matrix."""
    if restarts is not None:
        check_whole_number("restarts", restarts, 1)
    prior, tied = problem.options.prior, problem.options.tied
    is_symmetric = (prior is None or prior.is_alike_for_all_states()) and (
        not isinstance(tied, dict) or all(value is True for value in tied.values())
    )
    final = Origins()
    if problem.batch.inputs is not None:
        shape = problem.add_start_slopes(problem.convert(problem.template))
        working, final = choose_origins(shape, problem.batch, *problem.options)
        problem = problem._replace(origins=working)
    pattern = find_pattern(problem)
    needs_order, fits = pattern is not None and is_symmetric, []
    is_direct = problem.kind is None or not problem.kind.starts_from_plain_fit
    if is_direct:
        fits.append(_fit_at_best_pace(problem, rng, restarts, max_iter, tol))
    if needs_order or not is_direct:  # Starts find the states in any order.
        rough = _fit_from_scratch(problem._replace(kind=None), rng, restarts, max_iter, TOL)
        plain = rough.model
        if pattern is not None and needs_order:
            plain = arrange_states(plain, problem, pattern)
        model = problem.convert(plain)
        learner = BaumWelch(model, problem.batch, problem.options)
        fits.append(_refine(rough, learner, model, max_iter, tol))
    result = _choose_best(fits)
    if problem.start_inputs:
        model = problem.add_start_slopes(result.model)
        learner = BaumWelch(model, problem.batch, problem.options)
        result = _refine(result, learner, model, max_iter, tol)
    is_free = problem.batch.labels is None and is_symmetric and pattern is None
    model = sort_states(result.model) if is_free else result.model
    return replace(result, model=final.apply(model).with_columns_of(problem.batch))


def _fit_from_scratch(
    problem: Problem,
    rng: np.random.Generator,
    restarts: int | None,
    max_iter: int,
    tol: float | None,
) -> Fit[HMM]:
    batch, shape = problem.batch, problem.convert(problem.template)
    learner = BaumWelch(shape, batch, problem.options)
    if problem.kind is not None and batch.inputs is not None:
        clipped, k = batch.inputs.copy(), shape.n_inputs
        clipped[:, :k] = problem.kind.clip_inputs(clipped[:, :k])
        if not np.array_equal(clipped, batch.inputs):
            robust = problem._replace(batch=replace(batch, inputs=clipped))
            rough = _fit_from_scratch(robust, rng, restarts, max_iter, tol)
            return _refine(rough, learner, rough.model, max_iter, tol)
    initialiser = Initialiser(problem.template, batch, rng)
    if initialiser.labels_cover_all_states or batch.is_fully_labelled():
        return _run_to_convergence(
            learner, problem.convert(initialiser.from_labels()), max_iter, tol
        )
    make_race = partial(Race, problem, learner, initialiser, max_iter, tol)
    make_heat = partial(_make_heat, problem, shape, max_iter)
    steps = len(batch.values) if batch.labels is None else 0
    if steps > _MAX_SEARCHED_STEPS:
        return make_race().run_final(make_heat(_EXCERPT_STEPS, rng), restarts)
    if steps >= _MIN_PILOTED_STEPS and restarts is None and batch.weights is None:
        # With a copy of the generator, a pilot that fails does not change the search after it.
        found = make_race().follow_pilot(partial(make_heat, _PILOT_STEPS, deepcopy(rng)))
        if found is not None:
            return found
    return make_race().find_best(restarts)


def _make_heat(
    problem: Problem, shape: HMM, max_iter: int, steps: int, rng: np.random.Generator
) -> Race:
    """Return a race on an excerpt of about so many steps."""
    excerpt = draw_excerpt(problem.batch, problem.template.emissions, steps, rng)
    # EM never raises a probability from zero, so a weak prior keeps the symbols and transitions
    # that the excerpt lacks possible.
    learner = BaumWelch(shape, excerpt, problem.options._replace(prior=SMOOTHING_PRIOR))
    return Race(
        problem, learner, Initialiser(problem.template, excerpt, rng), max_iter, _EXCERPT_TOL
    )


def _fit_at_best_pace(
    problem: Problem,
    rng: np.random.Generator,
    restarts: int | None,
    max_iter: int,
    tol: float | None,
) -> Fit[HMM]:
    """If the intervals between steps are on several scales, search briefly from each."""
    if len(paces := problem.list_paces()) == 1:
        return _fit_from_scratch(problem, rng, restarts, max_iter, tol)
    brief = min(max_iter, _PACE_ITERATIONS)
    best = _choose_best([_fit_from_scratch(each, rng, restarts, brief, tol) for each in paces])
    return _refine(best, best.learner, best.model, max_iter, tol)


def _choose_best(fits: list[Fit[HMM]]) -> Fit[HMM]:
    """Return the best of several searches, with the starts of all."""
    levels = [each.log_likelihood + each.learner.log_prior(each.model) for each in fits]
    least = max(levels) - SAME_OPTIMUM * fits[0].learner.mean_weight
    n_best = sum(each.n_best_starts for each, own in zip(fits, levels, strict=True) if own >= least)
    n_starts = sum(each.n_starts for each in fits)
    return replace(fits[np.argmax(levels)], n_starts=n_starts, n_best_starts=n_best)


def _refine(
    rough: Fit[HMM], learner: BaumWelch, model: HMM, max_iter: int, tol: float | None
) -> Fit[HMM]:
    """Run EM from a model that comes from a `rough` fit, and keep that fit's count of starts."""
    result = _run_to_convergence(learner, model, max_iter, tol)
    return replace(result, n_starts=rough.n_starts, n_best_starts=rough.n_best_starts)


def _run_to_convergence(
    learner: BaumWelch, model: HMM, max_iter: int, tol: float | None
) -> Fit[HMM]:
    return run_em(learner, model, max_iter, tol, accelerate_after=2)


@overload
def fit_supervised(
    x: Any,
    labels: Any,
    family: type[F],
    *,
    inputs: None = ...,
    times: None = ...,
    transitions: None = ...,
    **options: Any,
) -> Fit[HMM[F, Floats]]: ...
@overload
def fit_supervised(
    x: Any, labels: Any, family: type[F], *, transitions: type[K], **options: Any
) -> Fit[HMM[F, K]]: ...
@overload
def fit_supervised(x: Any, labels: Any, family: type[F], **options: Any) -> Fit[HMM[F, Any]]: ...
@overload
def fit_supervised(
    x: Any, labels: Any, family: ByColumn, **options: Any
) -> Fit[HMM[Independent, Any]]: ...
def fit_supervised(x: Any, labels: Any, family: Any, **options: Any) -> Fit[HMM[Any, Any]]:
    """Fit an HMM to labelled steps. If every step has a label, this is counting.

    Args:
        x: The observations: one sequence, a list of sequences, or `Sequences`.
        labels: Each step's state, by name or number, with None, NaN or -1 where it is unknown.
        family: The class of the emissions, such as `Gaussian`, or a dict of them by column.
        **options: Those of `fit`.

    Returns:
        The fitted `model`, and how the fit went.
    """
    if labels is None:
        raise InputError("labels is None; use `fit` to learn without labels")
    return fit(x, family, labels=labels, **options)


def sort_states(model: HMM) -> HMM:
    """Put the states in rising order of their means. Their names stay where they were."""
    order, transitions = argsort_rows(model.emissions.sort_keys()), model.chain.part
    try:
        transitions = transitions.select_states(order)
    except InputError:  # Their structure tells the states apart.
        order = np.arange(model.n_states)
    emissions = model.emissions.select_states(order).sort_components()
    return model.with_parts(
        model.start[order], transitions, emissions, model.select_start_slopes(order)
    )
