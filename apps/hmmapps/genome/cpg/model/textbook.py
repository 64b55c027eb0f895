"""The baseline: the 8-state model of Durbin, Eddy, Krogh and Mitchison (1998), chapter 3.

Each base has a state inside islands (+) and one outside (-). Islands are read off the best path.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.cpg.model.island_model import checked
from hmmapps.genome.cpg.model.steps import n_runs
from hmmapps.genome.cpg.model.track import Track, changes
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, merged, runs, split_at
from hmmcore import HMM, Categorical, Sequences

STATES = ("A+", "C+", "G+", "T+", "A-", "C-", "G-", "T-")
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
# The tables have no switches. These are round figures for human DNA.
ISLAND_LENGTH = 1_000
BACKGROUND_LENGTH = 100_000

# The posterior takes 8 bytes a base, so it is found a window at a time. The margin read on each
# side is much further than any evidence reaches.
WINDOW = 2**21
MARGIN = 2**15

UNKNOWN = 255  # the engine takes it as missing
BASE_CODES = np.array(["ACGT".find(chr(letter)) for letter in range(256)]).astype(np.uint8)


class TextbookModel(NamedTuple):
    hmm: HMM

    def decode(self, batch: Batch) -> tuple[Intervals, Track]:
        size, gaps = len(batch.letters), n_runs(batch)
        cuts = np.union1d(batch.bounds, gaps)
        found, edges, values = [merged([])], [], [np.empty(0, np.uint8)]
        for start in range(0, size, WINDOW):
            left, right = max(start - MARGIN, 0), min(start + WINDOW + MARGIN, size)
            lengths = np.diff(np.unique(cuts.clip(left, right)))
            bases = Sequences(BASE_CODES[batch.ascii[left:right]], lengths)
            inside = self.hmm.viterbi(bases).states < len(PLUS)
            posterior = self.hmm.smooth(bases, states=range(len(PLUS)))
            for first, last in merged(gaps.clip(left, right)) - left:
                inside[first:last] = posterior[first:last] = 0
            own = slice(start - left, start - left + WINDOW)
            found.append(runs(inside[own]) + start)
            steps, percents = changes(posterior[own])
            edges.append(steps + start)
            values.append(percents)
        stretches = split_at(merged(np.concatenate(found)), batch.bounds)
        return stretches, Track(np.concatenate([*edges, [size]]), np.concatenate(values))

    def accepts(self, gc_share: float, observed_to_expected: float) -> bool:
        return True

    def packed(self) -> dict[str, Any]:
        return {"textbook": self.hmm}

    @classmethod
    def unpacked(cls, content: dict[str, Any]) -> Self:
        return cls(checked(content["textbook"], STATES, len("ACGT")))


def published() -> TextbookModel:
    plus, minus = np.array(PLUS), np.array(MINUS)
    leave, enter = 1 / ISLAND_LENGTH, 1 / BACKGROUND_LENGTH
    rows = [[(1 - leave) * plus, leave * minus], [enter * plus, (1 - enter) * minus]]
    return _model(np.repeat([ISLAND_LENGTH, BACKGROUND_LENGTH], len(PLUS)), np.block(rows))


def counted(labelled: Iterable[tuple[Batch, Intervals]]) -> TextbookModel:
    """Transitions in proportion to their counts, plus one."""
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
    return _model(counts.reshape(n, n).sum(axis=1), counts.reshape(n, n))


def _model(shares: NDArray[np.float64], weights: NDArray[np.float64]) -> TextbookModel:
    emissions = Categorical(np.tile(np.eye(len(PLUS)), (2, 1)), unseen="missing")
    transitions = weights / weights.sum(axis=1, keepdims=True)
    return TextbookModel(HMM(shares / shares.sum(), transitions, emissions, states=STATES))
