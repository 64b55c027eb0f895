"""A sheet's columns as numbers, times or codes of text. All of a column is read in one way."""

import io
import math
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable
from datetime import date
from functools import cached_property
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.console.messages import warn
from hmmapps.io.tables import times
from hmmapps.io.tables.numerals import MARKS, MISSING, is_missing, is_number, mostly, parse_number
from hmmapps.io.tables.options import DateOrder, DecimalMark
from hmmapps.io.tables.rows import split_cells
from hmmapps.io.tables.sheet import Sheet

Floats = NDArray[np.float64]
Kind = Literal["numbers", "dates", "times of day", "text", "nothing"]

MISSING_TEXT = frozenset(
    {"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"}
)
FILL_VALUES = (-999, -999.9, -999.99, -9999, -9999.9, -99999)  # Loggers write these for a gap.
FEW_TEXTS = 1000  # Or pandas allocates for as many different ones as there are rows.
MAX_EXACT_ROWS = 100_000  # pandas before 3.1 may round the last of 17 digits wrongly.
_WHOLE = re.compile(r"(-?\d+)[.,]00?")  # One gap makes some programs write 1 as 1.0.
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{4}")


class Texts(NamedTuple):
    codes: NDArray[np.intp]
    """For each row, an index into `values`, or -1 where the cell is missing."""
    values: list[str]

    def to_array(self) -> NDArray[Any]:
        return np.array([*self.values, None], dtype=object)[self.codes]


class Cells:
    """Parses a column when it is asked for. `load` parses several in one pass."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        rows = [split_cells(row, sheet.separator) for row in sheet.rows.sample() or [""]]
        self._samples = [_keep_filled(column) for column in zip(*rows, strict=True)]
        self._kinds: dict[int, Kind] = {}
        self._numbers: dict[int, Floats] = {}
        self._texts: dict[int, NDArray[Any]] = {}
        self._errors: dict[int, dict[int, str]] = {}

    @cached_property
    def decimal(self) -> DecimalMark | None:
        """The mark that was given, or that the table's numbers show."""
        return self.sheet.options.decimal or _vote(chain(*self._samples))

    def sample(self, column: int) -> list[str]:
        """Some cells that are not missing, from all over the column."""
        if not self._samples[column]:  # The sampled rows may have missed its few cells.
            self.load(texts=[k for k, cells in enumerate(self._samples) if not cells])
            self._samples[column] = _keep_filled(pd.unique(self._texts[column]))[:FEW_TEXTS]
        return self._samples[column]

    def kind(self, column: int) -> Kind:
        """What most cells hold, so that a typing error is reported and does not make it text."""
        if column not in self._kinds:
            cells = self.sample(column)
            tests = {
                "times of day": times.is_time_of_day,
                "dates": times.is_time,
                "numbers": is_number,
            }
            kinds: Any = (k for k, test in tests.items() if mostly(test, cells))
            self._kinds[column] = next(kinds, "text") if cells else "nothing"
        return self._kinds[column]

    def load(self, numbers: Iterable[int] = (), texts: Iterable[int] = ()) -> None:
        wanted = [k for k in numbers if k not in self._numbers and k not in self._texts]
        texts = {k for k in texts if k not in self._texts}
        plain = [k for k in wanted if k not in texts and self._may_be_plain(k)]
        columns = self._read(plain, texts | set(wanted) - set(plain))
        for k in plain:
            values = columns.pop(k)
            is_settled = values.dtype.kind in "iu" or (
                values.dtype.kind == "f" and (self.decimal or self._has_points(values))
            )
            if is_settled and not np.isinf(values).any():
                self._numbers[k] = self._mask_fill_value(k, values.astype(np.float64, copy=False))
        self._texts |= columns | self._read([], set(plain) - set(self._numbers))

    def written(self, column: int) -> NDArray[Any]:
        self.load(texts=[column])
        return self._texts[column]

    def texts(self, column: int, missing: frozenset[str] = MISSING_TEXT) -> Texts:
        codes, written = pd.factorize(self.written(column), size_hint=FEW_TEXTS)
        cleaned = [None if text in missing else text for text in map(_clean, written)]
        merged, values = pd.factorize(np.array(cleaned, dtype=object))
        return Texts(merged[codes], values.tolist())

    def numbers(self, column: int, errors: dict[int, str] | None = None) -> Floats:
        """NaN is missing. A cell that is no number is an error, or is noted in `errors` by line."""
        self.load(numbers=[column])
        if column not in self._numbers:
            self._numbers[column] = self._mask_fill_value(column, self._parse_numbers(column))
        for row, cause in self._errors.get(column, {}).items():
            if errors is None:
                raise self.sheet.error(cause, row)
            errors[int(self.sheet.lines[row])] = cause
        return self._numbers[column]

    def times(
        self, column: int, latest: date, texts: list[str] | None = None
    ) -> dict[DateOrder, times.Times]:
        """As `times.parse_times`, of the column or of `texts` in its place.

        A date takes its time of day from the next column, if that holds one.
        """
        written = self.written(column) if texts is None else np.array(texts, object)
        try:
            found = times.parse_times(written, self.sheet.options.date_order, latest)
        except times.TimeError as error:
            cause = f"in the column {self.sheet.header[column]!r}, {error}"
            raise self.sheet.error(cause, error.row) from error
        is_dated = self.kind(column) == "dates" and column + 1 < len(self.sheet.header)
        if not (is_dated and self.kind(column + 1) == "times of day"):
            return found
        if any(":" in text for text in self.sample(column)):
            return found
        ((local, instants),) = self.times(column + 1, latest).values()
        clocks = [np.where(np.isnat(each), 0, each.view(np.int64)) for each in (local, instants)]
        return {name: times.Times(*map(np.add, days, clocks)) for name, days in found.items()}

    def _may_be_plain(self, column: int) -> bool:
        """Whether pandas can parse it: it takes bare numbers, with the table's decimal mark."""
        cells, mark = self._samples[column], MARKS[self.decimal or "point"]
        if len(self.sheet.rows) <= MAX_EXACT_ROWS and max(map(len, cells), default=0) > 15:
            return False
        return not re.search(f"[^-+eE0-9{mark}]", "".join(cells))

    def _has_points(self, values: Floats) -> bool:
        """Whether `_shows_points` is sure to hold, so that no cell need be parsed singly."""
        largest = np.nanmax(np.abs(values), initial=0)
        return self.sheet.separator == "," and bool(np.isfinite(largest) and largest % 1)

    def _read(self, numbers: list[int], texts: set[int]) -> dict[int, NDArray[Any]]:
        if not numbers and not texts:
            return {}
        missing: Any = dict.fromkeys(numbers, MISSING_TEXT | MISSING)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                io.BytesIO(self.sheet.rows.data),
                sep=self.sheet.separator,
                names=range(len(self.sheet.header)),
                usecols=[*numbers, *texts],
                dtype=dict.fromkeys(texts, object),
                na_values=missing,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                lineterminator="\n",
                decimal=MARKS[self.decimal or "point"],
            )
        return {k: frame[k].to_numpy() for k in (*numbers, *texts)}

    def _parse_numbers(self, column: int) -> Floats:
        codes, written = pd.factorize(self.written(column))
        texts, name = [text.strip() for text in written], self.sheet.header[column]
        readings = {k: parse_number(text) for k, text in enumerate(texts) if not is_missing(text)}

        mark = self.sheet.options.decimal or _vote(texts)
        mark = mark or ("point" if self.sheet.is_typed else self.decimal)
        ambiguous = {k: both for k, both in readings.items() if len(set(both.values())) > 1}
        if not mark and ambiguous and not self._shows_points(texts, readings, ambiguous):
            code, both = next(iter(ambiguous.items()))
            either = " or ".join(f"{value:g}" for value in both.values())
            cause = f"{texts[code]!r} could be {either}; give --decimal point or --decimal comma"
            raise self.sheet.error(cause, int((codes == code).argmax()))
        values, causes = np.full(len(texts), np.nan), {}
        in_percent = 2 * "".join(self.sample(column)).count("%") > len(self.sample(column))
        for code, both in readings.items():
            if not math.isfinite(value := both.get(mark or "point", math.inf)):
                how = f" with a decimal {mark}, as the rest is read" if len(both) == 1 else ""
                causes[code] = f"is not a number{how}"
            elif value and in_percent != ("%" in texts[code]):
                causes[code] = f"has {'no' if in_percent else 'a'} percent sign, unlike the rest"
            else:
                values[code] = value
        self._errors[column] = {
            row: f"{texts[codes[row]][:40]!r} in the column {name!r} {causes[codes[row]]}"
            for row in np.flatnonzero(np.isin(codes, list(causes))).tolist()
        }
        return np.asarray(values[codes])

    def _shows_points(
        self, texts: list[str], readings: dict[int, Any], ambiguous: dict[int, Any]
    ) -> bool:
        """Whether 1.234 has a decimal point, where no cell proves it.

        Not in a file with the separator or the dates of a country that writes 1,234 for that, and
        not among larger whole numbers.
        """
        if self.sheet.separator == ";" or any("," in texts[code] for code in ambiguous):
            return False
        whole = [abs(both["point"]) for k, both in readings.items() if both and k not in ambiguous]
        if whole and np.median(whole) > max(abs(both["point"]) for both in ambiguous.values()):
            return False
        has_dotted_dates = any(map(_DOTTED_DATE.match, chain(*self._samples)))
        return self.sheet.separator == "," or not has_dotted_dates

    def _mask_fill_value(self, column: int, values: Floats) -> Floats:
        """A value like -9999 is a gap if it lies further below the others than they spread."""
        name = self.sheet.header[column]
        while (lowest := np.nanmin(values, initial=0)) in FILL_VALUES:
            others = values[(values > lowest) & ~np.isin(values, FILL_VALUES)]
            if len(others) < 2 or others.min() - lowest <= np.ptp(others):
                break
            warn(f"{self.sheet.name}: {lowest:g} in {name!r} is read as missing")
            values = np.where(values == lowest, np.nan, values)
        return values


def _vote(texts: Iterable[str]) -> DecimalMark | None:
    """The decimal mark of most of the texts that can be read with only one."""
    texts = list(texts)
    if (joined := "\n".join(texts)).isascii() and not re.search(r",|\.[^.\n]*\.", joined):
        has_vote = any(len(parse_number(text)) == 1 for text in texts if "." in text)
        return "point" if has_vote else None  # Nothing here could vote for a comma.
    votes = Counter(mark for found in map(parse_number, texts) if len(found) == 1 for mark in found)
    return max(votes, key=votes.__getitem__, default=None)


def _keep_filled(texts: Iterable[str]) -> list[str]:
    return [text for text in map(str.strip, texts) if not is_missing(text)]


def _clean(text: str) -> str:
    whole = _WHOLE.fullmatch(text := unicodedata.normalize("NFC", text.strip()))
    if text.lower() in ("true", "false"):  # which spreadsheets save in capitals
        return text.lower()
    return whole[1] if whole else text
