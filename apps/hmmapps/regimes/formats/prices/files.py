"""Reads dated series from a table: which columns hold values, and which dates go with each."""

import re
from bisect import bisect
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from hmmapps import BadInputError, Source, warn
from hmmapps.io.tables.cells import Cells, Floats
from hmmapps.io.tables.numerals import is_number
from hmmapps.io.tables.options import TableOptions
from hmmapps.io.tables.reading import read_sheet
from hmmapps.io.tables.rows import split_cells
from hmmapps.io.tables.sheet import Sheet, fold_name
from hmmapps.io.tables.times import is_time_name
from hmmapps.regimes.data import column_names
from hmmapps.regimes.data.choices import Selection, ValueKind
from hmmapps.regimes.data.raw_series import RawSeries
from hmmapps.regimes.formats.prices.bars import BarColumns
from hmmapps.regimes.formats.prices.columns import select_columns
from hmmapps.regimes.formats.prices.dates import DateColumns, find_date_columns, read_dates
from hmmapps.regimes.formats.prices.long_panels import split_panel

FAMA_FRENCH_GAPS = [-99.99, -999.0]
_SIGN = r"[^\d,.]{0,4}"
_SPLIT_NUMBER = re.compile(
    rf",{_SIGN}(?:\d{{1,3}},\d{{3}}(?:\.\d+)?|\d+(?:\.\d{{3}})*,\d\d?){_SIGN},"
)
_SPLIT_THOUSANDS = re.compile(rf"{_SIGN}\d{{1,3}},\d{{3}}\.\d+")


class PriceFile:
    """`names` has the name of each column of values, by its index."""

    def __init__(self, source: Source, options: TableOptions) -> None:
        self.sheet = sheet = read_sheet(source, options, column_names.is_price)
        self.cells = cells = Cells(sheet)
        self._date_columns = find_date_columns(cells)
        self._dates: dict[DateColumns, pd.DatetimeIndex] = {}
        self._others = sorted(set(range(len(sheet.header))).difference(*self._date_columns))
        self.names = {
            k: sheet.header[k] or str(k + 1)
            for k in self._others
            if any(map(is_number, cells.sample(k)))
        }
        if not self.names:
            texts = [text for k in self._others for text in cells.sample(k)[:1]]
            example = f"; {texts[-1][:40]!r} is not a number" if texts else ""
            raise sheet.error(f"no row has both a date and a number{example}", 0)
        if sheet.separator == "," and sheet.written_widths:
            _refuse_split_numbers(sheet)
        if not sheet.has_header:
            self._name_bars()

    def read_prices(self, selection: Selection) -> list[RawSeries]:
        """The chosen columns, each split into its series if the file is a long panel."""
        ids = [k for k in self._others if _may_name_series(self.cells, k, selection.series)]
        names = {k: name for k, name in self.names.items() if k not in ids} or self.names
        chosen = select_columns(names, selection.column, selection.all_columns)
        bars = BarColumns(names)
        needed = dict.fromkeys([*chosen, *(n for k in chosen for n in bars.find(k).values())])
        self.cells.load(needed, [*ids, *(k for k, *_ in self._date_columns if k not in self.names)])
        tickers = {
            self.sheet.header[k]: self.cells.texts(k, frozenset({""})).to_array() for k in ids
        }
        columns = [
            replace(
                self.read_column(k, selection.values),
                bars=bars.read(k, partial(self._read_beside, k)),
            )
            for k in chosen
        ]
        return split_panel(columns, tickers, selection.series, self.sheet.name)

    def read_column(self, column: int, kind: ValueKind | None = None) -> RawSeries:
        sheet, name, errors = self.sheet, self.names[column], dict[int, str]()
        self._refuse_split_column(column)
        if (columns := self._own_dates[column]) not in self._dates:
            self._dates[columns] = read_dates(self.cells, columns)
        values = pd.Series(self.cells.numbers(column, errors), self._dates[columns], name=name)
        dated = np.flatnonzero(values.index.notna())
        if len(undated := np.flatnonzero(values.index.isna() & ~np.isnan(values.to_numpy()))):
            if (
                not len(dated)
                or (inner := undated[(undated > dated[0]) & (undated < dated[-1])]).size
            ):
                raise sheet.error(
                    f"this value of {name!r} has no date", inner[0] if len(dated) else 0
                )
            place = f"{sheet.name}, line {sheet.lines[undated[0]]}"
            warn(f"{place}: values of {name!r} with no date are left out: {len(undated):,}")
        if kind is None and column_names.is_fama_french(name):
            kind = "percent-returns"
        if kind == "percent-returns":
            values = values.mask(values.isin(FAMA_FRENCH_GAPS))
        in_percent = any("%" in text for text in self.cells.sample(column))
        return RawSeries(values, kind, sheet.lines, in_percent, errors)

    def _read_beside(self, close: int, column: int) -> Floats:
        """A part of a close's bar. It is optional, so whatever cannot be read is missing."""
        with suppress(BadInputError):
            if self._own_dates[column] == self._own_dates[close]:
                return self.cells.numbers(column, {})
        return np.full(len(self.sheet.lines), np.nan)

    @cached_property
    def _own_dates(self) -> dict[int, DateColumns]:
        """A series has dates of its own if their name, or the run of columns after them, repeats.

        Otherwise a further date, such as an expiry, is no series' own.
        """
        header = self.sheet.header
        main = max(self._date_columns, key=lambda columns: is_time_name(header[columns[0]]))
        places = [columns[0] for columns in self._date_columns]
        is_before = min(self.names) > places[0] or max(self.names) > places[-1]
        edges = [*places, len(header)] if is_before else [-1, *places]
        if len(set(np.diff(np.searchsorted(list(self.names), edges)))) > 1:
            word = fold_name(header[main[0]]).split()[:1]
            places = [
                k for k in places if re.findall(r"[^\W\d]+", fold_name(header[k]))[:1] in (word, [])
            ]
        nearest = {k: bisect(places, k) - is_before for k in self.names}
        own = range(len(places) if len(places) > 1 else 0)
        return {k: (places[n],) if n in own else main for k, n in nearest.items()}

    def _name_bars(self) -> None:
        """Name the first four columns of a file without a header, if they behave as daily bars."""
        if len(four := list(self.names)[:4]) < 4:
            return
        self.cells.load(four)
        bars = np.column_stack([self.cells.numbers(k, {}) for k in four])
        if len(bars := bars[np.isfinite(bars).all(axis=1) & bars.any(axis=1)]) < 2:
            return
        highs, lows = (
            (bars == edge(axis=1)[:, None]).mean(axis=0) for edge in (bars.max, bars.min)
        )
        high, low = int(highs.argmax()), 3 - int(lows[::-1].argmax())
        if high == low or min(highs[high], lows[low]) < 0.95:
            return
        opening, close = (k for k in range(4) if k not in (high, low))
        # Four assets may also keep their order, but lie much further apart than they move in a day.
        if (is_positive := (bars > 0).all(axis=1)).mean() > 0.99:  # Prices move in proportion.
            bars = np.log(bars[is_positive])
        if (bars[:, high] - bars[:, low]).mean() < 10 * np.abs(np.diff(bars[:, close])).mean():
            roles = {opening: "Open", high: "High", low: "Low", close: "Close"}
            self.names |= {four[k]: role for k, role in roles.items()}

    @cached_property
    def _sampled_rows(self) -> list[list[str]]:
        return [split_cells(row, ",") for row in self.sheet.rows.sample()]

    def _refuse_split_column(self, column: int) -> None:
        """If every 1,228.1 is split and last cells are left off, rows are as wide as the header."""
        sheet = self.sheet
        if sheet.separator != "," or sheet.options.decimal or sheet.is_typed:
            return
        rows = [cells[column : column + 2] for cells in self._sampled_rows]
        pairs = [
            ",".join(cell.strip() for cell in cells) for cells in rows if cells[0] and cells[1:]
        ]
        if pairs and all(map(_SPLIT_THOUSANDS.fullmatch, pairs)):
            advice = "If these are two numbers, give --decimal point"
            raise sheet.error(f"is the comma in {pairs[0]} unquoted? {advice}", 0)


def _may_name_series(cells: Cells, column: int, wanted: str | None) -> bool:
    name = cells.sheet.header[column]
    if wanted is not None:
        return fold_name(name) == fold_name(wanted)
    is_text = cells.kind(column) == "text"
    return is_text or (
        column_names.is_ticker(name) and all(map(str.isdecimal, cells.sample(column)))
    )


def _refuse_split_numbers(sheet: Sheet) -> None:
    """An unquoted 1,228.1 pushes the rest of its row along, unseen if the last cell is empty."""
    widths = [sheet.written_widths.get(line, len(sheet.header)) for line in sheet.lines.tolist()]
    found = [_SPLIT_NUMBER.search("," + re.sub('"[^"]*"', "?", row) + ",") for row in sheet.rows]
    usual = max(
        (n for n, match in zip(widths, found, strict=True) if not match), default=len(sheet.header)
    )
    for row, (width, match) in enumerate(zip(widths, found, strict=True)):
        if match and width > usual:
            cause = f"{width} cells where {usual} are expected"
            raise sheet.error(f"{cause}; is the comma in {match[0].strip(',')} unquoted?", row)
