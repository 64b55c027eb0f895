"""The textbook 8-state HMM of Durbin, Eddy, Krogh and Mitchison (1998), chapter 3.

Each base has one state inside islands (+) and one outside (-), and a state emits only its own base.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.cpg.data.track import PosteriorTrack, run_length_encode
from hmmapps.genome.cpg.model.steps.observations import find_n_runs
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, find_runs, merge_intervals, split_at
from hmmcore import HMM, Categorical, Sequences

STATES = ("A+", "C+", "G+", "T+", "A-", "C-", "G-", "T-")
# The book's transition probabilities among A, C, G and T, inside and outside islands.
PLUS = [
    [0.180, 0.274, 0.426, 0.120],
    [0.171, 0.368, 0.274, 0.188],
    [0.161, 0.339, 0.375, 0.125],
    [0.079, 0.355, 0.384, 0.182],
]
MINUS = [
    [0.300, 0.205, 0.285, 0.210],
    [0.322, 0.298, 0.078, 0.302],
    [0.248, 0.246, 0.298, 0.208],
    [0.177, 0.239, 0.292, 0.292],
]
# The book has no transitions between + and -. They follow from these mean lengths in human DNA.
ISLAND_LENGTH = 1_000
BACKGROUND_LENGTH = 100_000

# The posterior takes 8 bytes a base, so it is computed one window at a time. The margin on each
# side is far longer than the distance over which a base affects the posterior.
WINDOW = 2**21
MARGIN = 2**15

UNKNOWN = 255  # an ambiguous base, treated as a missing value
BASE_CODES = np.array(["ACGT".find(chr(letter)) for letter in range(256)]).astype(np.uint8)


class TextbookModel(NamedTuple):
    """The 8-state baseline model.

    Attributes:
        hmm: An HMM with the states `STATES`, which emits the four bases.
    """

    hmm: HMM

    def decode(self, batch: Batch) -> tuple[Intervals, PosteriorTrack]:
        """Return the runs of + states on the Viterbi path, and the posterior."""
        size, gaps = len(batch.letters), find_n_runs(batch)
        cuts = np.union1d(batch.bounds, gaps)
        found, edges, values = [merge_intervals([])], [], [np.empty(0, np.uint8)]
        for start in range(0, size, WINDOW):
            left, right = max(start - MARGIN, 0), min(start + WINDOW + MARGIN, size)
            lengths = np.diff(np.unique(cuts.clip(left, right)))
            bases = Sequences(BASE_CODES[batch.ascii[left:right]], lengths)
            inside = self.hmm.viterbi(bases).states < len(PLUS)
            posterior = self.hmm.smooth(bases, states=range(len(PLUS)))
            for first, last in merge_intervals(gaps.clip(left, right)) - left:
                inside[first:last] = posterior[first:last] = 0
            core = slice(start - left, start - left + WINDOW)
            found.append(find_runs(inside[core]) + start)
            steps, percents = run_length_encode(posterior[core])
            edges.append(steps + start)
            values.append(percents)
        candidates = split_at(merge_intervals(np.concatenate(found)), batch.bounds)
        return candidates, PosteriorTrack(np.concatenate([*edges, [size]]), np.concatenate(values))

    def misreads(self, batch: Batch) -> bool:
        """Whether it would misread undepleted DNA: its own background has under half the CpGs."""
        g_after = self.hmm.transitions[len(PLUS) :, STATES.index("G-")]
        return bool(2 * g_after["ACGT".index("C")] < g_after.mean())

    def accepts(self, gc_content: float, observed_to_expected: float) -> bool:
        """Accept every candidate: the textbook has no filter on composition."""
        return True


def make_published_model() -> TextbookModel:
    """Build the model from the book's transition probabilities."""
    plus, minus = np.array(PLUS), np.array(MINUS)
    leave, enter = 1 / ISLAND_LENGTH, 1 / BACKGROUND_LENGTH
    rows = [[(1 - leave) * plus, leave * minus], [enter * plus, (1 - enter) * minus]]
    return _make_model(np.repeat([ISLAND_LENGTH, BACKGROUND_LENGTH], len(PLUS)), np.block(rows))


def fit_by_counting(labelled: Iterable[tuple[Batch, Intervals]]) -> TextbookModel:
    """Estimate the transition probabilities from labelled DNA, with a pseudocount of one."""
    n = len(STATES)
    counts = np.ones(n * n)
    for batch, islands in labelled:
        states = BASE_CODES[batch.ascii]
        is_known = states != UNKNOWN
        is_pair = is_known[:-1] & is_known[1:]
        is_pair[batch.bounds[(batch.bounds > 0) & (batch.bounds < len(states))] - 1] = False
        states += len(PLUS)
        for start, end in islands:
            states[start:end] -= len(PLUS)
        np.add.at(counts, (states[:-1] * np.uint8(n) + states[1:])[is_pair], 1.0)
    return _make_model(counts.reshape(n, n).sum(axis=1), counts.reshape(n, n))


def _make_model(start: NDArray[np.float64], weights: NDArray[np.float64]) -> TextbookModel:
    emissions = Categorical(np.tile(np.eye(len(PLUS)), (2, 1)), unseen="missing")
    transitions = weights / weights.sum(axis=1, keepdims=True)
    return TextbookModel(HMM(start / start.sum(), transitions, emissions, states=STATES))
