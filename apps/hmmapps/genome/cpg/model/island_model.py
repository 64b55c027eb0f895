"""The default model: a 4-state HMM with one step per pair of neighbouring CpGs.

`steps/observations.py` defines what a step emits. The 8-state HMM over bases is in `textbook.py`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.cpg.data.definition import MIN_GC_CONTENT, MIN_OBSERVED_TO_EXPECTED
from hmmapps.genome.cpg.data.track import PosteriorTrack, run_length_encode
from hmmapps.genome.cpg.model.steps.extents import find_dense_segments
from hmmapps.genome.cpg.model.steps.observations import (
    BREAK,
    LEAST_DISTANCES,
    drop_masked_cpgs,
    encode_steps,
    find_breaks,
    find_cpgs,
    split_at_breaks,
)
from hmmapps.genome.cpg.model.steps.repeats import RepeatKmers
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, count_overlaps, find_runs
from hmmcore import HMM, Categorical

# Without the "rich" state, the mildly CpG-rich DNA around genes would be called island.
STATES = ("island", "rich", "plain", "repeat")
ISLAND, PLAIN = STATES.index("island"), STATES.index("plain")
MIN_POSTERIOR = 0.6  # chosen by cross-validation


class Scan(NamedTuple):
    """What the HMM makes of a batch.

    Attributes:
        cores: The runs of steps whose posterior is above `MIN_POSTERIOR`.
        track: The posterior of each base.
        unique_cpgs: The positions of the CpGs that show no sign of a repeat.
        breaks: The positions that no island may cross.
    """

    cores: Intervals
    track: PosteriorTrack
    unique_cpgs: NDArray[np.int64]
    breaks: NDArray[np.int64]

    def find_candidates(self, spacing: int | None) -> Intervals:
        """Return the dense segments that overlap a core or, with no `spacing`, the cores."""
        if spacing is None:
            return self.cores
        segments = find_dense_segments(self.unique_cpgs, self.breaks, spacing)
        return segments[count_overlaps(segments, self.cores) > 0]


class IslandModel(NamedTuple):
    """The default CpG island model.

    Attributes:
        hmm: An HMM with the states `STATES` and categorical emissions.
        repeats: The k-mers by which CpGs in repeats are recognised.
        spacing: The distance between CpGs at which an island ends; see `steps/extents.py`.
            If None, it ends where the posterior falls.
        reads_case: Whether CpGs in lower case are left out, as lying in repeats.
    """

    hmm: HMM
    repeats: RepeatKmers
    spacing: int | None
    reads_case: bool = True

    def decode(self, batch: Batch) -> tuple[Intervals, PosteriorTrack]:
        """Return the candidate islands, each from its first CpG to its last, and the posterior."""
        scan = self.scan(batch)
        return scan.find_candidates(self.spacing), scan.track

    def scan(self, batch: Batch) -> Scan:
        """Run forward-backward over the CpGs."""
        positions, breaks, size = find_cpgs(batch), find_breaks(batch), len(batch.letters)
        if self.reads_case:
            positions = drop_masked_cpgs(batch, positions)
        if len(positions) < 2:
            zeros = PosteriorTrack(np.array([0, size]), np.zeros(1, np.uint8))
            return Scan(np.empty((0, 2), np.int64), zeros, positions, breaks)
        matches = self.repeats.count_matches(batch, positions)
        posterior = self._smooth(encode_steps(positions, matches, breaks), ISLAND)
        cores = positions[find_runs(posterior > MIN_POSTERIOR)] + np.array([0, len("CG")])
        # A step spans the midpoints of its two CpGs, which are the same on both strands.
        steps, percents = run_length_encode(posterior)
        del posterior
        edges = np.r_[0, positions[steps] + 1, positions[-1] + 1, size]
        track = PosteriorTrack(edges, np.pad(percents, 1))
        return Scan(cores, track, positions[matches == 0], breaks)

    def misreads(self, batch: Batch) -> bool:
        """Whether the CpGs are twice as close as it expects, and more are island than plain.

        Neither holds for the DNA that it was trained on, however common CpGs are there.
        """
        positions = find_cpgs(batch)
        if len(positions) < 2:
            return False
        matches = self.repeats.count_matches(batch, positions)
        symbols = encode_steps(positions, matches, find_breaks(batch))
        expected = self.hmm.stationary() @ self.hmm.emissions.probabilities @ LEAST_DISTANCES
        steps = symbols[symbols != BREAK]
        if 2 * LEAST_DISTANCES[steps].sum() >= expected * len(steps):
            return False
        return bool(self._smooth(symbols, ISLAND).sum() > self._smooth(symbols, PLAIN).sum())

    def _smooth(self, symbols: NDArray[np.uint8], state: int) -> NDArray[np.float64]:
        posterior: NDArray[np.float64] = self.hmm.smooth(split_at_breaks(symbols), states=[state])
        posterior[symbols == BREAK] = 0
        return posterior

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
