"""Weighted emission and transition counts from a multiple alignment.

An alignment is an array of symbols and gaps, of shape (n_sequences, width).
"""

import numpy as np

from hmmapps.genome.profile.data.alphabets import GAP, Alphabet
from hmmapps.genome.profile.data.family import DD, DM, II, IM, MD, MI, MM
from hmmapps.genome.profile.model.training.priors import Counts
from hmmcore.arrays import Array, Floats

MISSING = GAP - 1  # beyond the ends of a fragment, where a gap is no evidence of a deletion

_MIN_OCCUPANCY = 0.5
_FRAGMENT_THRESHOLD = 0.5  # a row that spans less of the alignment than this is a fragment


def count_alignment(alphabet: Alphabet, rows: Array, mark_fragments: bool = True) -> Counts:
    """Count the alignment. Its match columns, if any, are those that half the sequences fill."""
    rows = _mark_fragments(rows) if mark_fragments else rows
    weights = position_based_weights(
        alphabet, rows[:, _find_match_columns(rows, np.ones(len(rows)))]
    )
    columns = np.flatnonzero(_find_match_columns(rows, weights))
    matched, inserted = _infer_paths(rows, columns)
    n_symbols = len(alphabet.symbols)
    symbols = [np.bincount(column, weights, 256)[:n_symbols] for column in matched.T[1:-1]]
    emissions = np.reshape(symbols, (-1, n_symbols)) @ alphabet.expansion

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
    transitions = np.column_stack(
        [np.einsum("s,sk->k", weights, uses[kind]) for kind in sorted(uses)]
    )
    return Counts(emissions, transitions)


def position_based_weights(alphabet: Alphabet, rows: Array) -> Floats:
    """Return sequence weights with a mean of 1, by Henikoff and Henikoff's method (1994).

    As in HMMER, each is divided by its sequence's number of residues.
    """
    weights = np.zeros(len(rows))
    for column in rows.T:
        counts = np.bincount(column, minlength=256)
        counts[alphabet.size :] = 0
        divisors = counts * float(np.count_nonzero(counts))
        weights += np.divide(1, divisors, out=divisors, where=counts > 0)[column]
    weights /= np.maximum((rows < alphabet.size).sum(axis=1), 1)
    return weights / weights.mean() if weights.any() else np.ones(len(rows))


def _mark_fragments(rows: Array) -> Array:
    is_letter, width = rows < MISSING, rows.shape[1]
    firsts, ends = is_letter.argmax(axis=1), width - is_letter[:, ::-1].argmax(axis=1)
    marked = rows.copy()
    for row in np.flatnonzero(ends - firsts < _FRAGMENT_THRESHOLD * width):
        marked[row, : firsts[row]] = marked[row, ends[row] :] = MISSING
    return marked


def _find_match_columns(rows: Array, weights: Floats) -> Array:
    letters, known = (np.einsum("s,sk->k", weights, m) for m in (rows < MISSING, rows != MISSING))
    return np.asarray((letters > 0) & (letters >= _MIN_OCCUPANCY * known * (1 - 1e-9)))


def _infer_paths(rows: Array, columns: Array) -> tuple[Array, Array]:
    """Return each sequence's symbols in the match columns, and its insertions' lengths after them.

    The begin and end states count as matches. A profile has no transitions between insert and
    delete states, so a deleted column takes the nearest residue of an adjacent insertion.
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
