"""Emission probabilities P(symbol | tag), and the suffix model for unknown words."""

from collections import Counter
from itertools import chain

import numpy as np

from hmmapps.pos.model.bio import BioConstraints
from hmmapps.pos.model.textbook.sparse import SparseMatrix
from hmmapps.pos.model.textbook.symbols import (
    ANY_WORD,
    assign_ids,
    find_narrowest_class,
    list_classes,
)
from hmmcore.arrays import Floats, Ints

RARE_COUNT = 10  # words seen this often or less train the unknown-word model
MAX_CELLS = 8_000_000  # classes x tags; past it, the smallest classes are left out
# Pseudo-counts, distributed like the back-off distribution.
CLASS_SMOOTHING = 4.0
WORD_SMOOTHING = 0.1
# A tag that smoothing alone gives to a symbol is dropped if it is less probable than this.
MIN_PROBABILITY = 1e-3
MAX_TAGS_PER_CLASS = 24


class UnknownWordModel:
    """P(tag | shape, suffix), estimated from rare words, with back-off to shorter suffixes.

    Attributes:
        names: The id of each word class.
        tag_probs: A classes x tags matrix of each class's most probable tags.
    """

    def __init__(self, words: list[str], lexicon: SparseMatrix, n_tags: int) -> None:
        totals = lexicon.row_sums(len(words))
        rare = np.flatnonzero((totals > 0) & (totals <= RARE_COUNT))
        class_chains = [list_classes(words[word]) for word in rare.tolist()]
        # A wider class is no smaller and is met earlier, so it is kept if a narrower one is.
        largest = Counter(chain([ANY_WORD], *class_chains)).most_common(MAX_CELLS // n_tags)
        self.names = assign_ids(name for name, _ in largest)
        probs, seen = np.zeros((len(self.names), n_tags)), lexicon.take(rare)
        type_counts = np.minimum(seen.values, 1)
        probs[0] = np.bincount(seen.columns, type_counts, n_tags) + 1 / n_tags
        probs[0] /= probs[0].sum()
        outer = np.zeros(len(class_chains), np.int64)
        for depth in range(1, max(map(len, class_chains), default=0)):
            inner = np.array(
                [self.names.get(n[depth], -1) if n[depth:] else -1 for n in class_chains]
            )
            inside = inner[seen.rows] >= 0
            np.add.at(probs, (inner[seen.rows][inside], seen.columns[inside]), type_counts[inside])
            rows, members = np.unique(inner, return_index=True)
            rows, members = rows[rows >= 0], members[rows >= 0]
            blended = probs[rows] + CLASS_SMOOTHING * probs[outer[members]]
            probs[rows], outer = blended / blended.sum(axis=1, keepdims=True), inner
        self.n_tags = n_tags
        best = np.argsort(-probs, axis=1, kind="stable")[:, :MAX_TAGS_PER_CLASS]
        rows, columns = np.repeat(np.arange(len(best)), best.shape[1]), best.ravel()
        tag_probs = SparseMatrix.from_triplets((rows, columns, probs[rows, columns]))
        self.tag_probs = tag_probs.where(tag_probs.row_fractions() >= MIN_PROBABILITY)

    def encode(self, words: list[str]) -> Ints:
        """Return the id of each word's narrowest class."""
        return np.array([self.names[find_narrowest_class(w, self.names)] for w in words], np.int64)


def smooth_lexicon(
    lexicon: SparseMatrix, classes: UnknownWordModel, class_ids: Ints
) -> SparseMatrix:
    """Return the word-tag counts plus pseudo-counts for the likely tags of each word's class."""
    tag_probs, totals = classes.tag_probs.take(class_ids), lexicon.row_sums(len(class_ids))
    tag_probs = tag_probs.where(
        WORD_SMOOTHING * tag_probs.values >= MIN_PROBABILITY * totals[tag_probs.rows]
    )
    return SparseMatrix.from_triplets(lexicon.to_triplets(), tag_probs.to_triplets(WORD_SMOOTHING))


def estimate_emissions(
    counts: SparseMatrix,
    totals: Floats,
    classes: UnknownWordModel,
    class_ids: Ints,
    constraints: BioConstraints | None,
) -> SparseMatrix:
    """Return P(symbol | tag) as symbols x tags, from smoothed `counts` and raw word `totals`."""
    n_words, n_classes, n_tags = len(class_ids), len(classes.names), classes.n_tags
    # Good-Turing: unseen words are about as frequent as those seen once.
    unseen = 0.1 + np.bincount(class_ids[totals == 1], minlength=n_classes).astype(np.float64)
    rows, columns, values = classes.tag_probs.to_triplets(unseen[classes.tag_probs.rows])
    parts = [counts.to_triplets(), (n_words + rows, columns, values)]
    # Every tag must emit something, and under BIO constraints O must be able to emit any symbol.
    unused_tags = np.setdiff1d(np.arange(n_tags), counts.columns)
    parts.append(
        (
            np.full_like(unused_tags, n_words),
            unused_tags,
            np.full(len(unused_tags), MIN_PROBABILITY),
        )
    )
    if constraints is not None:
        rows = np.arange(n_words + n_classes)
        parts.append(
            (rows, np.full_like(rows, constraints.outside), np.full(len(rows), MIN_PROBABILITY))
        )
    joint = SparseMatrix.from_triplets(*parts)
    return SparseMatrix(
        *joint.to_triplets(1 / np.bincount(joint.columns, joint.values)[joint.columns])
    )
