"""A text file or a workbook as rows of text cells."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from hmmapps import Source
from hmmapps.regimes.data.errors import PriceError
from hmmapps.regimes.formats.price_files import dates

Rows = dict[int, list[str]]
"""Cells by line number, without empty rows and without empty cells at the end of a row."""

MAX_BYTES = 50_000_000
MAX_ROWS = 100_000
MAX_COLUMNS = 1_000
MAX_LINES = 2**20  # empty ones too, of which a spreadsheet may export this many
SAMPLE_ROWS = 100  # enough to get past any title, and to see how a file is laid out
SEPARATORS = "\t;|,"  # the comma is last, so that it loses a tie: it may be a decimal mark


class Sheet(NamedTuple):
    rows: Rows
    point_is_usual: bool
    """Between commas or in a workbook, 1.234 has a decimal point unless shown otherwise."""
    widths: dict[int, int]
    """How many cells each line has, empty ones too. Only for comma-separated text."""


def read_rows(source: Source) -> Sheet:
    if source.ending == ".xls":
        raise PriceError("the old .xls format is not read; save it as .xlsx or .csv")
    if source.ending == ".xlsx":
        with source.open_binary() as binary:
            return Sheet(_workbook_rows(binary.read(MAX_BYTES + 1)), True, {})
    with source.open() as file:
        text = file.read(MAX_BYTES + 1)
    _check_size(len(text))
    head = list(islice(io.StringIO(text), SAMPLE_ROWS))
    separator = max(SEPARATORS, key=lambda separator: _count_dated(head, separator))
    widths: dict[int, int] = {}
    rows = _tidy(_split(io.StringIO(text), separator, widths))
    return Sheet(rows, True, widths) if separator == "," else Sheet(rows, False, {})


def _count_dated(lines: list[str], separator: str) -> tuple[int, int]:
    """How many lines have a date in a cell of its own; then, how many have several cells."""
    rows = [line.split(separator, MAX_COLUMNS) for line in lines if separator in line]
    return sum(any(dates.readings(cell.strip('" \n')) for cell in row) for row in rows), len(rows)


def _split(
    lines: Iterable[str], separator: str, widths: dict[int, int]
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if reader.line_num > line and _count_dated("".join(row).split("\n")[1:], separator)[0]:
                raise PriceError("an open quotation mark swallows the next rows", line)
            widths[line] = len(row)
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise PriceError(f"this is not a CSV row ({error})", line) from error


def _workbook_rows(content: bytes) -> Rows:
    """The rows of the one sheet that holds dates."""
    import openpyxl

    _check_size(len(content))
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # they are about styles
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record them wrongly
                values = enumerate(sheet.iter_rows(values_only=True), start=1)
                sheets[sheet.title] = _tidy((n, map(_text, row)) for n, row in values)
    except PriceError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise PriceError(f"this is not a readable .xlsx workbook ({error})") from error
    dated = [name for name, rows in sheets.items() if _holds_dates(rows)] or list(sheets)[:1]
    if len(dated) != 1:
        raise PriceError(f"the sheets {dated} all hold dates; save the one you mean on its own")
    return sheets[dated[0]]


def _holds_dates(rows: Rows) -> bool:
    sample = islice(rows.values(), SAMPLE_ROWS)
    return sum(any(map(dates.readings, row)) for row in sample) > 5  # more than a cover sheet has


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _tidy(numbered: Iterable[tuple[int, Iterable[str]]]) -> Rows:
    rows: Rows = {}
    for line, cells in numbered:
        row = [cell.strip() for cell in cells]
        while row and not row[-1]:
            row.pop()
        if row:
            rows[line] = row
        if len(rows) > MAX_ROWS or line > MAX_LINES or len(row) > MAX_COLUMNS:
            raise PriceError(f"the limit is {MAX_ROWS:,} rows of {MAX_COLUMNS:,} columns", line)
    return rows


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise PriceError(f"the limit is {MAX_BYTES // 1_000_000} MB, uncompressed")
