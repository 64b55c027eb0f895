"""Transition probabilities P(tag | previous tags), with the sentence boundary as one more tag.

A count's row is its context: `a * width + b` for the tags `a` and `b`, or just `b` in a first-order
model. `width` is the number of tags plus one, for the boundary.
"""

import numpy as np

from hmmapps.pos.model.textbook.sparse import SparseMatrix
from hmmcore import SecondOrder
from hmmcore.arrays import Bools, Floats, Ints

MAX_CELLS = 8_000_000  # past it, the rarest pairs of tags back off to their second
# Witten-Bell: pseudo-counts for each different tag seen after a context.
SMOOTHING = 6.0
MIN_EXPECTED_COUNT = 1e-3


def count_transitions(tag_ids: Ints, lengths: Ints, width: int, order: int) -> SparseMatrix:
    """Count tag bigrams or trigrams, skipping those that include an untagged token."""
    padded = np.insert(tag_ids, np.repeat(np.cumsum(lengths), 2), width - 1)
    a, b, c = np.roll(padded, 2), np.roll(padded, 1), padded
    counted = (b >= 0) & (c >= 0) & ((b < width - 1) | (c < width - 1))
    if order == 2:
        counted &= a >= 0
    contexts = a * width + b if order == 2 else b
    return SparseMatrix.from_triplets((contexts[counted], c[counted], np.ones(counted.sum())))


def estimate_transitions(counts: SparseMatrix, legal: Bools, order: int) -> SecondOrder:
    """Return smoothed log transition probabilities.

    The table's first rows have one tag of context, and the rest have two.
    """
    width = len(legal)
    allowed = legal.copy()
    allowed[-1, -1] = False  # no sentence is empty
    counts = counts.where(allowed[counts.rows % width, counts.columns])
    bigrams = np.zeros((width, width))
    np.add.at(bigrams, (counts.rows % width, counts.columns), counts.values)
    table = _smooth_witten_bell(bigrams, _normalise_rows((bigrams.sum(axis=0) + 1) * allowed))
    rows = np.tile(np.arange(width), width)
    if order == 2:
        totals = counts.row_sums()
        contexts = np.flatnonzero(totals)
        contexts = contexts[np.argsort(-totals[contexts], kind="stable")[: MAX_CELLS // width]]
        rows[contexts] = width + np.arange(len(contexts))
        kept, trigrams = counts.take(contexts), np.zeros((len(contexts), width))
        trigrams[kept.rows, kept.columns] = kept.values
        table = np.concatenate([table, _smooth_witten_bell(trigrams, table[contexts % width])])
    with np.errstate(divide="ignore"):
        return SecondOrder(rows.reshape(width, width), np.log(table, out=table))


def collect_transition_counts(counts: Floats, chain: SecondOrder, order: int) -> SparseMatrix:
    """Convert expected counts of the cells of `chain.table` to a contexts x tags matrix."""
    width, cells = chain.n_labels + 1, np.flatnonzero(counts >= MIN_EXPECTED_COUNT)
    contexts = np.arange(len(chain.table))
    if order == 2:
        cells = cells[cells >= width * width]  # the first rows do not say which pair it was
        contexts[chain.rows.ravel()] = np.arange(width * width)
    return SparseMatrix.from_triplets((contexts[cells // width], cells % width, counts[cells]))


def _smooth_witten_bell(counts: Floats, backoff: Floats) -> Floats:
    n_successors = np.minimum(counts, 1).sum(axis=1, keepdims=True)
    return _normalise_rows(counts + SMOOTHING * np.maximum(n_successors, 1) * backoff)


def _normalise_rows(counts: Floats) -> Floats:
    probs: Floats = counts / counts.sum(axis=1, keepdims=True)
    return probs
