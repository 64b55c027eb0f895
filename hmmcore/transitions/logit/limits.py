"""The limits on intercepts, which are kept as probabilities or rates and so must fit in a float.

An intercept is the value at covariates of zero, which may be far from the data. With gentle slopes,
one on its limit stands for an event that never happens, and clipping it changes nothing. With steep
ones, clipping it would spoil the fit, so the whole step ends at the limit.

Coefficients are (rows, 1 + n_inputs), with the intercepts first. `inputs` is (any, n_inputs).
"""

import numpy as np

from hmmcore.arrays import Bools, Floats

Limits = tuple[float, float]

LOG_ODDS: Limits = (-600.0, 600.0)

_STEEP = 100.0  # Far inside every limit, so gentler slopes bring no event back from one.


def subtract_pairs(coefficients: Floats) -> Floats:
    """Return the coefficients of the log odds of each outcome against each."""
    return (coefficients[:, None] - coefficients).reshape(-1, coefficients.shape[1])


def limit_step(coefficients: Floats, step: Floats, inputs: Floats, limits: Limits) -> float:
    """Return the largest fraction of `step` that takes no steep row's intercept past a limit."""
    moved = coefficients + step
    excess = moved[:, 0] - moved[:, 0].clip(*limits)
    crosses = (excess * step[:, 0] > 0) & _is_steep(moved, inputs)
    return max(1 - float((excess[crosses] / step[crosses, 0]).max(initial=0)), 0.0)


def is_at_limit(coefficients: Floats, inputs: Floats, limits: Limits) -> bool:
    """Whether `limit_step` holds these coefficients back."""
    is_near = (coefficients[:, 0] < limits[0] + 1) | (coefficients[:, 0] > limits[1] - 1)
    return bool(is_near.any() and _is_steep(coefficients[is_near], inputs).any())


def _is_steep(coefficients: Floats, inputs: Floats) -> Bools:
    return np.asarray(np.abs(coefficients[:, 1:]) @ np.abs(inputs).max(axis=0) > _STEEP)
