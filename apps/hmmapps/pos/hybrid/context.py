"""From words' views to a scored lattice."""

from dataclasses import dataclass

import numpy as np

from hmmapps.pos.hybrid.kernels import context
from hmmapps.pos.hybrid.kernels.context import Tokens, Views
from hmmapps.pos.hybrid.kernels.guessing import MOST_CANDIDATES
from hmmapps.pos.hybrid.kernels.hashing import Array
from hmmapps.pos.hybrid.kernels.spelling import N_TRAITS
from hmmapps.pos.scorer import Ints
from hmmcore import Lattice, SecondOrder

_NONE = np.zeros(0, np.int64)


def tokens_of(
    numbers: Ints,
    lengths: Ints,
    known: Views,
    new: Views,
    pinned: Ints = _NONE,
    extra: Ints = _NONE,
) -> Tokens:
    """Token `t` is `known[numbers[t]]` or, if that is negative, `new[~numbers[t]]`."""
    room = len(numbers) * (MOST_CANDIDATES + 1)
    traits, counts = np.empty((len(numbers), N_TRAITS), np.uint32), np.empty(len(numbers), np.int64)
    labels, evidence = np.empty(room, np.int32), np.empty((room, 3), np.uint8)
    used = context.lay_out(
        numbers, known, new, pinned, extra, (lengths, traits, counts, labels, evidence)
    )
    return lengths, traits, counts, labels[:used], evidence[:used]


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

    def lattice(self, tokens: Tokens) -> Lattice:
        lengths, _, counts, labels, _ = tokens
        scores = np.zeros(len(labels))
        pairs = np.zeros(int(counts[1:] @ counts[:-1] + counts[:1].sum()))
        given = (self.chain.n_labels, self.weights, self.unit, self.trust)
        used = context.score(tokens, *given, scores, pairs)
        return Lattice(self.chain, lengths, counts, labels, scores, pairs[:used])
