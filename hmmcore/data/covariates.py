"""What a model depends on besides its states: inputs, and earlier observations."""

from dataclasses import replace
from typing import Any

import numpy as np

from hmmcore.arrays import Array, Floats, finite_array, require
from hmmcore.data.sequences import Batch, packed_beside
from hmmcore.emissions.base import Emissions
from hmmcore.errors import InputError

_LARGEST = 1e100


def checked_inputs(values: Array, n_inputs: int | None) -> Floats:
    """As (steps, inputs). None takes any number of them."""
    table = finite_array("inputs", values, (1, 2)).reshape(len(values), -1)
    if n_inputs not in (None, table.shape[1]):
        raise InputError(
            f"inputs has {table.shape[1]} values a step, but the model takes {n_inputs}"
        )
    require("inputs", table, np.abs(table) < _LARGEST, f"under {_LARGEST}")
    return table


def require_inputs(inputs: Any, n_inputs: int | None) -> None:
    """Exactly if the model takes some."""
    if inputs is None and n_inputs:
        raise InputError("this model depends on inputs; give `inputs`, a row a step")
    if inputs is not None and n_inputs == 0:
        raise InputError("this model takes no inputs; give it `Logistic` or `Regression` parts")


def with_inputs(batch: Batch, inputs: Any, n_inputs: int | None) -> Batch:
    require_inputs(inputs, n_inputs)
    if inputs is None:
        return batch
    return replace(batch, inputs=checked_inputs(packed_beside(inputs, batch, "inputs"), n_inputs))


def with_regressors(batch: Batch, emissions: Emissions, before: Floats | None = None) -> Batch:
    """Each step's values, followed by those that the family explains them by.

    A step that lacks any counts as missing. `before` has the steps before the batch's first.
    """
    if not emissions.lags and not emissions.n_inputs:
        return batch
    steps, lags = len(batch.values), emissions.lags
    values = batch.values.astype(np.float64).reshape(steps, -1)
    require_whole_steps(batch, type(emissions).__name__)
    past = np.full((lags, values.shape[1]), np.nan) if before is None else before
    padded = np.concatenate([past, values])
    columns = [padded[lags - lag :][:steps] for lag in range(lags + 1)]
    table = np.column_stack([*columns, batch.inputs] if emissions.n_inputs else columns)  # type: ignore[list-item]
    is_lacking = np.isnan(table).any(axis=1)
    firsts = (batch.bounds[1:-1, None] + np.arange(lags)).ravel()
    is_lacking[firsts[firsts < steps]] = True
    table[is_lacking] = np.nan
    return replace(batch, values=table, has_missing=bool(is_lacking.any()))


def require_whole_steps(batch: Batch, taker: str) -> None:
    if batch.has_missing:
        gaps = np.isnan(batch.values).reshape(len(batch.values), -1)
        for step in np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1))[:1]:
            raise InputError(f"{batch.position(step)} is partly missing, which {taker} cannot take")
