"""Weights are quantised to one byte, which keeps models small and in the CPU's cache."""

import numpy as np

from hmmcore.arrays import Array

WEIGHT_UNIT = 1 / 24


def quantise(weights: Array, unit: float = WEIGHT_UNIT) -> Array:
    """Return the weights as int8 multiples of `unit`."""
    units = weights * np.float32(1 / unit)
    return np.asarray(np.rint(units, out=units).clip(-127, 127, out=units), np.int8)
