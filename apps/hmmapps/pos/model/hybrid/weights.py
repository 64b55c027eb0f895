"""Weights are quantised to one byte, which keeps models small and in the CPU's cache."""

import numpy as np

from hmmapps.pos.model.hybrid.kernels.hashing import Array

WEIGHT_UNIT = 1 / 24


def quantise(weights: Array) -> Array:
    """Return the weights as int8 multiples of `WEIGHT_UNIT`."""
    units = weights * np.float32(1 / WEIGHT_UNIT)
    return np.asarray(np.rint(units, out=units).clip(-127, 127, out=units), np.int8)
