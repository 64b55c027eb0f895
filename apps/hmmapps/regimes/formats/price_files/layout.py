"""Finds the table among a file's rows: its dates, its header and the notes around it."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice

from hmmapps.io.tables.numerals import is_number
from hmmapps.regimes.data import column_names
from hmmapps.regimes.data.errors import PriceError
from hmmapps.regimes.formats.price_files import dates
from hmmapps.regimes.formats.price_files.cells import SAMPLE_ROWS, Rows


@dataclass(frozen=True)
class Table:
    rows: Rows
    header_line: int
    """0 if there is none."""
    date_column: int
    numeric_columns: dict[int, str]
    """Names by position."""

    def column(self, position: int) -> dict[int, str]:
        return {line: _cell(row, position) for line, row in self.rows.items()}


def find_table(rows: Rows) -> Table:
    date_column = _date_column(rows)

    def is_record(line: int) -> bool:
        return bool(dates.readings(dates.from_counter(_cell(rows[line], date_column))))

    def has_value(line: int) -> bool:
        return any(is_number(c) for n, c in enumerate(rows[line]) if n != date_column)

    first = next((line for line in rows if is_record(line) and has_value(line)), None)
    if first is None:
        line = next(filter(is_record, rows), None)
        cells = [c for n, c in enumerate(rows.get(line or 0, [])) if c and n != date_column]
        example = f"; {cells[-1][:40]!r} is not a number" if cells else ""
        raise PriceError(f"no row has both a date and a number{example}", line)
    last = next(line for line in reversed(rows) if is_record(line))
    above = {line: row for line, row in rows.items() if line < first and not is_record(line)}
    header_line = _header_line(above, rows[first], date_column)
    header = rows.get(header_line, [])

    def is_mistyped_record(line: int) -> bool:
        cell = _cell(rows.get(line, []), date_column)
        return sum(map(str.isdigit, cell)) >= 4 and has_value(line)

    # Such a row at either end is taken in and reported, rather than dropped as a note.
    body = {
        line: row
        for line, row in rows.items()
        if (first <= line <= last and row != header)
        or (header_line < line < first and is_record(line))
        or (line in (first - 1, last + 1) and line > header_line and is_mistyped_record(line))
    }
    width = len(header) or len(rows[first])
    for line, row in body.items():
        if len(row) > max(width, date_column + 1):
            raise PriceError(
                f"{len(row)} cells in a table of {width} columns; is a comma in a number unquoted?",
                line,
            )
    numeric = [
        n
        for n in range(width)
        if n != date_column and any(is_number(_cell(row, n)) for row in body.values())
    ]
    return Table(body, header_line, date_column, _column_names(numeric, header_line, above))


def _date_column(rows: Rows) -> int:
    """The column with most dates. A bare day number counts only under a name such as Date."""
    found: Counter[int] = Counter()
    named: set[int] = set()
    for row in islice(rows.values(), SAMPLE_ROWS):
        for n, cell in enumerate(row):
            if dates.readings(dates.from_counter(cell) if n in named else cell):
                found[n] += 1
            elif column_names.is_date(cell):
                named.add(n)
    if not found:
        expected = "dates such as 2021-03-12, set apart by commas, semicolons, tabs or bars"
        raise PriceError(f"found no column of {expected}" if rows else "there are no rows")
    most = max(found.values())
    return min((n for n in found if found[n] > most / 2), key=lambda n: (n not in named, n))


def _header_line(above: Rows, record: list[str], date_column: int) -> int:
    """Of the rows that name the values, the one with most familiar names, else the last; or 0."""
    values = [n for n, cell in enumerate(record) if n != date_column and is_number(cell)]

    def names_values(row: list[str]) -> bool:
        named = sum(bool(_cell(row, n)) for n in values)
        is_record = any(map(str.isdigit, _cell(row, date_column)))
        return named >= len(values) / 2 and not is_record

    def familiarity(line: int) -> tuple[int, int]:
        row = above[line]
        has_prices = any(column_names.is_price(_cell(row, n)) for n in values)
        return has_prices + column_names.is_date(_cell(row, date_column)), line

    return max((n for n, row in above.items() if names_values(row)), key=familiarity, default=0)


def _column_names(columns: list[int], header_line: int, above: Rows) -> dict[int, str]:
    """A name that repeats, as Close does for several tickers, gains the one below or above it."""
    header = above.get(header_line, [])
    beside = [above.get(header_line + step, []) for step in (1, -1)]
    found = {}
    for n in columns:
        name = _cell(header, n)
        if header.count(name) > 1:
            name = f"{name} {_cell(beside[0], n) or _cell(beside[1], n)}".strip()
        found[n] = name or str(n + 1)
    return found


def _cell(row: list[str], position: int) -> str:
    return row[position] if position < len(row) else ""
