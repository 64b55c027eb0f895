"""The CRF that gives tagged words their morphological features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hmmapps.pos.model.morphology.kernels import scoring
from hmmapps.pos.model.morphology.kernels.proposals import MAX_PROPOSED
from hmmapps.pos.model.morphology.kernels.scoring import MAX_CANDIDATES, N_LEXICAL, Steps
from hmmapps.pos.model.morphology.kernels.templates import N_KEYS, Text
from hmmapps.pos.model.morphology.lexicon import Lexicon, spell
from hmmcore import Lattice, SecondOrder
from hmmcore.arrays import Array, Ints

# A label is only a candidate's rank, since a table over thousands of analyses would not fit.
_NO_CHAIN = SecondOrder(np.zeros((MAX_CANDIDATES + 1,) * 2, int), np.zeros((1, MAX_CANDIDATES + 1)))


class Trellis(NamedTuple):
    """A lattice, with each sentence's number of steps and what the steps stand for."""

    lattice: Lattice
    n_steps: Ints
    steps: Steps


@dataclass(frozen=True)
class MorphologyModel:
    """Chooses among the bundles that the training set has with each word's tag.

    Attributes:
        lexicon: Where the candidates come from.
        weights: (2**k,) the hashed features' weights, as bytes of `WEIGHT_UNIT`.
    """

    lexicon: Lexicon
    weights: Array

    def predict(self, words: list[str], tags: Array, lengths: Ints) -> list[str | None]:
        """Return the features of concatenated sentences, given the number of each token's tag."""
        n = len(words)
        if not n == len(tags) == lengths.sum() or tags.max(initial=0) >= len(self.lexicon.roles):
            raise ValueError("the words, their tags and the sentences' lengths do not match")
        text = (spell(words), np.arange(n), tags.astype(np.int64), np.full(n, -1))
        lattice, _, steps = build_trellis(self.lexicon, self.weights.reshape(-1, 1), lengths, text)
        tokens, _, _, analyses, _, _ = steps
        ranks, chosen = lattice.viterbi().states, np.full(n, -1)
        chosen[tokens[: len(ranks)]] = analyses[lattice.offsets[:-1] + ranks]
        features: list[str | None] = self._names.take(chosen).tolist()
        return features

    @cached_property
    def _names(self) -> Array:
        return np.array([bundle or None for bundle in (*self.lexicon.bundles, "")], object)

    def pack(self) -> dict[str, Any]:
        return {"lexicon": self.lexicon.pack(), "weights": self.weights}

    @classmethod
    def unpack(cls, content: dict[str, Any], n_tags: int) -> "MorphologyModel":
        weights = content["weights"]
        if weights.dtype != np.int8 or weights.ndim != 1 or weights.size.bit_count() != 1:
            raise ValueError("its morphological weights are damaged")
        return cls(Lexicon.unpack(content["lexicon"], n_tags), np.array(weights))


def build_trellis(lexicon: Lexicon, weights: Array, lengths: Ints, text: Text) -> Trellis:
    """Score the candidate analyses of a batch of sentences."""
    inventory, n, n_analyses = lexicon.inventory, len(text[1]), len(lexicon.tags)
    proposals = (np.empty(MAX_PROPOSED, np.int64), np.zeros(n_analyses), np.empty(n_analyses, int))
    scratch = (
        np.empty(MAX_PROPOSED),
        np.empty((MAX_PROPOSED, N_LEXICAL), np.uint32),
        np.empty(lexicon.n_values + 1),
        np.full(lexicon.n_values + 1, -1),
    )
    steps = (
        np.empty(n, np.int64),
        np.empty(n, np.int64),
        np.empty((n, N_KEYS + 2), np.int32),
        np.empty(n * MAX_CANDIDATES, np.int32),
        np.empty(n * MAX_CANDIDATES),
        np.empty((n * MAX_CANDIDATES, N_LEXICAL), np.uint32),
    )
    n_steps = np.empty(len(lengths), np.int64)
    scoring.score_candidates(
        lengths, text, lexicon.counts, inventory, weights, proposals, scratch, steps, n_steps
    )
    _, counts, _, _, scores, _ = steps
    counts = counts[: n_steps.sum()]
    ranks = (np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)).astype(np.int32)
    lattice = Lattice(_NO_CHAIN, n_steps, counts, ranks, scores[: len(ranks)], check=False)
    lattice.pair_scores = np.zeros(lattice.pair_offsets[-1])
    scoring.score_pairs(n_steps, text, inventory, weights, steps, lattice.pair_scores)
    return Trellis(lattice, n_steps, steps)
