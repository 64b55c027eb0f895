"""Checks and conversions of observations that the emission families share."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Bools, Floats, make_read_only
from hmmcore.data.symbols import is_missing
from hmmcore.errors import InputError, ObservationError


def as_numbers(values: Array) -> Array:
    """Return a numeric array unchanged, and Python objects as floats, with missing ones as NaN."""
    if values.dtype.kind in "biuf":
        return values
    if values.dtype.kind == "m":
        raise InputError(
            "x holds timedeltas; make them numbers in some unit, as in x / pd.Timedelta(days=1)"
        )
    if values.dtype == object:
        kinds = set(map(type, values.flat))
        if not kinds <= {float, int, bool, np.float64, type(None)}:
            values = np.where(np.vectorize(is_missing, [bool])(values), np.array(None), values)
            kinds = set(map(type, values.flat))
        if kinds.isdisjoint({str, np.datetime64}):
            with suppress(TypeError, ValueError, OverflowError):
                return values.astype(np.float64)
    for position, item in np.ndenumerate(values):
        if item is not None and not isinstance(item, int | float | np.integer | np.floating):
            shown = item.item() if isinstance(item, np.generic) else item
            raise ObservationError(position[0], f"is {shown!r}, but must be a real number")
    raise InputError("x must hold real numbers within the range of a float")


def to_table(values: Array, n_columns: int) -> Array:
    """Return the observations as (T, n_columns), if that is how many values a step has."""
    if values.ndim > 2:
        raise InputError(f"x has shape {values.shape}; give several sequences as a list")
    table = values if values.ndim == 2 else values[:, None]
    if table.shape[1] != n_columns:
        raise InputError(f"x has {table.shape[1]} values a step, but the model takes {n_columns}")
    return table


def check_counts(values: Array, limit: float, demand: str) -> None:
    """Raise unless every value is missing, or a whole number from zero to below `limit`."""
    if values.dtype.kind != "f" and values.min() >= 0 and values.max() < limit:
        return
    for begin in range(0, len(values), 1 << 16):
        chunk = values[begin : begin + (1 << 16)].astype(np.float64)
        wrong = (chunk < 0) | (chunk >= limit) | (np.floor(chunk) < chunk)
        check_values(chunk, ~wrong, demand, begin)


def check_values(values: Array, is_valid: Bools, demand: str, first_step: int = 0) -> None:
    """Raise an `ObservationError` that names the first value that is not valid."""
    if not is_valid.all():
        position = np.unravel_index(is_valid.argmin(), is_valid.shape)
        problem = f"is {float(values[position]):.15g}, but {demand}"
        raise ObservationError(first_step + position[0], problem)


def by_state_and_feature(x: Floats) -> Floats:
    """Shape observations as (T, 1, D), to broadcast against parameters (N, D)."""
    return x.reshape(len(x), 1, -1)


def to_feature_rows(x: ArrayLike, n_features: int) -> Floats:
    """Transpose observations to (D, T), contiguous and read-only, as the kernels take them."""
    values = np.asarray(x, np.float64)
    if values.shape[1:] != (n_features,) and not (values.ndim == 1 and n_features == 1):
        raise InputError(f"x has shape {values.shape}, but the model takes {n_features} a step")
    return make_read_only(np.ascontiguousarray(values.reshape(-1, n_features).T))


def to_state_rows(weights: ArrayLike, n_states: int, steps: int) -> Floats:
    """Transpose weights to (N, T), contiguous and read-only, as the kernels take them."""
    rows = np.ascontiguousarray(np.asarray(weights, np.float64).T)
    if rows.shape != (n_states, steps):
        raise InputError(f"weights has shape {rows.T.shape}, but must be {(steps, n_states)}")
    return make_read_only(rows.view())


def feature_shape(values: Array) -> tuple[int, ...]:
    """Return the shape of one observation: () or (D,)."""
    if values.ndim > 2 or not values.size:
        raise InputError(f"x has shape {values.shape}, but must be (steps,) or (steps, features)")
    return values.shape[1:]
