"""Dates and times of day, in the forms that spreadsheets, vendors and loggers write."""

import calendar
import re
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.io.tables.numerals import is_missing
from hmmapps.io.tables.options import DateOrder

Datetimes = NDArray[np.datetime64]

ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")

# How each month's name begins in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_STEMS = (
    "jan ene gen|feb fév fev|mar mär mrz mrt maa|apr avr abr|may mai mag mei|jun juin giu|"
    "jul juil lug|aug aoû aou ago|sep set|oct okt ott out|nov|dec dez déc dic"
)
_MONTHS = {stem: n for n, row in enumerate(_MONTH_STEMS.split("|"), 1) for stem in row.split()}
_NAME = re.compile(
    r"(?<![^\W_])(dates?|datetime|time|timestamp|day|datum|data|zeit|fecha|дата|日付|日期|날짜)(?![^\W_])"
)
_FIELD, _GAP = r"(\d{1,4}|[^\W\d]{3,10})(?:st|nd|rd|th)?", r"(?:[-/., 年月]{1,3}| de )"
_SPELLED = re.compile(rf"(?:[^\W\d]+[., ]+)??{_FIELD}{_GAP}{_FIELD}(?:{_GAP}{_FIELD})?[.日]?")
_PACKED = re.compile(r"(1[6-9]\d\d|20\d\d)(\d\d)(\d\d)?")
_PACKED_NAME = re.compile(r"(\d\d?)\.?([^\W\d]{3,4})(\d{4}|\d\d)")  # as Stata and SAS write
_YEAR_AND_PART = re.compile(r"(?P<year>\d{4})[-:/. ]?(?P<part>q[1-4]|[mw]\d\d?)")
_PART_AND_YEAR = re.compile(r"(?P<part>q[1-4])[-/ ]?(?P<year>\d{4})")
_MONTH_AND_TWO_DIGITS = re.compile(r"[^\W\d]{3,10}\.?[-/ ]\d\d|\d\d[-/ ][^\W\d]{3,10}")
_CLOCK = re.compile(r"(?<!\d)\d{1,3}(?::\d\d| ?[ap]m\b)|(?<=\d{8})[t _]?\d{6}(?!\d)")
_PACKED_CLOCK = re.compile(r"^\D?(\d\d)(\d\d)(\d\d)")
_CLOCK_FIELDS = re.compile(
    r"(\d{1,3})(?::(\d\d)(?::(\d\d))?(?:[.,:](\d+))?)? ?(?:([ap])\.? ?m\b\.?)?"
    r"[a-z ]{0,5}(?:([-+])(\d\d?):?(\d\d)?)?[a-z /_()]{0,40}"
)
_DATE_AFTER_CLOCK = re.compile(r"(?<= )(\d{4}|\d+[-/.]\w+[-/.]\d+)$")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*)?")
# The commonest cells, to save time. 2020.01, 1.2020 and 202001 are months, and are not matched.
_PLAINLY = re.compile(
    r"(?P<date>(?:19|20)\d\d-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8]))"
    r"|(?!\d{4}\.\d\d?$|\d\d?\.\d{4}$)\d{1,7}\.\d+|(?!(?:1[6-9]|20)\d{4}(?:\d\d)?$)\d{1,13}",
    re.ASCII,
)
_SUMMER_TIMES = ("dt", "bst", "cest", "eest", "west", "mesz")
_EPOCH = date(1970, 1, 1)
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "us")


class Times(NamedTuple):
    """A column of times, with NaT for a missing one. A time of day alone is on 1970-01-01."""

    local: Datetimes
    """As written, without any offset from UTC."""
    instants: Datetimes
    """With the offsets applied, for sorting."""


class TimeError(ValueError):
    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row = row


def is_time_name(name: str) -> bool:
    return _NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()) is not None


def is_time(text: str) -> bool:
    """Whether a cell holds a date, a time of day, or both."""
    if quick := _PLAINLY.fullmatch(text):
        return quick.lastgroup == "date"
    day, clock = _split(text)
    return _parse_clock(clock) is not None and bool(parse_date(day) if day else clock)


def is_time_of_day(text: str) -> bool:
    return not _PLAINLY.fullmatch(text) and is_time(text) and not _split(text)[0]


def parse_times(
    texts: NDArray[Any], order: DateOrder | None, latest: date
) -> dict[DateOrder, Times]:
    """A column in each order of fields that fits all of it, if they differ; else in one of them.

    A two-digit year is the last one up to `latest`. Raises `TimeError` for a cell that is no time.
    """
    if _ISO.fullmatch(texts[0]) and len(set(map(len, texts))) == 1:
        with suppress(ValueError):  # pandas is much quicker, but names no cell that it refuses.
            found = pd.to_datetime(texts, format="ISO8601", cache=False)
            if found.tz is None:
                return {"ymd": Times(*[found.to_numpy("datetime64[us]")] * 2)}
    days: Any = {}
    clocks: Any = {}
    pairs = (
        (days.setdefault(day, len(days)), clocks.setdefault(clock, len(clocks)))
        for day, clock in map(_split, texts)
    )
    day_codes, clock_codes = np.fromiter(pairs, np.dtype((np.intp, 2)), len(texts)).T
    days = np.array(list(days), object)
    seconds, offsets = np.array([_parse_clock(text) or (np.nan, 0) for text in clocks]).T
    is_gap = (days == "")[day_codes] & (clock_codes == clocks.get("", -1))
    lacks_date = (days == "")[day_codes] & (len(days) > 1)
    for row in np.flatnonzero((np.isnan(seconds[clock_codes]) | lacks_date) & ~is_gap)[:1]:
        raise TimeError(row, f"{texts[row]!r} is not a date or a time")
    readings: dict[DateOrder, Times] = {}
    for name, dates in _parse_dates(days, day_codes, order, latest).items():
        local = dates[day_codes] + _to_timedelta(np.where(is_gap, np.nan, seconds[clock_codes]))
        if not any(np.array_equal(local, times.local, True) for times in readings.values()):
            readings[name] = Times(local, local - _to_timedelta(offsets[clock_codes]))
    return readings


def convert_counts(numbers: NDArray[np.float64]) -> Datetimes:
    """Spreadsheets' day numbers, and Unix times in any unit from seconds to nanoseconds."""
    size = np.abs(numbers)
    per_second = 1000.0 ** np.digitize(size, [1e11, 1e14, 1e17])
    seconds = np.where(size < 1e20, numbers, np.nan) / per_second
    unix = np.datetime64(0, "us") + _to_timedelta(seconds)
    serial = _SPREADSHEET_EPOCH + _to_timedelta((numbers.clip(0, 1e5) * 86400).round())
    is_serial = np.nanmax(size, initial=0) < 1e5
    return np.where(size >= 1e4, serial, np.datetime64("NaT")) if is_serial else unix


@lru_cache(maxsize=1024)
def parse_date(text: str, latest: date = date(2068, 12, 31)) -> dict[DateOrder, date]:
    """The date that lower-case `text` means in each order of fields. Empty if it is no date.

    A week, a month or a quarter stands for its last day, when its value is known.
    """
    if period := _YEAR_AND_PART.fullmatch(text) or _PART_AND_YEAR.fullmatch(text):
        unit, count = period["part"][0], int(period["part"][1:])
        with suppress(ValueError):
            if unit == "w":
                return dict.fromkeys(ORDERS, date.fromisocalendar(int(period["year"]), count, 7))
            text = f"{period['year']}-{count * (3 if unit == 'q' else 1)}"
    match = _SPELLED.fullmatch(text) or _PACKED.fullmatch(text) or _PACKED_NAME.fullmatch(text)
    if not match:
        return {}
    a, b, c = match.groups()
    if c is None:
        certain = _find_end_of_month(text, a, b, latest)
    elif len(a) == 4 and a.isdecimal():
        certain = _make_date(a, b, c, latest)
    else:
        dates = (_make_date(*fields, latest) for fields in ((c, b, a), (c, a, b), (a, b, c)))
        return {order: day for order, day in zip(ORDERS, dates, strict=True) if day}
    return dict.fromkeys(ORDERS, certain) if certain else {}


def _parse_dates(
    days: NDArray[Any], codes: NDArray[np.intp], order: DateOrder | None, latest: date
) -> dict[DateOrder, Datetimes]:
    """The distinct `days`, in each order that fits them all."""
    orders, parsed = [order] if order else list(ORDERS), []
    for code, text in enumerate(days):
        parsed.append(found := parse_date(text, latest) if text else dict.fromkeys(ORDERS, _EPOCH))
        if not (fitting := [name for name in orders if name in found]):
            how = f" in the order {' or '.join(orders)}, as the rest is read" if found else ""
            raise TimeError(int((codes == code).argmax()), f"{text!r} is not a date{how}")
        orders = fitting
    dates = {name: np.array([row[name] for row in parsed], "datetime64[us]") for name in orders}
    steps = {name: np.diff(each[days != ""]).astype(float) for name, each in dates.items()}
    is_yearly = abs(steps[orders[0]]) > 360 * 86400e6
    if _MONTH_AND_TWO_DIGITS.fullmatch(days[-1]) and 2 * is_yearly.sum() > len(is_yearly):
        raise TimeError(0, f"{days[0]!r} could be a month or a day; give years four digits")
    if "ymd" in dates:
        # Nearly any date with a two-digit year can be read from either end, but out of sequence.
        is_sorted = {name: (each > 0).all() or (each < 0).all() for name, each in steps.items()}
        dates = {name: dates[name] for name in dates if is_sorted[name]} or dates
    return dates


def _split(text: str) -> tuple[str, str]:
    """A cell's date and its time of day, in lower case. Either may be empty."""
    text = text.strip().lower()
    day, _, clock = text.partition(" ")
    if len(day) > 5 and ":" in clock[1:3] and day[-1].isdigit():  # The commonest form, quickly.
        return day, clock
    if not (match := _CLOCK.search(text)):
        return "" if is_missing(text) else text, ""
    day, clock = text[: match.start()], text[match.start() :]
    if day[-2:-1].isdigit():
        day = day.removesuffix("t")
    day = day.rstrip(" ,:_-").removesuffix(" at").removesuffix(" um")
    if not day[:1].isdigit() and (rest := _DATE_AFTER_CLOCK.search(clock)):
        return f"{day} {rest[0]}".strip(), clock[: rest.start()].rstrip(" ,")
    return day, clock


def _parse_clock(text: str) -> tuple[float, int] | None:
    """The seconds since midnight, and those ahead of UTC. A zone's name tells only summer time."""
    if not text:
        return 0.0, 0
    if not (match := _CLOCK_FIELDS.fullmatch(_PACKED_CLOCK.sub(r"\1:\2:\3", text))):
        return None
    hours, minutes, seconds = (int(field or 0) for field in match.group(1, 2, 3))
    if match[4] and not match[3]:  # Excel's mm:ss.0
        hours, minutes, seconds = 0, hours, minutes
    if minutes > 59 or seconds > 60 or (match[5] and hours > 12):
        return None
    if match[5]:
        hours = hours % 12 + 12 * (match[5] == "p")
    ahead = int(match[7] or text.endswith(_SUMMER_TIMES)) * 60 + int(match[8] or 0)
    offset = ahead * (-60 if match[6] == "-" else 60)
    return hours * 3600 + minutes * 60 + seconds + float(f"0.{match[4] or 0}"), offset


def _to_timedelta(seconds: NDArray[np.float64]) -> NDArray[np.timedelta64]:
    with np.errstate(invalid="ignore"):
        whole = (seconds * 1e6).round().astype(np.int64).astype("timedelta64[us]")
    return np.where(np.isnan(seconds), np.timedelta64("NaT"), whole)


def _find_end_of_month(text: str, a: str, b: str, latest: date) -> date | None:
    if _MONTH_AND_TWO_DIGITS.fullmatch(text):
        year, month = (a, b) if a.isdecimal() else (b, a)
    else:
        year, month = (a, b) if len(a) == 4 and a.isdecimal() else (b, a)
        if len(year) != 4 or re.fullmatch(r"\d+[., ]\d+", text):  # 2020.05 is a number.
            return None
    first = _make_date(year, month, "1", latest)
    return first and first.replace(day=calendar.monthrange(first.year, first.month)[1])


def _make_date(year: str, month: str, day: str, latest: date) -> date | None:
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    with suppress(ValueError):
        number = _MONTHS.get(month[:3]) or _MONTHS.get(month[:4]) or int(month)
        if len(year) == 2:
            found = date(2000 + int(year), number, int(day))
            return found if found <= latest else found.replace(year=found.year - 100)
        if 1678 <= int(year) <= 2261:  # what pandas can hold
            return date(int(year), number, int(day))
    return None
