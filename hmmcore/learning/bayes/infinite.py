"""The sticky HDP-HMM of Fox, Sudderth, Jordan and Willsky (2011), by their weak-limit sampler."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Generic

import numpy as np
from scipy.special import gammaln

from hmmcore.arrays import Floats, Ints
from hmmcore.em.baum_welch import BaumWelch, FitOptions
from hmmcore.em.run import run_em
from hmmcore.emissions.base import Emissions
from hmmcore.emissions.conjugate import Dirichlet, run_metropolis
from hmmcore.errors import InputError
from hmmcore.inference.model import Family
from hmmcore.learning.bayes.gibbs import PathSampler
from hmmcore.learning.bayes.priors import WEAK_PRIOR, ParameterDistribution, fit_point_estimate
from hmmcore.learning.fitting import sort_states
from hmmcore.models.hmm import HMM, MAX_ITER, TOL, F, Seed
from hmmcore.validation import check_whole_number, make_rng

MAX_STATES = 500

# The beta prior on rho, the fraction of a row's concentration that is for the self-transition.
_STICKINESS = (2.0, 1.0)
_MEAN_CONCENTRATION = 100.0
_MEAN_TOP_CONCENTRATION = 0.25

# The process always lends a few stray steps to further states, which do not count as in use.
_FRACTION_IN_USE = 0.01
_STEPS_IN_USE = 100


@dataclass(frozen=True, eq=False)
class InfiniteFit(Generic[Family]):
    """A posterior over the number of states.

    Attributes:
        model: A model fitted with the most probable number of states.
        n_states: The posterior probability of each number of states in use.
        history: The number in use at each kept sweep.
    """

    model: HMM[Family, Floats]
    n_states: dict[int, float]
    history: list[int] = field(repr=False)


def fit_infinite(
    x: Any,
    family: type[F],
    *,
    seed: Seed = 0,
    max_states: int = 20,
    draws: int = 500,
    warm_up: int = 200,
    **options: Any,
) -> InfiniteFit[F]:
    """Sample the sticky HDP-HMM (infinite HMM), for a posterior over the number of states.

    Args:
        x: The observations: one sequence, a list of sequences, or `Sequences`.
        family: The class of the emissions, such as `Gaussian`.
        seed: An integer or a numpy `Generator`.
        max_states: The truncation level, which must be well above the number of states in use.
        draws: The number of sweeps to keep.
        warm_up: The number of sweeps to discard first (burn-in).
        **options: Those of `fit` that go to the family, and `restarts`.

    Returns:
        The posterior of `n_states`, and a `model` with the most probable number.
    """
    rng, size = make_rng(seed), check_whole_number("max_states", max_states, 2)
    sweeps = check_whole_number("draws", draws, 1) + check_whole_number("warm_up", warm_up, 0)
    if size > MAX_STATES:
        raise InputError(f"max_states is {size}, but must be {MAX_STATES} or less")
    if isinstance(family, HMM):
        raise InputError("fit_infinite starts from a family such as Gaussian, not from a model")
    for name in {"n_states", "labels", "inputs", "states", "transitions", "prior"} & set(options):
        raise InputError(f"fit_infinite does not take `{name}`")
    learner, first = _select_by_bic(x, family, size, rng, options)
    paths, hyper = PathSampler(learner.batch), _Hyperparameters(size)
    path = paths.draw(first, rng)
    emissions = first.emissions.select_states(np.arange(size) % first.n_states)
    model = HMM(hyper.weights, np.tile(hyper.weights, (size, 1)), emissions)
    prior = ParameterDistribution.from_prior(learner, model, None).emissions
    fewest_steps = min(_FRACTION_IN_USE * len(paths.x), _STEPS_IN_USE)
    history, latest = [], {}
    for sweep in range(sweeps):
        starts, counts = paths.counts(model, path)
        transitions = hyper.resample(starts, counts.reshape(size, size), rng)
        emissions = prior.resample(model.emissions, paths.x, path[paths.is_observed], rng)
        model = HMM(hyper.weights, transitions, emissions)
        path = paths.draw(model, rng)
        if sweep >= warm_up:
            used = np.flatnonzero(np.bincount(path[paths.is_observed]) >= fewest_steps)
            history.append(len(used))
            latest[len(used)] = (model, used)
    seen = Counter(history)
    count = seen.most_common(1)[0][0]
    if count == size:
        raise InputError(f"all {size} states are in use; raise max_states")
    posterior = {number: seen[number] / draws for number in sorted(seen)}
    return InfiniteFit(_refit(learner, *latest[count]), posterior, history)


def _select_by_bic(
    x: Any, family: type[Emissions], size: int, rng: np.random.Generator, options: dict[str, Any]
) -> tuple[BaumWelch, HMM]:
    """Start from the fit with the lowest BIC: the sampler seldom merges or splits large states."""
    fits: list[tuple[BaumWelch, HMM]] = []
    scores: list[float] = []
    while len(fits) < size and (not scores or len(scores) - np.argmin(scores) < 3):
        learner, model = fit_point_estimate(
            x, family, len(fits) + 1, rng, {"restarts": 3} | options
        )
        fits.append((learner, model))
        scores.append(run_em(learner, model, 0, None).bic)
    return fits[int(np.argmin(scores))]


def _refit(learner: BaumWelch, drawn: HMM, used: Ints) -> HMM:
    """Run EM from a draw, with only the states that it uses."""
    matrix = drawn.transitions[np.ix_(used, used)] + 1e-3
    start = np.full(len(used), 1 / len(used))
    model = HMM(
        start, matrix / matrix.sum(axis=1, keepdims=True), drawn.emissions.select_states(used)
    )
    learner = BaumWelch(model, learner.batch, FitOptions(WEAK_PRIOR))
    return sort_states(run_em(learner, model, MAX_ITER, TOL).model).with_columns_of(learner.batch)


class _Hyperparameters:
    """What all rows of the transition matrix share.

    In the paper's symbols, `weights` is beta, `concentration` is alpha + kappa, `stickiness` is
    rho, and `top_concentration` is gamma.
    """

    def __init__(self, size: int) -> None:
        self.weights = np.full(size, 1 / size)
        self.concentration, self.stickiness, self.top_concentration = 10.0, 0.5, 1.0

    def _row_priors(self) -> Floats:
        loops = self.stickiness * np.eye(len(self.weights))
        return np.asarray(self.concentration * ((1 - self.stickiness) * self.weights + loops))

    def resample(self, starts: Floats, counts: Floats, rng: np.random.Generator) -> Floats:
        """Draw these anew given a path's counts, and return a draw of the transition matrix."""
        size, visits = len(counts), counts.sum(axis=1)
        tables = _sample_table_counts(counts, self._row_priors(), rng)
        overriding = self.stickiness / (self.stickiness + self.weights * (1 - self.stickiness))
        sticky = rng.binomial(tables.diagonal().astype(int), overriding)
        total, dishes = tables.sum(), tables.sum(axis=0) - sticky + starts
        self.stickiness = rng.beta(*np.add(_STICKINESS, (sticky.sum(), total - sticky.sum())))

        def log_posterior(value: float) -> float:
            rows = gammaln(value) - gammaln(value + visits)
            return float((total + 1) * math.log(value) + rows.sum() - value / _MEAN_CONCENTRATION)

        def top_log_posterior(value: float) -> float:
            states = gammaln(value / size + dishes) - gammaln(value / size)
            whole = gammaln(value) - gammaln(value + dishes.sum())
            return float(states.sum() + whole + math.log(value) - value / _MEAN_TOP_CONCENTRATION)

        self.concentration = run_metropolis(log_posterior, self.concentration, rng)
        self.top_concentration = run_metropolis(top_log_posterior, self.top_concentration, rng)
        self.weights = Dirichlet.from_rows(self.top_concentration / size + dishes).draw(rng)
        return Dirichlet.from_rows(self._row_priors() + counts).draw(rng)


def _sample_table_counts(
    customers: Floats, concentrations: Floats, rng: np.random.Generator
) -> Floats:
    """Draw the number of tables that each entry's customers take in a Chinese restaurant."""
    counts = customers.astype(int).ravel()
    entries = np.repeat(np.arange(len(counts)), counts)
    earlier = np.arange(len(entries)) - (counts.cumsum() - counts)[entries]
    weights = concentrations.ravel()[entries]
    is_new = rng.random(len(entries)) * (earlier + weights) < weights
    return (
        np.bincount(entries[is_new], minlength=len(counts)).reshape(customers.shape).astype(float)
    )
