"""Labels (known states) and sequence weights, checked and added to a batch."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Pointers
from hmmcore.data.columns import Names
from hmmcore.data.sequences import Batch, pack_aligned
from hmmcore.data.symbols import MISSING, UNKNOWN, encode_names
from hmmcore.errors import InputError
from hmmcore.validation import check_entries, check_finite_array


def pack_labels(labels: Any, batch: Batch) -> Array:
    """Return the labels as one array (T,), lined up with the batch but not yet encoded."""
    values = pack_aligned(labels, batch, "labels").values
    if values.ndim != 1:
        raise InputError(f"labels has shape {values.shape}, but needs one label a step")
    return values


def _encode_states(values: Array, n_states: int, names: Names, name: str) -> Pointers:
    """Convert states, by name or by number, to numbers. -1 is unlabelled, unless it is a name."""
    by_number = names is None or all(isinstance(state, str) for state in names)
    if by_number and values.dtype.kind in "biu" and values.min() >= -1 and values.max() < n_states:
        return values.astype(np.int32)
    numbers: dict[Hashable, int] = {-1: MISSING}
    numbers |= {number: number for number in range(n_states if by_number else 0)}
    numbers |= {state: number for number, state in enumerate(names or ())}
    return encode_names(values, numbers, name)


def _make_state_error(position: str, value: object, n_states: int, names: Names) -> InputError:
    states = f"0 to {n_states - 1}" if names is None else ", ".join(map(repr, names[:12]))
    states += ", ..." if names is not None and n_states > 12 else ""
    return InputError(f"{position} is {value!r}, which is not a state ({states})")


def encode_states(states: Iterable[Hashable], n_states: int, names: Names) -> Pointers:
    """Return the sorted, distinct numbers of one or more states, given by name or by number."""
    is_single = isinstance(states, str) or not isinstance(states, Iterable)
    values = np.fromiter([states] if is_single else states, object)
    numbers = _encode_states(values, n_states, names, "states")
    for k in np.flatnonzero(numbers < 0)[:1]:
        raise _make_state_error(f"states[{k}]", values[k], n_states, names)
    return np.unique(numbers)


def attach_labels_and_weights(
    batch: Batch, labels: Any, weights: ArrayLike | None, n_states: int, names: Names
) -> Batch:
    """Return the batch with its labels encoded and its weights checked. Either may be None."""
    if labels is not None:
        values = pack_labels(labels, batch)
        numbers = _encode_states(values, n_states, names, "labels")
        if numbers[step := int(numbers.argmin())] == UNKNOWN:
            raise _make_state_error(
                batch.format_position(step, "labels"), values.item(step), n_states, names
            )
        batch = replace(batch, labels=numbers)
    if weights is None:
        return batch
    checked, sequences = check_finite_array("weights", weights, (1,)), len(batch.bounds) - 1
    if len(checked) != sequences:
        raise InputError(f"weights has {len(checked)} entries, but x has {sequences} sequences")
    check_entries("weights", checked, (checked >= 0) & (checked <= 1e30), "from 0 to 1e30")
    batch = batch.apply_weights(checked)
    if not len(batch.values):
        raise InputError("weights leave no observations")
    if checked.max() < 1e-100:  # Their counts would pass for those of unused states.
        raise InputError("weights are all below 1e-100; scale them up")
    return batch
