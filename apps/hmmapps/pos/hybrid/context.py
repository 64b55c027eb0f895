"""From words' views to a scored lattice."""

from dataclasses import dataclass

import numpy as np

from hmmapps.pos.hybrid.kernels import scoring
from hmmapps.pos.hybrid.kernels.features import N_FEATURES, N_PAIR_FEATURES, list_choices
from hmmapps.pos.hybrid.kernels.guessing import MOST_CANDIDATES
from hmmapps.pos.hybrid.kernels.hashing import Array
from hmmapps.pos.hybrid.kernels.spelling import N_TRAITS
from hmmapps.pos.hybrid.kernels.tokens import Views, lay_out
from hmmapps.pos.hybrid.lexicon import Guesser
from hmmapps.pos.scorer import Ints
from hmmcore import Lattice, SecondOrder

_NONE = np.zeros(0, np.int64)


class Sentences:
    """Sentences with their candidates and features, ready to be scored."""

    def __init__(
        self,
        numbers: Ints,
        lengths: Ints,
        known: Views,
        new: Views,
        guesser: Guesser,
        pinned: Ints = _NONE,
        extra: Ints = _NONE,
    ) -> None:
        """Token `t` is `known[numbers[t]]` or, if that is negative, `new[~numbers[t]]`."""
        n, room = len(numbers), len(numbers) * (MOST_CANDIDATES + 1)
        self.lengths, self.counts = lengths, np.empty(n, np.int64)
        labels, evidence = np.empty(room, np.int32), np.empty((room, 3), np.uint8)
        tokens = (lengths, np.empty((n, N_TRAITS), np.uint32), self.counts, labels, evidence)
        used = lay_out(numbers, known, new, pinned, extra, tokens)
        self.labels, self.evidence = labels[:used], evidence[:used]

        most_pairs = int(self.counts @ self.counts)
        singles = (np.empty((n, N_FEATURES), np.uint32), np.empty((used, 3), np.uint32))
        pairs = (np.empty((n, N_PAIR_FEATURES), np.uint32), np.empty((most_pairs, 3), np.uint32))
        rows, listed, pair_rows, pairs_listed, self.n_pairs = list_choices(
            tokens, guesser.n_tags, guesser.of_spans, singles, pairs
        )
        self.singles = (singles[0][:rows], singles[1][:listed])
        self.pairs = (pairs[0][:pair_rows], pairs[1][:pairs_listed])


def lead_ins(tags: Ints, lengths: Ints, lead_in: Ints) -> Ints:
    """For each free word before a given tag that needs one (I-X), the tag that opens it (B-X)."""
    following = np.append(tags[1:], -1)
    following[np.cumsum(lengths[lengths > 0]) - 1] = -1
    return np.where((tags < 0) & (following >= 0), lead_in[following], -1)


@dataclass(frozen=True)
class Context:
    """Everything that scores a candidate by its surroundings."""

    chain: SecondOrder
    weights: Array
    """Hashed; a weight is in the first column."""
    unit: float
    trust: Array
    """For a word's counts and guess, by its frequency; a weight is first on the last axis."""

    def lattice(self, text: Sentences) -> Lattice:
        scores = (np.zeros(len(text.labels)), np.zeros(text.n_pairs))
        scoring.score(
            text.singles, text.pairs, text.evidence, self.weights, self.unit, self.trust, *scores
        )
        return Lattice(self.chain, text.lengths, text.counts, text.labels, *scores)
