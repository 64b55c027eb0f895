"""A sheet's columns as numbers, or as codes of text."""

import io
import re
import warnings
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.table import numerals
from hmmapps.table.numerals import NO_NUMBER, NO_TEXT
from hmmapps.table.sheet import Sheet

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
        self._evident_mark = sheet.decimal or numerals.evident_mark(chain(*self.sample))
        self.decimal = self._evident_mark or "."
        self._parsed: dict[tuple[int, bool], Any] = {}

    def load(self, numbers: Iterable[int] = (), texts: Iterable[int] = ()) -> None:
        wanted = dict.fromkeys(numbers, False) | dict.fromkeys(texts, True)
        wanted = {k: is_text for k, is_text in wanted.items() if (k, is_text) not in self._parsed}
        if not wanted:
            return
        missing: Any = {k: list(NO_NUMBER) for k, is_text in wanted.items() if not is_text}
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                io.BytesIO(self._bytes),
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
        codes, written = pd.factorize(self.written(place))
        cleaned = [None if text in missing else text for text in map(_cleaned, written)]
        merged, values = pd.factorize(np.array(cleaned, dtype=object))
        return Texts(merged[codes], values.tolist())

    def numbers(self, place: int) -> NDArray[np.float64]:
        """NaN is missing."""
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
            if numerals.is_number(text):
                cause += f" with the decimal mark {self.decimal!r} of the other cells"
            raise self.sheet.error(cause, row)
        return np.asarray(values, np.float64)

    def holds_numbers(self, place: int) -> bool:
        """Mostly, so that a slip of the pen is reported, and does not turn a column into text."""
        texts = [t for cells in self.sample if (t := cells[place].strip()) not in NO_NUMBER]
        return 2 * sum(map(numerals.is_number, texts)) >= len(texts)

    @cached_property
    def _bytes(self) -> bytes:
        return "\n".join([*self.sheet.rows, ""]).encode()

    def _number(self, text: str) -> float:
        """Infinity marks what is no number."""
        value = np.nan if text in NO_NUMBER else numerals.number(text, self.decimal)
        return np.inf if value is None else value

    def _refuse_ambiguity(self, place: int) -> None:
        if self._evident_mark:
            return
        for text in (cells[place] for cells in self.sample):
            if numerals.is_ambiguous(text) and ("," in text or self.sheet.separator == ";"):
                readings = " or ".join(f"{numerals.number(text, mark):g}" for mark in ".,")
                raise self.sheet.error(
                    f"{text!r} could be {readings}; give --decimal point or --decimal comma",
                    int((self.written(place) == text.lstrip(" ")).argmax()),
                )


def _cleaned(text: str) -> str:
    whole = WHOLE.fullmatch(text := text.strip())
    if text.lower() in ("true", "false"):  # which spreadsheets save in capitals
        return text.lower()
    return whole[1] if whole else text
