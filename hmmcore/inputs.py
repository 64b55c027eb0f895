"""The inputs that drive a model's transitions, checked against a batch."""

from dataclasses import replace
from typing import Any

import numpy as np

from .arrays import Array, Floats, finite_array, require
from .errors import InputError
from .sequences import Batch, packed_beside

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
        raise InputError("this model's transitions depend on inputs; give `inputs`, a row a step")
    if inputs is not None and n_inputs == 0:
        raise InputError("this model takes no inputs; give it `Logistic` transitions")


def with_inputs(batch: Batch, inputs: Any, n_inputs: int | None) -> Batch:
    require_inputs(inputs, n_inputs)
    if inputs is None:
        return batch
    return replace(batch, inputs=checked_inputs(packed_beside(inputs, batch, "inputs"), n_inputs))
