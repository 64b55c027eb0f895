"""The island model: one island state and several of background, each with its rate of CpGs."""

import numpy as np
from numpy.typing import NDArray

from hmmcore import HMM, Categorical

# With one background state, the mildly CpG-rich DNA round genes and in repeats passes for island.
STATES = ("island", "rich", "plain", "poor")
ISLAND = 0


def island_model(flows: NDArray[np.float64], cpg_rates: NDArray[np.float64]) -> HMM:
    """`flows[i, j]` is how often state `i` is followed by `j`.

    Averaging the two directions makes the chain reversible, so that the reverse complement of a
    sequence gets the mirrored islands.
    """
    both_ways = flows + flows.T
    shares = both_ways.sum(axis=1)
    emissions = Categorical(np.column_stack([1 - cpg_rates, cpg_rates]), unseen="missing")
    return HMM(shares / shares.sum(), both_ways / shares[:, None], emissions, states=STATES)


def first_guess() -> HMM:
    """Round figures for a mammal, from which training starts."""
    bases_a_million = [10_000, 100_000, 300_000, 590_000]
    switches_a_million = [[0, 10, 1, 1], [10, 0, 100, 10], [1, 100, 0, 100], [1, 10, 100, 0]]
    flows = np.diag(bases_a_million) + np.array(switches_a_million, dtype=np.float64)
    return island_model(flows, np.array([0.09, 0.04, 0.012, 0.006]))


def emission_table(model: HMM) -> NDArray[np.float64]:
    if not isinstance(model.emissions, Categorical):
        raise ValueError("its emissions are not categorical")
    return model.emissions.probabilities


def checked(model: object) -> HMM:
    """The model of a file, or ValueError if it is not an island model."""
    if not isinstance(model, HMM) or tuple(model.states or ()) != STATES:
        raise ValueError(f"it holds no HMM with the states {', '.join(STATES)}")
    table = emission_table(model)
    if table.shape[1] != 2 or not (table > 0).all():
        raise ValueError("each state must emit two symbols, CpG and other")
    return HMM(model.start, model.transitions, Categorical(table, unseen="missing"), states=STATES)
