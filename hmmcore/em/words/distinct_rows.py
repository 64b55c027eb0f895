"""The E-step on long data with few distinct rows, as counts and marks have.

Each distinct row is scored once, and the pass over the steps looks its scores up, as for symbols.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hmmcore.arrays import Floats, make_read_only
from hmmcore.data.sequences import Batch
from hmmcore.emissions.base import Emissions, Statistics
from hmmcore.emissions.discrete.counts import CountFamily
from hmmcore.emissions.discrete.histogram import look_up, pad_table, sum_by_position
from hmmcore.emissions.observations import to_feature_rows, to_state_rows

_MIN_STEPS, _MIN_REPEATS = 4096, 8
_MAX_ROWS, _MAX_COMBINATIONS = 4096, 1 << 22
_CHUNK = 1 << 13


class RowScores(Emissions):
    """Emissions whose observation is the number of a row. One past the last is missing."""

    def __init__(self, scores: Floats) -> None:
        self.scores, self.n_states = scores, scores.shape[1]

    def log_density(self, x: Floats) -> Floats:
        return look_up(self.scores, to_feature_rows(x, 1)[0]).T

    @cached_property
    def _compiled_form(self) -> Floats:
        return pad_table(self.scores)

    def statistics(self, x: Floats, weights: Floats) -> Statistics:
        """Return the weight of each row in each state."""
        rows = to_state_rows(weights, self.n_states, len(x))
        return (sum_by_position(to_feature_rows(x, 1)[0], rows, len(self.scores)),)


class DistinctRows(NamedTuple):
    """The distinct observations of a batch, and that batch with their numbers as its values."""

    x: Floats
    batch: Batch


def find_distinct_rows(batch: Batch, family: Emissions) -> DistinctRows | None:
    """Return None unless the family has counts, and the batch repeats a few rows of them."""
    steps = len(batch.values)
    if steps < _MIN_STEPS or family._compiled_form is not None or not _has_counts(family):
        return None
    table = batch.values.reshape(steps, -1)
    # Each row becomes a number with a digit for each column. The highest digit means missing.
    chunks = np.array_split(table, steps // _CHUNK + 1)
    largest = np.zeros(table.shape[1])
    for chunk in chunks:
        if (chunk < 0).any() or (chunk.dtype.kind == "f" and (np.floor(chunk) < chunk).any()):
            return None
        largest = np.fmax(largest, np.fmax.reduce(chunk, axis=0))
    if np.log(bases := largest + 1 + batch.has_missing).sum() > np.log(_MAX_COMBINATIONS):
        return None
    units = np.cumprod(bases) / bases
    codes = [(np.fmin(chunk, bases - 1) @ units).astype(np.int32) for chunk in chunks]
    is_seen = np.zeros(int(bases.prod()), bool)
    for own in codes:
        is_seen[own] = True
    is_seen[-1] &= not batch.has_missing
    seen = np.flatnonzero(is_seen)
    if not 0 < len(seen) <= min(_MAX_ROWS, steps / _MIN_REPEATS):
        return None
    numbers = np.full(len(is_seen), len(seen), np.uint16)
    numbers[seen] = np.arange(len(seen))
    x = seen[:, None] // units % bases
    x[x > largest] = np.nan
    values = np.concatenate([numbers[own] for own in codes])
    return DistinctRows(
        make_read_only(x.reshape(len(x), *batch.values.shape[1:])),
        replace(batch, values=values, has_missing=False),
    )


def _has_counts(family: Emissions) -> bool:
    """Whether the family, or one inside it, is of counts."""
    if isinstance(family, CountFamily):
        return True
    return any(isinstance(a.owner, CountFamily) for a in family._constrainable_arrays().values())
