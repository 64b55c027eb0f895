"""Dates as price files spell them."""

import calendar
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise

from hmmapps.regimes.data.choices import DateOrder
from hmmapps.regimes.data.errors import PriceError

ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")

# How each month's name begins in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_STEMS = (
    "jan ene gen",
    "feb fév fev",
    "mar mär mrz mrt maa",
    "apr avr abr",
    "may mai mag mei",
    "jun juin giu",
    "jul juil lug",
    "aug aoû aou ago",
    "sep set",
    "oct okt ott out",
    "nov",
    "dec dez déc dic",
)
_MONTHS = {stem: n for n, stems in enumerate(_MONTH_STEMS, 1) for stem in stems.split()}
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+"
_FIELD = r"(\d{1,4}|[^\W\d]{3,10})(?:st|nd|rd|th)?"
_GAP = r"(?:[-/., 年月]{1,3}| de )"
_TIME = r"(?:t|,? {1,2})\d{1,2}:\d\d[\w :.+/()-]*"  # dropped, so the date stays the local one
_SPELLED = re.compile(
    rf"(?:{_WEEKDAY})?{_FIELD}{_GAP}{_FIELD}(?:{_GAP}{_FIELD})?[.日]?(?:{_TIME})?"
)
_PACKED = re.compile(rf"(1[6-9]\d\d|20\d\d)(\d\d)(\d\d)?(?:{_TIME})?")
_PACKED_NAME = re.compile(r"(\d\d?)([a-z]{3})(\d{4})")  # as Stata and SAS write
_YEAR_AND_PART = re.compile(r"(?P<year>\d{4})[-:/. ]?(?P<part>q[1-4]|m\d\d?)")
_PART_AND_YEAR = re.compile(r"(?P<part>q[1-4])[-/ ]?(?P<year>\d{4})")
_MONTH_AND_TWO_DIGITS = re.compile(r"[^\W\d]{3,10}\.?[-/ ]\d\d|\d\d[-/ ][^\W\d]{3,10}")
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
_NEARLY_A_YEAR = timedelta(days=250)


def readings(text: str) -> dict[DateOrder, date]:
    """The date that `text` means in each order of fields. Empty if it is no date."""
    text = text.lower()
    if period := _YEAR_AND_PART.fullmatch(text) or _PART_AND_YEAR.fullmatch(text):
        months = int(period["part"][1:]) * (3 if period["part"][0] == "q" else 1)
        text = f"{period['year']}-{months}"
    match = _SPELLED.fullmatch(text) or _PACKED.fullmatch(text) or _PACKED_NAME.fullmatch(text)
    if not match:
        return {}
    a, b, c = match.groups()
    if c is None:
        certain = _end_of_month(text, a, b)
    elif len(a) == 4 and a.isdecimal():
        certain = _date(a, b, c)
    else:
        dates = _date(c, b, a), _date(c, a, b), _date(a, b, c)
        return {order: day for order, day in zip(ORDERS, dates, strict=True) if day}
    return dict.fromkeys(ORDERS, certain) if certain else {}


def from_counter(text: str) -> str:
    """A spreadsheet's day number or a Unix time as an ISO date; any other text as it is."""
    if not text.replace(".", "", 1).isdecimal():
        return text
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        return str(_SPREADSHEET_DAY_ZERO + timedelta(days=int(float(text))))
    if match := re.fullmatch(r"(\d{9,10})(\d{3})?(\.\d+)?", text):
        return str(date(1970, 1, 1) + timedelta(seconds=int(match[1])))
    return text


def parse_dates(cells: Mapping[int, str], order: DateOrder | None = None) -> list[date]:
    """Read a column, given by line number, in the one order of fields that fits all of it."""
    orders = [order] if order else list(ORDERS)
    rows = []
    for line, text in cells.items():
        row = readings(text)
        if not (fitting := [name for name in orders if name in row]):
            how = f" in the order {' or '.join(orders)}, as the rest is read" if row else ""
            raise PriceError(f"{text!r} is not a date{how}", line)
        orders = fitting
        rows.append(row)
    columns = {name: [row[name] for row in rows] for name in orders}
    if "ymd" in columns and len(columns) > 1:
        # Nearly any date with a two-digit year can be read from either end, but out of sequence.
        columns = {name: days for name, days in columns.items() if _in_sequence(days)} or columns
    first, *others = columns.values()
    for other in others:
        for (line, text), one, two in zip(cells.items(), first, other, strict=True):
            if one != two:
                raise PriceError(
                    f"the date {text!r} could be {one} or {two}; say whether the day or the month "
                    f"is first with --date-order {' or '.join(columns)}",
                    line,
                )
    _refuse_days_without_years(cells, first)
    _refuse_strays(cells, first)
    return first


def _refuse_days_without_years(cells: Mapping[int, str], days: list[date]) -> None:
    """Jan-20 is a month of 2020 only if such rows follow one another, under a year apart."""
    for (line, text), before, day in zip(list(cells.items())[1:], days, days[1:], strict=False):
        if abs(day - before).days > 360 and _MONTH_AND_TWO_DIGITS.fullmatch(text):
            raise PriceError(f"{text!r} could be a month or a day; give years four digits", line)


def _refuse_strays(cells: Mapping[int, str], days: list[date]) -> None:
    """In rows that keep an order, a mistyped year would carry a price to another time."""
    rises = sum(a < b for a, b in pairwise(days))
    if 0.1 * len(days) < rises < 0.9 * len(days):
        return
    for line, before, day, after in zip(list(cells)[1:], days, days[1:], days[2:], strict=False):
        if min(abs(day - before), abs(day - after)) > abs(after - before) + _NEARLY_A_YEAR:
            raise PriceError(
                f"{cells[line]!r} stands between {before} and {after}; mend the year or move it",
                line,
            )


def _end_of_month(text: str, a: str, b: str) -> date | None:
    """A month's value is known at its end. 2020.05 is a price."""
    if _MONTH_AND_TWO_DIGITS.fullmatch(text):
        year, month = (a, b) if a.isdecimal() else (b, a)
    else:
        year, month = (a, b) if len(a) == 4 and a.isdecimal() else (b, a)
        if len(year) != 4 or re.fullmatch(r"\d+[., ]\d+", text):
            return None
    first = _date(year, month, "1")
    return first and first.replace(day=calendar.monthrange(first.year, first.month)[1])


def _date(year: str, month: str, day: str) -> date | None:
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    with suppress(ValueError):
        number = _MONTHS.get(month[:3]) or _MONTHS.get(month[:4]) or int(month)
        if len(year) == 2:  # prices lie in the past
            found = date(2000 + int(year), number, int(day))
            is_past = found <= date.today() + timedelta(days=1)
            return found if is_past else found.replace(year=found.year - 100)
        if 1678 <= int(year) <= 2261:  # what pandas can hold
            return date(int(year), number, int(day))
    return None


def _in_sequence(days: list[date]) -> bool:
    return all(a <= b for a, b in pairwise(days)) or all(a >= b for a, b in pairwise(days))
