"""Fitting a factorial model without starting values."""

from typing import Any

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.data.rows import refuse_rows, refuse_single_steps
from hmmcore.data.sequences import Batch, pack
from hmmcore.em.run import check_limits
from hmmcore.emissions.continuous.additive import Additive
from hmmcore.emissions.observations import feature_shape
from hmmcore.errors import InputError
from hmmcore.models.factorial.jumps import find_common_jumps, find_mode, guess_states
from hmmcore.models.factorial.mean_field import MeanField, check_signal
from hmmcore.models.factorial.model import FactorialFit, FactorialHMM
from hmmcore.models.hmm import MAX_ITER, TOL, Seed
from hmmcore.validation import check_whole_number, make_rng

MAX_CHAINS = 200
MAX_STATES = 16
"""In one chain. The first guesses try every pair of transitions."""

_JUMP_PENALTIES = (0.0, 9.0)  # The first finds small sources, and the second is safe from noise.
_SHORT_RUN = 25
_TRIAL_ITERATIONS = 3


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
    """Fit a factorial HMM without starting values.

    Args:
        x: The signal, (steps,) or (steps, features), or several as in `HMM`.
        n_chains: The number of chains.
        n_states: The number of states in each chain.
        variational: Use the structured variational E-step, which many chains need.
        seed: An integer or a numpy `Generator`.
        restarts: The number of random starts, beside two from the signal's jumps.
        max_iter: The most iterations.
        tol: Stop when an iteration gains no more than this. None never stops.

    Returns:
        The fitted `model`, and how the fit went.
    """
    rng, n = make_rng(seed), check_whole_number("n_states", n_states, 2)
    if check_whole_number("n_chains", n_chains, 1) > MAX_CHAINS:
        raise InputError(f"n_chains is {n_chains}, but must be {MAX_CHAINS} or less")
    if n > MAX_STATES:
        raise InputError(f"n_states is {n}, but must be {MAX_STATES} or less")
    check_limits(max_iter, tol)
    packed = pack(x)
    features = feature_shape(packed.values)
    refuse_single_steps(packed, learning=True)
    refuse_rows(packed)

    def make_model(contributions: Floats, deviations: Floats) -> FactorialHMM:
        covariance = np.diag(deviations**2).reshape(features * 2)
        emissions = Additive(list(contributions.reshape(n_chains, n, *features)), covariance)
        transitions = 0.9 * np.eye(n) + 0.1 / n
        return FactorialHMM([np.full(n, 1 / n)] * n_chains, [transitions] * n_chains, emissions)

    shape = (n_chains, n, int(np.prod(features)))
    template = make_model(np.zeros(shape), np.ones(shape[2]))
    if not variational:
        _ = template.joint  # This refuses too many chains before any work is done.
    batch = check_signal(x, template)
    signal = MeanField(template, batch).signal
    if not np.isfinite(np.diff(signal, axis=0)).any():
        raise InputError("x needs two observations in a row")
    centre, spread = np.nanmean(signal, axis=0), np.nanstd(signal, axis=0).clip(min=1e-100)

    def draw_contributions() -> Floats:
        return rng.normal(centre / n_chains, spread / np.sqrt(n_chains), shape)

    def from_jumps(penalty: float) -> FactorialHMM:
        jumps, noise = find_common_jumps(signal, n_chains, penalty, rng)
        contributions = draw_contributions()
        contributions[: len(jumps), 1] = contributions[: len(jumps), 0] + jumps
        contributions[0] += _estimate_offset(make_model(contributions, noise), batch, noise, rng)
        return make_model(contributions, noise)

    guesses = list(map(from_jumps, _JUMP_PENALTIES))
    others = [
        make_model(draw_contributions(), spread)
        for _ in range(check_whole_number("restarts", restarts, 0))
    ]
    field = max((_run_briefly(start, x) for start in guesses + others), key=lambda f: f.history[-1])
    if variational:
        field.history = []
        converged = field.run(max_iter, tol, learning=True)
        return FactorialFit(field.model, field.history, converged)
    # The approximation may have been sure of a wrong start, and zeros would stay zero.
    candidates = [
        *guesses,
        FactorialHMM(template.starts, field.model.transitions, field.model.emissions),
    ]
    trials = [candidate.fit(x, max_iter=_TRIAL_ITERATIONS) for candidate in candidates]
    return max(trials, key=lambda trial: trial.history[-1]).model.fit(x, max_iter=max_iter, tol=tol)


def _estimate_offset(
    model: FactorialHMM, batch: Batch, noise: Floats, rng: np.random.Generator
) -> Floats:
    """Return the constant level by which the signal exceeds the model, which no jump shows."""
    field = MeanField(model, batch)
    field.smoothed = guess_states(field.signal, model.emissions)
    n_uncertain = np.sum([posterior.max(axis=1) < 1 for posterior in field.smoothed], axis=0)
    is_sure = field.is_observed & (n_uncertain <= np.quantile(n_uncertain[field.is_observed], 0.2))
    return find_mode(field.residuals()[is_sure] / noise, rng) * noise


def _run_briefly(model: FactorialHMM, x: Any) -> MeanField[FactorialHMM]:
    field = MeanField.from_best_start(model, x)
    field.run(_SHORT_RUN, TOL, learning=True)
    return field
