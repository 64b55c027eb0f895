"""Which rows form a sequence, and in which order."""

from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps import BadInputError, say, warn
from hmmapps.io.tables.cells import Cells
from hmmapps.io.tables.sheet import Sheet, list_names
from hmmapps.table.data import roles
from hmmapps.table.data.columns import Columns
from hmmcore.arrays import Floats

Ints = NDArray[np.intp]

DAY = 86_400  # seconds
FUTURE = timedelta(days=30 * 365)  # How far ahead a two-digit year may lie.


class Order(NamedTuple):
    rows: Ints
    """The sheet's rows, one sequence after another."""
    lengths: Ints
    clocks: tuple[Floats, ...] = ()
    """Each way to read the named column of times that gives this order. Dates count in days."""

    def arrange(self, values: Floats) -> Floats:
        """The rows' values in this order, which is most often their own and needs no copy."""
        return values if (self.rows[:-1] < self.rows[1:]).all() else values[self.rows]

    def split_sequences(self) -> list[Ints]:
        return np.split(self.rows, self.lengths.cumsum()[:-1])


def list_free_columns(cells: Cells, columns: Columns) -> list[int]:
    used = {cells.sheet.find(name) for name in columns.features + columns.others}
    return [k for k in range(len(cells.sheet.header)) if k not in used]


def find_time_column(cells: Cells, columns: Columns) -> int | None:
    """The one that was named, or else the unused one that most surely holds each row's time."""
    if columns.time is not None:
        return cells.sheet.index(columns.time)
    ranks = {}
    for k in list_free_columns(cells, columns):
        name, sample = cells.sheet.header[k], cells.sample(k)
        is_named = roles.is_time_name(name) and any(map(str.isdigit, "".join(sample)))
        if roles.is_counter_name(name) and cells.kind(k) == "numbers":
            is_named = roles.explain_non_measurement(name, cells.numbers(k)) is not None
        if is_named or cells.kind(k) == "dates":
            ranks[k] = (cells.kind(k) == "dates", is_named, len(set(sample)))
    return max(ranks, key=ranks.__getitem__, default=None)


def find_order(cells: Cells, columns: Columns) -> Order:
    time = find_time_column(cells, columns)
    readings = [] if time is None else _read_times(cells, time, is_named=columns.time is not None)
    groups = _group_by_names(cells, columns.sequence)
    if groups is None:
        free = [k for k in list_free_columns(cells, columns) if k != time]
        groups = _guess_groups(cells, free, readings)
    rows = np.argsort(groups, kind="stable")
    if time is not None:
        arrange = _check_time_order if columns.time is None else _sort_by_time
        rows = arrange(cells.sheet, cells.sheet.header[time], readings, groups, rows)
    order = Order(rows, np.bincount(groups))
    if time is None or columns.time is None:
        return order
    unit = 1 if cells.kind(time) == "numbers" else DAY
    clocks = (order.arrange(times) / unit for times in readings)
    rising = (times for times in clocks if (measure_intervals(times, order.lengths) >= 0).all())
    return order._replace(clocks=tuple(rising))


def read_clock(sheet: Sheet, name: str, order: Order) -> Floats:
    """The time of each step. Of two ways to read dates, one that spaces them evenly is right."""
    intervals = [measure_intervals(times, order.lengths) for times in order.clocks]
    for times, own in zip(order.clocks, intervals, strict=True):
        if are_even(own) or all(np.array_equal(own, other) for other in intervals):
            return times
    raise sheet.error(f"{name!r} may have the day or the month first; give --date-order")


def measure_intervals(times: Floats, lengths: Ints) -> Floats:
    """The time from each step to the next one of its sequence."""
    return np.delete(np.diff(times), lengths.cumsum()[:-1] - 1)


def are_even(intervals: Floats) -> bool:
    """Whether they differ no more than the months do."""
    return not len(intervals) or bool(intervals.max() <= intervals.min() * (31.1 / 28))


def warn_of_unused_ids(cells: Cells, columns: Columns) -> None:
    """Name the unused columns whose values come in blocks, since they may tell sequences apart."""
    sheet, time, ids = cells.sheet, find_time_column(cells, columns), []
    for k in list_free_columns(cells, columns):
        if k != time and _count_blocks(np.array(cells.sample(k), object)) > 1:
            values = cells.numbers(k, {}) if cells.kind(k) == "numbers" else cells.written(k)
            if cells.kind(k) != "dates" and 1 < _count_blocks(values) <= len(values) / 2:
                ids.append(sheet.header[k])
    if ids:
        advice = f"if {list_names(ids)} tells sequences apart, give --sequence"
        warn(f"{sheet.name}: all the rows are taken for one sequence; {advice}")


def _count_blocks(values: NDArray[Any]) -> int:
    """The number of distinct values, or 0 if one comes back after another."""
    codes, distinct = pd.factorize(values)
    return len(distinct) * bool((np.diff(codes[codes >= 0]) >= 0).all())


def _read_times(cells: Cells, column: int, is_named: bool) -> list[Floats]:
    """Each way to read the column. A row without a time stays with the one before it."""
    sheet = cells.sheet
    try:
        if cells.kind(column) == "numbers":
            readings = [cells.numbers(column)]
        else:
            found = cells.times(column, date.today() + FUTURE).values()
            readings = [
                (times.instants - np.datetime64(0, "us")) / np.timedelta64(1, "s")
                for times in found
            ]
    except BadInputError as error:
        raise BadInputError(f"{error}; if the column is not the time, give --ignore") from error
    if is_named:
        _require_empty_rows(sheet, np.isnan(readings[0]), f"{sheet.header[column]!r} has no time")
    return list(map(_fill_gaps, readings))


def _group_by_names(cells: Cells, names: list[str]) -> Ints | None:
    sheet = cells.sheet
    if not any(sheet.find(name) is not None for name in names):
        if names:
            warn(f"{sheet.name}: there is no column {list_names(names)} to tell sequences apart")
        return None
    return _group(cells, list(map(sheet.index, names)))


def _guess_groups(cells: Cells, free: list[int], readings: list[Floats]) -> Ints:
    """An id starts a new sequence where it changes, if it is named as one or the time restarts."""
    sheet = cells.sheet

    def repeats(column: int) -> bool:
        return 1 < len(cells.texts(column).values) <= len(sheet.rows) / 2

    ids = [k for k in free if roles.is_sequence_name(sheet.header[k]) and repeats(k)]
    if not ids and readings and not any((np.diff(times) > 0).all() for times in readings):
        unnamed = (k for k in free if cells.kind(k) in ("text", "numbers") and repeats(k))
        ids = next(([k] for k in unnamed if _separates_times(cells, k, readings)), [])
    groups = _group(cells, ids)
    if ids:
        names = list_names(sheet.header[k] for k in ids)
        if (returns := np.diff(groups) < 0).any():
            cause = f"an earlier value of {names} comes back"
            advice = "give --sequence if each value is a sequence, or else --ignore"
            raise sheet.error(f"{cause}; {advice}", int(returns.argmax()) + 1)
        say(f"{sheet.name}: {groups[-1] + 1:,} sequences, by {names}")
    return groups


def _separates_times(cells: Cells, column: int, readings: list[Floats]) -> bool:
    """Whether the time turns back just where a column changes, or repeats for each of its texts."""
    codes = _fill_codes(cells.texts(column).codes)
    is_change = np.diff(codes) != 0
    for times in readings:
        steps = np.diff(times)
        if (steps < 0).sum() > (steps > 0).sum():  # The newest row comes first.
            steps = -steps
        if (np.diff(codes) >= 0).all():
            if (steps[~is_change] >= 0).all() and (steps[is_change] < 0).any():
                return True
        elif cells.kind(column) == "text" and (steps == 0).mean() > 0.4:
            return not pd.DataFrame({"code": codes, "time": times}).duplicated().any()
    return False


def _group(cells: Cells, ids: list[int]) -> Ints:
    """Number the sequences in the order in which they first appear."""
    groups = np.zeros(len(cells.sheet.rows), np.intp)
    for column in ids:
        codes, values = cells.texts(column, missing=frozenset({""}))
        roles.warn_of_near_duplicates(cells.sheet.header[column], values)
        if codes.min() < 0:
            cause = f"the column {cells.sheet.header[column]!r} is empty, but names the sequence"
            _require_empty_rows(cells.sheet, codes < 0, f"{cause}; fill it in, or give --ignore")
            codes = _fill_codes(codes)
        groups = pd.factorize(groups * len(values) + codes, size_hint=len(values))[0]
    return groups


def _sort_by_time(
    sheet: Sheet, name: str, readings: list[Floats], groups: Ints, rows: Ints
) -> Ints:
    orders = [np.lexsort((times, groups)) for times in readings]
    if any(np.array_equal(order, rows) for order in orders):
        return rows
    if not all(np.array_equal(orders[0], order) for order in orders):
        raise sheet.error(f"{name!r} may have the day or the month first; give --date-order")
    return orders[0]


def _check_time_order(
    sheet: Sheet, name: str, readings: list[Floats], groups: Ints, rows: Ints
) -> Ints:
    """Nothing is sorted on a guess, since times that go back may be those of a new sequence."""
    is_within = np.diff(groups[rows]) == 0
    courses = [np.diff(times[rows]) * is_within for times in readings]
    if any(not (steps < 0).any() for steps in courses):
        return rows
    if any(not (steps > 0).any() for steps in courses):
        say(f"{sheet.name}: the newest row comes first, so the rows are read backwards")
        return np.lexsort((-np.arange(len(rows)), groups))
    step = max(int((steps < 0).argmax()) for steps in courses)
    advice = "give --sequence if a new sequence starts, --time to sort by it, or --ignore"
    raise sheet.error(f"the column {name!r} goes back; {advice}", rows[step + 1])


def _require_empty_rows(sheet: Sheet, is_lacking: NDArray[np.bool_], cause: str) -> None:
    """Only a row of empty cells, which is a missing step, may lack its time or its id."""
    for row in np.flatnonzero(is_lacking).tolist():
        if sheet.rows[row].strip(sheet.separator + ' "'):
            raise sheet.error(cause, row)


def _fill_gaps(values: NDArray[Any]) -> Floats:
    return pd.Series(values).ffill().bfill().to_numpy(np.float64)


def _fill_codes(codes: NDArray[Any]) -> Ints:
    """Give an empty cell, whose code is negative, the code before it."""
    return _fill_gaps(np.where(codes < 0, np.nan, codes)).astype(np.intp)
