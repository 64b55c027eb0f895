"""P(tag | the tags before), where the end of the sentence is one more tag.

A count's row is its context: `a * width + b` for the tags `a` and `b`, or just `b` in a first-order
model. `width` is the number of tags plus one, for the sentence's edge.
"""

import numpy as np

from hmmapps.pos.model.scorer import Bools, Floats, Ints
from hmmapps.pos.model.textbook.sparse import Sparse
from hmmcore import SecondOrder

MOST_CELLS = 8_000_000  # past it, the rarest pairs of tags back off to their second
# Witten-Bell: pseudo-counts for each different tag seen after a context.
SMOOTHING = 6.0
LEAST_USE = 1e-3


def count_moves(tag_numbers: Ints, lengths: Ints, width: int, order: int) -> Sparse:
    """A missing tag breaks the chain at that token."""
    edged = np.insert(tag_numbers, np.repeat(np.cumsum(lengths), 2), width - 1)
    a, b, c = np.roll(edged, 2), np.roll(edged, 1), edged
    counted = (b >= 0) & (c >= 0) & ((b < width - 1) | (c < width - 1))
    if order == 2:
        counted &= a >= 0
    contexts = a * width + b if order == 2 else b
    return Sparse.summing((contexts[counted], c[counted], np.ones(counted.sum())))


def chain_of(moves: Sparse, legal: Bools, order: int) -> SecondOrder:
    """The table's first rows are for one tag of context, and the rest for pairs."""
    width = len(legal)
    allowed = legal.copy()
    allowed[-1, -1] = False  # no sentence is empty
    moves = moves.where(allowed[moves.rows % width, moves.columns])
    singles = np.zeros((width, width))
    np.add.at(singles, (moves.rows % width, moves.columns), moves.values)
    table = _smoothed(singles, _normalised((singles.sum(axis=0) + 1) * allowed))
    rows = np.tile(np.arange(width), width)
    if order == 2:
        uses = moves.row_sums()
        contexts = np.flatnonzero(uses)
        contexts = contexts[np.argsort(-uses[contexts], kind="stable")[: MOST_CELLS // width]]
        rows[contexts] = width + np.arange(len(contexts))
        kept, pairs = moves.take(contexts), np.zeros((len(contexts), width))
        pairs[kept.rows, kept.columns] = kept.values
        table = np.concatenate([table, _smoothed(pairs, table[contexts % width])])
    with np.errstate(divide="ignore"):
        return SecondOrder(rows.reshape(width, width), np.log(table, out=table))


def moves_of(uses: Floats, chain: SecondOrder, order: int) -> Sparse:
    """Counts by context, from the uses of each cell of a table that `chain_of` made."""
    width, cells = chain.n_labels + 1, np.flatnonzero(uses >= LEAST_USE)
    contexts = np.arange(len(chain.table))
    if order == 2:
        cells = cells[cells >= width * width]  # the first rows do not say which pair it was
        contexts[chain.rows.ravel()] = np.arange(width * width)
    return Sparse.summing((contexts[cells // width], cells % width, uses[cells]))


def _smoothed(counts: Floats, wider: Floats) -> Floats:
    variety = np.minimum(counts, 1).sum(axis=1, keepdims=True)
    return _normalised(counts + SMOOTHING * np.maximum(variety, 1) * wider)


def _normalised(counts: Floats) -> Floats:
    shares: Floats = counts / counts.sum(axis=1, keepdims=True)
    return shares
