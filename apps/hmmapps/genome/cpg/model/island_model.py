"""The default model: a 4-state HMM with one step per pair of neighbouring CpGs.

`observations.py` defines what a step emits. The 8-state HMM over bases is in `textbook.py`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.cpg.data.track import PosteriorTrack, run_length_encode
from hmmapps.genome.cpg.model.observations import BREAK, encode_steps, find_cpgs, split_at_breaks
from hmmapps.genome.cpg.model.repeats import RepeatKmers
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, find_runs
from hmmcore import HMM, Categorical

# Without the "rich" state, the mildly CpG-rich DNA around genes would be called island.
STATES = ("island", "rich", "plain", "repeat")
ISLAND = 0
MIN_POSTERIOR = 0.6  # chosen by cross-validation

# The usual definition of an island (Gardiner-Garden and Frommer 1987).
MIN_GC_CONTENT = 0.5
MIN_OBSERVED_TO_EXPECTED = 0.6


class IslandModel(NamedTuple):
    """The default CpG island model.

    Attributes:
        hmm: An HMM with the states `STATES` and categorical emissions.
        repeats: The k-mers by which CpGs in repeats are recognised.
    """

    hmm: HMM
    repeats: RepeatKmers

    def decode(self, batch: Batch) -> tuple[Intervals, PosteriorTrack]:
        """Find candidate islands by posterior decoding, and return them with the posterior.

        A candidate is a run of steps above `MIN_POSTERIOR`, from its first CpG to its last.
        """
        positions, size = find_cpgs(batch), len(batch.letters)
        if len(positions) < 2:
            zeros = PosteriorTrack(np.array([0, size]), np.zeros(1, np.uint8))
            return np.empty((0, 2), np.int64), zeros
        symbols = encode_steps(batch, positions, self.repeats)
        posterior = self.hmm.smooth(split_at_breaks(symbols), states=[ISLAND])
        posterior[symbols == BREAK] = 0
        candidates = positions[find_runs(posterior > MIN_POSTERIOR)] + np.array([0, len("CG")])
        # A step spans the midpoints of its two CpGs, which are the same on both strands.
        steps, percents = run_length_encode(posterior)
        edges = np.r_[0, positions[steps] + 1, positions[-1] + 1, size]
        return candidates, PosteriorTrack(edges, np.pad(percents, 1))

    def accepts(self, gc_content: float, observed_to_expected: float) -> bool:
        """Whether a candidate has the composition of an island."""
        return gc_content >= MIN_GC_CONTENT and observed_to_expected > MIN_OBSERVED_TO_EXPECTED


def make_reversible_hmm(joint: NDArray[np.float64], emissions: NDArray[np.float64]) -> HMM:
    """Build a reversible HMM from `joint[i, j]`, the frequency of state `i` followed by `j`.

    Symmetrising the frequencies gives detailed balance, so that the reverse complement of a
    sequence gets the mirrored islands.
    """
    symmetric = joint + joint.T
    marginal = symmetric.sum(axis=1)
    family = Categorical(emissions, unseen="missing")
    return HMM(marginal / marginal.sum(), symmetric / marginal[:, None], family, states=STATES)
