"""The tag trigrams that learning starts from."""

import numpy as np

from hmmapps.pos.scorer import Corpus, Floats, Grammar
from hmmcore import SecondOrder

_WEIGHT = 0.35  # The learnt weights say much the same, so the counts get only a share.
_BACKING_OFF = 8.0  # Pseudo-counts for each distinct tag that follows a context.
_FEWEST = 3  # A rarer pair of tags shares the row of its second tag.
_MOST_CELLS = 1 << 23


def counted_chain(corpus: Corpus, grammar: Grammar | None) -> SecondOrder:
    """Log P(tag | two before) / P(tag): with P(tag | word), that makes an HMM's score."""
    edge, size = len(corpus.tags), len(corpus.tags) + 1
    line = np.append(
        np.insert(
            corpus.tag_numbers, np.repeat(np.cumsum(corpus.lengths) - corpus.lengths, 2), edge
        ),
        edge,
    )
    a, b, c = line[:-2], line[1:-1], line[2:]
    is_real = (a >= 0) & (b >= 0) & (c >= 0) & ~((b == edge) & (a != edge))
    a, b, c = a[is_real], b[is_real], c[is_real]

    bigrams = np.bincount(b * size + c, minlength=size**2).reshape(size, size)
    unigrams = (bigrams.sum(axis=0) + 0.5) / (len(c) + 0.5 * size)
    after_one = _smoothed(bigrams, unigrams)

    totals = np.bincount(a * size + b, minlength=size**2)
    pairs = np.argsort(-totals, kind="stable")[: _MOST_CELLS // size]
    pairs = pairs[totals[pairs] >= _FEWEST]
    rows = np.tile(np.arange(size), size)
    rows[pairs] = size + np.arange(len(pairs))
    cells = rows[a * size + b] * size + c
    trigrams = np.bincount(cells, minlength=(size + len(pairs)) * size).reshape(-1, size)[size:]
    after_two = _smoothed(trigrams, after_one[pairs % size])

    table = (_WEIGHT * np.log(np.vstack([after_one, after_two]) / unigrams)).astype(np.float32)
    if grammar is not None:
        table[~grammar.legal[np.append(np.arange(size), pairs % size)]] = -np.inf
    return SecondOrder(rows.reshape(size, size), table)


def _smoothed(counts: np.ndarray, wider: Floats) -> Floats:
    """Witten-Bell: the more kinds of tag follow a context, the likelier is a new one."""
    weights = _BACKING_OFF * np.count_nonzero(counts, axis=1, keepdims=True).clip(min=1)
    return np.asarray((counts + weights * wider) / (counts.sum(axis=1, keepdims=True) + weights))
