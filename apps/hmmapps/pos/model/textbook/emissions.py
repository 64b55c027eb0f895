"""P(symbol | tag), with a few tags for each symbol."""

from collections import Counter
from itertools import chain

import numpy as np

from hmmapps.pos.model.scorer import Floats, Grammar, Ints
from hmmapps.pos.model.textbook.sparse import Sparse
from hmmapps.pos.model.textbook.symbols import ANY_WORD, classes_of, narrowest_class, numbered

RARE_COUNT = 10  # words seen this often or less show what unseen ones are like
MOST_CELLS = 8_000_000  # classes x tags; past it, the smallest classes are left out
# Pseudo-counts, each spread like the wider distribution that it smooths towards.
CLASS_SMOOTHING = 4.0
WORD_SMOOTHING = 0.1
# A tag that smoothing alone gives to a symbol is dropped if it has less than this share.
LEAST_SHARE = 1e-3
MOST_GUESSES = 24


class Classes:
    """P(tag | class) among the rare words of a lexicon, smoothed towards the wider class."""

    def __init__(self, words: list[str], lexicon: Sparse, n_tags: int) -> None:
        totals = lexicon.row_sums(len(words))
        rare = np.flatnonzero((totals > 0) & (totals <= RARE_COUNT))
        nests = [classes_of(words[word]) for word in rare.tolist()]
        # A wider class is no smaller and is met earlier, so it is kept if a narrower one is.
        largest = Counter(chain([ANY_WORD], *nests)).most_common(MOST_CELLS // n_tags)
        self.names = numbered(name for name, _ in largest)
        shares, seen = np.zeros((len(self.names), n_tags)), lexicon.take(rare)
        votes = np.minimum(seen.values, 1)
        shares[0] = np.bincount(seen.columns, votes, n_tags) + 1 / n_tags
        shares[0] /= shares[0].sum()
        outer = np.zeros(len(nests), np.int64)
        for depth in range(1, max(map(len, nests), default=0)):
            inner = np.array([self.names.get(n[depth], -1) if n[depth:] else -1 for n in nests])
            inside = inner[seen.rows] >= 0
            np.add.at(shares, (inner[seen.rows][inside], seen.columns[inside]), votes[inside])
            rows, members = np.unique(inner, return_index=True)
            rows, members = rows[rows >= 0], members[rows >= 0]
            smoothed = shares[rows] + CLASS_SMOOTHING * shares[outer[members]]
            shares[rows], outer = smoothed / smoothed.sum(axis=1, keepdims=True), inner
        self.n_tags = n_tags
        best = np.argsort(-shares, axis=1, kind="stable")[:, :MOST_GUESSES]
        rows, columns = np.repeat(np.arange(len(best)), best.shape[1]), best.ravel()
        guesses = Sparse.summing((rows, columns, shares[rows, columns]))
        self.guesses = guesses.where(guesses.shares() >= LEAST_SHARE)

    def of(self, words: list[str]) -> Ints:
        return np.array([self.names[narrowest_class(w, self.names)] for w in words], np.int64)


def smoothed(lexicon: Sparse, classes: Classes, class_of: Ints) -> Sparse:
    """The counts of words and tags, with the likeliest tags of each word's class added."""
    guesses, totals = classes.guesses.take(class_of), lexicon.row_sums(len(class_of))
    guesses = guesses.where(WORD_SMOOTHING * guesses.values >= LEAST_SHARE * totals[guesses.rows])
    return Sparse.summing(lexicon.times(), guesses.times(WORD_SMOOTHING))


def emissions_of(
    counts: Sparse, totals: Floats, classes: Classes, class_of: Ints, grammar: Grammar | None
) -> Sparse:
    """Symbols x tags, from smoothed counts of words and how often each word was really seen."""
    n_words, n_classes, n_tags = len(class_of), len(classes.names), classes.n_tags
    # Good-Turing: unseen words are about as frequent as those seen once.
    unseen = 0.1 + np.bincount(class_of[totals == 1], minlength=n_classes).astype(np.float64)
    rows, columns, values = classes.guesses.times(unseen[classes.guesses.rows])
    parts = [counts.times(), (n_words + rows, columns, values)]
    # Every tag must emit something, and under a grammar every symbol may be outside all spans.
    mute = np.setdiff1d(np.arange(n_tags), counts.columns)
    parts.append((np.full_like(mute, n_words), mute, np.full(len(mute), LEAST_SHARE)))
    if grammar is not None:
        rows = np.arange(n_words + n_classes)
        parts.append((rows, np.full_like(rows, grammar.outside), np.full(len(rows), LEAST_SHARE)))
    joint = Sparse.summing(*parts)
    return Sparse(*joint.times(1 / np.bincount(joint.columns, joint.values)[joint.columns]))
