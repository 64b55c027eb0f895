"""The origin: the values of the covariates at which a regression's intercepts hold."""

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats
from hmmcore.errors import InputError
from hmmcore.validation import check_entries, check_finite_array

Origin = tuple[float, ...]
"""Not an array, which would count as a learnt parameter."""

_MAX_ORIGIN = 1e100


def check_origin(name: str, origin: ArrayLike, n_inputs: int) -> Origin:
    """Return a value for each covariate, given those or one for all."""
    values = check_finite_array(name, origin, (0, 1))
    if values.shape not in ((), (n_inputs,)):
        raise InputError(f"{name} has {len(values)} values, but the slopes take {n_inputs} inputs")
    check_entries(name, values, np.abs(values) <= _MAX_ORIGIN, f"at most {_MAX_ORIGIN}")
    return tuple(np.full(n_inputs, values).tolist())


def shift_intercepts(coefficients: Floats, shift: ArrayLike) -> Floats:
    """Restate `coefficients` (..., 1 + n_inputs) for an origin that lies `shift` further on."""
    shifted = coefficients.copy()
    shifted[..., 0] += coefficients[..., 1:] @ np.asarray(shift)
    return shifted
