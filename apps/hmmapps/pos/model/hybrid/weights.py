"""Learnt weights are kept in one byte each, which keeps models small and tagging in cache."""

import numpy as np

from hmmapps.pos.model.hybrid.kernels.hashing import Array

WEIGHT_UNIT = 1 / 24


def rounded(weights: Array) -> Array:
    """In `WEIGHT_UNIT`s."""
    units = weights * np.float32(1 / WEIGHT_UNIT)
    return np.asarray(np.rint(units, out=units).clip(-127, 127, out=units), np.int8)
