"""Fitting a factorial model without starting values."""

from typing import Any

import numpy as np

from hmmcore.arrays import Floats, generator, whole_number
from hmmcore.data.sequences import Batch, pack
from hmmcore.em.run import checked_limits
from hmmcore.emissions.base import feature_shape
from hmmcore.emissions.continuous.additive import Additive
from hmmcore.errors import InputError
from hmmcore.learning.factorial.jumps import commonest_jumps, densest, states_by_jumps
from hmmcore.models.factorial import FactorialFit, FactorialHMM
from hmmcore.models.hmm import MAX_ITER, TOL, Seed
from hmmcore.models.mean_field import MeanField, checked_signal

MOST_CHAINS = 200
MOST_STATES = 16
"""In one chain. The first guesses try every pair of moves."""

_RARITIES = (0.0, 9.0)  # The first finds small sources, and the second is safe from noise.
_RACE_ROUNDS = 25
_TRIAL_UPDATES = 3


def fit_factorial(
    x: Any,
    n_chains: int,
    n_states: int = 2,
    *,
    variational: bool = False,
    seed: Seed = 0,
    restarts: int = 4,
    max_iter: int = MAX_ITER,
    tol: float | None = TOL,
) -> FactorialFit:
    """Fit a factorial model without starting values.

    Two starts come from the signal's jumps, and `restarts` more are random.
    """
    rng, n = generator(seed), whole_number("n_states", n_states, 2)
    if whole_number("n_chains", n_chains, 1) > MOST_CHAINS:
        raise InputError(f"n_chains is {n_chains}, but must be {MOST_CHAINS} or less")
    if n > MOST_STATES:
        raise InputError(f"n_states is {n}, but must be {MOST_STATES} or less")
    checked_limits(max_iter, tol)
    features = feature_shape(pack(x).values)

    def made(contributions: Floats, deviations: Floats) -> FactorialHMM:
        covariance = np.diag(deviations**2).reshape(features * 2)
        emissions = Additive(list(contributions.reshape(n_chains, n, *features)), covariance)
        transitions = 0.9 * np.eye(n) + 0.1 / n
        return FactorialHMM([np.full(n, 1 / n)] * n_chains, [transitions] * n_chains, emissions)

    shape = (n_chains, n, int(np.prod(features)))
    blank = made(np.zeros(shape), np.ones(shape[2]))
    batch = checked_signal(x, (blank if variational else blank.joint).emissions)
    signal = MeanField(blank, batch).signal
    if not np.isfinite(np.diff(signal, axis=0)).any():
        raise InputError("x needs two observations in a row")
    centre, spread = np.nanmean(signal, axis=0), np.nanstd(signal, axis=0).clip(min=1e-100)

    def at_random() -> Floats:
        return rng.normal(centre / n_chains, spread / np.sqrt(n_chains), shape)

    def by_jumps(rarity: float) -> FactorialHMM:
        (jumps, noise), contributions = commonest_jumps(signal, n_chains, rarity, rng), at_random()
        contributions[: len(jumps), 1] = contributions[: len(jumps), 0] + jumps
        contributions[0] += _level(made(contributions, noise), batch, noise, rng)
        return made(contributions, noise)

    guesses = list(map(by_jumps, _RARITIES))
    others = [made(at_random(), spread) for _ in range(whole_number("restarts", restarts, 0))]
    field = max((_raced(start, x) for start in guesses + others), key=lambda f: f.history[-1])
    if variational:
        field.history = []
        converged = field.climb(max_iter, tol, learning=True)
        return FactorialFit(field.model, field.history, converged)
    # The approximation may have been sure of a wrong start, and zeros would stay zero.
    rivals = [*guesses, FactorialHMM(blank.starts, field.model.transitions, field.model.emissions)]
    trials = [rival.fit(x, max_iter=_TRIAL_UPDATES) for rival in rivals]
    return max(trials, key=lambda trial: trial.history[-1]).model.fit(x, max_iter=max_iter, tol=tol)


def _level(model: FactorialHMM, batch: Batch, noise: Floats, rng: np.random.Generator) -> Floats:
    """What the signal has beyond the model, which jumps cannot show."""
    field = MeanField(model, batch)
    field.smoothed = states_by_jumps(field.signal, model.emissions)
    doubts = np.sum([shares.max(axis=1) < 1 for shares in field.smoothed], axis=0)
    is_sure = field.observed & (doubts <= np.quantile(doubts[field.observed], 0.2))
    return densest(field.residuals()[is_sure] / noise, rng) * noise


def _raced(model: FactorialHMM, x: Any) -> MeanField:
    field = MeanField.best_guess(model, x)
    field.climb(_RACE_ROUNDS, TOL, learning=True)
    return field
