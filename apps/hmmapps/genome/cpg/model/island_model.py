"""The island model: an HMM that steps from CpG to CpG, and the repeats that it knows."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.cpg.model.repeats import Repeats
from hmmapps.genome.cpg.model.steps import (
    BREAK,
    N_SYMBOLS,
    cpg_places,
    split_at_breaks,
    step_symbols,
)
from hmmapps.genome.cpg.model.track import Track, changes
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, runs
from hmmcore import HMM, Categorical

# Without "rich", the mildly CpG-rich DNA round genes passes for island.
STATES = ("island", "rich", "plain", "repeat")
ISLAND = 0
LEAST_POSTERIOR = 0.6  # chosen by cross-validation

# The usual definition of an island (Gardiner-Garden and Frommer 1987).
LEAST_GC_SHARE = 0.5
LEAST_OBSERVED_TO_EXPECTED = 0.6


class IslandModel(NamedTuple):
    """A model of CpG islands and the DNA between them."""

    hmm: HMM
    repeats: Repeats

    def decode(self, batch: Batch) -> tuple[Intervals, Track]:
        """The stretches that are likely islands, each from a CpG to a CpG, and the posterior."""
        places, size = cpg_places(batch), len(batch.letters)
        if len(places) < 2:
            return np.empty((0, 2), np.int64), Track(np.array([0, size]), np.zeros(1, np.uint8))
        symbols = step_symbols(batch, places, self.repeats)
        posterior = self.hmm.smooth(split_at_breaks(symbols), states=[ISLAND])
        posterior[symbols == BREAK] = 0
        stretches = places[runs(posterior > LEAST_POSTERIOR)] + np.array([0, len("CG")])
        # A step runs between the middles of its CpGs, which is the same on both strands.
        steps, percents = changes(posterior)
        edges = np.r_[0, places[steps] + 1, places[-1] + 1, size]
        return stretches, Track(edges, np.pad(percents, 1))

    def accepts(self, gc_share: float, observed_to_expected: float) -> bool:
        return gc_share >= LEAST_GC_SHARE and observed_to_expected > LEAST_OBSERVED_TO_EXPECTED

    def packed(self) -> dict[str, Any]:
        return {"hmm": self.hmm, "repeats": self.repeats.words}

    @classmethod
    def unpacked(cls, content: dict[str, Any]) -> Self:
        hmm = checked(content["hmm"], STATES, N_SYMBOLS)
        if not (hmm.emissions.probabilities > 0).all():
            raise ValueError("each state must be able to emit each symbol")
        return cls(hmm, Repeats(content["repeats"]))


def reversible_hmm(flows: NDArray[np.float64], emissions: NDArray[np.float64]) -> HMM:
    """`flows[i, j]` is how often state `i` is followed by `j`.

    Averaging the two directions makes the chain reversible, so that the reverse complement of a
    sequence gets the mirrored islands.
    """
    both_ways = flows + flows.T
    shares = both_ways.sum(axis=1)
    family = Categorical(emissions, unseen="missing")
    return HMM(shares / shares.sum(), both_ways / shares[:, None], family, states=STATES)


def checked(hmm: object, states: tuple[str, ...], n_symbols: int) -> HMM:
    """The HMM of a file, or ValueError if it has other states or symbols."""
    if not isinstance(hmm, HMM) or tuple(hmm.states or ()) != states:
        raise ValueError(f"it holds no HMM with the states {', '.join(states)}")
    if not isinstance(hmm.emissions, Categorical) or hmm.emissions.n_symbols != n_symbols:
        raise ValueError(f"its states must emit {n_symbols} symbols")
    family = Categorical(hmm.emissions.probabilities, unseen="missing")
    return HMM(hmm.start, hmm.transitions, family, states=states)
