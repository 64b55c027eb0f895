"""A sheet's columns as numbers, or as codes of text."""

import io
import re
import warnings
from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.console.messages import warn
from hmmapps.io.tables.numerals import MARKS, MISSING, DecimalMark, is_missing, is_number, readings
from hmmapps.io.tables.sheet import Sheet

NO_TEXT = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"})
NO_NUMBER = [*NO_TEXT, *MISSING]  # for pandas; other spellings take the slower way
FILL_VALUES = (-999, -999.9, -999.99, -9999, -9999.9, -99999)  # loggers write these for a gap
FEW_TEXTS = 1000  # or pandas makes room for as many different ones as there are rows
WHOLE = re.compile(r"(-?\d+)[.,]00?")  # one gap makes some programs write 1 as 1.0


class Texts(NamedTuple):
    codes: NDArray[np.intp]
    """For each row, a place in `values`, or -1 where the cell is missing."""
    values: list[str]

    def of_rows(self) -> NDArray[Any]:
        return np.array([*self.values, None], dtype=object)[self.codes]


class Cells:
    """Columns are parsed when they are asked for, and `load` parses several in one pass."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.sample = sheet, sheet.sample()
        self._evident_mark = sheet.decimal or _evident_mark(chain(*self.sample))
        self._mark: DecimalMark = self._evident_mark or "point"
        self.decimal = MARKS[self._mark]
        self._numbers: dict[int, NDArray[np.float64]] = {}
        self._parsed: dict[tuple[int, bool], Any] = {}

    def load(self, numbers: Iterable[int] = (), texts: Iterable[int] = ()) -> None:
        wanted = dict.fromkeys(numbers, False) | dict.fromkeys(texts, True)
        wanted = {k: is_text for k, is_text in wanted.items() if (k, is_text) not in self._parsed}
        if not wanted:
            return
        missing: Any = {k: NO_NUMBER for k, is_text in wanted.items() if not is_text}
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                io.BytesIO(self.sheet.rows.data),
                sep=self.sheet.separator,
                names=range(len(self.sheet.header)),
                usecols=list(wanted),
                dtype={k: object for k, is_text in wanted.items() if is_text},
                na_values=missing,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                decimal=self.decimal,
            )
        self._parsed |= {(k, is_text): frame[k].to_numpy() for k, is_text in wanted.items()}

    def written(self, place: int) -> NDArray[Any]:
        self.load(texts=[place])
        return np.asarray(self._parsed[place, True])

    def texts(self, place: int, missing: frozenset[str] = NO_TEXT) -> Texts:
        codes, written = pd.factorize(self.written(place), size_hint=FEW_TEXTS)
        cleaned = [None if text in missing else text for text in map(_cleaned, written)]
        merged, values = pd.factorize(np.array(cleaned, dtype=object))
        return Texts(merged[codes], values.tolist())

    def numbers(self, place: int) -> NDArray[np.float64]:
        """NaN is missing."""
        if place not in self._numbers:
            self._numbers[place] = self._without_fill(place, self._as_written(place))
        return self._numbers[place]

    def holds_numbers(self, place: int) -> bool:
        """Mostly, so that a slip of the pen is reported, and does not turn a column into text."""
        texts = _filled(cells[place] for cells in self.sample)
        texts = texts or _filled(pd.unique(self.written(place)))  # the sample missed a rare note
        return 2 * sum(map(is_number, texts)) >= len(texts)

    def _as_written(self, place: int) -> NDArray[np.float64]:
        self._refuse_ambiguity(place)
        self.load(numbers=[place])
        values = self._parsed[place, False]
        if values.dtype.kind not in "iuf":
            codes, texts = pd.factorize(self.written(place))
            values = np.array([self._number(text.strip()) for text in texts])[codes]
        if (wrong := np.isinf(values)).any():
            row = int(wrong.argmax())
            text = self.written(place)[row]
            cause = f"{text[:40]!r} in the column {self.sheet.header[place]!r} is not a number"
            if is_number(text):
                cause += f" with the decimal mark {self.decimal!r} of the other cells"
            raise self.sheet.error(cause, row)
        return np.asarray(values, np.float64)

    def _without_fill(self, place: int, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """A value like -9999 is a gap if it lies further below the others than they spread."""
        lowest = np.nanmin(values, initial=0)
        if lowest not in FILL_VALUES:
            return values
        others = values[values > lowest]
        if len(others) < 2 or others.min() - lowest <= np.ptp(others):
            return values
        warn(f"{self.sheet.name}: {lowest:g} in {self.sheet.header[place]!r} is read as missing")
        return np.where(values == lowest, np.nan, values)

    def _number(self, text: str) -> float:
        """Infinity marks what is no number."""
        return np.nan if is_missing(text) else readings(text).get(self._mark, np.inf)

    def _refuse_ambiguity(self, place: int) -> None:
        if self._evident_mark:
            return
        for text in (cells[place] for cells in self.sample):
            values = readings(text).values()
            if len(set(values)) > 1 and ("," in text or self.sheet.separator == ";"):
                either = " or ".join(f"{value:g}" for value in values)
                raise self.sheet.error(
                    f"{text!r} could be {either}; give --decimal point or --decimal comma",
                    int((self.written(place) == text.lstrip(" ")).argmax()),
                )


def _evident_mark(texts: Iterable[str]) -> DecimalMark | None:
    """The decimal mark that more of the texts can be read with."""
    lead = sum(("point" in found) - ("comma" in found) for found in map(readings, texts))
    return None if not lead else "point" if lead > 0 else "comma"


def _filled(texts: Iterable[str]) -> list[str]:
    return [text for text in texts if not is_missing(text.strip())]


def _cleaned(text: str) -> str:
    whole = WHOLE.fullmatch(text := text.strip())
    if text.lower() in ("true", "false"):  # which spreadsheets save in capitals
        return text.lower()
    return whole[1] if whole else text
