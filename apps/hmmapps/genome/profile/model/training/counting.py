"""Weighted counts from an alignment, which is an array of symbols and gaps."""

import numpy as np

from hmmapps.genome.profile.model.alphabets import GAP, Alphabet, Array, Floats
from hmmapps.genome.profile.model.family import DD, DM, II, IM, MD, MI, MM
from hmmapps.genome.profile.model.training.priors import Counts

MISSING = GAP - 1  # beyond the ends of a fragment, where a gap is no evidence of a deletion

_LEAST_OCCUPANCY = 0.5
_LONGEST_FRAGMENT = 0.5


def counted(alphabet: Alphabet, rows: Array, spare_fragments: bool = True) -> Counts:
    """The columns that half the sequences fill become match states; there may be none."""
    rows = _with_fragments_marked(rows) if spare_fragments else rows
    weights = sequence_weights(alphabet, rows[:, _filled(rows, np.ones(len(rows)))])
    columns = np.flatnonzero(_filled(rows, weights))
    matched, inserted = _paths(rows, columns)
    n_symbols = len(alphabet.symbols)
    symbols = [np.bincount(column, weights, 256)[:n_symbols] for column in matched.T[1:-1]]
    emissions = np.reshape(symbols, (-1, n_symbols)) @ alphabet.shares

    is_match, is_delete, has_insert = matched < MISSING, matched == GAP, inserted > 0
    from_match, to_match = is_match[:, :-1], is_match[:, 1:]
    from_delete, to_delete = is_delete[:, :-1], is_delete[:, 1:]
    uses = {
        MM: from_match & to_match & ~has_insert,
        MI: from_match & has_insert,
        MD: from_match & to_delete,
        IM: has_insert & to_match,
        II: inserted - has_insert,
        DM: from_delete & to_match,
        DD: from_delete & to_delete,
    }
    links = np.column_stack([np.einsum("s,sk->k", weights, uses[link]) for link in sorted(uses)])
    return Counts(emissions, links)


def sequence_weights(alphabet: Alphabet, rows: Array) -> Floats:
    """Position-based weights (Henikoff and Henikoff 1994), for each letter, with a mean of one."""
    weights = np.zeros(len(rows))
    for column in rows.T:
        counts = np.bincount(column, minlength=256)
        counts[alphabet.size :] = 0
        shares = counts * float(np.count_nonzero(counts))
        weights += np.divide(1, shares, out=shares, where=counts > 0)[column]
    weights /= np.maximum((rows < alphabet.size).sum(axis=1), 1)
    return weights / weights.mean() if weights.any() else np.ones(len(rows))


def _with_fragments_marked(rows: Array) -> Array:
    is_letter, width = rows < MISSING, rows.shape[1]
    firsts, ends = is_letter.argmax(axis=1), width - is_letter[:, ::-1].argmax(axis=1)
    marked = rows.copy()
    for row in np.flatnonzero(ends - firsts < _LONGEST_FRAGMENT * width):
        marked[row, : firsts[row]] = marked[row, ends[row] :] = MISSING
    return marked


def _filled(rows: Array, weights: Floats) -> Array:
    letters, known = (np.einsum("s,sk->k", weights, m) for m in (rows < MISSING, rows != MISSING))
    return np.asarray((letters > 0) & (letters >= _LEAST_OCCUPANCY * known * (1 - 1e-9)))


def _paths(rows: Array, columns: Array) -> tuple[Array, Array]:
    """What each sequence has in the match columns, and how many letters it inserts after each.

    The start and the end count as matches. No link joins an insert to a delete, so a deleted
    column takes the nearest letter of an insert next to it.
    """
    matched = np.pad(rows[:, columns], ((0, 0), (1, 1)))
    inserted = np.zeros((len(rows), len(columns) + 1), np.int32)
    bounds = np.concatenate([[-1], columns, [rows.shape[1]]])
    for k in np.flatnonzero(np.diff(bounds) > 1):
        between = rows[:, bounds[k] + 1 : bounds[k + 1]]
        inserted[:, k] = (between < MISSING).sum(axis=1)
        for side, letters in (k, between), (k + 1, between[:, ::-1]):
            taking = np.flatnonzero((matched[:, side] == GAP) & (inserted[:, k] > 0))
            matched[taking, side] = letters[taking, (letters[taking] < MISSING).argmax(axis=1)]
            inserted[taking, k] -= 1
    return matched, inserted
