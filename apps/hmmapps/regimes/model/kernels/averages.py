"""Exponentially weighted means, compiled, since a universe of series needs thousands."""

import math

import numpy as np
from numpy.typing import NDArray

from hmmcore import kernel

Floats = NDArray[np.float64]


def to_decay(half_life: float) -> float:
    return float(0.5 ** (1 / half_life))


def average_past(values: Floats, half_life: float, min_values: int = 1) -> Floats:
    """The weighted mean of the values so far (T,), leaving out NaN; NaN until there are enough."""
    means = np.empty(len(values))
    _average(np.array(values, np.float64), to_decay(half_life), min_values, means)
    return means


@kernel
def _average(values: Floats, decay: float, min_values: int, means: Floats) -> None:
    """means[t] = sum_s decay^(t - s) values[s] / sum_s decay^(t - s), over s <= t not NaN."""
    mean, weight, count = 0.0, 0.0, 0
    for t in range(len(values)):
        weight *= decay
        if not math.isnan(values[t]):
            weight, count = weight + 1, count + 1
            mean += (values[t] - mean) / weight
        means[t] = mean if count >= min_values else math.nan
