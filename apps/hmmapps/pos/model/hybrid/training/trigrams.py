"""The initial transition scores, from smoothed tag trigram counts."""

import numpy as np

from hmmapps.pos.model.bio import BioConstraints
from hmmapps.pos.model.corpus import Corpus
from hmmcore import SecondOrder
from hmmcore.arrays import Floats, Ints

_WEIGHT = 0.35  # Scaled down, since the feature weights carry much the same information.
_SMOOTHING = 8.0  # Pseudo-counts for each distinct tag that follows a context.
_MIN_CONTEXT_COUNT = 3  # A rarer pair of tags shares the row of its second tag.
_MAX_CELLS = 1 << 23


def estimate_trigram_scores(corpus: Corpus, constraints: BioConstraints | None) -> SecondOrder:
    """Return scaled log(P(tag | two previous tags) / P(tag)).

    Added to log P(tag | word), the unscaled ratio gives an HMM's score up to a constant.
    """
    size = len(corpus.tags) + 1
    (a, b, c), counts = _count_trigrams(corpus)
    bigrams = np.bincount(b * size + c, counts, size**2).reshape(size, size)
    unigrams = (bigrams.sum(axis=0) + 0.5) / (counts.sum() + 0.5 * size)
    after_one = _smooth_witten_bell(bigrams, unigrams)

    totals = np.bincount(a * size + b, counts, size**2)
    pairs = np.argsort(-totals, kind="stable")[: _MAX_CELLS // size]
    pairs = pairs[totals[pairs] >= _MIN_CONTEXT_COUNT]
    rows = np.tile(np.arange(size), size)
    rows[pairs] = size + np.arange(len(pairs))
    cells = rows[a * size + b] * size + c
    trigrams = np.bincount(cells, counts, (size + len(pairs)) * size).reshape(-1, size)[size:]
    after_two = _smooth_witten_bell(trigrams, after_one[pairs % size])

    table = (_WEIGHT * np.log(np.vstack([after_one, after_two]) / unigrams)).astype(np.float32)
    if constraints is not None:
        table[~constraints.legal[np.append(np.arange(size), pairs % size)]] = -np.inf
    return SecondOrder(rows.reshape(size, size), table)


def _count_trigrams(corpus: Corpus) -> tuple[Ints, Ints]:
    """Return the distinct trigrams, (3, n), and their counts. Id `n_tags` is the boundary."""
    boundary, starts = len(corpus.tags), np.cumsum(corpus.lengths) - corpus.lengths
    indices = np.append(np.repeat(starts, 2), len(corpus.tag_ids))
    padded = np.insert(corpus.tag_ids.astype(np.int16), indices, boundary)
    a, b, c = padded[:-2], padded[1:-1], padded[2:]
    is_real = (a >= 0) & (b >= 0) & (c >= 0) & ~((b == boundary) & (a != boundary))
    shape = (boundary + 1,) * 3
    cells = np.ravel_multi_index((a[is_real], b[is_real], c[is_real]), shape)
    cells, counts = np.unique(cells, return_counts=True)
    return np.array(np.unravel_index(cells, shape)), counts


def _smooth_witten_bell(counts: np.ndarray, backoff: Floats) -> Floats:
    """Interpolate with `backoff`, the more so the more distinct tags follow a context."""
    weights = _SMOOTHING * np.count_nonzero(counts, axis=1, keepdims=True).clip(min=1)
    return np.asarray((counts + weights * backoff) / (counts.sum(axis=1, keepdims=True) + weights))
