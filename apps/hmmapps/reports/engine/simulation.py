"""What the simulations share."""

import numpy as np
from numpy.typing import NDArray

from hmmcore import HMM, Emissions

Floats = NDArray[np.float64]


def sticky(emissions: Emissions, stay: float) -> HMM:
    """A chain that leaves a state for any other alike."""
    n = emissions.n_states
    moves = np.where(np.eye(n, dtype=bool), stay, (1 - stay) / (n - 1))
    return HMM(np.full(n, 1 / n), moves, emissions)
