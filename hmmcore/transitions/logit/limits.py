"""The limits on intercepts, which are kept as probabilities or rates and so must fit in a float.

With gentle slopes, an intercept on its limit stands for an event that never happens, and clipping
it changes nothing. With steep ones, clipping it would spoil the fit, so the step ends at the limit.

Coefficients are (rows, 1 + n_inputs), with the intercepts first. `inputs` is (any, n_inputs),
measured from the origin.
"""

import numpy as np

from hmmcore.arrays import Bools, Floats

Limits = tuple[float, float]

LOG_ODDS: Limits = (-600.0, 600.0)

_STEEP = 100.0  # Far inside every limit, so gentler slopes bring no event back from one.
_SURE = 10.0  # Log odds that separation passes before the gains of EM end.


def subtract_pairs(coefficients: Floats) -> Floats:
    """Return the coefficients of the log odds of each outcome against each."""
    return (coefficients[:, None] - coefficients).reshape(-1, coefficients.shape[1])


def to_probabilities(intercepts: Floats) -> Floats:
    """Return the distribution with these log odds, clipped to their limits."""
    odds = np.exp((intercepts - intercepts.max()).clip(*LOG_ODDS))
    return np.asarray(odds / odds.sum())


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


def sharpen(coefficients: Floats, inputs: Floats) -> Floats | None:
    """Double the log odds, as far as the limits allow, if some run from sure to sure against."""
    pairs = subtract_pairs(coefficients)
    ranges = (own[0] + inputs @ own[1:] for own in pairs[pairs[:, 0] >= 0])
    if not any(logits.min() < -_SURE and logits.max() > _SURE for logits in ranges):
        return None
    factor = LOG_ODDS[1] / max(pairs[:, 0].max(), LOG_ODDS[1] / 2)
    return np.asarray(coefficients[0] + factor * (coefficients - coefficients[0]))


def _is_steep(coefficients: Floats, inputs: Floats) -> Bools:
    return np.asarray(np.abs(coefficients[:, 1:]) @ np.abs(inputs).max(axis=0) > _STEEP)
