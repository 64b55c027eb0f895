"""Builds the scored lattice from the word types of a batch of sentences."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hmmapps.pos.model.hybrid.buffers import Buffers
from hmmapps.pos.model.hybrid.kernels import scoring
from hmmapps.pos.model.hybrid.kernels.tokens import TokenIds, TypeTable, expand_tokens
from hmmcore import Lattice, SecondOrder
from hmmcore.arrays import Array, Ints

NO_TAGS = np.zeros(0, np.int64)


def find_begin_tags(tags: Ints, lengths: Ints, begin_tags: Ints) -> Ints:
    """Return B-X for each untagged token that precedes a given I-X, and -1 for other tokens."""
    following = np.append(tags[1:], -1)
    following[np.cumsum(lengths[lengths > 0]) - 1] = -1
    return np.where((tags < 0) & (following >= 0), begin_tags[following], -1)


@dataclass(frozen=True)
class ContextModel:
    """The transition scores, and the weights that score candidate tags in their context.

    Attributes:
        chain: The tag trigram scores.
        marks_spans: Whether the tags are IOB2, which selects other feature templates.
        weights: (2**k, 1) hashed feature weights. In training, a second column holds AdaGrad's
            sums of squared gradients.
        unit: The value of one unit of `weights`, which are quantised after training.
        lexical_weights: (N_FREQUENCY_BINS, N_COUNT_BINS + 2, 1) the weights of a candidate's count
            bin and of its two log probabilities, by word frequency. The last axis is as above.
        opens_runs: Whether a capitalised word next to another may have any tag. Any word can be
            part of a name, as `Cook` is of `Tim Cook`, whatever its own candidates are.
    """

    chain: SecondOrder
    marks_spans: bool
    weights: Array
    unit: float
    lexical_weights: Array
    opens_runs: bool

    @cached_property
    def arrays(self) -> scoring.ModelArrays:
        return self.chain.n_labels, self.marks_spans, self.weights, self.unit, self.lexical_weights

    @property
    def n_open_tags(self) -> int:
        return self.chain.n_labels if self.opens_runs else 0

    def lattice(
        self, text: TokenIds, known: TypeTable, unknown: TypeTable, buffers: Buffers
    ) -> Lattice:
        """Score a batch. The tokens' arrays stay in `buffers.tokens`, where training reads them."""
        lengths, ids, _, _ = text
        n, n_pairs = expand_tokens(text, known, unknown, self.n_open_tags, buffers.tokens)
        scores, pair_scores = np.zeros(n), np.zeros(n_pairs)
        scoring.score(lengths, buffers.tokens, self.arrays, scores, pair_scores)
        counts, labels = buffers.counts[: len(ids)], buffers.labels[:n].copy()
        return Lattice(self.chain, lengths, counts, labels, scores, pair_scores, check=False)
