"""Formats state names and probabilities for a diagram."""

import math

from hmmapps.console.user_text import shorten
from hmmcore import HMM


def format_state_names(model: HMM) -> list[str]:
    return [shorten(state) for state in model.states or range(model.n_states)]


def format_probability(probability: float) -> str:
    """Keep two digits of the distance from 0 or 1, so that 0.9995 does not read as 1."""
    if not 0.99 < probability < 1 - 1e-9:
        return f"{probability:.2g}"
    return f"{probability:.{1 - math.floor(math.log10(1 - probability))}f}".rstrip("0")
