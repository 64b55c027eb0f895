"""The tag trigrams that learning starts from."""

import numpy as np

from hmmapps.pos.model.scorer import Corpus, Floats, Grammar, Ints
from hmmcore import SecondOrder

_WEIGHT = 0.35  # The learnt weights say much the same, so the counts get only a share.
_BACKING_OFF = 8.0  # Pseudo-counts for each distinct tag that follows a context.
_FEWEST = 3  # A rarer pair of tags shares the row of its second tag.
_MOST_CELLS = 1 << 23


def counted_chain(corpus: Corpus, grammar: Grammar | None) -> SecondOrder:
    """Log P(tag | two before) / P(tag): with P(tag | word), that makes an HMM's score."""
    size = len(corpus.tags) + 1
    (a, b, c), counts = _trigrams(corpus)
    bigrams = np.bincount(b * size + c, counts, size**2).reshape(size, size)
    unigrams = (bigrams.sum(axis=0) + 0.5) / (counts.sum() + 0.5 * size)
    after_one = _smoothed(bigrams, unigrams)

    totals = np.bincount(a * size + b, counts, size**2)
    pairs = np.argsort(-totals, kind="stable")[: _MOST_CELLS // size]
    pairs = pairs[totals[pairs] >= _FEWEST]
    rows = np.tile(np.arange(size), size)
    rows[pairs] = size + np.arange(len(pairs))
    cells = rows[a * size + b] * size + c
    trigrams = np.bincount(cells, counts, (size + len(pairs)) * size).reshape(-1, size)[size:]
    after_two = _smoothed(trigrams, after_one[pairs % size])

    table = (_WEIGHT * np.log(np.vstack([after_one, after_two]) / unigrams)).astype(np.float32)
    if grammar is not None:
        table[~grammar.legal[np.append(np.arange(size), pairs % size)]] = -np.inf
    return SecondOrder(rows.reshape(size, size), table)


def _trigrams(corpus: Corpus) -> tuple[Ints, Ints]:
    """A column for each distinct one, and their counts. The last tag is the sentence's edge."""
    edge, starts = len(corpus.tags), np.cumsum(corpus.lengths) - corpus.lengths
    places = np.append(np.repeat(starts, 2), len(corpus.tag_numbers))
    line = np.insert(corpus.tag_numbers.astype(np.int16), places, edge)
    a, b, c = line[:-2], line[1:-1], line[2:]
    is_real = (a >= 0) & (b >= 0) & (c >= 0) & ~((b == edge) & (a != edge))
    shape = (edge + 1,) * 3
    cells = np.ravel_multi_index((a[is_real], b[is_real], c[is_real]), shape)
    cells, counts = np.unique(cells, return_counts=True)
    return np.array(np.unravel_index(cells, shape)), counts


def _smoothed(counts: np.ndarray, wider: Floats) -> Floats:
    """Witten-Bell: the more kinds of tag follow a context, the likelier is a new one."""
    weights = _BACKING_OFF * np.count_nonzero(counts, axis=1, keepdims=True).clip(min=1)
    return np.asarray((counts + weights * wider) / (counts.sum(axis=1, keepdims=True) + weights))
