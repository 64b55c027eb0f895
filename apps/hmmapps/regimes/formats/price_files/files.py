"""Reads the dates and the chosen columns of values from a price file."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, islice

import pandas as pd

from hmmapps import Source
from hmmapps.io.tables.numerals import DecimalMark
from hmmapps.regimes.data import column_names
from hmmapps.regimes.data.choices import DateOrder, ValueKind
from hmmapps.regimes.data.raw_series import RawSeries
from hmmapps.regimes.formats.columns import select_columns
from hmmapps.regimes.formats.price_files import dates
from hmmapps.regimes.formats.price_files.cells import SAMPLE_ROWS, read_rows
from hmmapps.regimes.formats.price_files.layout import find_table
from hmmapps.regimes.formats.price_files.numbers import parse_numbers
from hmmapps.regimes.formats.price_files.split_cells import (
    join_dates,
    refuse_split_column,
    refuse_split_numbers,
)

FAMA_FRENCH_GAPS = [-99.99, -999.0]


def read_price_columns(
    source: Source,
    column: str | Sequence[str] | None = None,
    date_order: DateOrder | None = None,
    decimal: DecimalMark | None = None,
    values: ValueKind | None = None,
    all_columns: bool = False,
) -> list[RawSeries]:
    """Raises `PriceError`, with the line where there is one."""
    choose = partial(select_columns, wanted=column, all_columns=all_columns)
    return read_columns(source, choose, date_order, decimal, values)


def read_columns(
    source: Source,
    choose: Callable[[dict[int, str]], list[int]],
    date_order: DateOrder | None,
    decimal: DecimalMark | None,
    values: ValueKind | None,
) -> list[RawSeries]:
    """`choose` picks among the columns of numbers, given their names by position."""
    sheet = read_rows(source)
    table = find_table(join_dates(sheet.rows))
    if sheet.widths:
        header_width = sheet.widths[table.header_line or min(table.rows)]
        refuse_split_numbers(table.rows, sheet.widths, header_width)
    positions = choose(table.numeric_columns)

    written = {n: dates.from_counter(text) for n, text in table.column(table.date_column).items()}
    days = pd.DatetimeIndex(dates.parse_dates(written, date_order))

    def read_column(position: int) -> RawSeries:
        name, cells = table.numeric_columns[position], table.column(position)
        if sheet.widths and decimal is None:
            refuse_split_column(cells, table.column(position + 1))
        hints = chain.from_iterable(islice(table.rows.values(), SAMPLE_ROWS))
        parsed = parse_numbers(cells, decimal, hints, sheet.point_is_usual)
        numbers = pd.Series(parsed, days, name=name)
        kind = "percent-returns" if values is None and column_names.is_fama_french(name) else values
        if kind == "percent-returns":
            numbers = numbers.mask(numbers.isin(FAMA_FRENCH_GAPS))
        in_percent = any(text.endswith("%") for text in cells.values())
        return RawSeries(numbers, kind, list(cells), in_percent)

    return [read_column(position) for position in positions]
