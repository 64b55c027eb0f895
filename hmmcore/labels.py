"""Known states and sequence weights, checked against a batch."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Pointers, finite_array, require
from .errors import InputError
from .sequences import Batch, is_pandas, pack
from .symbols import MISSING, UNKNOWN, numbers_of

Names = tuple[Hashable, ...] | None


def packed_labels(labels: Any, batch: Batch) -> Array:
    """One label for each step of the batch. A flat list may cover all its sequences."""
    packed = pack(labels, "labels")
    if packed.values.ndim != 1:
        raise InputError(f"labels has shape {packed.values.shape}, but needs one label a step")
    if len(packed.bounds) > 2 and not np.array_equal(packed.bounds, batch.bounds):
        ours, theirs = np.diff(packed.bounds), np.diff(batch.bounds)
        if len(ours) != len(theirs):
            raise InputError(f"labels has {len(ours)} sequences, but x has {len(theirs)}")
        k = int(np.argmax(ours != theirs))
        raise InputError(f"labels[{k}] has {ours[k]} steps, but x[{k}] has {theirs[k]}")
    if len(packed.values) != len(batch.values):
        raise InputError(f"labels has {len(packed.values)} steps, but x has {len(batch.values)}")
    are_lists = packed.is_list and batch.is_list
    pairs = zip(labels, batch.given, strict=False) if are_lists else [(labels, batch.given)]
    for number, (known, observed) in enumerate(pairs):
        if is_pandas(known) and is_pandas(observed) and not known.index.equals(observed.index):
            at = f"[{number}]" if are_lists else ""
            raise InputError(f"labels{at} and x{at} have different indexes; align them first")
    return packed.values


def _numbers(values: Array, n_states: int, names: Names, name: str) -> Pointers:
    """States by name or by number; -1 is unknown, unless it is a name."""
    by_number = names is None or all(isinstance(state, str) for state in names)
    if by_number and values.dtype.kind in "biu" and values.min() >= -1 and values.max() < n_states:
        return values.astype(np.int32)
    numbers: dict[Hashable, int] = {-1: MISSING}
    numbers |= {number: number for number in range(n_states if by_number else 0)}
    numbers |= {state: number for number, state in enumerate(names or ())}
    return numbers_of(values, numbers, name)


def _not_a_state(position: str, value: object, n_states: int, names: Names) -> InputError:
    states = f"0 to {n_states - 1}" if names is None else ", ".join(map(repr, names[:12]))
    states += ", ..." if names is not None and n_states > 12 else ""
    return InputError(f"{position} is {value!r}, which is not a state ({states})")


def state_numbers(states: Iterable[Hashable], n_states: int, names: Names) -> Pointers:
    is_single = isinstance(states, str) or not isinstance(states, Iterable)
    values = np.fromiter([states] if is_single else states, object)
    numbers = _numbers(values, n_states, names, "states")
    for k in np.flatnonzero(numbers < 0)[:1]:
        raise _not_a_state(f"states[{k}]", values[k], n_states, names)
    return np.unique(numbers)


def with_labels_and_weights(
    batch: Batch, labels: Any, weights: ArrayLike | None, n_states: int, names: Names
) -> Batch:
    if labels is not None:
        values = packed_labels(labels, batch)
        numbers = _numbers(values, n_states, names, "labels")
        if numbers[step := int(numbers.argmin())] == UNKNOWN:
            raise _not_a_state(batch.position(step, "labels"), values.item(step), n_states, names)
        batch = replace(batch, labels=numbers)
    if weights is None:
        return batch
    checked, sequences = finite_array("weights", weights, (1,)), len(batch.bounds) - 1
    if len(checked) != sequences:
        raise InputError(f"weights has {len(checked)} entries, but x has {sequences} sequences")
    require("weights", checked, (checked >= 0) & (checked <= 1e30), "from 0 to 1e30")
    batch = batch.weighted(checked)
    if not len(batch.values):
        raise InputError("weights leave no observations")
    return batch
