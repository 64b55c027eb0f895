"""The sticky HDP-HMM of Fox, Sudderth, Jordan and Willsky (2011), by their weak-limit sampler."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import gammaln

from hmmcore.arrays import Floats, Ints, generator, whole_number
from hmmcore.em.baum_welch import Learner, Terms
from hmmcore.emissions.base import Emissions
from hmmcore.emissions.conjugate import Dirichlet, metropolis
from hmmcore.errors import InputError
from hmmcore.learning.bayes.gibbs import Paths
from hmmcore.learning.bayes.priors import STEADYING, Beliefs, point_fit
from hmmcore.learning.fitting import ordered
from hmmcore.models.hmm import HMM, MAX_ITER, TOL, Seed

MOST_STATES = 500

# The beta prior for the share of a row's concentration that is for staying.
_STICKINESS = (2.0, 1.0)
_MEAN_CONCENTRATION = 100.0
_MEAN_DIVERSITY = 0.25

# The process always lends a few stray steps to further states, which do not count as in use.
_SHARE_IN_USE = 0.01
_STEPS_IN_USE = 100


@dataclass(frozen=True, eq=False)
class InfiniteFit:
    model: HMM
    """Fitted, with the most probable number of states."""
    n_states: dict[int, float]
    """The posterior probability of each number of states in use."""
    history: list[int] = field(repr=False)
    """The number in use at each kept sweep."""


def fit_infinite(
    x: Any,
    family: type[Emissions],
    *,
    seed: Seed = 0,
    max_states: int = 20,
    draws: int = 500,
    warm_up: int = 200,
    **options: Any,
) -> InfiniteFit:
    """Sample the sticky HDP-HMM, for a posterior over the number of states.

    `max_states` truncates the model, and must be well above the number in use.
    """
    rng, size = generator(seed), whole_number("max_states", max_states, 2)
    sweeps = whole_number("draws", draws, 1) + whole_number("warm_up", warm_up, 0)
    if size > MOST_STATES:
        raise InputError(f"max_states is {size}, but must be {MOST_STATES} or less")
    if isinstance(family, HMM):
        raise InputError("fit_infinite starts from a family such as Gaussian, not from a model")
    for name in {"n_states", "labels", "inputs", "states", "transitions", "prior"} & set(options):
        raise InputError(f"fit_infinite does not take `{name}`")
    learner, first = _best_by_bic(x, family, size, rng, options)
    paths, top = Paths(learner.batch), _TopLevel(size)
    path = paths.draw(first, rng)
    emissions = first.emissions.selected(np.arange(size) % first.n_states)
    model = HMM(top.shares, np.tile(top.shares, (size, 1)), emissions)
    belief = Beliefs.prior(learner, model, None).emissions
    fewest_steps = min(_SHARE_IN_USE * len(paths.x), _STEPS_IN_USE)
    history, latest = [], {}
    for sweep in range(sweeps):
        starts, links = paths.counts(model, path)
        transitions = top.resampled(starts, links.reshape(size, size), rng)
        emissions = belief.resampled(model.emissions, paths.x, path[paths.observed], rng)
        model = HMM(top.shares, transitions, emissions)
        path = paths.draw(model, rng)
        if sweep >= warm_up:
            used = np.flatnonzero(np.bincount(path[paths.observed]) >= fewest_steps)
            history.append(len(used))
            latest[len(used)] = (model, used)
    seen = Counter(history)
    count = seen.most_common(1)[0][0]
    if count == size:
        raise InputError(f"all {size} states are in use; raise max_states")
    posterior = {number: seen[number] / draws for number in sorted(seen)}
    return InfiniteFit(_polished(learner, *latest[count]), posterior, history)


def _best_by_bic(
    x: Any, family: type[Emissions], size: int, rng: np.random.Generator, options: dict[str, Any]
) -> tuple[Learner, HMM]:
    """The sampler seldom merges or splits large states, so it begins near their likely number."""
    fits: list[tuple[Learner, HMM]] = []
    scores: list[float] = []
    while len(fits) < size and (not scores or len(scores) - np.argmin(scores) < 3):
        learner, model = point_fit(x, family, len(fits) + 1, rng, {"restarts": 3} | options)
        fits.append((learner, model))
        scores.append(learner.run(model, 0, None).bic)
    return fits[int(np.argmin(scores))]


def _polished(learner: Learner, drawn: HMM, used: Ints) -> HMM:
    moves = drawn.transitions[np.ix_(used, used)] + 1e-3
    start = np.full(len(used), 1 / len(used))
    model = HMM(start, moves / moves.sum(axis=1, keepdims=True), drawn.emissions.selected(used))
    return ordered(Learner(model, learner.batch, Terms(STEADYING)).run(model, MAX_ITER, TOL).model)


class _TopLevel:
    """What all rows of the transitions share: each state's popularity, and three concentrations."""

    def __init__(self, size: int) -> None:
        self.shares = np.full(size, 1 / size)
        self.concentration, self.stickiness, self.diversity = 10.0, 0.5, 1.0

    def _rows(self) -> Floats:
        stays = self.stickiness * np.eye(len(self.shares))
        return np.asarray(self.concentration * ((1 - self.stickiness) * self.shares + stays))

    def resampled(self, starts: Floats, counts: Floats, rng: np.random.Generator) -> Floats:
        """Draw these anew given a path's counts, and then the transitions."""
        size, visits = len(counts), counts.sum(axis=1)
        tables = _tables(counts, self._rows(), rng)
        odds = self.stickiness / (self.stickiness + self.shares * (1 - self.stickiness))
        sticky = rng.binomial(tables.diagonal().astype(int), odds)
        total, votes = tables.sum(), tables.sum(axis=0) - sticky + starts
        self.stickiness = rng.beta(*np.add(_STICKINESS, (sticky.sum(), total - sticky.sum())))

        def of_concentration(value: float) -> float:
            rows = gammaln(value) - gammaln(value + visits)
            return float((total + 1) * math.log(value) + rows.sum() - value / _MEAN_CONCENTRATION)

        def of_diversity(value: float) -> float:
            states = gammaln(value / size + votes) - gammaln(value / size)
            whole = gammaln(value) - gammaln(value + votes.sum())
            return float(states.sum() + whole + math.log(value) - value / _MEAN_DIVERSITY)

        self.concentration = metropolis(of_concentration, self.concentration, rng)
        self.diversity = metropolis(of_diversity, self.diversity, rng)
        self.shares = Dirichlet.by_rows(self.diversity / size + votes).draw(rng)
        return Dirichlet.by_rows(self._rows() + counts).draw(rng)


def _tables(customers: Floats, concentrations: Floats, rng: np.random.Generator) -> Floats:
    """How many tables each entry's customers take in a Chinese restaurant."""
    counts = customers.astype(int).ravel()
    entries = np.repeat(np.arange(len(counts)), counts)
    earlier = np.arange(len(entries)) - (counts.cumsum() - counts)[entries]
    weights = concentrations.ravel()[entries]
    is_new = rng.random(len(entries)) * (earlier + weights) < weights
    return (
        np.bincount(entries[is_new], minlength=len(counts)).reshape(customers.shape).astype(float)
    )
