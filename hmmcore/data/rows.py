"""Noticing the rows of one sequence, as from `X.tolist()`, where a list means many sequences."""

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.data.sequences import Batch
from hmmcore.errors import InputError

_MANY = 50  # A few sequences may all have one step by chance.
_MAX_VALUES = 100_000
_MIN_SCORE = 5.0  # Standard errors. Honest sequences reach this less than once in a million.

_ADVICE = (
    "If they are the rows of one sequence, pass numpy.array(x); "
    "if they are sequences, pass Sequences(values, lengths)"
)


def refuse_single_steps(batch: Batch, learning: bool = False) -> None:
    """Raise if the batch is a list of plain lists that have one value each.

    To learn from, even two are refused. Otherwise they must be many.
    """
    count = len(batch.bounds) - 1
    if not batch.is_list or batch.values.shape != (count,) or count < (2 if learning else _MANY):
        return
    if _holds_plain_lists(batch) and np.diff(batch.bounds).all():
        raise InputError(
            f"x is a list of {count} sequences of one step each, with no transitions. {_ADVICE}"
        )


def refuse_rows(batch: Batch) -> None:
    """Raise if lists of numbers, all of one length, behave as the rows of one sequence.

    Separate sequences are independent of one another, which rows are not. Pieces cut from one
    sequence are not either, but there a value is nearer to the next in its own list than to the one
    in its place in the next list. Both signs must be beyond doubt.
    """
    lengths = np.diff(batch.bounds)
    if not batch.is_list or batch.values.ndim > 1 or lengths[0] < 2 or np.ptp(lengths):
        return
    if len(lengths) <= _MIN_SCORE**2 or not _holds_plain_lists(batch):
        return
    try:
        table = batch.values.reshape(len(lengths), -1)[: _MAX_VALUES // lengths[0] + _MANY]
        table = table.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        return
    by_column, pooled = np.apply_along_axis(_rank, 0, table), _rank(table)
    down, across = np.abs(np.diff(pooled, axis=0)), np.abs(np.diff(pooled[1:], axis=1))
    signs = (by_column[1:] * by_column[:-1], across - (down[:, 1:] + down[:, :-1]) / 2)
    if all(_is_above_zero(np.nansum(sign, axis=1)) for sign in signs):
        raise InputError(
            f"x is a list of {len(lengths)} sequences of {lengths[0]} steps, but each follows on "
            f"from the one before, as rows with {lengths[0]} features do. {_ADVICE}"
        )


def _holds_plain_lists(batch: Batch) -> bool:
    return all(isinstance(item, list | tuple) for item in batch.given)


def _rank(values: Floats) -> Floats:
    """Return ranks around zero, which equal values share. NaN stays NaN."""
    known = np.sort(values[~np.isnan(values)])
    ranks = known.searchsorted(values) + known.searchsorted(values, "right") - len(known)
    return np.where(np.isnan(values), np.nan, ranks)


def _is_above_zero(terms: Floats) -> bool:
    return bool(terms.sum() > _MIN_SCORE * np.linalg.norm(terms))
