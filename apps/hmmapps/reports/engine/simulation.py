"""What the simulations share."""

import numpy as np

from hmmcore import HMM, Emissions


def make_sticky_hmm(emissions: Emissions, self_transition: float) -> HMM:
    """Make an HMM with this self-transition probability, and all other transitions equal."""
    n = emissions.n_states
    matrix = np.where(np.eye(n, dtype=bool), self_transition, (1 - self_transition) / (n - 1))
    return HMM(np.full(n, 1 / n), matrix, emissions)
