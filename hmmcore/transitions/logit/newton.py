"""The M-step of one distribution whose log odds are linear in the covariates: a Newton step.

Its coefficients are (outcomes, 1 + n_inputs), with the intercepts first.
"""

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.transitions.logit.limits import LOG_ODDS, limit_step, subtract_pairs, to_probabilities

MAX_SLOPE = 1e100
LARGEST_CHANGE = 1.5
"""The most that a step changes any log odds. Up to 1.79, it cannot lower the likelihood."""


def clip_outliers(inputs: Floats) -> Floats:
    """Clip far outliers, which keep Newton steps so short that EM seems to have converged."""
    low, high = np.quantile(inputs, [0.01, 0.99], axis=0, method="nearest")
    slack = np.where(high > low, 10 * (high - low), np.inf)
    return np.asarray(inputs.clip(low - slack, high + slack))


def compute_derivatives(counts: Floats, inputs: Floats, probabilities: Floats) -> Floats:
    """Return the gradient and the negative Hessian of the expected log-likelihood.

    Args:
        counts: (outcomes, steps).
        inputs: (n_inputs, steps).
        probabilities: (outcomes, steps), under the present coefficients.

    Returns:
        For each coefficient, the gradient and then the second derivatives with all coefficients:
        (outcomes, 1 + n_inputs, 1 + outcomes * (1 + n_inputs)).
    """
    terms, visits = np.vstack([np.ones(inputs.shape[1]), inputs]), counts.sum(axis=0)
    gradient = (counts - visits * probabilities) @ terms.T
    spread, outcomes = probabilities[:, None] * terms, np.arange(len(counts))
    flat = spread.reshape(gradient.size, len(visits))
    hessian = -((flat * visits) @ flat.T).reshape(gradient.shape * 2)
    hessian[outcomes, :, outcomes] += (spread * visits) @ terms.T
    return np.dstack([gradient, hessian.reshape(*gradient.shape, -1)])


def drop_gradient(derivatives: Floats) -> Floats:
    """Keep the Hessian alone, once a Newton step has used up the gradient."""
    return np.concatenate([0 * derivatives[..., :1], derivatives[..., 1:]], axis=-1)


def make_units(input_range: Floats) -> Floats:
    """Return the matrix that converts coefficients from units in which inputs run from -1 to 1."""
    middle, half = input_range.mean(axis=0), np.ptp(input_range, axis=0) / 2
    units = np.diag(np.append(1.0, 1 / np.where(half > 0, half, np.inf)))
    units[0, 1:] = -middle * units.diagonal()[1:]
    return units


def solve_step(derivatives: Floats, units: Floats) -> Floats:
    """Return the full Newton step (outcomes, 1 + n_inputs), in the `units` of `make_units`."""
    scaling = np.kron(np.eye(len(derivatives)), units)
    system = scaling.T @ derivatives.reshape(len(scaling), -1)[:, : 1 + len(scaling)]
    step = np.linalg.lstsq(system[:, 1:] @ scaling, system[:, 0], rcond=1e-12)[0]
    return np.asarray(step).reshape(-1, len(units))


def take_step(
    coefficients: Floats, derivatives: Floats, input_range: Floats
) -> tuple[Floats, Floats]:
    """Take a step that cannot lower the likelihood, and that keeps the first outcome's slopes.

    Returns:
        The probabilities (outcomes,) at the origin, and the slopes.
    """
    units = make_units(input_range)
    step = solve_step(derivatives, units)
    change = np.abs(step[:, None] - step).sum(axis=2).max()
    step = (step - step[0]) @ units.T / max(change / LARGEST_CHANGE, 1.0)
    step *= limit_step(subtract_pairs(coefficients), subtract_pairs(step), input_range, LOG_ODDS)
    moved = coefficients + step
    return to_probabilities(moved[:, 0]), moved[:, 1:]
