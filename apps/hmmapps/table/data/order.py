"""Which rows form a sequence, and in which order."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from hmmapps import say, warn
from hmmapps.io.tables.cells import Cells
from hmmapps.io.tables.sheet import listed
from hmmapps.table.data.columns import Columns
from hmmapps.table.data.hints import role_of

Ints = NDArray[np.intp]
Floats = NDArray[np.float64]


class Order(NamedTuple):
    rows: Ints
    """The sheet's rows, a sequence after a sequence."""
    lengths: Ints

    def of(self, values: Floats) -> Floats:
        """The rows' values in this order, which is most often their own and needs no copy."""
        return values if (self.rows[:-1] < self.rows[1:]).all() else values[self.rows]

    def sequences(self) -> list[Ints]:
        return np.split(self.rows, self.lengths.cumsum()[:-1])


def hinted(cells: Cells, columns: Columns, role: str) -> list[int]:
    """The columns that have no purpose yet, and whose names suggest this one."""
    used = {cells.sheet.find(name) for name in columns.features + columns.others}
    return [
        k for k, name in enumerate(cells.sheet.header) if role_of(name) == role and k not in used
    ]


def hinted_time(cells: Cells, columns: Columns) -> int | None:
    """A date comes first, since a time of day beside it goes back every night."""
    places = hinted(cells, columns, "time")
    return min(places, key=lambda k: "date" not in cells.sheet.header[k].lower(), default=None)


def order_of(cells: Cells, columns: Columns) -> Order:
    groups = _named_groups(cells, columns.sequence)
    if groups is None:
        groups = _guessed_groups(cells, hinted(cells, columns, "sequence"))
    rows = np.argsort(groups, kind="stable")
    if columns.time is not None:
        rows = _sorted(cells, cells.sheet.place(columns.time), groups, rows)
    elif (place := hinted_time(cells, columns)) is not None:
        rows = _oldest_first(cells, place, groups, rows)
    return Order(rows, np.bincount(groups))


def _named_groups(cells: Cells, names: list[str]) -> Ints | None:
    sheet = cells.sheet
    if not any(sheet.find(name) is not None for name in names):
        if names:
            warn(f"{sheet.name}: there is no column {listed(names)} to tell sequences apart")
        return None
    return _groups(cells, list(map(sheet.place, names)))


def _guessed_groups(cells: Cells, places: list[int]) -> Ints:
    """An id that changes now and then, and never comes back, starts a new sequence."""
    sheet = cells.sheet
    places = [k for k in places if 1 < len(cells.texts(k).values) <= len(sheet.rows) / 2]
    groups = _groups(cells, places)
    if places:
        names = listed(sheet.header[k] for k in places)
        if (returns := np.diff(groups) < 0).any():
            cause = f"an earlier value of {names} comes back"
            advice = "give --sequence if each value is a sequence, or else --ignore"
            raise sheet.error(f"{cause}; {advice}", int(returns.argmax()) + 1)
        say(f"{sheet.name}: {groups[-1] + 1:,} sequences, by {names}")
    return groups


def _groups(cells: Cells, places: list[int]) -> Ints:
    """Numbered in the order in which they first appear."""
    groups = np.zeros(len(cells.sheet.rows), np.intp)
    for place in places:
        codes, values = cells.texts(place, missing=frozenset({""}))
        if codes.min() < 0:
            cause = f"the column {cells.sheet.header[place]!r} is empty, but names the sequence"
            raise cells.sheet.error(f"{cause}; fill it in, or give --ignore", int(codes.argmin()))
        groups = pd.factorize(groups * len(values) + codes, size_hint=len(values))[0]
    return groups


def _sorted(cells: Cells, place: int, groups: Ints, rows: Ints) -> Ints:
    sheet, readings = cells.sheet, _times(cells, place)
    name = sheet.header[place]
    times = min(readings, key=lambda times: np.isnan(times).sum())
    if np.isnan(times).any():
        row = int(np.isnan(times).argmax())
        raise sheet.error(f"{cells.written(place)[row]!r} in {name!r} is not a time", row)
    orders = [np.lexsort((times, groups)) for times in readings if not np.isnan(times).any()]
    if any(np.array_equal(order, rows) for order in orders):
        return rows
    if not np.array_equal(orders[0], orders[-1]):
        raise sheet.error(f"{name!r} may have the day or the month first; write it as 2024-12-31")
    return orders[0]


def _oldest_first(cells: Cells, place: int, groups: Ints, rows: Ints) -> Ints:
    """Nothing is sorted on a guess, since times that go back may be those of a new sequence."""
    sheet, within = cells.sheet, np.diff(groups[rows]) == 0
    readings = _times(cells, place)
    fewest = min(np.isnan(times).sum() for times in readings)
    courses = [np.diff(t[rows]) * within for t in readings if np.isnan(t).sum() == fewest]
    if any(not (moves < 0).any() for moves in courses):
        return rows
    if any(not (moves > 0).any() for moves in courses):
        say(f"{sheet.name}: the newest row comes first, so the rows are read backwards")
        return np.lexsort((-np.arange(len(rows)), groups))
    name, step = sheet.header[place], max(int((moves < 0).argmax()) for moves in courses)
    advice = "give --sequence if a new sequence starts, --time to sort by it, or --ignore"
    raise sheet.error(f"the column {name!r} goes back; {advice}", rows[step + 1])


def _times(cells: Cells, place: int) -> list[Floats]:
    """Each way to read the column, with NaN for a cell that does not fit it."""
    if cells.holds_numbers(place):
        return [cells.numbers(place)]
    texts = cells.written(place)
    first = next((text for text in texts if text), "").strip()
    with warnings.catch_warnings(action="ignore"):  # that the day must come first, or cannot
        forms = {guess_datetime_format(first, dayfirst) for dayfirst in (False, True)}
    if first[4:5] == "-":
        forms = {"ISO8601"}
    return [_seconds(texts, form or "%H:%M:%S") for form in sorted(forms, key=str)]


def _seconds(texts: Any, form: str) -> Floats:
    moments = pd.to_datetime(texts, format=form, errors="coerce", utc=True, cache=False)
    return np.asarray((moments - pd.Timestamp(0, tz="UTC")).total_seconds())
