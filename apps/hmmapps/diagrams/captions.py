"""States and probabilities as they are written in a diagram."""

import math

from hmmapps.console.user_text import clipped
from hmmcore import HMM


def state_names(model: HMM) -> list[str]:
    return [clipped(state) for state in model.states or range(model.n_states)]


def chance(probability: float) -> str:
    """Two digits of its distance from 0 or 1, so that a long stay does not read as certain."""
    if not 0.99 < probability < 1 - 1e-9:
        return f"{probability:.2g}"
    return f"{probability:.{1 - math.floor(math.log10(1 - probability))}f}".rstrip("0")
