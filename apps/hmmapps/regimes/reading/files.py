"""Reads the dates and one column of values from a price file."""

from itertools import chain, islice

import pandas as pd

from hmmapps import Source
from hmmapps.regimes.reading import dates, names, numerals
from hmmapps.regimes.reading.cells import SAMPLE_ROWS, read_rows
from hmmapps.regimes.reading.choices import DateOrder, DecimalMark, ValueKind
from hmmapps.regimes.reading.layout import find_table
from hmmapps.regimes.reading.quotes import Quotes

FAMA_FRENCH_GAPS = [-99.99, -999.0]


def read_quotes(
    source: Source,
    column: str | None = None,
    date_order: DateOrder | None = None,
    decimal: DecimalMark | None = None,
    values: ValueKind | None = None,
) -> Quotes:
    """Raises `PriceError`, with the line where there is one."""
    rows, point_is_usual = read_rows(source)
    table = find_table(rows)
    columns = table.numeric_columns
    position = (
        names.choose_column(columns) if column is None else names.find_column(columns, column)
    )
    name, cells = columns[position], table.column(position)

    written = table.column(table.date_column)
    days = dates.parse_dates(
        {n: dates.from_counter(text) for n, text in written.items()}, date_order
    )

    hints = chain.from_iterable(islice(table.rows.values(), SAMPLE_ROWS))
    parsed = numerals.parse_numbers(cells, decimal, hints, point_is_usual)
    numbers = pd.Series(parsed, pd.DatetimeIndex(days), name=name)

    if values is None and names.is_fama_french(name):
        values = "percent-returns"
    if values == "percent-returns":
        numbers = numbers.mask(numbers.isin(FAMA_FRENCH_GAPS))
    in_percent = any(text.endswith("%") for text in cells.values())
    return Quotes(numbers, values, list(cells), in_percent)
