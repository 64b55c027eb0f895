"""From words' views to a scored lattice."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hmmapps.pos.model.hybrid.kernels import scoring
from hmmapps.pos.model.hybrid.kernels.hashing import Array
from hmmapps.pos.model.hybrid.kernels.tokens import Text, Views, lay_out
from hmmapps.pos.model.hybrid.room import Room
from hmmapps.pos.model.scorer import Ints
from hmmcore import Lattice, SecondOrder

NO_TAGS = np.zeros(0, np.int64)


def lead_ins(tags: Ints, lengths: Ints, lead_in: Ints) -> Ints:
    """For each free word before a given tag that needs one (I-X), the tag that opens it (B-X)."""
    following = np.append(tags[1:], -1)
    following[np.cumsum(lengths[lengths > 0]) - 1] = -1
    return np.where((tags < 0) & (following >= 0), lead_in[following], -1)


@dataclass(frozen=True)
class Context:
    """Everything that scores a candidate by its surroundings."""

    chain: SecondOrder
    of_spans: bool
    weights: Array
    """Hashed; a weight is in the first column."""
    unit: float
    trust: Array
    """For a word's counts and guess, by its frequency; a weight is first on the last axis."""

    @cached_property
    def model(self) -> scoring.Model:
        return self.chain.n_labels, self.of_spans, self.weights, self.unit, self.trust

    def lattice(self, text: Text, known: Views, new: Views, room: Room) -> Lattice:
        """The tokens stay laid out in the `room`."""
        (lengths, numbers, _, _), (n, n_pairs) = text, lay_out(text, known, new, room.tokens)
        scores, pair_scores = np.zeros(n), np.zeros(n_pairs)
        scoring.score(lengths, room.tokens, self.model, scores, pair_scores)
        counts, labels = room.counts[: len(numbers)], room.labels[:n].copy()
        return Lattice(self.chain, lengths, counts, labels, scores, pair_scores, check=False)
