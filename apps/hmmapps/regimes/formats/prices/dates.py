"""Finds the dates in a price file: their columns, and the trading day that each row stands for."""

import re
from datetime import date, timedelta

import numpy as np
import pandas as pd

from hmmapps import say
from hmmapps.io.tables.cells import Cells
from hmmapps.io.tables.times import Datetimes, convert_counts, is_time_name
from hmmapps.regimes.data.column_names import normalise

_PARTS = {
    "year": "year|yr|yyyy|jahr|annee|ano|anno|jaar|年",
    "month": "month|mon|mo|mm|monat|mois|mes|mese|maand|月",
    "day": "day|dd|tag|jour|dia|giorno|dag|日",
    "quarter": "quarter|qtr|quartal|trimestre",
}
_COUNT = re.compile(r"(\d{5}|\d{9,19})([.,]\d+)?")  # A spreadsheet's day number, or a Unix time.
_NEARLY_A_YEAR = np.timedelta64(250, "D")
_EVENING_HOUR = 13  # In UTC, the hour at which the next day starts in Sydney.
_FRIDAY, _SUNDAY = 4, 6

DateColumns = tuple[int, ...]
"""One column of dates, or those of a year, a month or a quarter, and perhaps a day."""


def find_date_columns(cells: Cells) -> list[DateColumns]:
    """From left to right. Bare numbers count only under a name such as Date, or with no header."""
    sheet, found = cells.sheet, list[DateColumns]()
    for k, name in enumerate(sheet.header):
        may_be_count = is_time_name(name) if sheet.has_header else k == 0
        if cells.kind(k) == "dates" or (may_be_count and _holds_counts(cells, k)):
            found.append((k,))
    if found:
        return found
    parts = {
        part: k
        for part, words in _PARTS.items()
        for k, name in enumerate(sheet.header)
        if re.fullmatch(words, normalise(name))
    }
    for wanted in ("year", "month", "day"), ("year", "month"), ("year", "quarter"):
        if all(part in parts for part in wanted):
            return [tuple(parts[part] for part in wanted)]
    expected = "dates such as 2021-03-12, set apart by commas, semicolons, tabs or bars"
    raise sheet.error(f"found no column of {expected}")


def read_dates(cells: Cells, columns: DateColumns) -> pd.DatetimeIndex:
    """Each row's local date and time, or NaT. A two-digit year lies in the past."""
    sheet, first = cells.sheet, columns[0]
    if len(columns) == 1 and cells.kind(first) != "dates":
        times = convert_counts(numbers := cells.numbers(first))
        for row in np.flatnonzero(np.isnat(times) & ~np.isnan(numbers))[:1]:
            raise sheet.error(f"{numbers[row]:g} is not a date", row)
    else:
        texts = _join_parts(cells, columns) if len(columns) > 1 else _join_clock(cells, first)
        readings = cells.times(first, date.today() + timedelta(days=1), texts)
        times, *others = (reading.local for reading in readings.values())
        for other in others:
            row = int(((times != other) & ~np.isnat(times)).argmax())
            either = " or ".join(str(each[row].astype("datetime64[D]")) for each in (times, other))
            cause = f"the date {cells.written(first)[row]!r} could be {either}"
            raise sheet.error(f"{cause}; give --date-order {' or '.join(readings)}", row)
    _check_years(cells, first, times)
    return _move_to_closing_day(sheet.name, pd.DatetimeIndex(times))


def _holds_counts(cells: Cells, column: int) -> bool:
    sample = cells.sample(column)
    return 2 * sum(bool(_COUNT.fullmatch(text)) for text in sample) > len(sample)


def _join_parts(cells: Cells, columns: DateColumns) -> list[str]:
    parts = [cells.texts(k).to_array() for k in columns]
    if re.fullmatch(_PARTS["quarter"], normalise(cells.sheet.header[columns[1]])):
        parts[1] = np.array([text and "Q" + text.upper().removeprefix("Q") for text in parts[1]])
    return ["-".join(map(str, row)) if any(row) else "" for row in zip(*parts, strict=True)]


def _join_clock(cells: Cells, column: int) -> list[str] | None:
    """MetaStock's layout has 20240115 under <DATE>, and 153000 under <TIME>."""
    if list(map(normalise, cells.sheet.header[column : column + 2])) != ["date", "time"]:
        return None
    forms = (column, r"\d{8}"), (column + 1, r"\d{6}")
    if not all(re.fullmatch(form, text) for k, form in forms for text in cells.sample(k)):
        return None
    return list(cells.written(column) + " " + cells.written(column + 1))


def _check_years(cells: Cells, column: int, times: Datetimes) -> None:
    """In rows that keep an order, a mistyped year would carry a price to another time."""
    rows = np.flatnonzero(~np.isnat(times))
    days = times[rows].astype("datetime64[D]")
    steps = np.diff(days)
    rises, falls = (steps > np.timedelta64(0)).sum(), (steps < np.timedelta64(0)).sum()
    if min(rises, falls) > 0.1 * len(days):
        return
    detours = np.minimum(abs(steps[:-1]), abs(steps[1:])) - abs(days[2:] - days[:-2])
    for k in np.flatnonzero(detours > _NEARLY_A_YEAR)[:1]:
        cause = f"{cells.written(column)[rows[k + 1]]!r} stands between {days[k]} and {days[k + 2]}"
        raise cells.sheet.error(f"{cause}; mend the year or move it", rows[k + 1])


def _move_to_closing_day(name: str, times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Daily bars stamped on the evenings of Sunday to Thursday close on Monday to Friday."""
    is_evening = (times.hour >= _EVENING_HOUR) & (times.minute % 30 == 0)
    evenings = times[is_evening].unique()
    is_daily = len(evenings) and not evenings.normalize().has_duplicates
    if not is_daily or (evenings.day_of_week == _SUNDAY).mean() < 0.1:
        return times
    has_fridays = (evenings.day_of_week == _FRIDAY).mean() > 0.02
    if has_fridays or times.nunique() > 1.5 * times.normalize().nunique():
        return times
    say(f"{name}: bars are stamped when the session opens, so each counts for the next day")
    return times.where(~is_evening, times.normalize() + pd.Timedelta(days=1))
