"""Matching the columns of a DataFrame, by name, to a model's features or covariates."""

import sys
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from hmmcore.errors import InputError
from hmmcore.validation import check_distinct_names, check_name_list

Names = tuple[Hashable, ...] | None


def is_pandas(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.Series | pandas.DataFrame)


def is_frame(value: Any) -> bool:
    return is_pandas(value) and value.ndim == 2


def to_names(labels: Iterable[Hashable]) -> tuple[Hashable, ...]:
    """Return labels as names that a model file can hold: a tuple or a date becomes text."""
    plain = (label.item() if isinstance(label, np.number) else label for label in labels)
    return tuple(
        label if isinstance(label, str | int | float) and label == label else str(label)
        for label in plain
    )


def check_column_names(name: str, given: Iterable[Hashable] | None, count: int | None) -> Names:
    """Return distinct names, or None. There must be `count`, unless that is None."""
    if given is None:
        return None
    names = to_names(check_name_list(name, [given] if isinstance(given, str) else given))
    return check_distinct_names(name, names, len(names) if count is None else count)


def match_columns(
    labels: Iterable[Hashable], wanted: Names, name: str
) -> tuple[list[int] | None, Names]:
    """Find the `wanted` columns among those with these `labels`.

    Returns:
        Their positions, or None to take all columns as they stand; and the names that they then go
        by, which are None if they cannot be told apart.
    """
    found = to_names(labels)
    if wanted is None or found == wanted:
        return None, found if len(set(found)) == len(found) else None
    if set(found).isdisjoint(wanted):
        # One column cannot be out of order, and pandas numbers columns that have no names.
        if _are_numbered(found):
            return None, wanted
        if len(found) == len(wanted) == 1 or _are_numbered(wanted):
            return match_columns(found, None, name)
    if lacking := [column for column in wanted if column not in found]:
        raise InputError(
            f"{name} has no column {_list_names(lacking)}; it has {_list_names(found)}. "
            "Rename its columns, or pass its `.to_numpy()` to take them by position"
        )
    for column in wanted:
        if found.count(column) > 1:
            raise InputError(f"{name} has several columns named {column!r}")
    return [found.index(column) for column in wanted], wanted


def select_columns(given: Any, wanted: Names, name: str) -> tuple[Any, Names]:
    """Return a DataFrame's `wanted` columns in order, and their names. Pass anything else on."""
    if not is_frame(given):
        return given, wanted
    positions, names = match_columns(given.columns, wanted, name)
    return given if positions is None else given.iloc[:, positions], names


def select_in_each(sequences: Iterable[Any], wanted: Names, name: str) -> tuple[list[Any], Names]:
    """Do the same for several. If no names are wanted, all must have the first DataFrame's."""
    selected, names = [], wanted
    for number, sequence in enumerate(sequences):
        own, found = select_columns(sequence, names, f"{name}[{number}]")
        if wanted is None and names is not None and own is not sequence:
            for extra in [column for column in to_names(sequence.columns) if column not in names]:
                raise InputError(f"{name}[{number}] has a column {extra!r}, unlike those before it")
        selected.append(own)
        names = names or found
    return selected, names


def select_in_row(row: Any, wanted: Names, name: str) -> Any:
    """Return one step's values in the `wanted` order, if they are a row of a DataFrame."""
    if wanted is None or not is_pandas(row) or row.ndim != 1:
        return row
    positions, _ = match_columns(row.index, wanted, name)
    return row.to_numpy()[slice(None) if positions is None else positions]


def _are_numbered(names: tuple[Hashable, ...]) -> bool:
    return names == tuple(range(len(names)))


def _list_names(names: Iterable[Hashable]) -> str:
    shown = list(map(repr, names))
    return ", ".join(shown[:12]) + ", ..." * (len(shown) > 12)
